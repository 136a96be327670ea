import msgspec
import numpy as np
import pytest

from streamer.config import Config
from streamer.messages.motion import Markers, Swing
from streamer.motion.processor import Motion
from streamer.motion.skill.features import Feature, measure, points_of
from streamer.motion.skill.rules import Condition, Rule
from streamer.runtime.offline import drive
from streamer.simulation import match


@pytest.fixture(scope="module")
def swing():
    markers = (m for m in match.messages(seconds=4, size=None) if isinstance(m, Markers))
    return next(m for m in drive([Motion(Config().motion)], markers) if isinstance(m, Swing))


def test_position_floor_and_size_leave_the_features_alone(swing):
    moved = (0.8 * points_of(swing) + [3, -2, 0.4]).astype(np.float32)
    other = msgspec.structs.replace(swing, parts=(moved.data.cast("B"),))
    assert measure(other) == pytest.approx(measure(swing), abs=0.01, nan_ok=True)


def test_a_few_features_are_the_same_as_among_all(swing):
    everything = measure(swing)
    few = list(everything)[::-7]
    assert measure(swing, few) == {feature: everything[feature] for feature in few}


def test_features_are_in_real_units(swing):
    assert 1.4 < measure(swing)[Feature("head", "height", "at contact")] < 2.0


def test_a_rule_reads_as_a_sentence():
    feature = Feature("racket hand", "height", "at contact")
    high = Condition(feature=feature, label="high", low=1.1, high=1.3)
    assert str(Rule(conditions=[high], level="expert", strokes=37, share=0.84)) == (
        "height of the racket hand at contact: high (1.10–1.30 m) → 84% expert, 37 strokes"
    )
    assert [high.met_by(value) for value in (1.0, 1.2, 1.5)] == [False, True, True]
