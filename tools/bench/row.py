"""A benchmark's result."""

import msgspec


class Row(msgspec.Struct):
    """Our cost and a baseline's, measured side by side. Less is better for both."""

    name: str
    baseline: str
    ours: float
    theirs: float
    unit: str = "ms"
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours
