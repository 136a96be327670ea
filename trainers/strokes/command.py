"""`streamer-train strokes`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trainers.strokes.options import DEFAULT_VARIANT, STEPS, Variant


def command(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A folder of takes.")],
    out: Annotated[Path, typer.Option(help="The folder for strokes.onnx and its card.")],
    config: Annotated[Path | None, typer.Option(help="For its mocap and motion tables.")] = None,
    variant: Variant = DEFAULT_VARIANT,
    steps: Annotated[int, typer.Option(min=10, help="Batches to train on.")] = STEPS,
    folds: Annotated[int, typer.Option(min=0, help="Groups of held-out players; 0 skips.")] = 4,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train the stroke spotter on takes named PLAYER_KIND or KIND/PLAYER, one kind to a take.

    It is scored on held-out players, beside logistic regression and the shipped model, and then
    refitted on everyone.
    """
    from msgspec.structs import replace

    from streamer.config import load_config
    from streamer.motion.processor import Motion
    from trainers.strokes.data import load_drills, player_folds
    from trainers.strokes.fit import fit
    from trainers.strokes.scoring import Result, scores, spot
    from trainers.strokes.validation import held_out, new_to_shipped

    settings = load_config(config)
    out.mkdir(parents=True, exist_ok=True)
    drills = load_drills(data, settings.motion, settings.mocap)
    strokes = sum(len(drill.contacts) for drill in drills)
    print(f"{len(drills)} takes, {len({d.player for d in drills})} players, {strokes} strokes.")

    groups = player_folds(drills, folds)
    scored: dict[str, Any] = {}
    if len(groups) < 2:
        print("Not scored: that needs at least two players and two folds.")
    else:
        for name in dict.fromkeys((variant, "logistic")):
            pairs = held_out(drills, groups, settings.motion, variant=name, steps=steps, seed=seed)
            scored[name] = scores([Result(drill, spot(m, drill.take)) for m, drill in pairs])
            _show(f"{name}, players held out", scored[name])
    if new := new_to_shipped(drills):
        shipped = Motion(replace(settings.motion, stroke_model=None))
        results = [Result(drill, spot(shipped, drill.take)) for drill in new]
        _show(f"The shipped model, on the {len(new)} takes of players new to it", scores(results))
    path = out / "strokes.onnx"
    fit(drills, path, variant=variant, steps=steps, seed=seed, scores=scored)
    print(f"Wrote {path}. To use it, set motion.stroke_model.")


def _show(title: str, figures: dict[str, float]) -> None:
    print(f"{title}:", *(f"  {name}: {value}" for name, value in figures.items()), sep="\n")
