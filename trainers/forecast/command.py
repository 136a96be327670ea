"""streamer-train forecast."""

from pathlib import Path
from typing import Annotated

import numpy as np
import rich
import typer

from streamer.config import load_config
from streamer.errors import StreamerError
from streamer.forecast.model import Model
from streamer.inference import SHIPPED
from trainers.forecast import recipes
from trainers.forecast.data import Shots, load
from trainers.forecast.fitting import Fit

_HELD_OUT_SHARE = 0.2


def command(
    data: Annotated[
        Path, typer.Argument(help="CourtVision; or a recording or feed file, or a folder of them.")
    ],
    out: Annotated[Path, typer.Option(help="For the model, its card and the checkpoint.")],
    preset: Annotated[str, typer.Option(help=" | ".join(recipes.PRESETS))] = "live",
    ablation: Annotated[str | None, typer.Option(help=" | ".join(recipes.ABLATIONS))] = None,
    epochs: Annotated[int | None, typer.Option(help="In place of the preset's.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", help="Change the recipe, as in side=128.")
    ] = None,
    fine_tune: Annotated[bool, typer.Option(help="Start from the shipped live model.")] = False,
    start: Annotated[Path | None, typer.Option(help="Start from this live model.")] = None,
    refit: Annotated[
        bool, typer.Option(help="After scoring on the latest matches, train again with them too.")
    ] = False,
    config: Annotated[Path | None, typer.Option(help="For feed mappings and aliases.")] = None,
) -> None:
    """Train the next-shot forecaster. Run it again with the same --out to resume."""
    changes = [*(changes or ()), *([f"epochs={epochs}"] if epochs is not None else ())]
    recipe = recipes.choose(preset, ablation, changes)
    start = start or (SHIPPED / "forecast.onnx" if fine_tune else None)
    before = Model(start) if start else None
    if before and (recipe.side or before.design.side):
        raise StreamerError("only the live preset can be fine-tuned")
    shots = load(data, load_config(config)).spelt_alike(before.design.players if before else ())
    held_out = latest(shots)
    if before and any(map(before.knows_match, set(shots.match[held_out].tolist()))):
        typer.echo(f"warning: {start} was trained on the matches that are scored", err=True)
    card = Fit(recipe, shots, held_out, out / "held-out" if refit else out, before).run()
    if refit:
        Fit(recipe, shots, np.zeros(len(shots), bool), out, before, card.scores).run()
    rich.print_json(data=card.scores)
    old, new = (card.scores.get(key) or {} for key in ("before_fine_tuning", "model"))
    if (loss := old.get("gain_bits", np.nan) - new.get("gain_bits", np.nan)) > 0:
        typer.echo(
            f"warning: the held-out heat maps are {loss:.3f} bits worse than before fine-tuning: "
            "keep the model that you had, or add matches",
            err=True,
        )
    typer.echo(f"Wrote {out / 'forecast.onnx'}. Name it as `model` under [forecast] in the config.")


def latest(shots: Shots) -> np.ndarray:
    """The last tournament; failing that the last matches; failing that the last points."""
    if len(tournaments := shots.tournaments()) > 1:
        return shots.tournament == tournaments[-1]
    for unit in (shots.match, shots.point):
        starts = np.flatnonzero(unit[1:] != unit[:-1]) + 1
        if len(starts):
            return np.arange(len(shots)) >= starts[int(len(starts) * (1 - _HELD_OUT_SHARE))]
    return np.zeros(len(shots), bool)
