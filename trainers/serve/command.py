"""`streamer-train serve`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from trainers.serve.options import DEFAULT_CUT_OFF

if TYPE_CHECKING:
    from trainers.serve.validation import Verdict


def command(
    data: Annotated[Path, typer.Argument(exists=True, help="A folder of takes, or a recording.")],
    out: Annotated[Path, typer.Option(help="The folder for serve.onnx and its card.")],
    table: Annotated[Path | None, typer.Option(exists=True, help="The outcomes.")] = None,
    config: Annotated[Path | None, typer.Option(help="For its mocap and motion tables.")] = None,
    preset: Annotated[
        Literal["small", "paper"], typer.Option(help="paper takes hours on a CPU.")
    ] = "small",
    cut_off: Annotated[
        float, typer.Option(min=-1, max=0.1, help="Seconds after contact that the model may see.")
    ] = DEFAULT_CUT_OFF,
    folds: Annotated[int, typer.Option(min=2, max=20)] = 5,
    simulated: Annotated[bool, typer.Option(help="Mark the model as unfit for people.")] = False,
) -> None:
    """Train serve outcome and landing models on labelled serves, and say how good they are."""
    from streamer import files
    from streamer.config import load_config
    from streamer.motion.serves import Inputs
    from trainers.serve.examples import arrays_of
    from trainers.serve.folder import read_folder
    from trainers.serve.networks import PRESETS
    from trainers.serve.recording import read_recording
    from trainers.serve.validation import export, folds_of, judge_landings, judge_outcomes

    window = msgspec.structs.replace(PRESETS[preset].window, cut_off=cut_off)
    chosen = PRESETS[preset]._replace(window=window)
    settings = load_config(config)
    if data.is_dir():
        examples = read_folder(data, table, settings)
    else:
        examples = read_recording(files.read(data, settings), settings)
    markers, serves = arrays_of(examples, window)

    dealt = folds_of(serves, folds)
    split = "servers" if len(set(serves.servers)) > 1 else "runs of serves (one server)"
    print(f"{len(dealt)} serves, {len(markers)} markers. Scores are on held-out {split}.")
    outcome = judge_outcomes(serves, dealt, chosen)
    _report("Outcome", outcome)
    landing = judge_landings(serves, dealt, chosen)
    _report("Landing point", landing)

    # The readers number the markers of a file that has no names.
    numbered = all(re.fullmatch(r"m\d+", marker) for marker in markers)
    inputs = Inputs(
        markers=markers,
        unnamed_rig=len(examples[0].names) if numbered else None,
        window=window,
        hands=sorted({example.hand for example in examples if example.hand}),
    )
    path = out / "serve.onnx"
    credit = f"{len(dealt)} serves in {data.name}"
    if any(data.rglob("4D_*.mat")):
        credit += " (the layout of doi:10.15125/BATH-01454, CC BY 4.0)"
    export(
        serves,
        chosen,
        {"outcome": outcome, "landing": landing},
        inputs,
        path,
        data=credit,
        simulated=simulated,
    )
    print(f"Wrote {path}. To use it, set motion.serve_model.")


def _report(title: str, verdict: "Verdict | None") -> None:
    if verdict is None:
        print(f"{title}: too few labels to learn from, so none will be published.")
        return
    print(f"{title}:")
    for name, scores in verdict.scores.items():
        print(f"  {name:9}", ", ".join(f"{key} {value}" for key, value in scores.items()))
    if verdict.trusted:
        print(f"  The best is {verdict.best}, and it beats the baseline.")
    else:
        print("  No model beats the baseline by more than luck, so none will be published.")
