"""Reply forecasts from the production processor, on the latest tournament, beside the baselines."""

import json
import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import rich
import typer
from msgspec.structs import astuple, replace
from rich.console import Console
from rich.progress import track
from rich.table import Table
from threadpoolctl import threadpool_limits

from streamer.errors import StreamerError
from streamer.forecast import heatmap
from streamer.forecast import shots as col
from streamer.forecast.model import Model
from streamer.forecast.processor import Forecaster
from streamer.forecast.settings import ForecastSettings
from streamer.inference import SHIPPED
from streamer.messages.base import Message
from streamer.messages.forecast import Forecast
from streamer.messages.tracking import Play
from streamer.runtime.offline import drive
from streamer.sources.tracking.courtvision import dataset
from streamer.storage.librarian import Librarian
from streamer.storage.memories import MemoryStore
from trainers.forecast import data, scoring
from trainers.forecast.baselines import Baselines
from trainers.forecast.scoring import Answers

# The live recipe with and without its memories, trained on all but the Australian Open 2021.
TWINS = Path(__file__).parent / "twins"
WITH_MEMORY, WITHOUT_MEMORY = TWINS / "held-out.onnx", TWINS / "no-memory.onnx"


def command(
    path: Annotated[Path, typer.Argument(exists=True, help="The CourtVision data set.")],
    as_json: Annotated[bool, typer.Option("--json")] = False,
    model: Annotated[Path | None, typer.Option(help="Score this model instead.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Matches read per tournament.")] = None,
) -> None:
    """Forecasts at the bounce, and contacts at the net too, with 95% intervals over matches."""
    report = evaluate(dataset.matches(path), model, limit)
    if as_json:
        print(json.dumps(report))
    else:
        _show(report)


def evaluate(matches: list[dataset.Match], model: Path | None, limit: int | None) -> dict[str, Any]:
    earlier, later, notes = _split(matches, limit)
    models = _choose_models(model, later, notes)
    notes += ["With --limit the baselines have less to learn from than our models had."] * bool(
        limit
    )
    # The processors take one core while the baselines take the rest.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        forecasts = pool.submit(_forecast, later, models)
        with threadpool_limits(max(1, (os.cpu_count() or 1) - 1)):
            tested, fixed, answers = _baselines(earlier, later)
        answers |= forecasts.result()
    report = {
        "tournament": later[-1].tournament,
        "matches": len(later),
        "replies": len(tested),
        "notes": notes,
        "scores": {name: scoring.score(tested, a, fixed) for name, a in answers.items()},
        "intervals": {name: scoring.intervals(tested, a, fixed) for name, a in answers.items()},
    }
    if "no memory" in answers:
        twin = "held-out twin" if "held-out twin" in answers else "ours"
        gains = [
            scoring.per_shot(tested, answers[n], fixed)["gain_bits"] for n in (twin, "no memory")
        ]
        report["from_memories_bits"] = round(float(np.nanmean(gains[0] - gains[1])), 4)
        report["from_memories_interval"] = scoring.interval(tested, gains[0] - gains[1])
    return report


def _split(
    matches: list[dataset.Match], limit: int | None
) -> tuple[list[dataset.Match], list[dataset.Match], list[str]]:
    """Matches to fit the baselines on, matches to score, and notes for the reader."""
    by_tournament: dict[str, list[dataset.Match]] = {}
    for match in matches:
        by_tournament.setdefault(match.tournament, []).append(match)
    *before, last = (found[-(limit or 0) :] for found in by_tournament.values())
    if before:
        return [match for found in before for match in found], last, []
    note = (
        "There is one tournament: the baselines learn from its first half, and the rest is scored."
    )
    return last[: len(last) // 2], last[len(last) // 2 :], [note]


def _choose_models(
    model: Path | None, later: list[dataset.Match], notes: list[str]
) -> dict[str, Path]:
    def has_seen(path: Path) -> bool:
        loaded = Model(path)
        return any(loaded.knows_match(match.code) for match in later)

    shipped = SHIPPED / "forecast.onnx"
    if model:
        models = {"ours": model}
    elif has_seen(shipped):
        notes.append(
            "The shipped model was trained on these matches, so 'ours' is its twin: the same "
            "recipe, trained without the Australian Open 2021."
        )
        models = {"ours": WITH_MEMORY, "no memory": WITHOUT_MEMORY}
    else:
        notes.append("'ours' is the shipped model. The memories' gain is from its two twins.")
        models = {"ours": shipped, "held-out twin": WITH_MEMORY, "no memory": WITHOUT_MEMORY}
    seen = [name for name, path in models.items() if has_seen(path)]
    notes += [f"'{name}' was TRAINED ON these matches: its scores mean little." for name in seen]
    return models


def _baselines(
    earlier: list[dataset.Match], later: list[dataset.Match]
) -> tuple[data.Shots, np.ndarray, dict[str, Answers]]:
    """The shots that are scored, the fixed heat map, and each baseline's answers."""
    shots = data.join([data.read_match(match)[0] for match in (*earlier, *later)])
    scored, is_later = scoring.is_scored(shots), np.isin(shots.match, [m.code for m in later])
    train, test = scored & ~is_later, scored & is_later
    if not (test.any() and train.any()):
        raise StreamerError("there are no replies to score, or none to fit the baselines on")
    fixed, baselines = scoring.fixed_heat(shots[train]), Baselines(shots, train, test)
    return (
        shots[test],
        fixed,
        {
            "fixed heat map": Answers(fixed[shots.rows[test, col.LEFT_HANDED].astype(int)]),
            "perceptron with running averages": baselines.perceptron(),
            "gradient boosting": baselines.boosting(),
            "LSTM": baselines.lstm(),
        },
    )


def _forecast(matches: list[dataset.Match], models: dict[str, Path]) -> dict[str, Answers]:
    """Each model plays the matches in time order, with a store that starts empty."""
    forecasters = {name: Forecaster(ForecastSettings(model=path)) for name, path in models.items()}
    stores = {name: MemoryStore(None) for name in models if name != "no memory"}
    parts: dict[str, list[Answers]] = {name: [] for name in models}
    for match in track(matches, "Forecasting", console=Console(stderr=True)):
        shots, events = data.read_match(match)
        for name, forecaster in forecasters.items():
            outputs = drive([forecaster, Librarian(stores.get(name))], _wanted(events))
            parts[name].append(_answers(shots[scoring.is_scored(shots)], outputs))
    return {name: Answers(*map(np.concatenate, zip(*parts[name], strict=True))) for name in models}


def _wanted(events: list[Message]) -> Iterator[Message]:
    """Forecasts at the hit are not scored, and a revised event is taken in without one."""
    for event in events:
        unscored = isinstance(event, Play) and event.stage == "hit" and event.strike > 1
        yield replace(event, revised=True) if unscored else event


def _answers(shots: data.Shots, outputs: Iterator[Message]) -> Answers:
    """A reply that got no forecast is scored as an even guess."""
    heat = np.full((len(shots), heatmap.ROWS, heatmap.COLUMNS), 1 / heatmap.CELLS, np.float32)
    outcome = np.full((len(shots), 3), 1 / 3, np.float32)
    contacts = {stage: np.full((len(shots), 2), np.nan, np.float32) for stage in ("net", "bounce")}
    keys = zip(shots.point.tolist(), shots.rows[:, col.STRIKE].tolist(), strict=True)
    places = {key: n for n, key in enumerate(keys)}
    for said in outputs:
        if not isinstance(said, Forecast) or said.stage not in contacts:
            continue
        if (n := places.get((said.point, said.strike))) is not None:
            along = int(shots.rows[n, col.FACING])
            across = -along if shots.rows[n, col.LEFT_HANDED] else along
            contacts[said.stage][n] = along * said.contact.x, across * said.contact.y
            if said.stage == "bounce":
                heat[n, :, ::across], outcome[n] = said.heatmap, astuple(said.outcome)
    return Answers(heat.reshape(-1, heatmap.CELLS), outcome, *contacts.values())


def _show(report: dict[str, Any]) -> None:
    title = f"{report['tournament']}: {report['replies']} replies in {report['matches']} matches"
    table = Table("measure", *report["scores"], title=title, show_lines=True)
    for measure in report["scores"]["ours"]:
        cells = []
        for name, scores in report["scores"].items():
            low_high = report["intervals"][name].get(measure)
            span = "\n[dim]{:.3f}\n{:.3f}".format(*low_high) if low_high else ""
            cells.append(f"{scores[measure]:.3f}{span}" if measure in scores else "")
        table.add_row(measure.replace("_", " "), *cells)
    rich.print(table)
    print("Under each score is its 95% interval over matches.", *report["notes"], sep="\n")
    if "from_memories_bits" in report:
        low, high = report["from_memories_interval"]
        print(
            f"From the memories: {report['from_memories_bits']:.3f} bits ({low:.3f} to {high:.3f})"
        )
