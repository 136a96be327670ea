from random import Random

import numpy as np
import pytest

from streamer.messages.steering import Drive, HeadCalibration, HeadMode, HeadView
from streamer.messages.system import Tick
from streamer.steering import kalman, planner
from tests.steering.court import Court, aim_at, forecast, standing, track


def settled(**settings):
    court = Court(**settings)
    court.run(6, standing(12, 0))
    return court


def pacing(time):
    return track(time, far=(12, 4 * np.sin(time)))


@pytest.mark.parametrize("profile", ["srg-300h", "ilme-fr7"])
@pytest.mark.parametrize("y", [1.0, -5.0, 14.0])
def test_a_move_ends_on_target_without_overshoot(y, profile):
    court = Court(profile=profile)
    pans = np.array(court.run(6, standing(12, y)))[:, 0]
    wanted = aim_at(12, y)[0]
    assert pans[-1] == pytest.approx(wanted, abs=0.4)
    assert np.abs(pans).max() < abs(wanted) + 0.1
    assert (np.diff(pans) * np.sign(wanted) > -1e-9).all()


def test_noisy_tracks_of_a_still_player_leave_the_head_at_rest():
    court, noise = settled(), Random(0)
    court.outputs.clear()
    court.run(20, lambda time: track(time, far=(noise.gauss(12, 0.1), noise.gauss(0, 0.04))))
    assert court.of(Drive) == []


def test_it_reaches_a_forecast_contact_before_the_ball():
    court = settled()
    court.send(forecast(court.now, y=4.0, eta=1.2))
    court.run(1.2)
    assert court.pose[0] == pytest.approx(aim_at(12.3, 3.2)[0], abs=0.6)


def test_a_forecast_that_comes_after_its_contact_moves_nothing():
    court = settled()
    before = court.pose
    assert court.send(forecast(court.now - 1.0, y=4.0, eta=0.8)) == []
    court.run(2, standing(12, 0))
    assert court.pose == pytest.approx(before)


@pytest.mark.parametrize(("true_delay", "loss"), [(0.2, 0.0), (0.3, 0.0), (0.12, 0.0), (0.2, 0.2)])
def test_it_keeps_up_despite_a_wrong_delay_or_lost_packets(true_delay, loss):
    court = Court(true_delay=true_delay)
    court.camera.loss = loss
    court.run(4, pacing)
    start, pans = court.now, np.array(court.run(12, pacing))[:, 0]
    wanted = [aim_at(12, 4 * np.sin(start + step / 100))[0] for step in range(len(pans))]
    assert np.abs(pans - wanted).mean() < 0.7
    assert not court.of(HeadMode)[-1].hold


def test_soft_limits_hold():
    court = Court(pan_limits=(-3.0, 2.0))
    pans = np.array(court.run(12, pacing))[:, 0]
    assert -3.1 < pans.min() < -2.5
    assert 1.5 < pans.max() < 2.1


def test_stale_input_stops_the_turn_and_opens_the_lens():
    court = Court()
    court.run(6.3, pacing)
    zoom = court.pose[2]
    court.run(1.5)
    stopped = court.pose[:2]
    court.run(6)
    assert court.pose[:2] == pytest.approx(stopped, abs=0.01)
    assert court.pose[2] < zoom / 1.3
    assert not court.motors.moving(court.now)
    assert court.steering.tick_period() > 0.2


def test_a_lost_player_gives_a_wide_shot_of_the_end():
    court = Court()
    court.run(5, standing(12, 4))
    tight = court.pose[2]
    court.run(7, track)
    assert court.pose[0] == pytest.approx(0, abs=1.0)
    assert court.pose[2] < tight / 1.5


def test_nothing_moves_before_the_first_input():
    court = Court()
    court.run(3)
    assert court.of(Drive) == []
    assert court.of(HeadView)


@pytest.mark.parametrize("switch", ["stop", "hold"])
def test_stop_and_hold_act_at_once_and_outlast_a_restart(switch):
    court = Court()
    court.run(3.2, pacing)
    drive, mode = court.command(**{switch: True})
    assert (drive.pan, drive.tilt, drive.zoom) == (0, 0, 0)
    restarted = Court()
    restarted.send(mode)
    restarted.run(3, pacing)
    assert restarted.of(Drive) == []
    restarted.command(**{switch: False})
    restarted.run(1, pacing)
    assert restarted.of(Drive)


def test_stop_outlasts_a_change_of_config_whose_role_wins():
    [mode] = Court().command(stop=True, role="wide")
    restarted = Court(subject="near")
    restarted.send(mode)
    restarted.run(0.1)
    now = restarted.of(HeadMode)[-1]
    assert (now.stop, now.role, now.subject) == (True, "end", "near")


def test_a_nudge_moves_a_held_head_but_not_a_stopped_one():
    court = settled()
    pan, tilt, zoom = court.pose
    court.command(hold=True, nudge=(2.0, -0.5), zoom_by=2.0)
    court.run(7, standing(12, 0))
    assert court.pose[:2] == pytest.approx((pan + 2, tilt - 0.5), abs=0.1)
    assert court.pose[2] == pytest.approx(2 * zoom, rel=0.15)
    before = court.pose
    court.command(stop=True, nudge=(2.0, 0.0))
    court.run(2, standing(12, 0))
    assert court.pose == pytest.approx(before)


def test_a_nudge_offsets_a_working_head():
    court = settled()
    court.command(nudge=(1.5, 0.0))
    court.run(3, standing(12, 0))
    assert court.pose[0] == pytest.approx(1.5, abs=0.4)


def test_motion_that_we_did_not_command_is_an_operator_taking_over():
    court = settled()
    court.motors.pan.run(20.0, court.now, lasting=1.0)
    court.run(4, standing(12, 0))
    mode = court.of(HeadMode)[-1]
    assert mode.hold and mode.taken_over
    assert "someone else" in court.steering.status().problem
    left_at = court.pose
    court.run(2, pacing)
    assert court.pose == pytest.approx(left_at)
    assert not court.command(hold=False)[-1].taken_over
    court.run(5, standing(12, 0))
    assert court.pose[0] == pytest.approx(0, abs=0.4)


def test_a_new_calibration_in_mid_move_stops_the_head():
    court = Court()
    court.run(3.2, pacing)
    court.send(HeadCalibration(time=court.now, head="a", simulated=True))
    [drive] = [it for it in court.send(Tick(time=court.now)) if isinstance(it, Drive)]
    assert (drive.pan, drive.tilt, drive.zoom) == (0, 0, 0)


def test_a_reboot_is_not_a_takeover():
    court = Court()
    court.run(5, standing(12, 5))
    court.camera.reboot(court.now, seconds=3)
    court.run(10, standing(12, 5))
    assert not court.of(HeadMode)[-1].hold
    assert court.pose[0] == pytest.approx(aim_at(12, 5)[0], abs=0.4)


def test_a_link_that_stalls_in_mid_move_is_not_a_takeover():
    for seed in range(100):
        court, chance = Court(), Random(seed)

        def sprinting(time, phase=seed):
            return track(time, far=(12, 6 * np.sin(3 * time + phase)))

        court.run(chance.uniform(1, 2), sprinting)
        court.stalled_until = court.now + chance.uniform(0.3, 1.2)
        court.run(2.5, sprinting)
        assert not any(mode.taken_over for mode in court.of(HeadMode))


def test_a_head_on_air_repositions_slowly():
    fastest = {}
    for tally in False, True:
        court = settled()
        court.command(tally=tally)
        court.command(subject="near")
        poses = court.run(3, lambda time: track(time, far=(12, 0), near=(-12, 5)))
        fastest[tally] = np.abs(np.diff(poses, axis=0))[:, :2].max() * 100
    assert 0 < fastest[True] < fastest[False] / 2


def test_a_real_head_with_no_position_stays_still_and_says_why():
    court = Court(simulated=False)
    court.run(2, pacing)
    assert court.of(Drive) == []
    assert "calibrate" in court.steering.status().problem


def test_no_kernel_compiles_after_the_warm_up():
    kernels = kalman.place, kalman.see, kalman.review, kalman.foresee, planner.best_step
    court = Court()
    court.steering.warm_up()
    assert all(kernel.signatures for kernel in kernels)
    court.run(2, pacing)
    court.command(tally=True)
    court.send(forecast(court.now, y=4))
    court.run(2, standing(12, 0))
    assert all(len(kernel.signatures) == 1 for kernel in kernels)
