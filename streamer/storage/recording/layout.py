"""What the writer and the reader of a recording agree on."""

from pathlib import Path

VERSION = 1
SUFFIX = ".mcap"
# The MCAP metadata record that holds `version`, the recording's `id` and this `part`'s number.
METADATA = "streamer"
# A channel's `video` metadata, where its frames are H.264 packets.
H264 = "h264"
NANOSECONDS = 1e9


def part_path(first: Path, number: int) -> Path:
    """match.mcap, match.002.mcap, match.003.mcap and so on."""
    return first if number == 1 else first.with_suffix(f".{number:03}{SUFFIX}")
