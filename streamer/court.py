"""The court, in metres.

The origin is on the ground at the middle of the net. x runs along the court, y is to the left when
facing +x, and z is up. The near end is x < 0.
"""

from typing import Literal

Side = Literal["near", "far"]
Hand = Literal["right", "left"]
SIDES: tuple[Side, Side] = ("near", "far")

HALF_LENGTH = 11.885
HALF_WIDTH = 5.485
HALF_SINGLES_WIDTH = 4.115
SERVICE_LINE = 6.4
NET_HEIGHT = 0.914
POST_HEIGHT = 1.07
POST_Y = HALF_WIDTH + 0.914
GRAVITY = 9.81

# The doubles corners: far-left, far-right, near-right, near-left.
CORNERS = (
    (HALF_LENGTH, HALF_WIDTH),
    (HALF_LENGTH, -HALF_WIDTH),
    (-HALF_LENGTH, -HALF_WIDTH),
    (-HALF_LENGTH, HALF_WIDTH),
)

# Each painted line, as its two ends.
LINES = (
    *(((x, -HALF_WIDTH), (x, HALF_WIDTH)) for x in (-HALF_LENGTH, HALF_LENGTH)),
    *(((x, -HALF_SINGLES_WIDTH), (x, HALF_SINGLES_WIDTH)) for x in (-SERVICE_LINE, SERVICE_LINE)),
    *(
        ((-HALF_LENGTH, y), (HALF_LENGTH, y))
        for y in (-HALF_WIDTH, -HALF_SINGLES_WIDTH, HALF_SINGLES_WIDTH, HALF_WIDTH)
    ),
    ((-SERVICE_LINE, 0.0), (SERVICE_LINE, 0.0)),
)

# Line crossings that a person can point at. Left and right are as seen from the near end.
LANDMARKS = {
    f"{end}-{side}-{name}": (along * x, across * y)
    for end, along in (("far", 1), ("near", -1))
    for side, across in (("left", 1), ("right", -1))
    for name, x, y in (
        ("corner", HALF_LENGTH, HALF_WIDTH),
        ("singles", HALF_LENGTH, HALF_SINGLES_WIDTH),
        ("service", SERVICE_LINE, HALF_SINGLES_WIDTH),
    )
} | {"far-t": (SERVICE_LINE, 0.0), "near-t": (-SERVICE_LINE, 0.0)}


def side_of(x: float) -> Side:
    return "near" if x < 0 else "far"


def opposite(side: Side) -> Side:
    return "far" if side == "near" else "near"
