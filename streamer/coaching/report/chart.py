"""A small SVG chart, drawn in data units. Its looks come from classes in the page's style."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from markupsafe import Markup

Range = tuple[float, float]
Points = np.ndarray | Sequence[tuple[float, float]]


class Chart:
    def __init__(
        self,
        title: str,
        size: tuple[float, float],
        x: Range,
        y: Range,
        margins: tuple[float, float, float, float] = (34, 8, 10, 34),
    ) -> None:
        """`margins` are left, top, right and bottom. A range may run backwards."""
        self.title, self.size, self.x, self.y = title, size, x, y
        self.left, self.top = margins[:2]
        self.right, self.bottom = size[0] - margins[2], size[1] - margins[3]
        self.shapes: list[Markup] = []

    def __html__(self) -> Markup:
        start = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">')
        return start.format(*self.size, self.title) + Markup().join(self.shapes) + Markup("</svg>")

    def place(self, x: float, y: float) -> tuple[float, float]:
        # NumPy's own floats are ten times slower to round.
        across = float((x - self.x[0]) / (self.x[1] - self.x[0]))
        up = float((y - self.y[0]) / (self.y[1] - self.y[0]))
        return (
            round(self.left + across * (self.right - self.left), 1),
            round(self.bottom - up * (self.bottom - self.top), 1),
        )

    def line(self, points: Points, style: str) -> None:
        places = " ".join("{},{}".format(*self.place(x, y)) for x, y in np.array(points).tolist())
        self._add('<polyline class="{}" points="{}"/>', style, places)

    def dots(
        self, points: Iterable[Sequence[float] | np.ndarray], style: str, radius: float = 3
    ) -> None:
        for x, y in points:
            self._add(
                '<circle class="{}" cx="{}" cy="{}" r="{}"/>', style, *self.place(x, y), radius
            )

    def text(self, at: tuple[float, float], words: str, anchor: str = "middle") -> None:
        """`at` is in the picture's units."""
        self._add('<text x="{}" y="{}" text-anchor="{}">{}</text>', *at, anchor, words)

    def x_axis(self, label: str, marks: dict[float, str] | None = None) -> None:
        for value, words in (marks or numbered(self.x)).items():
            self.line([(value, self.y[0]), (value, self.y[1])], "grid")
            self.text((self.place(value, 0)[0], self.bottom + 13), words)
        self.text(((self.left + self.right) / 2, self.bottom + 28), label)

    def y_axis(self, marks: dict[float, str] | None = None) -> None:
        for value, words in (marks or numbered(self.y)).items():
            self.line([(self.x[0], value), (self.x[1], value)], "grid")
            self.text((self.left - 5, self.place(0, value)[1] + 3.5), words, "end")

    def _add(self, shape: str, *values: object) -> None:
        self.shapes.append(Markup(shape).format(*values))


def ticks(span: Range, most: int = 6, steps: Iterable[float] = ()) -> list[float]:
    """Round values within the span."""
    low, high = sorted(span)
    least = (high - low) / most
    unit = 10 ** math.floor(math.log10(least))
    step = next(s for s in (*steps, unit, 2 * unit, 5 * unit, 10 * unit) if s >= least)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def numbered(span: Range) -> dict[float, str]:
    return {value: f"{value:g}".replace("-", "−") for value in ticks(span)}
