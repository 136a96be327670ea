"""Opens a camera: a network stream, a device or a file."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import quote

import av

from streamer.errors import StreamerError
from streamer.sources.video.decode import FILE_OPTIONS, SIZE_LIMIT, Decoder
from streamer.sources.video.settings import CameraSettings
from streamer.sources.video.srt import SrtReader

DEVICE_DRIVER = {"darwin": "avfoundation", "win32": "dshow"}.get(sys.platform, "v4l2")
LIVE_OPTIONS = SIZE_LIMIT | {
    # Over UDP, a busy network loses parts of pictures.
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    # FFmpeg would study the stream for five seconds before the first picture.
    "analyzeduration": "200000",
    "fpsprobesize": "0",
}
# Cameras take longer to answer than to send the next frame.
EXTRA_TO_OPEN = 2.0


@contextmanager
def connect(camera: CameraSettings) -> Iterator[Decoder]:
    """Any failure, then or later, is a `StreamerError` that holds no password."""
    try:
        with ExitStack() as stack:
            place, driver, options = _locate(camera, stack)
            container = av.open(
                place,
                "r",
                format=camera.driver or driver,
                options=options | camera.options,
                timeout=(camera.timeout + EXTRA_TO_OPEN, camera.timeout),
            )
            decoder = Decoder(stack.enter_context(container))
            if camera.decode_threads > 1:
                decoder.stream.codec_context.thread_type = "AUTO"
                decoder.stream.codec_context.thread_count = camera.decode_threads
            yield decoder
    except av.ExitError:
        raise StreamerError(f"nothing came for {camera.timeout:g} s") from None
    except (av.FFmpegError, OSError) as error:
        # The rest of FFmpeg's error is the address, password included.
        raise StreamerError(error.strerror or type(error).__name__) from None


def _locate(
    camera: CameraSettings, stack: ExitStack
) -> tuple[str | SrtReader, str | None, dict[str, str]]:
    if camera.device is not None:
        wishes = {"video_size": camera.size, "framerate": camera.rate}
        asked = {option: str(wish) for option, wish in wishes.items() if wish}
        return camera.device, DEVICE_DRIVER, LIVE_OPTIONS | asked
    if camera.url is None:
        return f"file:{camera.file}", None, FILE_OPTIONS
    password = camera.password.read() if camera.password else None
    scheme, _, rest = camera.url.partition("://")
    if scheme.lower() == "srt":
        reader = stack.enter_context(closing(SrtReader(camera.url, password, camera.timeout)))
        return reader, "mpegts", LIVE_OPTIONS
    quoted = quote(password or "", safe="")
    login = f"{quote(camera.user, safe='')}:{quoted}@" if camera.user else ""
    return f"{scheme.lower()}://{login}{rest.replace('{password}', quoted)}", None, LIVE_OPTIONS
