"""A live feed in someone else's format."""

import logging

from streamer.errors import StreamerError
from streamer.runtime.port import NodePort
from streamer.sources.tracking.mapping import FeedAdapter
from streamer.sources.tracking.settings import FeedSettings

log = logging.getLogger(__name__)


class Feed:
    def __init__(self, settings: FeedSettings, port: NodePort) -> None:
        self._name = settings.name
        self._adapter = FeedAdapter(settings)
        self._port = port

    def take(self, payload: bytes) -> None:
        try:
            for message in self._adapter.decode(payload):
                self._port.ingest(message)
        except StreamerError as error:
            cause = f"skipped a malformed message from the feed {self._name}: {error}"
            log.warning("%s", cause)
            self._port.trouble.note(cause)
