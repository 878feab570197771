"""Real bases: what is learned of them, and that they are driven as well as an ideal one."""

import functools
import math

import numpy as np
import pytest
from drives import Drive, line
from flat import FLAT, GOALS, START, tour
from rosbags.highlevel import AnyReader
from swept import ROBOTS

from astar_planner import Pilot
from astar_planner.follower import BaseModel, Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.sim import SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop
from astar_planner.sim.robot import BASES


@functools.cache
def tour_of(base):
    loop, endings = tour(BASES[base], noise=0.002)
    assert set(endings) == {"ARRIVED"} and not loop.robot.contacts
    assert not loop.pilot.follower.events.recent
    return loop.world.time_s, loop.pilot.follower.base.report()._asdict()


@pytest.mark.parametrize(
    ("base", "truth"),
    [
        ("cheap_motors", {"dead_band_m_s": 0.08, "response_s": 0.2, "speed_gain": 1}),
        ("skid_steer", {"turn_gain": 0.45, "pivot_m": 0.1, "response_s": 0.2}),
    ],
)
def test_a_poor_base_tours_a_flat_nearly_as_soon_as_an_ideal_one(base, truth):
    time_s, learned = tour_of(base)
    assert time_s < 1.25 * tour_of("ideal")[0]
    assert {name: learned[name] for name in truth} == pytest.approx(truth, rel=0.15)


@pytest.mark.parametrize(("base", "top_m_s"), [("turtlebot3", 0.2), ("neato", 0.3)])
def test_a_base_that_is_slower_than_its_settings_say_is_found_out(base, top_m_s):
    loop, endings = tour(BASES[base], GOALS[:1], max_speed_m_s=1)
    assert endings == ["ARRIVED"] and not loop.robot.contacts
    report = loop.pilot.follower.base.report()
    assert (report.speed_cap_m_s, report.top_speed_m_s) == pytest.approx([top_m_s] * 2, rel=0.07)


def test_a_car_that_steers_slowly_gets_through_doors():
    car = {"algorithm": "lattice", "allow_reversing": True, "max_speed_m_s": 0.5, **ROBOTS["car"]}
    loop, endings = tour(BASES["slow_steering"], [(7, 1.5, 1.57), (6, 5.5, 3)], **car)
    assert set(endings) == {"ARRIVED"} and not loop.robot.contacts
    assert loop.pilot.follower.base.report().steering_per_m_s == pytest.approx(0.5 / 0.55, rel=0.2)


def test_a_car_that_turns_too_little_is_never_asked_for_a_tighter_turn_than_it_has():
    arc = np.linspace(0, 4, 100)
    path = line(*np.column_stack([5 + 0.8 * np.sin(arc), 4 - 0.8 * np.cos(arc)]))
    drive = Drive(path, motors={"turn_slip": 0.1}, algorithm="lattice", **ROBOTS["car"]).run(8)
    ahead, turn, _ = np.abs(drive.commands).T
    assert drive.follower.base.traits.turn_gain < 0.95 and (0.8 * turn <= ahead + 1e-9).all()


def test_a_pose_that_comes_once_a_second_costs_little_time_and_no_blame():
    times_s = []
    for period_s in (0.01, 1):
        world, latest = World(FLAT, [SimulatedRobot(START, delay_s=0.1)]), {}
        loop = ClosedLoop(world, Pilot(FLAT))
        loop.localise = functools.partial(held_for, period_s, world, latest)
        assert loop.drive_to(GOALS[0]).status.name == "ARRIVED" and not loop.robot.contacts
        assert "NO_PROGRESS" not in [event.kind for event in loop.pilot.events]
        times_s.append(world.time_s)
    assert times_s[1] < 1.1 * times_s[0]


def held_for(period_s, world, latest, pose):
    return latest.setdefault((world.time_s + 1e-6) // period_s, pose)


@pytest.mark.parametrize("repeats", [False, True])
def test_it_learns_from_keys_that_are_pressed_now_and_then(rng, repeats):
    """This base keeps to its last command, however long ago that came."""
    robot, base, keys = SimulatedRobot(Pose(0, 0), delay_s=0.2, slip=0.2), BaseModel(), Velocity()
    for time_s in np.arange(0, 40, 0.02).tolist():
        is_pressed = rng.random() < 0.01
        if is_pressed:
            keys = Velocity(rng.choice([0, 0.25, 0.5]), rng.choice([-1, 0, 1]))
        if is_pressed or (repeats and rng.random() < 0.2):
            base.command(time_s, keys)
        base.observe(time_s, robot.pose)
        robot.command(keys)
        robot.move(0.02)
    report = base.report()
    assert (report.speed_gain, report.turn_gain) == pytest.approx((0.8, 1), abs=0.02)
    assert report.top_speed_m_s == pytest.approx(0.4, abs=0.01) and report.speed_cap_m_s is None
    assert 0.2 <= report.response_s <= 0.3 and report.dead_band_m_s is None


def test_nothing_is_claimed_of_a_base_that_has_only_stood(rng):
    base = BaseModel()
    for time_s in np.arange(0, 10, 0.05).tolist():
        base.command(time_s, Velocity())
        base.observe(time_s, Pose(*rng.normal(0, 0.002, 3).tolist()))
    assert set(base.report()) == {None} and "response_s: unknown" in str(base)


@pytest.mark.parametrize(
    ("name", "response_s", "gain", "top_m_s"),
    [("turtlebot3", (0.06, 0.2), 0.92, 0.11), ("neato", (0.3, 0.42), 1, 0.2)],
)
def test_it_learns_a_real_base_from_its_recording(data, name, response_s, gain, top_m_s):
    base = BaseModel()
    with AnyReader([data / "recordings" / name]) as bag:
        topics = [each for each in bag.connections if each.topic in ("/cmd_vel", "/tf")]
        for topic, time_ns, raw in bag.messages(topics):
            message = bag.deserialize(raw, topic.msgtype)
            if topic.topic == "/cmd_vel":
                twist = getattr(message, "twist", message)
                base.command(time_ns / 1e9, Velocity(twist.linear.x, twist.angular.z))
            elif message.transforms[0].child_frame_id == "base_link":
                link = message.transforms[0].transform
                yaw = 2 * math.atan2(link.rotation.z, link.rotation.w)
                base.observe(time_ns / 1e9, Pose(link.translation.x, link.translation.y, yaw))
    report = base.report()
    assert response_s[0] <= report.response_s <= response_s[1]
    assert (report.speed_gain, report.top_speed_m_s) == pytest.approx((gain, top_m_s), abs=0.02)
    assert (report.dead_band_m_s or 0) <= 0.02


def test_a_dead_band_that_was_learned_by_mistake_is_unlearned():
    drive = Drive(line((2, 4), (4, 4)), motors={"delay_s": 0.1}, max_speed_m_s=0.09)
    base = drive.follower.base
    base.traits = base.traits._replace(dead_band_m_s=0.1)
    drive.run(25)
    assert base.traits.dead_band_m_s < 0.03 and drive.robot.pose.x > 3.9


def test_a_base_that_creeps_in_pulses_counts_as_moving_between_them():
    drive = Drive(line((2, 4), (4, 4)), motors=BASES["cheap_motors"], max_speed_m_s=0.04).run(6)
    seen = {(drive.run(0.05).follower.is_moving, any(drive.follower.velocity)) for _ in range(40)}
    assert seen == {(True, True), (True, False)}


def test_gentle_steering_does_not_make_it_forget_that_a_car_steers_slowly():
    robot = SimulatedRobot(Pose(0, 0), turning_radius_m=0.8, steering_rad_s=0.8)
    base, rates = BaseModel("car"), []
    base.traits = base.traits._replace(steering_per_m_s=0.9, response_s=0, lag_s=0)
    for time_s in np.arange(0, 15, 0.05).tolist():
        command = Velocity(0.3, 0.3 * math.sin(1.1 * time_s))
        base.observe(time_s, robot.pose)
        base.command(time_s, command)
        robot.command(command)
        robot.move(0.05)
        rates.append(base.traits.steering_per_m_s)
    assert 0.9 < max(rates) < 2.5
