"""`streamer-train skill`."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from streamer.config import load_config
from streamer.errors import StreamerError
from streamer.inference import Card, write_card
from streamer.messages.motion import StrokeKind
from streamer.motion.skill.model import FILE_NAME, SkillModel
from streamer.motion.skill.rules import title
from trainers.skill import data as loading
from trainers.skill.fit import train
from trainers.skill.levels import TABLE_NAME, order_levels, read_levels


def command(
    data: Annotated[Path, typer.Argument(help="A folder of takes, or the table of levels in one.")],
    out: Annotated[Path, typer.Option(help="The folder for the model and its card.")],
    table: Annotated[
        Path | None, typer.Option(help=f"The table of levels, if not DATA/{TABLE_NAME}.")
    ] = None,
    kind: Annotated[
        StrokeKind | None, typer.Option(help="The stroke to rate, if not the commonest.")
    ] = None,
    levels: Annotated[str, typer.Option(help="From lowest to highest, with commas.")] = "",
    markers: Annotated[
        str, typer.Option(help="Use these markers, with commas, in place of a skeleton.")
    ] = "",
    config: Annotated[Path | None, typer.Option(help="For its mocap and motion tables.")] = None,
) -> None:
    """Learn skill ratings and their rules from takes and a table of levels.

    The table has the columns file, player and level, and optionally hand.
    """
    if not data.exists():
        raise StreamerError(f"{data} does not exist")
    folder, table = (data.parent, data) if data.is_file() else (data, table)
    if not table and (folder / TABLE_NAME).is_file():
        table = folder / TABLE_NAME
    if table:
        labelled = read_levels(folder, table)
        known = {take.player: take.level for take in labelled}
        order = order_levels(set(known.values()), _listed(levels))
        swings = loading.own_takes(labelled, load_config(config), kind, _listed(markers))
        credit = f"{len(labelled)} takes, with levels from {table.name}."
        examples = loading.examples(swings, known, order, kind, credit)
    elif public := loading.public_set(folder, kind or "forehand"):
        examples = public
    else:
        raise StreamerError(
            f"{folder} has no {TABLE_NAME}: write one with the columns file, player and level, "
            "or name yours with --table"
        )

    model, scores = train(examples)
    out.mkdir(parents=True, exist_ok=True)
    (out / FILE_NAME).write_bytes(msgspec.json.encode(model) + b"\n")
    card = Card(
        task="skill",
        inputs={f"input {n + 1}": title(feature) for n, feature in enumerate(model.features)},
        marker_set=model.rig,
        data=examples.credit,
        simulated=False,
        scores=scores | {"beats_chance": model.beats_chance},
        settings={"kind": model.kind, "levels": model.levels, "rules": list(map(str, model.rules))},
    )
    write_card(out / FILE_NAME, card)
    print(_summary(model, scores, out))


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _summary(model: SkillModel, scores: dict[str, Any], out: Path) -> str:
    lines = [
        f"{scores['strokes']} {model.kind} strokes by {model.players} players, on {model.rig}.",
        f"Balanced accuracy on held-out players: {model.accuracy:.2f} "
        f"(single strokes {scores['single_strokes']:.2f}, chance {scores['chance']:.2f}).",
        "",
    ]
    if not model.beats_chance:
        lines += [
            f"It does not beat chance: guesses do as well {scores['p_value']:.0%} of the time.",
            f"The model in {out} is marked so, and will publish no rating.",
            "More players at each level help; more strokes from the same players do not.",
        ]
        return "\n".join(lines)
    for rule in sorted(model.rules, key=lambda r: (-model.levels.index(r.level), -r.strokes)):
        if rule.strokes:
            lines.append(f"{rule.share:.0%} {rule.level}, {rule.strokes} strokes:")
            lines += [f"  {condition}" for condition in rule.conditions]
    lines += ["", f"{'Accuracy on single strokes':<28}{'lost without':>13}{'alone':>7}"]
    lines += [
        f"  {item.part:<26}{item.loss:>+13.3f}{item.alone:>7.2f}" for item in model.importance
    ]
    lines += ["", f'It beats chance. To use it, set model = "{out.as_posix()}" under [skill].']
    return "\n".join(lines)
