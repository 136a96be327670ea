"""The config's [memory] and [recording] tables."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from streamer.contracts import Settings
from streamer.secrets import Secret

VideoStorage = Literal["h264", "raw", "none"]


class MemorySettings(Settings, kw_only=True, frozen=True):
    # The court's SQLite file: memory.db in the state folder, unless set.
    path: Path | None = None
    # The venue's database, such as postgresql://streamer@db.example/streamer.
    venue: str | None = None
    venue_password: Secret | None = None

    def __post_init__(self) -> None:
        url = urlsplit(self.venue or "postgresql://")
        if url.scheme != "postgresql":
            raise ValueError("`venue` must begin postgresql://")
        if url.password or "password" in url.query:
            raise ValueError("take the password out of `venue`, and set `venue_password`")


class RecordingSettings(Settings, kw_only=True, frozen=True):
    # Record from the start. The console can start and stop a recording either way.
    on: bool = False
    # A folder for files named by court and date, or one .mcap file's name.
    path: Path = Path("recordings")
    # Only raw video, which is huge, lets `analyze --compare` repeat the vision workers exactly.
    video: VideoStorage = "h264"
    # A new part begins at this size. No part is ever deleted.
    part_megabytes: Annotated[float, Meta(gt=0)] = 2000
    # Recording pauses with less than this free, so that memories can still be written.
    reserve_megabytes: Annotated[float, Meta(ge=0)] = 200
