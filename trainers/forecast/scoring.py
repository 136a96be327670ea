"""The measures of a forecaster, for the model card and for tools.evaluate."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from streamer.forecast import heatmap
from streamer.forecast import shots as col
from streamer.forecast.shots import Floats
from trainers.forecast.data import Shots

_RESAMPLES = 200


class Answers(NamedTuple):
    """Forecasts for a table of shots, in the players' frames. None is not attempted."""

    heat: Floats | None = None
    outcome: Floats | None = None
    # The contact's x and y.
    at_net: Floats | None = None
    at_bounce: Floats | None = None


def is_scored(shots: Shots) -> np.ndarray:
    """Replies to a ball that bounced, in rallies that agree with their record."""
    return shots.trusted & shots.answered & ~np.isnan(shots.rows[:, col.BOUNCE])


def true_contacts(rows: Floats) -> Floats:
    """x, y, z; NaN for a hit that the tracker put in front of the bounce that it follows."""
    contact = rows[:, col.REPLY : col.REPLY + 3].copy()
    contact[(contact[:, 0] > rows[:, col.BOUNCE]) | (np.abs(contact) > 25).any(1)] = np.nan
    return contact


def fixed_heat(shots: Shots) -> Floats:
    """Each cell's frequency as seen from the hitter's end: [right-hander or left-hander, cell]."""
    cells = heatmap.landing_cells(shots.rows)
    counts = np.ones((heatmap.ROWS, heatmap.COLUMNS)) / 2
    for left in (False, True):
        chosen = is_scored(shots) & (cells >= 0) & (shots.rows[:, col.LEFT_HANDED] == left)
        seen = np.bincount(cells[chosen], minlength=heatmap.CELLS).reshape(counts.shape)
        counts += seen[:, ::-1] if left else seen
    return np.array([counts.ravel(), counts[:, ::-1].ravel()], np.float32) / counts.sum()


def per_shot(shots: Shots, answers: Answers, fixed: Floats) -> dict[str, np.ndarray]:
    """The measures that are means over shots. NaN is not scored."""
    rows, measures = shots.rows, {}
    if (heat := answers.heat) is not None:
        cells = heatmap.landing_cells(rows)
        unscored = np.where(cells < 0, np.nan, 0)
        chance = heat[np.arange(len(rows)), cells]
        usual = fixed[rows[:, col.LEFT_HANDED].astype(int), cells]
        measures["gain_bits"] = np.log2(chance / usual) + unscored
        # The true cell is inside a region if the region reaches that cell's middle.
        needed = (heat * (heat > chance[:, None])).sum(1) + chance / 2
        measures["inside_50"] = (needed < 0.5) + unscored
        measures["inside_80"] = (needed < 0.8) + unscored
        x, y = heatmap.cell_centres()
        true_x, true_y = rows[:, col.REPLY + col.BOUNCE], rows[:, col.REPLY + col.BOUNCE + 1]
        measures["side_right"] = ((heat @ (y > 0) > 0.5) == (true_y > 0)) + unscored
        measures["landing_m"] = np.hypot(heat @ x - true_x, heat @ y - true_y) + unscored
    contact = true_contacts(rows)[:, :2]
    for stage, guess in (("net", answers.at_net), ("bounce", answers.at_bounce)):
        if guess is not None:
            measures[f"across_at_{stage}_m"] = np.abs(guess - contact)[:, 1]
            measures[f"contact_at_{stage}_m"] = np.hypot(*(guess - contact).T)
    return measures


def score(shots: Shots, answers: Answers, fixed: Floats) -> dict[str, float]:
    """`shots` are all scored ones."""
    measures = per_shot(shots, answers, fixed)
    scores = {name: np.nanmean(v) for name, v in measures.items() if not np.isnan(v).all()}
    if "landing_m" in scores:
        quantiles = np.nanquantile(measures["landing_m"], (0.5, 0.9))
        scores["landing_median_m"], scores["landing_p90_m"] = quantiles
    for name, (truth, chances) in _classes(shots, answers).items():
        scores[name] = roc_auc_score(truth[~np.isnan(truth)], chances[~np.isnan(truth)])
    return {name: round(float(value), 4) for name, value in scores.items()}


def intervals(shots: Shots, answers: Answers, fixed: Floats) -> dict[str, tuple[float, float]]:
    """95% intervals, from resampling whole matches."""
    found = {name: interval(shots, v) for name, v in per_shot(shots, answers, fixed).items()}
    for name, (truth, chances) in _classes(shots, answers).items():
        order = np.argsort(chances)
        match, draws = _resampled(shots)
        match, hit, miss = match[order], truth[order] == 1, truth[order] == 0
        areas = []
        for times in draws:
            hits, misses = times[match] * hit, times[match] * miss
            areas.append(hits @ misses.cumsum() / max(hits.sum() * misses.sum(), 1))
        found[name] = _middle(areas)
    return found


def interval(shots: Shots, values: np.ndarray) -> tuple[float, float]:
    match, draws = _resampled(shots)
    totals, counts = (
        np.bincount(match, np.nan_to_num(values)),
        np.bincount(match, ~np.isnan(values)),
    )
    return _middle(draws @ totals / np.maximum(draws @ counts, 1))


def _resampled(shots: Shots) -> tuple[np.ndarray, np.ndarray]:
    """Each shot's match, and how often each resample holds each match."""
    match = np.cumsum(np.append(False, shots.match[1:] != shots.match[:-1]))
    count = match[-1] + 1
    return match, np.random.default_rng(0).multinomial(count, np.ones(count) / count, _RESAMPLES)


def _middle(values: np.ndarray | list[float]) -> tuple[float, float]:
    low, high = np.quantile(values, (0.025, 0.975)).round(4).tolist()
    return low, high


def _classes(shots: Shots, answers: Answers) -> dict[str, tuple[np.ndarray, Floats]]:
    outcome = shots.rows[:, col.OUTCOME]
    return {
        f"auc_{name}": (np.where(np.isnan(outcome), np.nan, outcome == n), answers.outcome[:, n])
        for n, name in enumerate(col.OUTCOMES)
        if answers.outcome is not None and 0 < (outcome == n).sum() < (outcome >= 0).sum()
    }
