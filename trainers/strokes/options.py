"""The choices in training, apart from PyTorch so that `--help` is quick."""

from typing import Literal

Variant = Literal["plain", "fuzzy", "logistic"]

DEFAULT_VARIANT: Variant = "plain"
STEPS = 2000
