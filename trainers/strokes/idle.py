"""Simulated walking, running, waiting and ball bouncing, of which drills have too little."""

import numpy as np

from streamer.motion import graph
from streamer.motion.assembly import RATE

SECONDS = 4


def idle_motion(random: np.random.Generator) -> np.ndarray:
    """A few seconds of [sample, node, xyz] with no stroke in them."""
    uniform = random.uniform
    time = np.arange(SECONDS * RATE) / RATE
    activity = random.choice(["walk", "run", "side-step", "bounce", "wait"])
    pace, cadence, stride = {
        "walk": (uniform(0.8, 2.0), uniform(0.7, 1.1), uniform(0.25, 0.5)),
        "run": (uniform(2.0, 6.0), uniform(1.2, 1.9), uniform(0.4, 0.9)),
        "side-step": (uniform(1.0, 4.0), uniform(1.0, 2.0), uniform(0.1, 0.4)),
    }.get(activity, (0.0, uniform(0.8, 2.2), 0.02))
    phase = 2 * np.pi * cadence * time + uniform(0, 7)
    wave = np.sin(phase)
    # The speed swells and fades, and the body turns as it goes.
    travel = pace * np.cumsum(1 + 0.5 * np.sin(uniform(1, 4) * time + uniform(0, 7))) / RATE
    course = random.choice([-1, 1]) * np.pi / 2 if activity == "side-step" else 0.0
    turn = uniform(0, 1) * np.sin(uniform(0.5, 2.5) * time + uniform(0, 7))
    crouch, lean = uniform(0, 0.5), uniform(0, 0.7 if activity == "bounce" else 0.35)

    nodes = np.full((len(time), len(graph.NODES), 3), np.nan)
    trunk = _limb(np.pi - lean + 0 * time, 0.0)
    bouncing_arm = random.integers(2) if activity == "bounce" else None
    holds_racket = random.random() < 0.4
    for right, side in enumerate((1, -1)):
        across = np.array([0, side, 0])
        step = side * stride * wave
        hip = nodes[:, graph.LEFT_HIP + right] = 0.1 * across + 0 * trunk
        spread = side * 0.1 + step * abs(np.sin(course))
        thigh = crouch + step * np.cos(course)
        shin = thigh - 2 * crouch - stride * (1 + side * np.cos(phase))
        knee = nodes[:, graph.LEFT_KNEE + right] = hip + 0.43 * _limb(thigh, spread)
        nodes[:, graph.LEFT_ANKLE + right] = knee + 0.42 * _limb(shin, spread)

        swing, bend = -step * uniform(0.3, 1.3), uniform(0.1, 1.7) + 0 * time
        if holds_racket:
            swing, bend = 0.3 * swing + uniform(0.1, 0.5), bend + 0.3
        if right == bouncing_arm:
            swing = uniform(0.1, 0.7) + uniform(0.05, 0.35) * wave
            bend = uniform(0.6, 1.2) + uniform(0.25, 0.7) * np.sin(phase - uniform(0, 0.8))
        shoulder = nodes[:, graph.LEFT_SHOULDER + right] = 0.5 * trunk + 0.18 * across
        elbow = shoulder + 0.29 * _limb(swing, side * uniform(0.05, 0.45))
        nodes[:, graph.LEFT_ELBOW + right] = elbow
        inwards = -side * uniform(-0.2, 0.7)
        nodes[:, graph.LEFT_WRIST + right] = elbow + 0.26 * _limb(swing + bend, inwards)
    nodes[:, graph.HEAD], nodes[:, graph.NECK] = 0.7 * trunk, 0.5 * trunk
    nodes[:, graph.SPINE] = 0.25 * trunk

    flat = (nodes[..., 0] + 1j * nodes[..., 1]) * np.exp(1j * turn)[:, None]
    flat += (travel * np.exp(1j * course))[:, None]
    hop = uniform(0, 0.1 if activity == "wait" else 0.04) * np.cos(2 * phase)
    height = nodes[..., 2] + (0.9 + hop)[:, None]
    return np.stack([flat.real, flat.imag, height], axis=-1).astype(np.float32)


def _limb(forward: np.ndarray, outward: np.ndarray | float) -> np.ndarray:
    """A unit vector swung forward and sideways from hanging straight down."""
    reach = np.cos(outward)
    parts = np.sin(forward) * reach, np.sin(outward), -np.cos(forward) * reach
    return np.stack(np.broadcast_arrays(*parts), axis=-1)
