"""The serve pipeline on simulated serves, with servers held out."""

import json
import tempfile
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import rich
import typer

from streamer.messages.motion import Serve
from streamer.motion.marker_sets import label_key
from streamer.motion.processor import Motion
from streamer.motion.serves import Inputs
from streamer.motion.settings import MotionSettings
from streamer.simulation.serves import NAMES, SimulatedServe, serves
from trainers.serve import validation
from trainers.serve.examples import Example, arrays_of, example_of
from trainers.serve.networks import PRESETS
from trainers.strokes.scoring import frames, outputs_of

SERVERS = 60
EACH = 20
CUT_OFFS = (-0.5, -0.2, -0.1, 0.0)


def command(
    path: Annotated[Path | None, typer.Argument(help="Unused: the serves are simulated.")] = None,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Serve outcomes and landing points on simulated serves, against the cut-off time."""
    preset = PRESETS["small"]
    examples = [labelled(serve) for serve in serves(SERVERS, EACH)]
    _, arrays = arrays_of(examples, preset.window)
    folds = np.where(validation.folds_of(arrays, 4) == 0, 0, -1)
    outcome = validation.judge_outcomes(arrays, folds, preset)
    landing = validation.judge_landings(arrays, folds, preset)
    assert landing

    unmeasured = arrays._replace(landings=np.full_like(arrays.landings, np.nan))
    by_cut_off = {preset.window.cut_off: outcome}
    for cut_off in CUT_OFFS:
        _, cut = arrays_of(examples, msgspec.structs.replace(preset.window, cut_off=cut_off))
        by_cut_off[cut_off] = validation.judge_outcomes(cut, folds, preset)

    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "serve.onnx"
        inputs = Inputs(markers=[label_key(name) for name in NAMES], window=preset.window)
        validation.export(
            arrays,
            preset,
            {"outcome": outcome, "landing": landing},
            inputs,
            model,
            data="simulated",
            simulated=True,
        )
        motion = Motion(MotionSettings(serve_model=model, simulated_serves=True))
    report = {
        "simulated": True,
        "held_out_serves": int(np.sum(folds == 0)),
        "outcome": outcome.scores,
        "outcome_without_landing_labels": validation.judge_outcomes(
            unmeasured, folds, preset
        ).scores,
        "landing": landing.scores,
        "accuracy_by_cut_off": {
            f"{cut_off:+.2f} s": {name: s["accuracy"] for name, s in verdict.scores.items()}
            for cut_off, verdict in sorted(by_cut_off.items())
        },
        "streaming_on_new_servers": _streamed(motion, list(serves(20, 10, seed=1))),
    }
    print(json.dumps(report)) if as_json else rich.print(report)


def labelled(serve: SimulatedServe) -> Example:
    example = example_of(serve.server, NAMES, serve.times, serve.points)
    example.label(serve.outcome, *serve.landing or ())
    return example


def _streamed(motion: Motion, played: list[SimulatedServe]) -> dict[str, Any]:
    right, misses, leads = 0, [], []
    for serve in played:
        for answer in outputs_of(Serve, motion, frames(NAMES, serve.times, serve.points))[:1]:
            chances = answer.outcome or {}
            right += max(chances, key=chances.__getitem__, default=None) == serve.outcome
            if serve.landing and answer.landing:
                misses.append(np.subtract(answer.landing, serve.landing))
                leads.append(serve.end_time - answer.time)
    return {
        "serves": len(played),
        "accuracy": round(right / len(played), 3),
        **validation.landing_scores(np.array(misses)),
        "median_seconds_before_bounce": round(float(np.median(leads)), 3),
        "least_seconds_before_bounce": round(min(leads), 3),
    }
