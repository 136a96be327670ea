import pytest
from typer.testing import CliRunner

from streamer.cli.memory import command
from streamer.errors import StreamerError
from streamer.messages.memory import Entry
from streamer.storage.memories import MemoryStore


def shot(opponent):
    return {"version": 1, "opponent": opponent, "columns": {"reply": [-11.5, 0.5]}}


@pytest.fixture
def path(tmp_path):
    with MemoryStore(tmp_path / "memory.db") as store:
        store.remember(
            Entry(player=player, match=match, point=point, strike=1, data=shot(player))
            for player, match in (("A", "final"), ("B", "final"), ("A", "semi"))
            for point in ("2", "10")
        )
    return tmp_path / "memory.db"


def memory(path, *arguments):
    arguments = [*map(str, arguments), "--memory", str(path)]
    return CliRunner().invoke(command, arguments, catch_exceptions=False).stdout


def test_an_export_saved_on_windows_imports_whole_in_order_and_once(path, tmp_path):
    export = tmp_path / "export.jsonl"
    export.write_text(memory(path, "export") + "\n", encoding="utf-8-sig", newline="\r\n")
    for _ in range(2):
        memory(tmp_path / "other.db", "import", export)
    assert memory(tmp_path / "other.db", "export") == memory(path, "export")


@pytest.mark.parametrize("good, bad", [('"B"', "1"), ('"B"', '" "'), ("-11.5", "1e30")])
def test_a_bad_line_imports_nothing(path, tmp_path, good, bad):
    lines = memory(path, "export", "B").splitlines(keepends=True)
    (tmp_path / "bad.jsonl").write_text("".join(lines) + lines[-1].replace(good, bad, 1))
    with pytest.raises(StreamerError, match="line 4"):
        memory(tmp_path / "other.db", "import", tmp_path / "bad.jsonl")
    assert not (tmp_path / "other.db").exists()


def test_reassigning_and_forgetting_a_match(path):
    with pytest.raises(StreamerError, match="both played in final"):
        memory(path, "reassign", "A", "B")
    memory(path, "reassign", "A", "C", "--match", "semi")
    memory(path, "forget", "b", "--match", "final")
    assert memory(path, "list").split() == ["shots", "player", "2", "A", "2", "C"]
    with pytest.raises(StreamerError, match="no memory of 'B'"):
        memory(path, "forget", "B")
