"""Event detection and flight fitting, by the production processor, beside plain baselines."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import rich
import typer
from rich.table import Table

from streamer.court import GRAVITY
from streamer.forecast.rally.processor import Rally
from streamer.forecast.rally.rules import BALL_RADIUS
from streamer.forecast.rally.settings import RallySettings
from streamer.messages.forecast import Flight
from streamer.messages.tracking import Play
from streamer.sources.tracking.courtvision.dataset import matches
from tools.evaluate.flight_scenes import Scene, Sensor, TrueShot, reconstructed, simulated

# An event counts as found within this many seconds of the truth.
TOLERANCE = 0.05
# Standard deviations that hold 80% of a normal distribution.
EIGHTY = 1.2816

# For each measure: ours, and the baseline's where there is one.
Scores = dict[str, tuple[float, float | None]]


def command(
    path: Annotated[Path | None, typer.Argument(help="CourtVision, to score real shots.")] = None,
    points: Annotated[int, typer.Option(min=5, help="Points for each feed.")] = 150,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Event detection and flight fitting on simulated 50 Hz samples, beside a plain parabola."""
    scenes = {
        "simulated match, 1 cm noise": simulated(points, Sensor(0.01), seed=101),
        "simulated match, 3 cm noise, 5% lost, 1% wild": simulated(
            points, Sensor(0.03, 0.05, 0.01), seed=102
        ),
    }
    if path:
        found = matches(path)
        last = [match for match in found if match.tournament == found[-1].tournament]
        name = f"real shots of {last[0].tournament}, simulated samples, 1 cm noise"
        scenes[name] = reconstructed(last[:: len(last) // (points // 5) + 1], 10, Sensor(0.01))
    report = {name: score(scene) for name, scene in scenes.items()}
    if as_json:
        rows = [
            {"feed": name, "measure": measure, "ours": ours, "baseline": baseline}
            for name, scores in report.items()
            for measure, (ours, baseline) in scores.items()
        ]
        print(json.dumps(rows))
        return
    for name, scores in report.items():
        table = Table("measure", "ours", "baseline", title=name)
        for measure, pair in scores.items():
            table.add_row(measure, *("" if it is None else f"{it:.4g}" for it in pair))
        rich.print(table)


def score(scene: Scene) -> Scores:
    rally = Rally(RallySettings())
    outputs = [(ball.time, out) for ball in scene.balls for out in rally.handle(ball)]
    plays = [(now, out) for now, out in outputs if isinstance(out, Play) and not out.revised]
    flights = [out for _, out in outputs if isinstance(out, Flight)]
    samples = np.array([(it.time, it.x, it.y, it.z) for it in scene.balls if it.z is not None])
    scores: Scores = {"shots": (len(scene.shots), None)}
    if not any(ball.mark for ball in scene.balls):
        scores |= _detection(scene.shots, plays, samples)
    # Shots that cross the net; the moments are seconds after the hit, or an event.
    over = [shot for shot in scene.shots if shot.events["bounce"][1] * shot.events["hit"][1] < 0]
    for label, moments in {
        "0.2 s after the hit": [shot.events["hit"][0] + 0.2 for shot in over],
        "at the net": [shot.events["net"][0] for shot in over],
    }.items():
        scores |= _forecasts(label, over, moments, flights, samples)
    return {
        name: (round(ours, 4), base and round(base, 4)) for name, (ours, base) in scores.items()
    }


def _f_measure(true: np.ndarray, found: np.ndarray) -> float:
    matched = (np.abs(true[:, None] - found).min(axis=1, initial=np.inf) < TOLERANCE).sum()
    return float(2 * matched / (len(true) + len(found)))


def _detection(
    shots: list[TrueShot], plays: list[tuple[float, Play]], samples: np.ndarray
) -> Scores:
    scores: Scores = {}
    for stage in ("hit", "net", "bounce"):
        true = np.array([shot.events[stage] for shot in shots if stage in shot.events])
        found = np.array([(it.time, it.x, it.y, now) for now, it in plays if it.stage == stage])
        nearest = found[np.abs(true[:, :1] - found[:, 0]).argmin(axis=1)]
        matched = np.abs(nearest[:, 0] - true[:, 0]) < TOLERANCE
        plain = max(_f_measure(true[:, 0], _turns(samples, stage, span)) for span in range(1, 6))
        scores[f"{stage}: F-measure"] = _f_measure(true[:, 0], found[:, 0]), plain
        errors = np.hypot(*(nearest[:, 1:3] - true[:, 1:]).T)
        scores[f"{stage}: mean error, m"] = float(errors[matched].mean()), None
        scores[f"{stage}: mean delay, s"] = (
            float((nearest[:, 3] - true[:, 0])[matched].mean()),
            None,
        )
    return scores


def _turns(samples: np.ndarray, stage: str, span: int) -> np.ndarray:
    """The baseline: sign changes, in differences over `span` samples, before and after."""
    before, here, after = samples[: -2 * span], samples[span:-span], samples[2 * span :]
    arrive, leave = here - before, after - here
    if stage == "hit":
        towards_net = -np.sign(here[:, 1])
        turned = (leave[:, 1] * towards_net > 0.1 * span) & (
            arrive[:, 1] * towards_net < 0.04 * span
        )
    elif stage == "net":
        turned = here[:, 1] * after[:, 1] < 0
    else:
        turned = (arrive[:, 3] < 0) & (leave[:, 3] > 0) & (here[:, 3] < 0.3)
    times = here[turned & (after[:, 0] - before[:, 0] < 0.4), 0]
    runs = np.split(times, np.flatnonzero(np.diff(times) > 0.2) + 1)
    return np.array([run.mean() for run in runs if len(run)])


def _parabolas(samples: np.ndarray, start: float, now: float) -> list[np.ndarray]:
    """Landings by gravity alone, and by a free parabola on each axis, told when the hit was."""
    seen = samples[
        np.searchsorted(samples[:, 0], start) : np.searchsorted(samples[:, 0], now, "right")
    ]
    ahead, landings = np.arange(0, 3, 0.002), []
    for degree, pull in ((1, GRAVITY), (2, 0.0)):
        times, places = seen[:, 0] - now, seen[:, 1:].copy()
        places[:, 2] += pull / 2 * times**2
        fit = np.polyfit(times, places, degree)
        # Once more without wild samples.
        misses = np.abs(np.vander(times, degree + 1) @ fit - places).max(axis=1)
        kept = misses <= max(0.15, 2.5 * np.median(misses))
        path = np.vander(ahead, degree + 1) @ np.polyfit(times[kept], places[kept], degree)
        down = np.flatnonzero(path[:, 2] - pull / 2 * ahead**2 < BALL_RADIUS)
        at = down[0] if len(down) else len(ahead) // 4
        slope = (path[at, 1] - places[kept][0, 1]) / (path[at, 0] - places[kept][0, 0])
        landings.append(np.array([now + ahead[at], *path[at, :2], slope]))
    return landings


def _forecasts(
    label: str,
    shots: Sequence[TrueShot],
    moments: Sequence[float],
    flights: list[Flight],
    samples: np.ndarray,
) -> Scores:
    """From the last flight published by each moment."""
    times = [flight.time for flight in flights]
    landings, contacts = [], []
    for shot, now in zip(shots, moments, strict=True):
        flight = flights[bisect_left(times, now + 1e-9) - 1]
        if not 0 <= now - flight.time < 0.07 or not flight.landing:
            continue
        plain = _parabolas(samples, shot.events["hit"][0], flight.time)
        for rows, spot, true in (
            (landings, flight.landing, shot.events["bounce"]),
            (contacts, flight.contact, shot.contact),
        ):
            if spot and true:
                ours = (
                    flight.time + spot.eta,
                    spot.x,
                    spot.y,
                    spot.sigma_eta,
                    spot.sigma_x,
                    spot.sigma_y,
                )
                rows.append([*true, *ours, *plain[0], *plain[1]])
    scores: Scores = {f"{label}: share of shots with a landing": (len(landings) / len(shots), None)}
    for what, rows in (("landing", landings), ("contact", contacts)):
        true, ours_at, sigma, *baselines = np.split(np.array(rows), [3, 6, 9, 13], axis=1)
        if what == "contact":
            baselines = [_met(plain, np.median(np.abs(true[:, 1]))) for plain in baselines]
        errors = np.abs(ours_at - true)
        misses = [np.abs(plain[:, :3] - true) for plain in baselines]
        scores[f"{what} {label}: mean error, m"] = (
            float(np.hypot(*errors[:, 1:].T).mean()),
            min(float(np.hypot(*miss[:, 1:].T).mean()) for miss in misses),
        )
        scores[f"{what} {label}: across the court, m"] = (
            float(errors[:, 2].mean()),
            min(float(miss[:, 2].mean()) for miss in misses),
        )
        timed = not np.isnan(true[:, 0]).any()
        if timed:
            scores[f"{what} {label}: timing error, s"] = (
                float(errors[:, 0].mean()),
                min(float(miss[:, 0].mean()) for miss in misses) if what == "landing" else None,
            )
        inside = (errors < EIGHTY * sigma)[:, int(not timed) :]
        scores[f"{what} {label}: inside the 80% intervals"] = float(inside.mean()), None
    return scores


def _met(landings: np.ndarray, depth: float) -> np.ndarray:
    """The baseline's contact: straight on from its landing to the scored shots' median depth."""
    time, x, y, slope = landings.T
    contact = np.sign(x) * depth
    return np.stack([time, contact, y + slope * (contact - x)], axis=1)
