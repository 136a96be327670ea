"""`streamer inspect`."""

import json
from pathlib import Path
from typing import Any

from streamer.cli.options import AsJson, ConfigFile


def command(file: Path, config: ConfigFile = None, as_json: AsJson = False) -> None:
    """Say what a recording, video, take or ball track holds."""
    from streamer.config import load_config
    from streamer.files import describe
    from streamer.runtime.logs import log_for_command

    log_for_command()
    settings = load_config(config)
    facts = describe(file, settings)
    if facts["kind"] == "mocap":
        from streamer.motion import marker_sets

        facts["subjects"] = {
            subject: marker_sets.describe(names, settings.motion)
            for subject, names in facts["subjects"].items()
        }
    print(json.dumps(facts, ensure_ascii=False) if as_json else "\n".join(_lines(facts)))


def _lines(facts: dict[str, Any], indent: str = "") -> list[str]:
    lines = []
    for name, value in facts.items():
        label = f"{indent}{name or '(unnamed)'}:"
        if isinstance(value, dict):
            lines += [label, *_lines(value, indent + "  ")]
        elif isinstance(value, list | tuple):
            lines.append(f"{label} {', '.join(map(str, value))}")
        elif "\n" in str(value):
            lines += [label, "", value]
        else:
            lines.append(f"{label} {round(value, 3) if isinstance(value, float) else value}")
    return lines
