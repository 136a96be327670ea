"""Between `Frame` messages and PyAV's pictures."""

import av
import av.filter
import numpy as np

from streamer.errors import StreamerError
from streamer.messages.video import Frame, PixelFormat, check_size

AV_FORMATS: dict[PixelFormat, str] = {
    "i420": "yuv420p",
    "nv12": "nv12",
    "gray": "gray",
    "bgr": "bgr24",
    "rgb": "rgb24",
}
# Full-range video differs only in contrast, which is not worth a pass over the picture.
FORMATS: dict[str, PixelFormat] = {av_name: name for name, av_name in AV_FORMATS.items()} | {
    "yuvj420p": "i420"
}
# By the quarter turns anticlockwise that a file asks for.
TURNS: tuple[list[tuple[str, str]], ...] = (
    [],
    [("transpose", "cclock")],
    [("vflip", ""), ("hflip", "")],
    [("transpose", "clock")],
)


def to_av(frame: Frame) -> av.VideoFrame:
    """A copy of the picture, in the same pixel format, with no time stamp."""
    picture = av.VideoFrame(frame.width, frame.height, AV_FORMATS[frame.format])
    for plane, pixels in zip(picture.planes, frame.planes(), strict=True):
        np.ndarray(pixels.shape, np.uint8, memoryview(plane), 0, (plane.line_size, 1))[:] = pixels
    return picture


def from_av(picture: av.VideoFrame, time: float, source: str, index: int | None = None) -> Frame:
    """The picture's own planes, uncopied, unless `Frame` lacks its pixel format."""
    try:
        check_size(picture.width, picture.height)
    except ValueError as error:
        raise StreamerError(str(error)) from error
    if picture.format.name not in FORMATS:
        picture = picture.reformat(format="yuv420p", interpolation="POINT")
    planes = picture.planes
    return Frame(
        time=time,
        source=source,
        index=index,
        width=picture.width,
        height=picture.height,
        format=FORMATS[picture.format.name],
        strides=tuple(plane.line_size for plane in planes),
        parts=tuple(memoryview(plane) for plane in planes),
    )


class Straightener:
    """Makes one source's pictures upright, progressive and 8-bit, and passes on those that are."""

    def __init__(self, clockwise: int = 0, interlaced: bool = False) -> None:
        self._clockwise, self._interlaced = clockwise, interlaced
        self._built_for: object = None
        self._graph = av.filter.Graph()

    def __call__(self, picture: av.VideoFrame) -> av.VideoFrame:
        filters = []
        if self._interlaced or picture.interlaced_frame:
            # One field, doubled: unlike a deinterlacer, it never waits for the next frame.
            filters += [("field", "top"), ("scale", f"iw:{picture.height}:flags=neighbor")]
        if picture.format.name not in FORMATS:
            filters += [("scale", "flags=neighbor"), ("format", "yuv420p")]
        filters += TURNS[round((picture.rotation - self._clockwise) / 90) % 4]
        if not filters and picture.planes[0].line_size < 0:  # Stored bottom row first.
            filters.append(("copy", ""))
        if not filters:
            return picture
        shape = (picture.width, picture.height, picture.format.name, filters)
        if shape != self._built_for:
            self._built_for, self._graph = shape, _build_graph(picture, filters)
        self._graph.vpush(picture)
        return self._graph.vpull()


def _build_graph(picture: av.VideoFrame, filters: list[tuple[str, str]]) -> av.filter.Graph:
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add(
            "buffer",
            video_size=f"{picture.width}x{picture.height}",
            pix_fmt=picture.format.name,
            time_base="1/1000",
        ),
        *(graph.add(name, arguments or None) for name, arguments in filters),
        graph.add("format", "|".join(FORMATS)),
        graph.add("buffersink"),
    ).configure()
    return graph
