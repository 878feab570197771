"""The Pilot as the manual gives it: its loop, its jobs, slow zones, and driving with no map."""

import math

import numpy as np
import pytest
from scenes import room
from swept import CART
from trips import Drive

from astar_planner import Grid, InputError, Pilot, Scan
from astar_planner.sim import Lidar, Person

BRISK = {"max_speed_m_s": 0.8, "acceleration_m_s2": 1.0}
ROUND = [(2, 1, 0), (6, 1, 1.5), (6, 3, 3), (2, 3, -1.5)]
PILLAR = (3.5, 1.8, 4.5, 2.2)


@pytest.mark.parametrize("rate_hz", [10, 50])
def test_a_loop_of_the_users_own_reaches_the_goal(rate_hz):
    pilot = Pilot(room(30, 30), max_speed_m_s=1.0, robot_radius_m=0.3)
    pilot.go_to((17, 16, 1.0))
    x, y, yaw = 13.0, 15.0, 2.0
    for step in range(20 * rate_hz):
        time_s = np.float64(step / rate_hz)
        scan = Scan(
            [math.inf] * 720,
            angle_min=-2.36,
            angle_increment=0.0065,
            range_min=0.1,
            range_max=12.0,
            stamp_s=time_s,
        )
        command = pilot.step(time_s, (x, y, yaw), None if step % (rate_hz // 10) else scan)
        x += command.forward_m_s * math.cos(yaw) / rate_hz
        y += command.forward_m_s * math.sin(yaw) / rate_hz
        yaw += command.turn_rad_s / rate_hz
    assert pilot.status.name == "ARRIVED" and "Arrived" in pilot.message and len(pilot.path) == 0
    assert (x, y, yaw) == pytest.approx((17, 16, 1), abs=0.1) and not any(command)


def test_a_new_goal_never_shows_the_last_ones_arrival():
    drive = Drive(room(8, 4), (1, 1), **BRISK)
    assert drive.trip((2, 1)).ending == "ARRIVED"
    assert abs(drive.robot.velocity.forward_m_s) < 0.02
    drive.pilot.go_to((3, 1))
    progress = drive.pilot.progress
    assert (drive.pilot.status.name, progress.job_number, progress.goal) == ("PLANNING", 2, (3, 1))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Pilot(None, max_speed=1), "Did you mean max_speed_m_s"),
        (lambda: Pilot("map.yaml"), "must be a Grid"),
        (lambda: Pilot(room(2, 2), inflation_radius_m=90), "limit of 500"),
        (lambda: Pilot(None).step(math.nan, (0, 0, 0)), "finite number"),
        (lambda: Pilot(None).step(0, (0, 0, 0), [1.0, 2.0]), "must be a Scan"),
        (lambda: Pilot(None).step(0, (0, 0, 0), {"rear": Scan([1], 0, 1)}), "no sensor 'rear'"),
        (lambda: Pilot(None).limit_speed(0), "To stop, cancel"),
        (lambda: Pilot(None).set_keepout(np.zeros((2, 2))), "must be a Grid"),
        (lambda: Scan([1], 0, 1, range_max=None), "range_max must be a number"),
        (lambda: Pilot(None).step(10**400, (0, 0, 0)), "finite number"),
        (lambda: Pilot(None).set_speed_mask(room(2, 2), base=None), "finite numbers"),
        (lambda: Pilot(None).set_map(room(2, 2)), "no map"),
    ],
)
def test_a_mistake_in_the_call_is_named(mistake, words):
    with pytest.raises(InputError, match=words):
        mistake()


@pytest.mark.parametrize(
    "poses",
    [[], [(1, 1), (math.nan, 1)], 7, [(1, 1)] * 1001, {(1, 1), (2, 2)}],
    ids=["none", "nan", "number", "many", "set"],
)
def test_a_malformed_job_ends_at_once(poses):
    pilot = Pilot(room(4, 4))
    pilot.follow_waypoints(poses)
    assert pilot.status.name == "BAD_GOAL" and not pilot.is_busy


def test_a_pose_with_no_yaw_is_refused():
    pilot = Pilot(room(4, 4), scan_topics="")
    pilot.go_to((3, 3))
    assert not any(pilot.step(1.0, (1, 1))) and pilot.status.name == "BAD_POSE"


def test_poses_are_passed_through_in_order_without_stopping():
    drive, heading_for = Drive(room(8, 4, PILLAR), (1, 1), **BRISK), []
    drive.pilot.go_through(ROUND)
    trip = drive.trip(each=lambda: heading_for.append(drive.pilot.progress.waypoint))
    apart_m = np.hypot(*(trip.track[:, None, :2] - np.array(ROUND)[:, :2]).T)
    passed = apart_m.argmin(axis=1)
    assert trip.ending == "ARRIVED" and apart_m.min(axis=1).max() < 0.35
    assert (np.diff(passed) > 0).all() and list(dict.fromkeys(heading_for)) == [0, 1, 2, 3]
    assert trip.track[passed[0] : passed[2] + 10, 3].min() > 0.15


def test_a_tour_that_ends_where_it_began_is_driven_in_full():
    drive = Drive(room(8, 4), (1, 2), **BRISK)
    drive.pilot.go_through([(4, 2), (1, 2)])
    trip = drive.trip()
    assert trip.ending == "ARRIVED" and trip.track[:, 0].max() > 3.6


def test_a_patrol_stops_at_each_waypoint_in_each_round():
    drive = Drive(room(8, 4, PILLAR), (1, 1), **BRISK)
    drive.pilot.follow_waypoints(ROUND[:3], loops=1)
    trip = drive.trip()
    stops = [
        event.place[:2] for event in drive.pilot.navigator.events.recent if event.kind == "ARRIVED"
    ]
    assert trip.ending == "ARRIVED" and trip.statuses["ARRIVED"] == 1
    assert np.abs(np.array(stops) - np.array(ROUND[:3] * 2)[:, :2]).max() < 0.1


@pytest.mark.parametrize(
    ("stop_on_failure", "ending", "x"), [(True, "GOAL_BLOCKED", 2), (False, "MISSED_WAYPOINTS", 3)]
)
def test_a_blocked_waypoint_is_reported_and_skipped_or_not(stop_on_failure, ending, x):
    drive = Drive(room(8, 4, PILLAR), (1, 1), **BRISK)
    drive.pilot.follow_waypoints([(2, 1), (4, 2), (3, 1)], stop_on_failure=stop_on_failure)
    trip = drive.trip()
    assert (trip.ending, round(drive.robot.pose.x)) == (ending, x) and trip.seconds < 15
    assert [miss.number for miss in drive.pilot.progress.missed] == [1]


def test_an_endless_patrol_ends_if_it_can_reach_no_waypoint():
    drive = Drive(room(8, 4, PILLAR), (1, 1))
    drive.pilot.follow_waypoints([(4, 2), (900, 0)], loops=-1, stop_on_failure=False)
    assert drive.trip().ending == "MISSED_WAYPOINTS"


def test_an_endless_patrol_outlasts_missing_each_waypoint_once():
    drive = Drive(room(5, 3), (1, 1), **BRISK)
    stops = [(2, 1), (3.5, 2)]
    drive.pilot.follow_waypoints(stops, loops=-1, stop_on_failure=False)
    for blocked, (x, y) in enumerate(stops):
        drive.pilot.set_keepout(Grid([[100]], 0.4, (x - 0.2, y - 0.2, 0)))
        while [miss.number for miss in drive.pilot.progress.missed] != [blocked]:
            assert drive.tick() and drive.pilot.is_busy and drive.world.time_s < 60
        drive.pilot.set_keepout(None)
        drive.trip(within_s=15)
        assert drive.pilot.is_busy and not drive.pilot.progress.missed


def test_a_paused_job_waits_for_as_long_as_it_takes_and_then_goes_on():
    drive = Drive(room(8, 4), (1, 2), give_up_after_s=3, **BRISK)
    drive.trip((7, 2), within_s=2)
    drive.pilot.pause()
    trip = drive.trip(within_s=8)
    assert set(trip.statuses) == {"PAUSED"} and trip.driven_m < 0.5 and drive.pilot.is_busy
    drive.pilot.resume()
    assert drive.trip().ending == "ARRIVED" and drive.pilot.progress.job_number == 1


@pytest.mark.parametrize("angle_rad", [1.57, -4, math.tau, 9])
def test_a_spin_turns_the_whole_angle_the_way_asked(angle_rad):
    drive = Drive(room(4, 4), (2, 2, 0), **BRISK)
    drive.pilot.spin(angle_rad)
    trip = drive.trip()
    assert trip.ending == "ARRIVED" and trip.driven_m < 0.02
    assert np.unwrap(trip.track[:, 2])[-1] == pytest.approx(angle_rad, abs=0.1)


def test_backing_up_keeps_the_heading_and_the_speed():
    drive = Drive(room(4, 4), (3, 2, 0), **BRISK)
    drive.pilot.back_up(1.0, speed_m_s=0.2)
    trip = drive.trip()
    assert trip.ending == "ARRIVED" and drive.robot.pose == pytest.approx((2, 2, 0), abs=0.05)
    assert trip.track[:, 3].min() == pytest.approx(-0.2, abs=0.03)


@pytest.mark.parametrize(
    ("order", "ending"),
    [
        (lambda pilot: pilot.spin(2), "NO_PATH"),
        (lambda pilot: pilot.back_up(1.5), "NO_PATH"),
        (lambda pilot: pilot.back_up(3), "BAD_GOAL"),
        (lambda pilot: pilot.spin(math.nan), "BAD_GOAL"),
        (lambda pilot: pilot.back_up("far"), "BAD_GOAL"),
        (lambda pilot: pilot.back_up(0.5, speed_m_s=0), "BAD_GOAL"),
    ],
)
def test_a_manoeuvre_that_is_unsafe_or_malformed_ends_before_the_robot_moves(order, ending):
    drive = Drive(room(6, 4), (1.5, 0.45), lidar=Lidar(180, math.pi), footprint=CART)
    order(drive.pilot)
    trip = drive.trip(within_s=5)
    assert (trip.ending, trip.driven_m) == (ending, 0) and not drive.pilot.is_busy


def zone(box, value):
    mask = np.zeros((120, 280), np.int8)
    left, top, right, bottom = (round(side / 0.05) for side in box)
    mask[top:bottom, left:right] = value
    return Grid(mask)


def test_the_robot_is_already_slow_when_it_enters_a_slow_zone():
    drive = Drive(room(14, 6), (1, 3), max_speed_m_s=1.5, acceleration_m_s2=1.0)
    drive.pilot.set_speed_mask(zone((7, 0, 9, 6), 30), multiplier=0.01, in_percent=False)
    drive.pilot.go_to((13, 3))
    drive.tick()
    assert drive.pilot.progress.time_left_s == pytest.approx(10 / 1.5 + 2 / 0.3, rel=0.03)
    x, _, _, speed = drive.trip().track.T
    assert 0.25 < speed[(x >= 7) & (x <= 9)].max() <= 0.315
    assert min(speed[x < 7].max(), speed[x > 9].max()) > 1.4


@pytest.mark.parametrize(("percent", "goes_round"), [(20, True), (95, False)])
def test_the_planner_goes_round_a_slow_zone_if_that_saves_time(percent, goes_round):
    drive = Drive(room(14, 6), (1, 3))
    drive.pilot.set_speed_mask(zone((5, 1.5, 9, 4.5), percent))
    drive.pilot.go_to((13, 3))
    assert (np.abs(drive.tick().poses[:, 1] - 3).max() > 1) == goes_round


def test_a_speed_limit_slows_the_robot_and_counts_in_the_time_left():
    drive = Drive(room(8, 4), (1, 2), **BRISK)
    drive.pilot.limit_speed(0.3)
    assert drive.trip((7, 2), within_s=2).track[:, 3].max() == pytest.approx(0.3)
    progress = drive.pilot.progress
    assert progress.time_left_s == pytest.approx(progress.distance_left_m / 0.3)


def test_with_no_map_the_robot_goes_far_round_what_it_senses_in_a_costmap_of_one_size():
    truth, shapes = room(50, 6, (8, 0, 8.3, 4), (40, 2, 40.3, 6)), set()
    drive = Drive(None, (2, 2), truth, max_speed_m_s=1.5, acceleration_m_s2=1.5)
    trip = drive.trip(
        (47, 3, 1), each=lambda: shapes.add(drive.pilot.navigator.world.costmap.master.costs.shape)
    )
    assert trip.ending == "ARRIVED" and not drive.robot.contacts and len(shapes) == 1
    assert drive.pilot.navigator.world.costmap.obstacles.marks["point"][:, 0].min() > 20


def test_the_path_passes_behind_a_crossing_walker():
    drive = Drive(
        room(12, 10),
        (1, 5),
        people=[Person(5, 1, vy_m_s=0.9)],
        max_speed_m_s=1.0,
        acceleration_m_s2=1.0,
    )
    drive.pilot.go_to((11, 5))
    paths = {decision.path_id: decision.poses for decision in (drive.tick() for _ in range(35))}
    bends_m = [poses[np.abs(poses[:, 0] - 5).argmin(), 1] - 5 for poses in paths.values()]
    assert min(bends_m) < -0.3 and max(bends_m) < 0.1 and len(paths) <= 4
    assert len(drive.pilot.navigator.world.costmap.obstacles.marks) == 0


def test_a_walker_who_stops_becomes_an_obstacle_and_is_never_lost_in_between():
    walker = Person(4, 1, vy_m_s=1.0)
    drive = Drive(room(8, 6), (2, 3), people=[walker])
    world, seen = drive.pilot.navigator.world, []
    for tick in range(50):
        walker.vy_m_s *= tick < 20
        drive.tick()
        kinds = {
            "track": world.movers(drive.world.time_s)[:, :2],
            "mark": world.costmap.obstacles.marks["point"],
        }
        seen.append(
            [
                kind
                for kind, at in kinds.items()
                if (np.hypot(*(at - (walker.x, walker.y)).T) < 0.45).any()
            ]
        )
    assert all(seen) and seen[15] == ["track"] and seen[-1] == ["mark"]


def test_a_bent_path_is_straightened_once_the_walker_has_gone():
    drive = Drive(room(14, 10), (1, 5), people=[Person(5, 0.5, vy_m_s=1)], max_speed_m_s=1)
    drive.pilot.go_to((13, 5))
    while np.abs(drive.tick().poses[:, 1] - 5).max(initial=0) < 0.3:
        assert drive.world.time_s < 5
    drive.world.people.clear()
    bent = drive.pilot.navigator.decision.path_id
    drive.trip(within_s=1.8)
    assert drive.pilot.navigator.decision.path_id != bent
    assert np.ptp(drive.pilot.path[20:-1, 2]) < 0.05
