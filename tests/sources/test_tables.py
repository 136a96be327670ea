import contextlib
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.sources.tables import number, open_table


def saved(folder, content):
    path = folder / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "ball_x,name\n1.5,a\n-2,b\n",
        "\ufeffBall X;NAME\r\n1,5;a\r\n;\r\n\N{MINUS SIGN}2;b\r\n",
        "Court 1, day 2\n\nname\t ball-x \na\t1.5\nname\t ball-x \nb\t-2",
        'sep=,\n"ball_x", "name"\r"1,5", "a"\r-2, b\r',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    table = open_table(saved(tmp_path, text), ("ball_x", "name"))
    rows = [(table.number(x), name) for _, (x, name) in table.records("ball_x", "name")]
    assert rows == [(1.5, "a"), (-2, "b")]


def test_lines_are_counted_as_an_editor_shows_them(tmp_path):
    table = open_table(saved(tmp_path, "Title\n\na,b,c\n1\n\n2,3\n"))
    assert list(table) == [(4, ["1", "", ""]), (6, ["2", "3", ""])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,c\n1,2", "no column b among: a, c"),
        ("a,b,b\n1,2,3", "more than one column"),
        ("a,b\n1,2".encode("utf-16"), "not UTF-8"),
        ("a,b\n1," + "2" * 200_000, "line 2"),
    ],
    ids=range(5),
)
def test_errors_name_their_cause(tmp_path, content, cause):
    with pytest.raises(StreamerError, match=cause):
        list(open_table(saved(tmp_path, content), ("a", "b")).records("a", "b"))


def test_numbers():
    assert [number(it) for it in ("1.234,5", "1,234.5", "1 234,5")] == [1234.5] * 3
    assert number("1,234", ";") == 1.234
    assert all(math.isnan(number(it)) for it in ("", " NA ", "#N/A"))
    for bad in ("1,234", "inf", "1,0e999", "fast"):
        with pytest.raises(ValueError, match=bad):
            number(bad, ",")


@given(st.text(',;"\n\r\t\0ab1. ', max_size=60))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    with contextlib.suppress(StreamerError):
        table = open_table(saved(tmp_path_factory.getbasetemp(), text))
        assert all(len(cells) >= len(table.header) for _, cells in table)
