"""A tactics study as SVG: a court for each case, then one of similar shots."""

from html import escape

import numpy as np

from streamer import court
from streamer.forecast import heatmap
from streamer.forecast.tactics import Case, Study

_PIXELS = 17
# A panel's size, and where the middle of its net lies.
_WIDTH, _HEIGHT, _NET = 250, 650, 320
_PER_ROW = 5
_COLOURS = {"winner": "#7dff9b", "error": "#ff7b72", "return": "#ffffff", None: "#aab4c0"}


def to_svg(study: Study) -> str:
    """The player is at the bottom. Every heat map has the same colour scale."""
    most = max(np.max(case.heatmap) for case in study.cases)
    panels = [_case(study, case, most) for case in study.cases] + [_similar(study)]
    width = _WIDTH * max(3, min(len(panels), _PER_ROW))
    height = _HEIGHT * -(-len(panels) // _PER_ROW) + 60
    placed = (
        f'<g transform="translate({n % _PER_ROW * _WIDTH + _WIDTH // 2} '
        f'{n // _PER_ROW * _HEIGHT + _NET + 50})">{panel}</g>'
        for n, panel in enumerate(panels)
    )
    key = f"Blue: the incoming ball. Brightest cell: {most:.1%} of replies."
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="#e8edf2">'
        f'<rect width="100%" height="100%" fill="#10161d"/>'
        f'<text x="20" y="28" font-size="18">Where {escape(study.player)} replies</text>'
        f'<text x="20" y="48" fill="#aab4c0">{key}</text>{"".join(placed)}</svg>\n'
    )


def _case(study: Study, case: Case, most: float) -> str:
    facing, cells = _facing(study), []
    for (row, column), chance in np.ndenumerate(case.heatmap):
        y = facing * (column + 0.5 - heatmap.COLUMNS // 2)
        cells.append(
            f'<rect x="{-(y + 0.5) * _PIXELS}" y="{-(row + 1) * _PIXELS}" width="{_PIXELS}" '
            f'height="{_PIXELS}" fill="#ffb224" opacity="{chance / most:.3f}"/>'
        )
    outcome = case.outcome
    met = f"{case.shots_against} shots against them" if case.shots_against else "not met in memory"
    return (
        _court(study, "".join(cells))
        + _text(-285, f"v {case.opponent or 'anyone'}", 15)
        + _text(-265, f"at {case.score}" + (f", {met}" if case.opponent else ""))
        + _text(280, f"winner {outcome.winner:.1%}, error {outcome.error:.1%}")
    )


def _similar(study: Study) -> str:
    replies = (
        _line(study, shot.contact, shot.landing or shot.contact, _COLOURS[shot.outcome], dot=True)
        for shot in study.similar
    )
    return (
        _court(study, "")
        + "".join(replies)
        + _text(-285, "Most similar shots", 15)
        + _text(-265, f"{len(study.similar)} of {study.shots} remembered")
        + _text(280, "green: winner, red: error")
    )


def _court(study: Study, paint: str) -> str:
    x, y = court.HALF_WIDTH * _PIXELS, court.HALF_LENGTH * _PIXELS
    ground = (
        f'<rect x="{-x:.1f}" y="{-y:.1f}" width="{2 * x:.1f}" height="{2 * y:.1f}" fill="#1d3b34"/>'
    )
    net = (0.0, -court.POST_Y), (0.0, court.POST_Y)
    lines = "".join(_line(study, *ends, "#c5d0d8") for ends in (*court.LINES, net))
    incoming = _line(study, study.incoming[0][:2], study.incoming[-1][:2], "#58a6ff", dot=True)
    return ground + paint + lines + incoming


def _line(
    study: Study,
    start: tuple[float, float],
    end: tuple[float, float],
    colour: str,
    dot: bool = False,
) -> str:
    scale = -_facing(study) * _PIXELS
    (y1, x1), (y2, x2) = ((round(x * scale, 1), round(y * scale, 1)) for x, y in (start, end))
    line = f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="{colour}" stroke-width="1.3"/>'
    return line + f'<circle cx="{x2}" cy="{y2}" r="4" fill="{colour}"/>' * dot


def _text(y: int, text: str, size: int = 13) -> str:
    return f'<text y="{y}" text-anchor="middle" font-size="{size}">{escape(text)}</text>'


def _facing(study: Study) -> int:
    return 1 if study.incoming[-1][0] < 0 else -1
