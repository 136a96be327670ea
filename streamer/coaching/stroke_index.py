"""A list of strokes with time codes: CSV for a spreadsheet, or WebVTT for a video player."""

import csv
import html
from pathlib import Path
from typing import Self

from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.motion import Stroke

COLUMNS = ("source", "time_code", "seconds", "player", "side", "kind", "confidence", "sensor")
# Seconds that a cue lasts on each side of the contact.
CUE_REACH = 0.6


class StrokeIndex:
    """Written on leaving the context, even after an error, so that no stroke found is lost."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".csv", ".vtt"):
            raise StreamerError(f"a stroke index is a .csv or a .vtt file, not {path.name}")
        self._path, self._is_csv = path, path.suffix.lower() == ".csv"
        self._strokes: list[Stroke] = []

    def __enter__(self) -> Self:
        # Excel reads UTF-8 only after a byte-order mark.
        encoding = "utf-8-sig" if self._is_csv else "utf-8"
        self._file = self._path.open("w", encoding=encoding, errors="replace", newline="")
        return self

    def add(self, message: Message) -> None:
        if isinstance(message, Stroke):
            self._strokes.append(message)

    def __exit__(self, *_: object) -> None:
        self._strokes.sort(key=lambda stroke: stroke.contact_time)
        with self._file:
            if self._is_csv:
                self._write_csv()
            else:
                self._write_cues()

    def _write_csv(self) -> None:
        table = csv.writer(self._file)
        table.writerow(COLUMNS)
        table.writerows(
            (
                inert(stroke.source),
                time_code(stroke.contact_time),
                f"{stroke.contact_time:.3f}",
                inert(stroke.player),
                stroke.side,
                stroke.kind,
                f"{stroke.confidence:.2f}",
                stroke.sensor,
            )
            for stroke in sorted(self._strokes, key=lambda stroke: stroke.source)
        )

    def _write_cues(self) -> None:
        several = len({stroke.source for stroke in self._strokes}) > 1
        self._file.write("WEBVTT\n")
        for number, stroke in enumerate(self._strokes, 1):
            start, end = (time_code(stroke.contact_time + s) for s in (-CUE_REACH, CUE_REACH))
            text = f"{stroke.player}: {stroke.kind.replace('_', ' ')}"
            text += f" ({stroke.source})" if several else ""
            one_line = html.escape(" ".join(text.split()), quote=False)
            self._file.write(f"\n{number}\n{start} --> {end}\n{one_line}\n")


def time_code(seconds: float) -> str:
    minutes, milliseconds = divmod(max(0, round(seconds * 1000)), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
