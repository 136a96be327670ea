"""The typed TOML config. Each part of the product declares its own table."""

import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from streamer.bus.settings import MqttSettings, SourceSettings, Transport, ZeroMqSettings
from streamer.contracts import Settings
from streamer.errors import StreamerError
from streamer.forecast.rally.settings import RallySettings
from streamer.forecast.settings import ForecastSettings
from streamer.messages.table import STREAMS, topics
from streamer.motion.settings import MotionSettings
from streamer.motion.skill.settings import SkillSettings
from streamer.secrets import Secret
from streamer.sources.mocap.settings import MocapSettings
from streamer.sources.tracking.settings import FeedSettings
from streamer.sources.video.settings import CameraSettings
from streamer.steering.settings import HeadSettings, SteeringSettings
from streamer.storage.settings import MemorySettings, RecordingSettings
from streamer.vision.settings import VisionSettings
from streamer.vision.strokes.settings import PostureSettings
from streamer.web.settings import WebSettings


class Config(Settings, kw_only=True, frozen=True):
    court: str = "court"
    # Holds memories, calibrations and the operator's settings.
    state: Path = Path("streamer-state")

    zeromq: ZeroMqSettings = ZeroMqSettings()
    mqtt: MqttSettings | None = None
    # The transports of a topic, where not all.
    streams: dict[str, Transport | tuple[Transport, ...]] = {}
    sources: dict[str, SourceSettings] = {}
    # The process of a worker, where not its usual one.
    processes: dict[str, str] = {}

    cameras: tuple[CameraSettings, ...] = ()
    feeds: tuple[FeedSettings, ...] = ()
    mocap: MocapSettings = MocapSettings()
    heads: tuple[HeadSettings, ...] = ()

    vision: VisionSettings = VisionSettings()
    postures: PostureSettings = PostureSettings()
    rally: RallySettings = RallySettings()
    forecast: ForecastSettings = ForecastSettings()
    motion: MotionSettings = MotionSettings()
    skill: SkillSettings = SkillSettings()
    steering: SteeringSettings = SteeringSettings()

    memory: MemorySettings = MemorySettings()
    recording: RecordingSettings = RecordingSettings()
    web: WebSettings = WebSettings()

    def __post_init__(self) -> None:
        # It is part of every topic, so it may hold no separator or wildcard.
        if not re.fullmatch(r"\w[\w .-]{0,63}", self.court):
            raise ValueError("`court` must be up to 64 letters, digits, spaces, dots and dashes")
        public = topics("input", "control", "output")
        for topic in self.streams:
            if topic not in public:
                raise ValueError(f"`streams.{topic}` is no stream. Allowed: {', '.join(public)}")
            if not self.streams[topic]:
                raise ValueError(f"`streams.{topic}` needs a transport. Allowed: zeromq, mqtt")
            if self.carries(topic, "mqtt") and not self.mqtt:
                raise ValueError(f"`streams.{topic}` uses MQTT, which needs an [mqtt] table")
        if not self.mqtt and any(feed.mqtt for feed in self.feeds):
            raise ValueError("a feed uses MQTT, which needs an [mqtt] table")
        for table in ("cameras", "feeds", "heads"):
            names = [entry.name for entry in getattr(self, table)]
            if len(set(names)) < len(names):
                raise ValueError(f"each of `{table}` needs a name of its own: {', '.join(names)}")

    def carries(self, topic: str, transport: Transport) -> bool:
        if topic in self.streams:
            chosen = self.streams[topic]
            return transport == chosen or transport in chosen
        # A shared broker may steer heads only where the config says so.
        by_mqtt = self.mqtt is not None and STREAMS[topic].stream.role in ("input", "output")
        return transport == "zeromq" or by_mqtt

    @property
    def memory_path(self) -> Path:
        return self.memory.path or self.state / "memory.db"


def load_config(path: Path | None) -> Config:
    """The config in a file, or the defaults."""
    if path is None:
        return Config()
    try:
        tables = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
        config = from_plain(tables)
    except msgspec.ValidationError as error:
        raise StreamerError(f"{path}: {_explained(str(error))}") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise StreamerError(f"{path} is not TOML in UTF-8: {error}") from error
    return from_plain(to_plain(config, path.absolute().parent))


def from_plain(tables: dict[str, Any]) -> Config:
    return msgspec.convert(tables, Config, dec_hook=_path)


def to_plain(config: Config, folder: Path | None = None) -> dict[str, Any]:
    """JSON's types only, with paths made absolute from `folder`."""
    base = folder or Path.cwd()
    return msgspec.to_builtins(config, enc_hook=lambda path: str(base / path))


def _path(_: type, value: object) -> Path:
    if not isinstance(value, str):
        raise TypeError("Expected a path in quotes")
    if "\0" in value:
        raise ValueError("Expected a path")
    try:
        return Path(value).expanduser()
    except RuntimeError:
        raise ValueError(f"{value} begins with the home of an unknown user") from None


def _explained(error: str) -> str:
    """msgspec names the key; this adds what is allowed there."""
    problem, _, place = error.partition(" - at `$")
    key = place.strip("`.")
    kinds = _choices(inspect.type_info(Config))
    for step in re.findall(r"\w+|\[.*?\]", key):
        kinds = [choice for kind in kinds for choice in _choices(_inside(kind, step))]
    allowed = [
        str(value)
        for kind in kinds
        if isinstance(kind, inspect.LiteralType)
        for value in kind.values
    ]
    if "unknown field" in problem:
        allowed = [field.encode_name for kind in kinds for field in getattr(kind, "fields", ())]
    if "got `str`" in problem and any(getattr(kind, "cls", None) is Secret for kind in kinds):
        allowed = ['{env = "NAME"}', '{file = "path"}']
    text = f"`{key}`: {problem}" if key else problem
    return f"{text}. Allowed: {', '.join(allowed)}" if allowed else text


def _choices(kind: Any) -> list[Any]:
    kind = kind.type if isinstance(kind, inspect.Metadata) else kind
    return list(getattr(kind, "types", [kind]))


def _inside(kind: Any, step: str) -> Any:
    if step.startswith("["):
        return getattr(kind, "item_type", None) or getattr(kind, "value_type", None)
    return next((f.type for f in getattr(kind, "fields", ()) if f.encode_name == step), None)
