import functools

import pytest

from tests.trainers.skill import practice
from trainers.skill.command import command


@functools.cache
def _trained(base):
    command(practice.club(base / "club"), out=base / "arm-model")
    return base / "arm-model"


@pytest.fixture
def arm_model(tmp_path_factory):
    """The folder of a model of three levels, trained once on simulated nine-marker takes."""
    return _trained(tmp_path_factory.getbasetemp())
