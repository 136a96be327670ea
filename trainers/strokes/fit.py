"""Fits the network to drills, and writes it with its card."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from streamer.errors import StreamerError
from streamer.inference import Card, write_card
from streamer.motion.features import FRAMES
from streamer.motion.graph import BODY, NODES
from streamer.motion.strokes import KINDS, Encoder, Inputs
from trainers.export import export_onnx
from trainers.strokes.data import Drill
from trainers.strokes.examples import NONE, Example, examples_of, plain_poses, varied_poses
from trainers.strokes.network import StrokeNetwork
from trainers.strokes.options import DEFAULT_VARIANT, STEPS, Variant

# Logistic regression has converged by this many steps.
LOGISTIC_STEPS = 600
BATCH = 64
KNOT_PERCENTILES = (10, 35, 65, 90)
CREDITS = {
    "bvh": "Tennis-MoCap (Pulgarin-Giraldo et al. 2017, doi:10.1007/978-3-319-52277-7_38), "
    "CC BY-SA 3.0",
    "kinect": "THETIS (Gourgari et al., CVPR Workshops 2013), no terms stated",
}


def fit(
    drills: list[Drill],
    path: Path,
    *,
    variant: Variant = DEFAULT_VARIANT,
    steps: int = STEPS,
    seed: int = 0,
    scores: dict[str, Any] | None = None,
) -> None:
    steps = min(steps, LOGISTIC_STEPS) if variant == "logistic" else steps
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    random = np.random.default_rng(seed)
    examples = examples_of(drills, random)
    if all(example.label == NONE for example in examples):
        raise StreamerError("the takes hold no swing: no wrist moves faster than 1 m/s")
    weights = np.array([example.weight for example in examples])
    chances = weights / weights.sum()

    def draw(count: int) -> list[Example]:
        return [examples[index] for index in random.choice(len(examples), count, p=chances)]

    typical = plain_poses(draw(1000))
    inputs = _inputs(drills, typical, fuzzy=variant != "plain")
    encode = Encoder(inputs)

    def tensors(poses: np.ndarray) -> list[torch.Tensor]:
        return [torch.from_numpy(np.stack(part)) for part in zip(*map(encode, poses), strict=True)]

    graph, active = tensors(typical)
    network = StrokeNetwork(inputs.nodes, graph, active, NONE + 1, linear=variant == "logistic")
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 1e-3 if variant == "logistic" else 6e-3, total_steps=steps
    )
    drawn = draw(steps * BATCH)
    for step in range(steps):
        batch = drawn[step * BATCH : (step + 1) * BATCH]
        logits = network(*tensors(varied_poses(batch, random)))
        labels = torch.tensor([example.label for example in batch])
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.03).backward()
        optimiser.step()
        schedule.step()

    export_onnx(network, {"graph": graph[:1], "active": active[:1]}, ["chances"], path)
    write_card(path, _card(drills, inputs, scores or {}))


def _inputs(drills: list[Drill], poses: np.ndarray, fuzzy: bool) -> Inputs:
    """Hands and the racket count only if every take has a racket, since rigs differ on hands."""
    racket = all(np.isfinite(drill.nodes[:, -1]).any() for drill in drills)
    nodes = list(NODES if racket else BODY)
    places = np.nan_to_num(poses[:, :, [NODES.index(node) for node in nodes]])
    knots = np.moveaxis(np.percentile(places, KNOT_PERCENTILES, axis=(0, 1)), 0, -1)
    return Inputs(nodes, knots.astype(float).round(4).tolist() if fuzzy else [])


def _card(drills: list[Drill], inputs: Inputs, scores: dict[str, Any]) -> Card:
    sources = sorted({_credit(drill) for drill in drills})
    return Card(
        task="strokes",
        inputs={
            "graph": f"[1, {FRAMES} frames at 10 Hz, node, channel] of the normalised body",
            "active": "[1, feature]: speeds, accelerations and two triangles, pooled over time",
        },
        marker_set="any",
        data=f"{'; '.join(sources)}. Stroke times are derived from wrist speed. "
        "Simulated walking and ball bouncing add examples of no stroke.",
        simulated=False,
        scores=scores,
        settings=msgspec.to_builtins(inputs)
        | {"classes": [*KINDS, "none"], "players": sorted({drill.player for drill in drills})},
    )


def _credit(drill: Drill) -> str:
    public = drill.player.startswith("ONI_") or "tennis-mocap" in str(drill.path).lower()
    return CREDITS.get(drill.rig, "") if public else "The user's own takes"
