from streamer.simulation.scoreboard import Scoreboard


def after(winners):
    board = Scoreboard()
    for winner in winners:
        board.award(winner)
    return board


def test_a_game_needs_two_clear_points():
    assert after([0, 1] * 3 + [0]).games == [0, 0]
    board = after([0, 1] * 3 + [0, 0])
    assert (board.games, board.server, board.near) == ([1, 0], 1, 1)


def test_a_double_fault_loses_the_point():
    board = Scoreboard()
    board.fault()
    assert board.score(0, "m").point == "1_1_1_2"
    board.fault()
    assert (board.points, board.serve) == ([0, 1], 1)


def test_a_tiebreak_changes_server_every_two_points_and_ends_the_set():
    six_all = ([0] * 4 + [1] * 4) * 6
    assert after(six_all).tiebreak
    assert [after(six_all + [0] * n).server for n in range(5)] == [0, 1, 1, 0, 0]
    assert after(six_all + [0, 1] * 3).near != after(six_all).near
    board = after(six_all + [1] * 7)
    assert (board.sets, board.games, board.server) == ([0, 1], [0, 0], 1)
