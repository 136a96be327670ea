import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if "STREAMER_DATA" not in os.environ:
        pytest.skip("set STREAMER_DATA to the folder of public data sets (see docs/data.md)")
    return Path(os.environ["STREAMER_DATA"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything is installed, so a skip is a fault."""
    report = yield
    if report.skipped and os.environ.get("STREAMER_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report
