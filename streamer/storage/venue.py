"""The venue's store, which every court's store copies to and from."""

from streamer.storage.memories import MemoryStore
from streamer.storage.schema import venue_engine
from streamer.storage.settings import MemorySettings


def open_venue(settings: MemorySettings) -> MemoryStore:
    return MemoryStore(venue_engine(settings))


def exchange_with_venue(court: MemoryStore, venue: MemoryStore) -> None:
    venue.copy_from(court)
    court.copy_from(venue)
