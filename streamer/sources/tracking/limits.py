"""How far from the court a ball can be."""

import math

LENGTH, WIDTH, DEPTH, HEIGHT = 30.0, 20.0, -1.0, 40.0


def check_place(x: float, y: float, z: float | None) -> None:
    if not (abs(x) <= LENGTH and abs(y) <= WIDTH and (z is None or DEPTH <= z <= HEIGHT)):
        if math.isnan(x + y):
            raise ValueError("x or y is missing")
        height = "" if z is None else f", z {z:g}"
        raise ValueError(f"x {x:g}, y {y:g}{height} m is far off the court")
