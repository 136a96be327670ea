"""Quality beside the baselines: python -m tools.evaluate NAME PATH [--json]."""

from streamer.cli.app import run_commands

EVALUATIONS = {
    "forecast": "Reply forecasts, on courtvision.",
    "flight": "Event detection and flight fitting, on simulated samples.",
    "steering": "Camera steering against a reactive follower, on courtvision.",
    "foreground": "Foreground masks, on backgrounds.",
    "tracks": "Players' tracks and court finding, on rallies.",
    "postures": "Strokes from silhouettes.",
    "strokes": "Strokes from motion capture.",
    "serve": "Serve outcomes, on simulated serves.",
    "skill": "Skill ratings.",
}

if __name__ == "__main__":
    commands = {name: (help_line, name) for name, help_line in EVALUATIONS.items()}
    run_commands("Quality beside the baselines.", "tools.evaluate", commands)
