import json

import msgspec
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamer import files
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.memory import Recall
from streamer.messages.motion import Markers, Swing
from streamer.messages.skill import Skill
from streamer.motion.settings import MotionSettings
from streamer.motion.skill.arm import spotter_for
from streamer.motion.skill.model import load_model
from streamer.motion.skill.processor import SkillRater
from streamer.motion.skill.settings import SkillSettings
from streamer.runtime.offline import drive, run_offline
from streamer.storage.librarian import Librarian
from streamer.storage.memories import MemoryStore
from tests.trainers.skill import practice

replace = msgspec.structs.replace


def frames(level, seed, source="take", start=0.0):
    points = (practice.arm(level, seed) / 1000).astype(np.float32)
    return [
        Markers(
            time=start + n / practice.RATE,
            source=source,
            names=tuple(practice.NAMES),
            parts=(frame.data.cast("B"),),
        )
        for n, frame in enumerate(points)
    ]


def run(model, messages, store=None, player=None, wanted=Skill):
    skill = SkillSettings(model=model)
    workers = [
        spotter_for(MotionSettings(player=player), skill),
        SkillRater(skill),
        Librarian(store),
    ]
    return [message for message in drive(workers, messages) if isinstance(message, wanted)]


@pytest.mark.parametrize("level", practice.LEVELS)
def test_a_new_player_is_rated_once_there_are_enough_strokes(arm_model, level):
    rated = run(arm_model, frames(level, seed=50))
    assert [skill.level for skill in rated] == [None, None, level, level, level, level]
    assert rated[0].abstained == "too few strokes"
    assert [skill.contact_time for skill in rated] == pytest.approx(
        0.75 + 1.5 * np.arange(6), abs=0.03
    )
    assert f"% {level}, " in rated[-1].rule


def test_a_rating_does_not_depend_on_what_follows(arm_model):
    early = frames("elite", 50)[:540]
    futures = [early + frames(level, 51)[540:] for level in ("elite", "beginner")]
    first, second = (run(arm_model, future)[:3] for future in futures)
    assert first == second


def test_practices_add_up_but_a_repeated_take_counts_once(arm_model):
    with MemoryStore(None) as store:
        first = run(arm_model, frames("beginner", 50), store, "Player A")
        second = run(arm_model, frames("elite", 51), store, "Player A")
        run(arm_model, frames("elite", 51, source="a copy"), store, "Player A")
        assert len(store.recall("Player A", "rating")) == 12
    assert [skill.strokes for skill in second] == [7, 8, 9, 10, 11, 12]
    assert first[-1].previous_score is None
    assert second[-1].previous_score == pytest.approx(first[-1].practice_score, abs=0.1)
    assert second[-1].practice_score > second[-1].previous_score + 50


def test_live_practices_are_named_by_their_start(arm_model):
    days = [frames("middle", day, start=1.8e9 + 86400 * day) for day in (50, 51)]
    with MemoryStore(None) as store:
        run(arm_model, days[0] + days[1], store, "Player A")
        assert store.matches("Player A") == {"2027-03-06 08:00 UTC": 6, "2027-03-07 08:00 UTC": 6}


def test_nothing_is_stored_or_carried_over_without_a_name(arm_model):
    with MemoryStore(None) as store:
        rated = run(arm_model, frames("elite", 50) + frames("beginner", 51), store)
        assert store.players() == {}
    assert (rated[-1].strokes, rated[-1].level) == (6, "beginner")


def test_no_stroke_is_lost_when_memories_never_come(arm_model):
    swings = run(arm_model, frames("elite", 50), player="Player A", wanted=Swing)
    for count in (1, 6):
        outputs = drive([SkillRater(SkillSettings(model=arm_model))], swings[:count])
        assert sum(isinstance(message, Skill) for message in outputs) == count


def test_an_unanswered_recall_is_repeated_until_the_memories_come(arm_model):
    swings = run(arm_model, frames("elite", 51), player="Player A", wanted=Swing)
    swings = [replace(swing, time=20.0 * n) for n, swing in enumerate(swings)]
    rater = SkillRater(SkillSettings(model=arm_model))
    with MemoryStore(None) as store:
        run(arm_model, frames("beginner", 50, source="last week"), store, "Player A")
        outputs = [output for swing in swings[:2] for output in rater.handle(swing)]
        outputs += drive([rater, Librarian(store)], swings[2:])
    assert [output.time for output in outputs if isinstance(output, Recall)] == [0, 40]
    assert [output.strokes for output in outputs if isinstance(output, Skill)][-1] == 12


def test_other_rigs_and_kinds_are_not_rated_and_hidden_strokes_do_not_count(arm_model):
    swing = run(arm_model, frames("elite", 50), wanted=Swing)[0]
    rater = SkillRater(SkillSettings(model=arm_model))
    assert not list(rater.handle(replace(swing, kind="serve")))
    assert not list(rater.handle(replace(swing, rig="bvh")))
    assert "does not rate bvh" in rater.status().problem
    (skill,) = rater.handle(replace(swing, filled_share=0.5))
    assert (skill.strokes, skill.rule, rater.status().problem) == (0, None, None)


def test_lacking_markers_are_named(arm_model):
    frame = replace(frames("elite", 50)[0], names=(*practice.NAMES[:8], "Other"))
    with pytest.raises(StreamerError, match="needs the markers M9"):
        run(arm_model, [frame])


def test_the_shipped_model_rates_only_its_own_rig(data):
    def rated(path):
        outputs = run_offline(Config(), files.read(data / path, Config()))
        return [message for message in outputs if isinstance(message, Skill)]

    assert rated("thetis-skeletons/normal_oniFiles/ONI_EXPERTS/forehandflat/p3.txt")
    assert not rated("tennis-mocap/data/mrios_Derecha.bvh")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["version", "levels", "features", "rules", "weights", "votes", "low", "links"]),
    st.sampled_from([None, 2, [], [1], [[1], [1, 2]], "text", [[[0.5]]]]),
)
def test_a_damaged_model_is_refused(arm_model, tmp_path, key, value):
    plain = json.loads((arm_model / "skill.tam").read_bytes())
    (plain if key in plain else plain["arrays"])[key] = value
    (tmp_path / "skill.tam").write_text(json.dumps(plain))
    with pytest.raises(StreamerError, match="cannot read the skill model"):
        load_model(tmp_path / "skill.tam")
