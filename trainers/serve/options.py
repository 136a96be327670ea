"""Defaults, apart from PyTorch so that `--help` is quick."""

# Seconds after the top of the reach that a model may see.
DEFAULT_CUT_OFF = 0.05
