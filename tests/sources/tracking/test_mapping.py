import contextlib
import json
import math
import re
import tomllib
from collections import Counter
from pathlib import Path

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.config import from_plain, load_config
from streamer.errors import StreamerError
from streamer.forecast.rally.processor import Rally
from streamer.messages.tracking import Ball, Play
from streamer.sources.tracking import files
from streamer.sources.tracking.mapping import FeedAdapter
from streamer.sources.tracking.settings import FIELDS, FeedSettings

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "configs" / "feeds"
TRACKING, SCOREBOARD = load_config(EXAMPLES / "live-samples.toml").feeds
SAMPLE = {
    "t": 1700000000020,
    "event": "BOUNCE",
    "ball": {"pos": [-1210, 8420, 33]},
    "players": [
        {"name": "Player A", "pos": [300, 12400]},
        {"name": "Player B", "pos": [-900, -12900]},
    ],
}


def as_json(data):
    return json.dumps(data).encode()


@pytest.mark.parametrize("encode", [as_json, msgpack.packb])
def test_a_live_sample_arrives_in_the_court_frame(encode):
    adapter = FeedAdapter(TRACKING)
    lineup, ball = adapter.decode(encode(SAMPLE))
    assert (lineup.near.name, lineup.far.name) == ("Player B", "Player A")
    assert (ball.mark, ball.x, ball.y, ball.z) == ("bounce", 8.42, 1.21, 0.033)
    assert (ball.time, ball.source) == (pytest.approx(1700000000.02, abs=1e-4), "tracking")
    (lost,) = adapter.decode(encode(SAMPLE | {"event": None, "ball": {"pos": [math.nan] * 3}}))
    assert (lost.x, [it.side for it in lost.players]) == (None, ["far", "near"])


def test_a_score_stream():
    def score(points, games):
        board = {"server": 2, "serve": 2, "points": points, "games": games}
        (it,) = FeedAdapter(SCOREBOARD).decode(as_json(board))
        return it.server_points, it.receiver_points, it.server_games, it.serve, it.tiebreak

    assert score(["40", "AD"], [4, 3]) == (4, 3, 3, 2, False)
    assert score([15, 14], [6, 6]) == (14, 15, 6, 2, True)


def test_a_batch_shares_its_fields_and_loses_only_its_bad_record(caplog):
    feed = FeedSettings(name="batch", records="rows", units="ft", origin=(39, 18))
    rows = [{"time": n, "x": x, "y": 18} for n, x in enumerate([49, "?", 29])]
    balls = FeedAdapter(feed).decode(as_json({"point": 4, "rows": rows}))
    assert [(it.point, it.x, it.y) for it in balls] == [("4", 3.048, 0), ("4", -3.048, 0)]
    assert "x: '?' is not a number" in caplog.text


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b"{", "neither JSON nor MessagePack"),
        (b"[" * 100_000, "neither JSON"),
        (b"\x91" * 100_000, "neither JSON"),
        (b" " * 2_000_000, "more than"),
        (b'{"other": 1}', "none of the mapping's fields"),
        (as_json(SAMPLE | {"event": "smash"}), r"event: 'smash' is not one of .*feeds.values.mark"),
        (as_json(SAMPLE | {"ball": {"pos": [1e7, 0, 0]}}), "far off the court"),
        (as_json(SAMPLE | {"t": 1e300}), "time"),
    ],
    ids=range(8),
)
def test_a_bad_message_names_its_cause(payload, cause):
    with pytest.raises(StreamerError, match=cause):
        FeedAdapter(TRACKING).decode(payload)


values = st.none() | st.booleans() | st.floats() | st.integers() | st.text("1:.,ah/", max_size=5)


@given(
    st.binary(max_size=20)
    | st.dictionaries(st.sampled_from(FIELDS), values | st.lists(values, max_size=2)).map(as_json)
)
def test_any_message_is_read_or_refused(payload):
    with contextlib.suppress(StreamerError):
        for message in FeedAdapter(FeedSettings(name="plain")).decode(payload):
            assert math.isfinite(message.time)


def test_csv_and_json_lines_agree_and_report_bad_lines(tmp_path, caplog):
    fields = {"time": "at", "point": ("set", "n"), "mark": "what", "x": "a", "y": "b"}
    feeds = [TRACKING, FeedSettings(name="mine", fields=fields)]
    names = ("at", "set", "n", "what", "a", "b")
    rows = [
        ("2024-05-01T10:00:00Z", 1, 2, "Hit", -11.5, 1),
        ("soon", 1, 2, "Net", 0, 0),
        ("2024-05-01T10:00:00.5Z", 1, 2, "Bounce", 5, -2),
    ]
    table, lines = tmp_path / "a.csv", tmp_path / "a.jsonl"
    table.write_text("\n".join(";".join(map(str, row)) for row in (names, *rows)))
    lines.write_text(
        "{\n" + "\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in rows)
    )
    for path in (table, lines):
        assert files.accepts(path, feeds)
        assert not files.accepts(path)
        balls = [(it.time, it.point, it.mark, it.x) for it in files.read(path, feeds)]
        assert balls == [(0, "1_2", "hit", -11.5), (0.5, "1_2", "bounce", 5)]
        assert f"{path.name} line 3: at: 'soon' is not a number" in caplog.text
    table.write_text("at,set,n,what,a\n")
    with pytest.raises(StreamerError, match="no column b"):
        list(files.read(table, feeds))


def test_our_own_column_names_need_no_mapping_or_times(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Mark,X,Y,Z\nhit,-11.5,1,2.8\nbounce,5,-2,0\nhit,12,-4,1\nbounce,-9,1,0\n")
    times = [ball.time for ball in files.read(path)]
    assert times == sorted(set(times))
    assert len(times) == 4


def test_a_file_with_nothing_good_or_with_doubles_is_an_error(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("mark,x,y\nhit,-1150,100\n")
    with pytest.raises(StreamerError, match=r"line 2.*far off the court"):
        list(files.read(path))
    path.write_text("mark,x,y,near,far\nhit,-11,1,A / B,C / D\n")
    with pytest.raises(StreamerError, match="doubles is not supported"):
        list(files.read(path))


@pytest.mark.parametrize(
    ("example", "folder", "hits"),
    [("shots-table", "rg2022_quarter_final", 1761), ("hits-table", "ao2019_final", 865)],
)
def test_the_public_tables_load_through_their_examples(data, example, folder, hits, caplog):
    config = load_config(EXAMPLES / f"{example}.toml")
    messages = list(files.read(data / "event-tables" / folder / "events.csv", config.feeds))
    assert sum(isinstance(it, Ball) and it.mark == "hit" for it in messages) == hits
    rally = Rally(config.rally)
    plays = [out for it in messages for out in rally.handle(it) if isinstance(out, Play)]
    hitters = Counter(play.hitter.name for play in plays if play.stage == "hit")
    assert set(hitters) == {"N.DJOKOVIC", "R.NADAL"}
    assert hitters.total() > 0.99 * hits
    # A match opens from the server's right.
    assert plays[0].x * plays[0].y > 0
    assert not caplog.text


def test_the_manuals_examples_load():
    blocks = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "feeds.md").read_text(), re.S)
    assert all(from_plain(tomllib.loads(block)) for block in blocks)
    assert blocks


def test_a_hitter_named_on_every_sample_keeps_their_end():
    adapter = FeedAdapter(FeedSettings(name="plain"))
    rows = [("hit", -12, "A"), (None, 6, "A"), ("hit", 12, "B"), (None, -6, "B"), ("hit", -12, "a")]
    payloads = [as_json({"mark": mark, "x": x, "y": 0, "hitter": who}) for mark, x, who in rows]
    lineups = [it for row in payloads for it in adapter.decode(row) if not isinstance(it, Ball)]
    assert [(it.near.name, it.far and it.far.name) for it in lineups] == [("A", None), ("A", "B")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.json", '[\n{"x": 1}\n]', "one record a line"),
        ("a.csv", "point_ID,strike_index,position,x,y\n", "no column z"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(StreamerError, match=cause):
        assert files.accepts(tmp_path / name)
        list(files.read(tmp_path / name))
