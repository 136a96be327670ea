"""A live feed in the user's own JSON or MessagePack."""

import json
import logging
import time
from collections.abc import Callable
from functools import partial

import msgspec

from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.sources.tracking.record import Layout, find
from streamer.sources.tracking.settings import FeedSettings
from streamer.sources.tracking.translate import Translator

log = logging.getLogger(__name__)

MAX_BYTES = 1 << 20
JSON_OPENINGS = (b"{", b"[", b"\xef")


def parse(payload: bytes) -> object:
    """No map or list in MessagePack starts as JSON does, so the first byte tells which it is."""
    if len(payload) > MAX_BYTES:
        raise ValueError(f"a message of more than {MAX_BYTES} bytes is refused")
    try:
        # Unlike msgspec, json takes the NaN that many senders write for a lost ball.
        is_json = payload.lstrip().startswith(JSON_OPENINGS)
        return json.loads(payload) if is_json else msgspec.msgpack.decode(payload)
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise ValueError(f"neither JSON nor MessagePack: {error}") from None


def lookups(data: object, records: str | None) -> list[Callable[[str], object]]:
    """For each record in a message, its value by path. The message's own fields count for all."""
    inner = find(data, records) if records else None
    if isinstance(inner, list):
        return [partial(_find_in_either, record, data) for record in inner]
    if isinstance(data, list) and data and all(isinstance(item, dict) for item in data):
        return [partial(find, record) for record in data]
    if not isinstance(data, dict | list):
        raise ValueError(f"expected an object or a list, not {str(data)[:40]!r}")
    return [partial(find, data)]


def _find_in_either(record: object, message: object, path: str) -> object:
    value = find(record, path)
    return find(message, path) if value is None else value


class FeedAdapter:
    """Messages bear the sender's time, or ours if the mapping names none."""

    def __init__(self, feed: FeedSettings) -> None:
        self._feed = feed
        self._layout = Layout(feed)
        self._translator = Translator(feed, feed.name)
        # The sender's clock less ours, for records that come with no time among others that do.
        self._offset = 0.0

    def decode(self, payload: bytes) -> list[Message]:
        messages: list[Message] = []
        errors = []
        try:
            records = lookups(parse(bytes(payload)), self._feed.records)
        except ValueError as error:
            raise StreamerError(error) from None
        for lookup in records:
            try:
                messages += self._translate(lookup)
            except ValueError as error:
                errors.append(error)
        if errors and not messages:
            raise StreamerError(errors[0])
        if errors:
            log.warning("feed %s: %d bad records: %s", self._feed.name, len(errors), errors[0])
        return messages

    def _translate(self, lookup: Callable[[str], object]) -> list[Message]:
        record, now = self._layout.read(lookup), time.time()
        if record.values.keys() <= self._feed.constants.keys():
            raise ValueError("the message has none of the mapping's fields")
        sent = record.time()
        messages = self._translator.translate(record, now + self._offset if sent is None else sent)
        if sent is not None:
            self._offset = sent - now
        return messages
