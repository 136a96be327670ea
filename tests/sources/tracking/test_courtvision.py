import contextlib
from itertools import groupby, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.forecast.rally.processor import Rally
from streamer.forecast.rally.settings import RallySettings
from streamer.messages.tracking import Ball, Lineup, Play, Player, PointEnd, Score
from streamer.sources.tracking import files
from streamer.sources.tracking.courtvision.dataset import matches

TRACK = """point_ID,strike_index,position,x,y,z
1_1_1_1,1,hit,-11.5,-1,2.8
1_1_1_1,1,net,0,1,1.1
1_1_1_1,1,bounce,5,2,0.03
1_1_1_1,1,peak,11,3,1.4
1_1_1_1,2,hit,12,3.2,1.3
1_1_1_1,2,peak,4,1,2
1_1_1_1,2,net,0,0,1.8
1_1_1_1,2,bounce,-9,-2,0.03
1_1_1_1,2,last,-15,-4,1
1_2_1_1,1,hit,-11.5,-1,2.7
1_2_1_1,1,bounce,7,2,0.03
"""
RECORD = """point_ID,server_id,returner_id,point_winner_id,serve_speed_kph,rally_length,\
point_end_type,server_score,returner_score,player1,p1_cum_games,p2_cum_games
1_1_1_1,a,b,b,180 KPH,2,Winner,0,0,a,0,0
1_2_1_1,b,a,a,0 KPH,0,Faulty Serve,0,0,a,0,1
"""
NAMES = "name,id,player_handedness\nPlayer A,a,right-handed\nPlayer B,b,left-handed\n"


def saved(folder, track=TRACK, record=RECORD):
    for name, text in (
        ("play_by_play/m_pbp.csv", record),
        ("misc/player_ids.csv", NAMES),
        ("ball_trajectory/m_ball_trajectory.csv", track),
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        if text is not None:
            (folder / name).write_text(text)
    return folder / name


def of(kind, path):
    return [message for message in files.read(path) if isinstance(message, kind)]


def test_a_match_with_its_record_and_names(tmp_path):
    path = saved(tmp_path)
    assert [it.near for it in of(Lineup, path)] == [
        Player(name="Player A", hand="right"),
        Player(name="Player B", hand="left"),
    ]
    assert [it.server_games for it in of(Score, path)] == [0, 1]
    assert [(it.ending, it.strikes) for it in of(PointEnd, path)] == [("winner", 2), ("fault", 1)]
    balls = of(Ball, path)
    assert " ".join(it.mark for it in balls) == "hit net bounce hit peak net bounce hit bounce"
    assert [it.speed for it in balls if it.speed] == [50]
    assert all(a.time < b.time for a, b in pairwise(balls))
    assert 0.9 < balls[6].time - balls[3].time < 1.1
    assert files.describe(path)["times"] == "reconstructed"


def test_a_trajectory_alone(tmp_path, caplog):
    path = saved(tmp_path, record=None)
    assert (len(of(Ball, path)), of(Lineup | Score, path)) == (9, [])
    assert "_pbp.csv near it" in caplog.text


def test_a_bad_row_is_reported_with_its_line(tmp_path, caplog):
    path = saved(tmp_path, TRACK.replace("0,1,1.1", "500,1,1.1").replace("0,0,1.8", "0,?,1.8"))
    assert len(of(Ball, path)) == 7
    assert "line 3: x 500" in caplog.text
    assert "line 8: '?' is not a number" in caplog.text


def test_how_a_point_ended_is_told_only_after_it(tmp_path):
    before = of(Ball | Lineup | Score, saved(tmp_path))
    other = RECORD.replace("b,180 KPH,2,Winner", "a,180 KPH,7,Forced Error")
    assert of(Ball | Lineup | Score, saved(tmp_path, record=other)) == before


@given(st.integers(0, len(TRACK)), st.text(',\n"-0e9x\0', max_size=6))
def test_damage_is_survived(tmp_path_factory, at, damage):
    path = saved(tmp_path_factory.getbasetemp(), TRACK[:at] + damage + TRACK[at:])
    with contextlib.suppress(StreamerError):
        assert all(abs(ball.x) <= 30 for ball in of(Ball, path))


def plays(messages):
    rally = Rally(RallySettings())
    return [out for it in messages for out in rally.handle(it) if isinstance(out, Play)]


def test_real_matches_come_in_time_order(data):
    found = matches(data)
    assert [name for name, _ in groupby(match.tournament for match in found)] == [
        "roland_garros_2019",
        "australian_open_2020",
        "roland_garros_2020",
        "australian_open_2021",
    ]
    assert (found[0].round, found[-1].round) == (1, 7)


def test_real_rallies_become_plays(data):
    expected, made, agreeing = set(), set(), []
    for match in matches(data)[::70]:
        made |= {
            (it.match, it.point, it.strike, it.stage, it.hitter) for it in plays(match.messages())
        }
        for rally in match.rallies():
            agreeing.append(rally.agrees)
            expected |= {
                (match.code, rally.point, shot.strike, stage, shot.hitter)
                for shot in rally.shots
                for stage in ("hit", "net", "bounce")
                if rally.agrees and getattr(shot, stage)
            }
    assert 0.75 < sum(agreeing) / len(agreeing) < 0.95
    assert len(expected - made) < len(expected) / 1000


def test_cutting_a_real_file_changes_nothing_earlier_but_times(data, tmp_path):
    match = matches(data)[-1]
    for folder in ("play_by_play", "misc"):
        (tmp_path / folder).symlink_to(data / "courtvision" / folder)
    lines = match.path.read_text().splitlines(keepends=True)
    whole = [replace(it, time=0) for it in plays(match.messages())]
    for rows in range(200, 212):
        (tmp_path / match.path.name).write_text("".join(lines[:rows]))
        part = [replace(it, time=0) for it in plays(files.read(tmp_path / match.path.name))]
        assert len(part) > 50
        assert part == whole[: len(part)]


def test_doubles_is_refused(data):
    path = next((data / "courtvision" / "ball_trajectory").glob("*DM001*"))
    with pytest.raises(StreamerError, match="doubles is not supported"):
        list(files.read(path))
