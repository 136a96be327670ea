import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from streamer.forecast import habits, picture
from streamer.forecast import shots as col
from streamer.forecast.features import LINE, LINE_X, SLOPE, features, to_player_frame
from streamer.forecast.shots import Shot

rows = arrays(np.float32, (2, col.WIDTH), elements=st.floats(-100, 100, width=32) | st.just(np.nan))


def straight_ball():
    row = col.blank_row()
    row[: col.PEAK] = 12, -2, 1, 0, 0.4, 1.5, -8, 2, 0
    row[col.STRIKE : col.SPEED] = 3, 1, 0, 0
    return row[None]


@given(rows)
def test_features_are_bounded_and_blind_to_the_reply(turned):
    table = features(turned)
    assert np.abs(table).max() < 200
    turned[:, col.REPLY :] = 7
    np.testing.assert_array_equal(features(turned), table)


@given(rows)
def test_surprises_are_bounded_and_habits_stay_finite(turned):
    table, sums = features(turned), np.zeros(habits.SHAPE, np.float32)
    leaves = habits.surprises(turned, table, np.zeros((2, habits.TRAITS), np.float32))
    habits.add(sums, table, leaves, np.ones((2, 2), bool))
    assert np.abs(leaves).max() <= 4
    assert np.isfinite(habits.read(sums, sums, table[0])).all()


def test_the_line_continues_the_ball():
    for stage in (1, 2):
        table = features(col.rewind(straight_ball(), stage))[0]
        np.testing.assert_allclose(table[[LINE, SLOPE]], [0.4 - 0.2 * LINE_X, -0.2], atol=1e-5)


def test_a_peak_beyond_the_net_is_unknown_at_the_net():
    both = straight_ball().repeat(2, 0)
    both[:, col.PEAK : col.FLIGHT] = (3, 0, 2), (-1, 0, 2)
    known = [np.isfinite(col.rewind(both, stage)[:, col.PEAK]).tolist() for stage in range(3)]
    assert known == [[False, False], [True, False], [True, True]]


def test_a_left_hander_sees_the_court_mirrored():
    left = straight_ball()
    left[0, col.LEFT_HANDED] = 1
    assert to_player_frame(left)[0, col.BOUNCE : col.BOUNCE + 2].tolist() == [-8, -2]


def test_habits_are_kept_apart_by_wing():
    backhand, forehand = straight_ball(), straight_ball()
    forehand[0, 1 : col.PEAK : 3] *= -1
    sums, leaves = np.zeros(habits.SHAPE, np.float32), np.ones((100, habits.TRAITS), np.float32)
    habits.add(sums, features(backhand).repeat(100, 0), leaves, np.ones((100, 2), bool))
    same, other = (
        habits.read(sums, sums, features(ball)[0]).reshape(2, 4, -1)[habits.MATCH, :3, 0]
        for ball in (backhand, forehand)
    )
    assert same[0] == other[0] > 0
    assert same[1] > 3 * other[1] and same[2] > other[2] == 0


def test_a_shot_survives_the_store():
    shot = Shot("match", "point", 4, "Player A", "Player B", straight_ball()[0])
    back = Shot.from_entry(shot.to_entry())
    assert (back.key, back.player, back.opponent) == (shot.key, "Player A", "Player B")
    np.testing.assert_array_equal(back.row, shot.row)


def test_the_picture_has_a_star_at_the_hit_and_a_red_circle_at_the_bounce():
    image, (along, across) = picture.perception(straight_ball(), 256)[0], picture.pixel_centres(256)

    def colour(x, y):
        return image[:, np.abs(along - x).argmin(), np.abs(across - y).argmin()].round().tolist()

    assert (colour(12, -2), colour(-8, 2), colour(-8, -2)) == ([1, 1, 0], [1, 0, 0], [0, 0, 0])
