import re
from pathlib import Path

import pytest

from streamer.config import from_plain, load_config, to_plain
from streamer.errors import StreamerError
from streamer.runtime.placement import placement
from streamer.secrets import Secret

ROOT = Path(__file__).parent.parent
DOCS_TOML = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, block in enumerate(re.findall(r"```toml\n(.*?)```", page.read_text(), re.S))
    # Marker sets and camera profiles are files of their own, and say so in a first comment.
    if not re.match(r"# .*\.toml", block)
]


def loaded(tmp_path, text, encoding="utf-8"):
    (tmp_path / "court.toml").write_text(text, encoding=encoding, newline="")
    return load_config(tmp_path / "court.toml")


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/**/*.toml")), ids=lambda path: path.name)
def test_every_example_loads_and_survives_the_trip_to_a_worker_process(path):
    config = load_config(path)
    assert "steering" in placement(config)["core"]
    assert from_plain(to_plain(config)) == config


@pytest.mark.parametrize("text", DOCS_TOML)
def test_every_config_in_the_docs_loads(tmp_path, text):
    assert placement(loaded(tmp_path, text))


def test_a_file_saved_on_windows_loads_and_its_paths_are_its_own(tmp_path):
    config = loaded(tmp_path, 'court = "Süd 1"\r\n[memory]\r\npath = "m.db"\r\n', "utf-8-sig")
    assert (config.court, config.memory_path) == ("Süd 1", tmp_path / "m.db")
    assert config.state == tmp_path / "streamer-state"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('cort = "a"', "`cort`.*Allowed: court, state"),
        ("[zeromq]\ninput = 1", "`zeromq`.*`input`.*Allowed: inputs, outputs"),
        ('[[heads]]\nname = "a"\nprotocol = "pelco"', r"heads\[0\].protocol.*Allowed: .*visca"),
        ('[streams]\nball = "udp"', "Allowed: mqtt, zeromq"),
        ('[streams]\nbal = "zeromq"', "streams.bal.*Allowed: frame"),
        ('[streams]\nball = "mqtt"', r"needs an \[mqtt\]"),
        ('court = "a/#"', "`court`.*letters"),
        ('[zeromq]\ninputs = "tcp://*:5555"', "zeromq.keys.*trusted_network"),
        ('[zeromq]\noutputs = "5556"', "address such as"),
        ('[[heads]]\nname = "a"\n[[heads]]\nname = "a"', "name of its own"),
        ('[processes]\nvison = "b"', "vison.*Allowed: .*vision"),
        ("court = ", "not TOML"),
        pytest.param("court = " + "[" * 5000, "not TOML", id="nested"),
        ("[streams]\nball = []", "needs a transport"),
        ('state = "~no-such-user/a"', "`state`.*unknown user"),
    ],
)
def test_an_error_names_the_key_and_what_is_allowed(tmp_path, text, words):
    with pytest.raises(StreamerError, match=words):
        placement(loaded(tmp_path, text))


@pytest.mark.parametrize(
    "text", ['[mqtt]\npassword = "hunter2"', '[memory]\nvenue = "postgresql://a:hunter2@db/x"']
)
def test_a_password_in_the_config_is_refused_and_not_repeated(tmp_path, text):
    with pytest.raises(StreamerError, match=r"env = |venue_password") as refusal:
        loaded(tmp_path, text)
    assert "hunter2" not in str(refusal.value)


def test_secrets_come_from_the_environment_or_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", "one")
    (tmp_path / "word").write_text("two\r\n")
    assert (Secret(env="WORD").read(), Secret(file=tmp_path / "word").read()) == ("one", "two")
    with pytest.raises(StreamerError, match="NO_SUCH_WORD"):
        Secret(env="NO_SUCH_WORD").read()
