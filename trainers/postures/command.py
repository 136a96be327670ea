"""streamer-train postures"""

import logging
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import typer

from streamer.errors import StreamerError
from streamer.inference import SHIPPED, Card, write_card
from streamer.vision.strokes.key_postures import book_path
from streamer.vision.strokes.network import Network
from streamer.vision.strokes.shapes import AFTER, GRID, KINDS, RATE, WINDOW
from streamer.vision.strokes.watcher import Handedness
from trainers.postures import key_postures, network, validation
from trainers.postures.clips import FOLDERS, Clip, load_clips
from trainers.postures.poses import load_public
from trainers.postures.reels import Reel, draw_reels

log = logging.getLogger(__name__)

STEPS, TUNING_STEPS = 8000, 300
# Of each of a user's clips.
VARIANTS = 12
CREDIT = (
    "Bodies drawn from Tennis-MoCap (Pulgarin-Giraldo et al. 2017, CC BY-SA 3.0) and from Antoine "
    "Keller's tennis_shot_recognition poses (no terms stated). Contact times are derived; running, "
    "rackets and mask damage are made up."
)


def command(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    out: Annotated[Path, typer.Option(help="The folder for postures.onnx and its two JSON files.")],
    steps: Annotated[int | None, typer.Option(min=20, help="Fewer are quicker and worse.")] = None,
    validate: Annotated[bool, typer.Option(help="First score on held-out data.")] = True,
) -> None:
    """Train the stroke spotter for silhouettes.

    DATA holds your clips, in folders named forehand, backhand, serve and none, on which the shipped
    network is tuned. Or it holds the public tennis-mocap and keller_poses, to train from scratch.
    """
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    random, scores = np.random.default_rng(0), {}
    out.mkdir(parents=True, exist_ok=True)
    if own := load_clips(data):
        start, steps = SHIPPED / "postures.onnx", steps or TUNING_STEPS
        credit = f"{len(own)} clips in {data.resolve().name}, after: {CREDIT}"
        if validate:
            scores = _hold_out_clips(own, steps, start)
        reels = _variants(own)
    else:
        clips, takes = load_public(data)
        if not clips and not takes:
            raise StreamerError(
                f"{data} holds no clips in folders named {', '.join(FOLDERS)}, "
                "and neither tennis-mocap nor keller_poses"
            )
        start, steps, credit = None, steps or STEPS, CREDIT
        if validate and len({clip.group for clip in clips}) > 1:
            scores = validation.hold_out_videos(clips, takes, min(steps, validation.FOLD_STEPS))
        reels = draw_reels(clips, takes, steps, random)

    for method, score in scores.items():
        print(f"{method}: {score}")
    path = out / "postures.onnx"
    log.info("training on %d silhouettes", sum(len(reel.shapes) for reel in reels))
    network.export(network.train(reels, steps, start), path)
    book_path(path).write_bytes(msgspec.json.encode(key_postures.fit(reels)) + b"\n")
    card = Card(
        task="postures",
        inputs={
            "shape": f"A silhouette on a {GRID} x {GRID} grid, from behind, {RATE} times a second.",
            "history": f"The codes of the last {WINDOW - 1} shapes: zeros at first.",
        },
        data=credit,
        simulated=not own,
        scores={"balanced accuracy, held out": scores},
        settings={"kinds": KINDS, "hands": ("right", "left"), "delay": AFTER / RATE},
    )
    write_card(path, card)
    print(f'Wrote {path}. To use it, set model = "{path}" under [postures].')


def _variants(clips: list[Clip]) -> list[Reel]:
    random = np.random.default_rng(0)
    # A clip's variants stay together, so that calibration leaves whole clips out.
    return [clip.variant(random) for clip in clips for _ in range(VARIANTS)]


def _hold_out_clips(clips: list[Clip], steps: int, start: Path) -> dict[str, Any]:
    """Tests on the last quarter of each kind by name, beside the model that is being tuned."""
    kept, held = [], []
    for kind in (*KINDS, None):
        same = [clip for clip in clips if clip.kind == kind]
        split = len(same) - len(same) // 4
        kept += same[:split]
        held += [clip.reel() for clip in same[split:]]
    if not held:
        log.info("too few clips to hold any out: that takes four of a kind")
        return {}
    models = validation.train_both(_variants(kept), steps, start) | {"shipped": Network(start)}
    return {
        method: validation.balanced(
            [validation.truth(reel) for reel in held],
            [validation.name_clip(model, reel.shapes, Handedness("right"))[1] for reel in held],
        )
        for method, model in models.items()
    }
