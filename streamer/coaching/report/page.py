"""A player's page: each section's figures and charts, filled into one template."""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import Any, get_args

import jinja2
import numpy as np

from streamer import court
from streamer.coaching.report import drawings
from streamer.coaching.report.collect import Player
from streamer.coaching.report.drawings import kind_name
from streamer.coaching.report.strokes import Measured
from streamer.messages.memory import Entry
from streamer.messages.motion import StrokeKind
from streamer.motion.skill import history, rules
from streamer.motion.skill.model import Rating, SkillModel
from streamer.motion.skill.paths import likeness, scatter
from streamer.motion.skill.settings import SkillSettings

Section = dict[str, Any]

MOST_PRACTICES = 8


def render(
    name: str, player: Player, model: SkillModel, settings: SkillSettings, remembered: list[Entry]
) -> str:
    ratings = [stroke.rating for stroke in player.strokes if stroke.rating]
    by_kind: dict[str, list[Measured]] = {kind: [] for kind in get_args(StrokeKind)}
    for stroke in player.strokes:
        if stroke.measured:
            by_kind[stroke.kind].append(stroke.measured)
    rated = model.kind if ratings else None
    kinds = [
        _kind(kind, swings, model if kind == rated else None)
        for kind, swings in sorted(by_kind.items(), key=lambda item: item[0] != rated)
        if swings
    ]
    return _template().render(
        name=name,
        player=player,
        model=model,
        counts=Counter(stroke.kind for stroke in player.strokes).most_common(),
        verdict=ratings and model.judge([rating.evidence for rating in ratings], settings),
        conditions=ratings and _conditions(model, ratings),
        timeline=player.strokes and drawings.timeline(player.strokes),
        kinds=kinds,
        placements=[
            _placement(np.array(bounces), serves)
            for bounces, serves in ((player.serves, True), (player.shots, False))
            if bounces
        ],
        trend=_rating_trend(player, model, remembered) or _speed_trend(player),
    )


@cache
def _template() -> jinja2.Template:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "kind_name": kind_name,
        "percent": "{:.0%}".format,
        "sentence": lambda text: text[:1].upper() + text[1:],
    }
    return pages.get_template("page.html")


def _kind(kind: str, swings: list[Measured], model: SkillModel | None) -> Section:
    paths, several = np.array([swing.path for swing in swings]), len(swings) > 1
    reference = np.array(model.reference.path) if model else None
    return {
        "kind": kind,
        "count": len(swings),
        "mirrored": any(swing.hand == "left" for swing in swings),
        "compared": model is not None,
        "speed": float(np.mean([swing.hand_speed for swing in swings])),
        "hand_speed": _usual([swing.hand_speed for swing in swings], 1),
        "racket_speed": _usual([swing.racket_speed for swing in swings], 1),
        "contact_height": _usual([swing.contact_height for swing in swings], 2),
        "forward_swing": _usual([swing.forward and -swing.forward for swing in swings], 2),
        "scatter": scatter(paths) if several else None,
        "likeness": likeness(paths) if several else None,
        "charts": [
            drawings.swing_view(swings, reference, above=False),
            drawings.swing_view(swings, reference, above=True),
            drawings.speed_view(swings),
        ],
    }


def _usual(values: list[float | None], decimals: int) -> str:
    known = [value for value in values if value is not None]
    spread = f" ± {np.std(known, ddof=1):.{decimals}f}" if len(known) > 1 else ""
    return f"{np.mean(known):.{decimals}f}{spread}" if known else ""


def _conditions(model: SkillModel, ratings: list[Rating]) -> Section | None:
    """The player against the top level's rule that they come closest to meeting."""
    inputs, network = np.array([rating.inputs for rating in ratings]), model.network

    def rows(rule: rules.Rule) -> list[Section]:
        found = []
        for condition in rule.conditions:
            link = model.features.index(condition.feature)
            values, usual = inputs[:, link], float(np.median(inputs[:, link]))
            span = network.low[link], network.high[link]
            found.append(
                {
                    "title": rules.title(condition.feature),
                    "wanted": condition.span,
                    "usual": rules.amount(condition.feature, usual),
                    "met": condition.met_by(usual),
                    "advice": "more" if usual < condition.low else "less",
                    "times": sum(map(condition.met_by, values.tolist())),
                    "gauge": drawings.gauge(condition, values, span),
                }
            )
        return found

    tables: list[Section] = [
        {"rule": rule, "rows": rows(rule), "strokes": len(ratings)}
        for rule in model.rules
        if rule.level == model.levels[-1] and rule.strokes
    ]
    return max(tables, key=lambda t: np.mean([row["times"] for row in t["rows"]]), default=None)


def _placement(bounces: np.ndarray, serves: bool) -> Section:
    x, y, good = bounces[:, 0], bounces[:, 1], bounces[:, 2] > 0
    third = court.HALF_SINGLES_WIDTH / 3
    if serves:
        zones = {"down the T": abs(y) < third, "wide": abs(y) > 2 * third}
        zones["at the body"] = ~(zones["down the T"] | zones["wide"])
    else:
        zones = {"left": y > third, "middle": abs(y) <= third, "right": y < -third}
        zones["deep"] = x > (court.SERVICE_LINE + court.HALF_LENGTH) / 2
    title = "Serves" if serves else "Shots"
    return {
        "chart": drawings.placement(title, bounces[x > 0, :2], good[x > 0]),
        "count": len(bounces),
        "good": good.mean(),
        "zones": {name: zone[good].mean() for name, zone in zones.items() if good.any()},
    }


def _rating_trend(player: Player, model: SkillModel, remembered: list[Entry]) -> Section | None:
    entries = remembered + [stroke.entry for stroke in player.strokes if stroke.entry]
    practices = history.practices(history.usable(entries, model.id, len(model.levels)))
    marks = dict(zip(np.linspace(0, 100, len(model.levels)).tolist(), model.levels, strict=True))
    groups = [(practice.name, practice.scores) for practice in practices]
    return _trend(f"{kind_name(model.kind)} score, from 0 to 100", groups, marks, 0)


def _speed_trend(player: Player) -> Section | None:
    """Of the kind of stroke that is in the most files."""
    speeds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for stroke in player.strokes:
        if stroke.measured:
            speeds[stroke.kind][stroke.source].append(stroke.measured.hand_speed)
    kind = max(speeds, key=lambda kind: len(speeds[kind]), default="")
    return _trend(f"{kind_name(kind)} hand speed, m/s", list(speeds[kind].items()), None, 1)


def _trend(
    title: str, groups: list[tuple[str, list[float]]], marks: dict[float, str] | None, decimals: int
) -> Section | None:
    if len(groups) < 2:
        return None
    before, now = (
        {"mean": f"{np.mean(values):.{decimals}f}", "strokes": len(values)}
        for _, values in groups[-2:]
    )
    chart = drawings.trend(title, groups[-MOST_PRACTICES:], marks)
    return {"chart": chart, "before": before, "now": now}
