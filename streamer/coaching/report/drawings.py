"""The report's charts."""

import numpy as np

from streamer import court
from streamer.coaching.report.chart import Chart, ticks
from streamer.coaching.report.strokes import Measured, StrokeRow
from streamer.motion import graph
from streamer.motion.skill.paths import CONTACT_STEP
from streamer.motion.skill.rules import Condition

WIDE = 720
PANEL = (232, 230)
# Of many swings or balls, the latest are drawn.
MOST_SWINGS = 30
MOST_BALLS = 1500
LANE = 17
CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def kind_name(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes > 59 else f"{minutes}:{rest:02}"
    )


def timeline(strokes: list[StrokeRow]) -> Chart:
    """A lane for each file or, for a single file, for each kind of stroke."""
    several = len({stroke.source for stroke in strokes}) > 1
    labels = [stroke.source if several else kind_name(stroke.kind) for stroke in strokes]
    lanes = {label: lane for lane, label in enumerate(dict.fromkeys(labels))}
    span = 0, max(1.04 * max(stroke.contact_time for stroke in strokes), 5)
    margins = 14 + 5.8 * min(max(map(len, lanes)), 32), 4, 14, 34
    chart = Chart(
        "Timeline", (WIDE, 38 + LANE * len(lanes)), span, (len(lanes) - 0.5, -0.5), margins
    )
    chart.x_axis("time from the start", {t: clock(t) for t in ticks(span, 10, CLOCK_STEPS)})
    chart.y_axis({lane: _shortened(label, 32) for label, lane in lanes.items()})
    for stroke, label in zip(strokes, labels, strict=True):
        chart.dots(
            [(stroke.contact_time, lanes[label])], stroke.kind, 5 if len(strokes) < 200 else 2
        )
    return chart


def swing_view(swings: list[Measured], reference: np.ndarray | None, above: bool) -> Chart:
    """The hand's paths over the mean pose at contact. Both axes have one scale."""
    paths = np.array([swing.path for swing in swings])
    poses = [swing.pose for swing in swings if swing.pose is not None]
    pose = np.median(poses, axis=0) if poses else np.empty((0, 3))
    view = [0, 1 if above else 2]
    shown = [*paths[-MOST_SWINGS:], pose, paths[0] if reference is None else reference]
    everything = np.concatenate(shown)[:, view]
    low, high = np.nanmin(everything, axis=0), np.nanmax(everything, axis=0)
    middle, half = (low + high) / 2, 0.6 * max((high - low).max(), 0.1)
    x, y = zip(middle - half, middle + half, strict=True)
    chart = Chart("From above" if above else "From the side", PANEL, x, y)
    chart.x_axis("forward, m")
    chart.y_axis()
    if poses:
        for bone in pose[np.array(graph.EDGES)][..., view]:
            if np.isfinite(bone).all():
                chart.line(bone, "bone")
        chart.dots(pose[[graph.HEAD]][:, view], "head", 9 / half)
    for path in paths[-MOST_SWINGS:]:
        chart.line(path[:, view], "swing")
    for path, style in ((reference, "top"), (paths.mean(axis=0), "mean")):
        if path is not None:
            chart.line(path[:, view], style)
            chart.dots([path[0, view]], f"{style} start", 3)
            chart.dots([path[CONTACT_STEP, view]], f"{style} contact", 4.5)
    return chart


def speed_view(swings: list[Measured]) -> Chart:
    times, speeds = swings[0].times, np.array([swing.speeds for swing in swings])
    top = 1.08 * max(speeds[-MOST_SWINGS:].max(), speeds.mean(axis=0).max(), 1)
    chart = Chart("Hand speed, m/s", PANEL, (times[0], times[-1]), (0, top))
    chart.x_axis("seconds from contact")
    chart.y_axis()
    for speed in speeds[-MOST_SWINGS:]:
        chart.line(np.transpose([times, speed]), "swing")
    chart.line(np.transpose([times, speeds.mean(axis=0)]), "mean")
    return chart


def gauge(condition: Condition, values: np.ndarray, span: tuple[float, float]) -> Chart:
    """A player's strokes against the band of a condition."""
    chart = Chart(str(condition), (200, 22), span, (-1, 1), (6, 0, 6, 0))
    chart.line([(span[0], 0), (span[1], 0)], "grid")
    chart.line([(np.clip(end, *span), 0) for end in (condition.low, condition.high)], "band")
    chart.dots([(value, 0) for value in np.clip(values[-MOST_SWINGS:], *span)], "each", 3.5)
    chart.dots([(np.clip(np.median(values), *span), 0)], "mean contact", 5)
    return chart


def placement(title: str, bounces: np.ndarray, good: np.ndarray) -> Chart:
    """The far half as the player faces it."""
    side, depth = court.HALF_WIDTH + 1.5, court.HALF_LENGTH + 2
    chart = Chart(title, (300, 312), (side, -side), (0, depth), (4, 4, 4, 18))
    for (x1, y1), (x2, y2) in court.LINES:
        if max(x1, x2) > 0:
            chart.line([(y1, max(x1, 0)), (y2, max(x2, 0))], "paint")
    chart.line([(-court.POST_Y, 0), (court.POST_Y, 0)], "net")
    chart.text((150, 308), "net")
    places = np.clip(bounces[:, ::-1], (-side, 0), (side, depth))[-MOST_BALLS:]
    good, radius = good[-MOST_BALLS:], 3.5 if len(places) < 200 else 2.5
    chart.dots(places[good], "in", radius)
    chart.dots(places[~good], "out", radius)
    return chart


def trend(
    title: str, groups: list[tuple[str, list[float]]], marks: dict[float, str] | None
) -> Chart:
    """Each practice's strokes, and a line through their means."""
    top = max(marks or [1.1 * max(max(values) for _, values in groups)])
    span, margins = (-0.5, len(groups) - 0.5), (90 if marks else 34, 10, 10, 22)
    chart = Chart(title, (WIDE, 150), span, (-0.08 * top, 1.04 * top), margins)
    room = int((chart.right - chart.left) / len(groups) / 5.8)
    chart.x_axis("", {n: _shortened(name, room) for n, (name, _) in enumerate(groups)})
    chart.y_axis(marks and {value: _shortened(words, 15) for value, words in marks.items()})
    for n, (_, values) in enumerate(groups):
        latest = values[-MOST_SWINGS:]
        offsets = (np.arange(len(latest)) - (len(latest) - 1) / 2) * min(0.04, 0.5 / len(latest))
        chart.dots(zip(n + offsets, latest, strict=True), "each", 3)
    means = [(n, float(np.mean(values))) for n, (_, values) in enumerate(groups)]
    chart.line(means, "mean")
    chart.dots(means, "mean contact", 4.5)
    return chart


def _shortened(words: str, room: int) -> str:
    return words if len(words) <= room else f"{words[: room // 2]}…{words[1 - room // 2 :]}"
