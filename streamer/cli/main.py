"""The `streamer` command."""

from streamer.cli.app import run_commands

COMMANDS = {
    "demo": "Run a simulated match through the real workers to a simulated head.",
    "run": "Run the court-side service.",
    "analyze": "Process files, and print each result as a line of JSON.",
    "record": "Write a service's streams to an MCAP file.",
    "replay": "Publish recordings or other files as live streams.",
    "inspect": "Say what a file holds.",
    "memory": "List, export, import, reassign and forget players' memories.",
    "calibrate": "Find where a PTZ head stands and how it moves.",
    "doctor": "Check a config's inputs, heads, models and disk.",
    "tactics": "Draw what-if forecasts for a player.",
    "report": "Write the coaching report for each player.",
    "keys": "Make ZeroMQ CURVE keys for a service and its clients.",
}


def main() -> None:
    commands = {name: (help_line, name) for name, help_line in COMMANDS.items()}
    run_commands("A real-time stream processor for tennis.", "streamer.cli", commands)
