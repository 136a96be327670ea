"""Logging: plain lines or JSON on stderr, with repeats held back."""

import json
import logging
import sys
import time

BURST = 10
BURST_SECONDS = 10.0


class _Json(logging.Formatter):
    def __init__(self, process: str) -> None:
        super().__init__()
        self._process = process

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": record.created,
            "level": record.levelname.lower(),
            "process": self._process,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            fields["traceback"] = self.formatException(record.exc_info)
        return json.dumps(fields)


class _Throttle(logging.Filter):
    """A sender that is wrong fifty times a second must not fill the disk."""

    def __init__(self) -> None:
        super().__init__()
        self._since = 0.0
        self._counts: dict[object, int] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if time.monotonic() - self._since > BURST_SECONDS:
            self._since, self._counts = time.monotonic(), {}
        place, text = (record.pathname, record.lineno), record.getMessage()
        for key, limit in ((text, 1), (place, BURST)):
            self._counts[key] = self._counts.get(key, 0) + 1
            if self._counts[key] > limit:
                return False
        return True


def log_for_service(process: str, as_json: bool, level: int = logging.INFO) -> None:
    handler = logging.StreamHandler(sys.stderr)
    plain = logging.Formatter(f"%(asctime)s %(levelname)s {process}: %(message)s")
    handler.setFormatter(_Json(process) if as_json else plain)
    handler.addFilter(_Throttle())
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("streamer").setLevel(level)


def log_for_command() -> None:
    logging.basicConfig(level=logging.WARNING, format="warning: %(message)s")
