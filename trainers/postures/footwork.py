"""Made-up legwork. The drills never leave their spot, while match players run, stoop and lunge."""

from dataclasses import replace

import numpy as np

from trainers.postures.poses import (
    ANKLE,
    ELBOW,
    FOREARM,
    HEAD,
    HIP,
    JOINTS,
    KNEE,
    SHIN,
    SHOULDER,
    THIGH,
    TRUNK,
    UPPER_ARM,
    WRIST,
    Motion,
    turn,
)

RATE = 30


def make_gait(random: np.random.Generator) -> Motion:
    """A second or so of walking or running, on a curve."""
    effort = random.uniform(0, 1)
    time = np.arange(random.uniform(0.7, 1.5) * RATE) / RATE
    phase = 2 * np.pi * (0.85 + 0.8 * effort) * time + random.uniform(0, 2 * np.pi)
    joints = np.zeros((len(time), len(JOINTS), 3))
    neck = -_bone(TRUNK, np.full_like(time, -random.uniform(0, 0.6) * effort))
    joints[:, HEAD] = 1.4 * neck
    joints[:, KNEE:] = _legs(phase, 0.3 + 0.45 * effort, effort * random.uniform(0.1, 0.6))
    for side, out in enumerate((-1, 1)):
        arm = -random.uniform(0.1, 0.3 + 0.7 * effort) * out * np.sin(phase)
        shoulder = neck + np.array([0.1 * out, 0, 0])
        elbow = shoulder + _bone(UPPER_ARM, arm, random.uniform(0.1, 0.5) * out)
        joints[:, HIP + side], joints[:, SHOULDER + side] = (0.055 * out, 0, 0), shoulder
        joints[:, ELBOW + side] = elbow
        joints[:, WRIST + side] = elbow + _bone(FOREARM, arm + random.uniform(0.1, 1 + effort))
    heading = random.uniform(0, 2 * np.pi) + random.normal(0, 0.8) * time
    return Motion(turn(joints, heading[:, None]), RATE)


def on_the_run(stroke: Motion, random: np.random.Generator) -> Motion:
    """The same swing, played by someone who runs to the ball and stretches for it."""
    time = np.arange(len(stroke.joints)) / stroke.rate - stroke.contacts[0]
    effort = random.uniform(0.2, 1.3)
    stretch = effort * np.exp(-(((time - random.normal(0, 0.06)) / random.uniform(0.25, 0.5)) ** 2))
    # Work as if the ball were straight ahead.
    heading = (1 if stroke.kind == "forehand" else -1) * random.uniform(0.6, 1.8)
    joints = turn(stroke.joints, -heading)

    pace = 2 * np.pi * random.uniform(0.6, 1.5)
    phase = pace * time + random.choice((-1, 1)) * np.pi / 2 + random.normal(0, 0.6)
    legs = _legs(phase, 0.5 + 0.45 * stretch, 0.25 + random.uniform(0, 0.5) * stretch)
    running = np.minimum(1.5 * effort, 1) * np.clip((0.8 - time) / 0.4, 0, 1)[:, None, None]
    joints[:, KNEE:] += running * (legs - joints[:, KNEE:])

    charge = random.uniform(0, 0.4) * effort * np.clip((0.5 - time) / 0.4, 0, 1)
    lean = (random.uniform(0, 0.65) * stretch + charge)[:, None]
    down, ahead = joints[:, :HIP, 1].copy(), joints[:, :HIP, 2].copy()
    joints[:, :HIP, 1] = down * np.cos(lean) + ahead * np.sin(lean)
    joints[:, :HIP, 2] = ahead * np.cos(lean) - down * np.sin(lean)

    # At full stretch there is hardly a swing: the arm goes straight to the ball, low or high.
    reach = min(random.uniform(0.2, 1.2) * effort, 1) * np.exp(-((time[:, None] / 0.3) ** 2))
    arm = _bone(1, np.full_like(time, random.uniform(0.7, 1.7)))
    for joint, length in ((ELBOW + 1, UPPER_ARM), (WRIST + 1, UPPER_ARM + FOREARM)):
        joints[:, joint] += reach * (joints[:, SHOULDER + 1] + length * arm - joints[:, joint])
    return replace(stroke, joints=turn(joints, heading))


def with_legs_of(stroke: Motion, other: Motion) -> Motion:
    """One player's swing on another's legs, in step at the contact."""
    time = np.arange(len(stroke.joints)) / stroke.rate - sum(stroke.contacts) + sum(other.contacts)
    frames = np.clip(np.rint(time * other.rate).astype(int), 0, len(other.joints) - 1)
    return replace(stroke, joints=np.hstack([stroke.joints[:, :KNEE], other.joints[frames, KNEE:]]))


def _legs(phase: np.ndarray, stride: np.ndarray | float, crouch: np.ndarray | float) -> np.ndarray:
    """Knees and ankles, going straight ahead. `stride` and `crouch` are the thigh's angles."""
    legs = np.zeros((len(phase), 4, 3))
    for side, out in enumerate((-1, 1)):
        thigh = stride * out * np.sin(phase) + crouch
        lift = (1 + out * np.cos(phase)) / 2
        shin = 0.7 * thigh - 1.3 * crouch - 1.2 * stride * lift
        legs[:, side] = np.array([0.055 * out, 0, 0]) + _bone(THIGH, thigh, 0.1 * out)
        legs[:, ANKLE - KNEE + side] = legs[:, side] + _bone(SHIN, shin)
    return legs


def _bone(length: float, forward: np.ndarray, outward: float = 0.0) -> np.ndarray:
    """Hanging down, then swung `forward` radians."""
    return length * np.stack([np.full_like(forward, outward), np.cos(forward), np.sin(forward)], -1)
