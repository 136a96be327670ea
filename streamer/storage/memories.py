"""Players' logs of shots and ratings, in a court's SQLite file or a venue's PostgreSQL."""

import hashlib
import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import msgspec
import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from streamer.errors import StreamerError
from streamer.messages.memory import Entry, Kind
from streamer.names import spelling
from streamer.storage.schema import VERSION, counters, entries, erasures, sqlite_engine, tables

Row = dict[str, Any]
ORDER = (entries.c.stored, entries.c.match, entries.c.point, entries.c.strike)
COPY_ROWS = 5000


class MemoryStore:
    def __init__(self, place: Path | sql.Engine | None) -> None:
        """A SQLite file, any engine, or None for a store that is never written to disk."""
        self._engine = place if isinstance(place, sql.Engine) else sqlite_engine(place)
        self._insert = (sqlite if self._engine.name == "sqlite" else postgresql).insert
        self._last_stamp = 0.0
        with self._transaction() as db:
            if not _counter(db, "version", if_created=True):
                self._create(db)
            if (version := _counter(db, "version")) > VERSION:
                raise StreamerError(f"{self} is a version {version} store: upgrade streamer")
            self.id = _counter(db, "id")

    def __str__(self) -> str:
        url = self._engine.url
        return f"{url.host}/{url.database}" if url.host else url.database or "memory"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    def remember(self, new: Iterable[Entry]) -> int:
        """Add entries in order, and return the revision. A correction keeps its shot's place."""
        with self._writing() as (db, revision):
            rows = {}
            for entry in new:
                row = msgspec.structs.asdict(entry)
                stamp = self._stamp()
                data = msgspec.json.encode(entry.data, order="sorted").decode()
                row.update(data=data, stored=entry.stored or stamp, changed=stamp)
                row.update(player=spelling(entry.player), name=entry.player)
                rows[row["player"], entry.kind, entry.match, entry.point, entry.strike] = row
            self._upsert(db, entries, list(rows.values()), revision, "data", ("data", "changed"))
        return revision

    def recall(self, player: str, kind: Kind = "shot", limit: int | None = None) -> list[Entry]:
        """A player's newest entries, oldest first."""
        query = sql.select(entries.c.data, *ORDER).filter_by(player=spelling(player), kind=kind)
        with self._transaction() as db:
            rows = db.execute(query.order_by(*map(sql.desc, ORDER)).limit(limit)).all()
        read = msgspec.json.decode
        return [
            Entry(
                player=player, kind=kind, match=match, point=point, strike=strike,
                data=read(data), stored=stored,
            )
            for data, stored, match, point, strike in reversed(rows)
        ]  # fmt: skip

    def players(self) -> dict[str, int]:
        """Everyone with a log, and their number of shots."""
        shots = sql.func.count().filter(entries.c.kind == "shot")
        with self._transaction() as db:
            rows = db.execute(
                sql.select(sql.func.min(entries.c.name), shots).group_by(entries.c.player)
            )
            return dict(sorted((player, count) for player, count in rows))

    def matches(self, player: str) -> dict[str, int]:
        """The player's matches, oldest first, and the entries from each."""
        query = sql.select(entries.c.match, sql.func.count()).filter_by(player=spelling(player))
        query = query.group_by(entries.c.match).order_by(sql.func.min(entries.c.stored))
        with self._transaction() as db:
            return {row[0]: row[1] for row in db.execute(query)}

    def forget(self, player: str, match: str | None = None) -> None:
        """Erase a player, or one of their matches, here and in every store that copies this one."""
        with self._writing() as (db, revision):
            self._erase(db, [self._erasure(db, spelling(player), match)], revision)
        if self._engine.name == "sqlite":
            with self._transaction() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def reassign(self, match: str, owners: dict[str, str]) -> None:
        """File a match under other names. Two players may swap."""
        owners = {spelling(old): new for old, new in owners.items()}
        query = sql.select(entries).filter_by(match=match).where(entries.c.player.in_(owners))
        with self._writing() as (db, revision):
            rows = [{**row, "name": owners[row["player"]]} for row in db.execute(query).mappings()]
            self._erase(db, [self._erasure(db, player, match) for player in owners], revision)
            stamp = self._stamp()
            moved = [row | {"player": spelling(row["name"]), "changed": stamp} for row in rows]
            self._upsert(db, entries, moved, revision, "data", ("data", "changed"))

    def revision(self) -> int:
        """A number that rises with every write."""
        with self._transaction() as db:
            return _counter(db, "revision")

    def copy_from(self, other: "MemoryStore") -> None:
        """Take in what changed in `other` since the last copy. Repeating it does no harm."""
        cursor = f"copied {other.id}"
        with self._transaction() as db:
            done = _counter(db, cursor)
        newest = other.revision()
        # A store restored from a backup counts from an earlier revision.
        done = 0 if newest < done else done
        while done < newest:
            erased, rows, done = other._changes(done, newest)
            with self._writing(bool(erased or rows)) as (db, revision):
                self._erase(db, erased, revision)
                fields = ("data", "changed", "stored")
                self._upsert(db, entries, _unerased(db, rows), revision, "changed", fields)
                row = self._insert(counters).values(name=cursor, value=done)
                db.execute(row.on_conflict_do_update(index_elements=["name"], set_={"value": done}))

    def _changes(self, after: int, newest: int) -> tuple[list[Row], list[Row], int]:
        """A batch of whole revisions, and the last revision in it."""
        revisions = sql.select(entries.c.revision).where(entries.c.revision > after)
        with self._transaction() as db:
            full = db.scalar(revisions.order_by(entries.c.revision).offset(COPY_ROWS).limit(1))
            until = min(full or newest, newest)
            erased, rows = (
                db.execute(sql.select(table).where(table.c.revision.between(after + 1, until)))
                .mappings()
                .all()
                for table in (erasures, entries)
            )
        return list(map(dict, erased)), list(map(dict, rows)), until

    def _erasure(self, db: sql.Connection, player: str, match: str | None) -> Row:
        # Another court's clock may be ahead of ours.
        last = db.scalar(sql.select(sql.func.max(entries.c.changed)).filter_by(player=player))
        self._last_stamp = max(self._last_stamp, last or 0.0)
        return {"digest": _digest(player, match), "changed": self._stamp()}

    def _erase(self, db: sql.Connection, erased: list[Row], revision: int) -> None:
        if not erased:
            return
        self._upsert(db, erasures, erased, revision, "changed", ("changed",))
        until = {row["digest"]: row["changed"] for row in erased}
        for player, match in db.execute(
            sql.select(entries.c.player, entries.c.match).distinct()
        ).all():
            if moment := _erased_until(until, player, match):
                old = sql.delete(entries).filter_by(player=player, match=match)
                db.execute(old.where(entries.c.changed <= moment))

    def _upsert(
        self,
        db: sql.Connection,
        table: sql.Table,
        rows: list[Row],
        revision: int,
        judge: str,
        fields: Sequence[str],
    ) -> None:
        """A row that exists takes new `fields` if its `data` differs, or is `changed` later."""
        if not rows:
            return
        insert = self._insert(table)
        old, new = table.c[judge], insert.excluded[judge]
        statement = insert.on_conflict_do_update(
            index_elements=list(table.primary_key),
            set_={field: insert.excluded[field] for field in (*fields, "revision")},
            where=new != old if judge == "data" else new > old,
        )
        db.execute(statement, [row | {"revision": revision} for row in rows])

    def _stamp(self) -> float:
        self._last_stamp = max(time.time(), self._last_stamp + 1e-6)
        return self._last_stamp

    def _create(self, db: sql.Connection) -> None:
        # Several courts may start at once.
        lock = (
            "SELECT pg_advisory_xact_lock(1)" if db.dialect.name != "sqlite" else "BEGIN IMMEDIATE"
        )
        db.exec_driver_sql(lock)
        tables.create_all(db)
        first = {"version": VERSION, "revision": 0, "id": secrets.randbits(62)}
        rows = [{"name": name, "value": value} for name, value in first.items()]
        db.execute(self._insert(counters).on_conflict_do_nothing(), rows)

    @contextmanager
    def _writing(self, changes: bool = True) -> Iterator[tuple[sql.Connection, int]]:
        """Taking the next revision locks out other writers, so revisions commit in order."""
        bump = sql.update(counters).filter_by(name="revision")
        with self._transaction() as db:
            db.execute(bump.values(value=counters.c.value + int(changes)))
            yield db, _counter(db, "revision")

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except sql.exc.DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise StreamerError(f"the memory store {self}: {cause}") from error


def _counter(db: sql.Connection, name: str, if_created: bool = False) -> int:
    if if_created and not sql.inspect(db).has_table(counters.name):
        return 0
    return db.scalar(sql.select(counters.c.value).filter_by(name=name)) or 0


def _digest(player: str, match: str | None) -> str:
    return hashlib.sha256(msgspec.json.encode([player, match])).hexdigest()


def _erased_until(until: dict[str, float], player: str, match: str) -> float:
    return max(until.get(_digest(player, None), 0.0), until.get(_digest(player, match), 0.0))


def _unerased(db: sql.Connection, rows: list[Row]) -> list[Row]:
    until = {
        row[0]: row[1] for row in db.execute(sql.select(erasures.c.digest, erasures.c.changed))
    }
    if not until:
        return rows
    return [
        row for row in rows if row["changed"] > _erased_until(until, row["player"], row["match"])
    ]
