"""The memory store's tables, the same in SQLite and PostgreSQL."""

import sqlite3
from pathlib import Path

import sqlalchemy as sql

from streamer.errors import import_extra
from streamer.storage.settings import MemorySettings

VERSION = 1

tables = sql.MetaData()

# `version`, `id`, `revision`, and how far each other store has been copied.
counters = sql.Table(
    "streamer_counters",
    tables,
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("value", sql.BigInteger, nullable=False),
)

entries = sql.Table(
    "streamer_entries",
    tables,
    # `names.spelling` of the name, so that every feed's spelling finds the same log.
    sql.Column("player", sql.Text, primary_key=True),
    sql.Column("kind", sql.Text, primary_key=True),
    sql.Column("match", sql.Text, primary_key=True),
    sql.Column("point", sql.Text, primary_key=True),
    sql.Column("strike", sql.Integer, primary_key=True),
    sql.Column("name", sql.Text, nullable=False),
    sql.Column("data", sql.Text, nullable=False),
    # Unix times of the first and the last write. The first orders the log; the last settles
    # which of two courts is right.
    sql.Column("stored", sql.Double, nullable=False),
    sql.Column("changed", sql.Double, nullable=False),
    # The transaction of this store that last wrote the row.
    sql.Column("revision", sql.BigInteger, nullable=False, index=True),
    sql.Index("streamer_log", "player", "kind", "stored"),
)

# A court that was offline must learn what to forget. A digest tells it without keeping the name.
erasures = sql.Table(
    "streamer_erasures",
    tables,
    sql.Column("digest", sql.Text, primary_key=True),
    sql.Column("changed", sql.Double, nullable=False),
    sql.Column("revision", sql.BigInteger, nullable=False, index=True),
)


def sqlite_engine(path: Path | None) -> sql.Engine:
    """With no path, a database that lasts as long as the process."""
    if path is None:
        return sql.create_engine("sqlite://")
    path.parent.mkdir(parents=True, exist_ok=True)
    engine = sql.create_engine(sql.URL.create("sqlite", database=str(path)))

    @sql.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -256"
        )

    return engine


def venue_engine(settings: MemorySettings) -> sql.Engine:
    import_extra("psycopg", "postgres")
    password = settings.venue_password.read() if settings.venue_password else None
    url = sql.make_url(settings.venue or "").set("postgresql+psycopg", password=password)
    # Without these, a pulled cable leaves a query, or another court's lock, waiting for hours.
    timeouts = {
        "connect_timeout": 3,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "tcp_user_timeout": 10_000,
        "options": "-c idle_in_transaction_session_timeout=30000",
    }
    return sql.create_engine(url, connect_args=timeouts, pool_pre_ping=True)
