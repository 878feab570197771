"""The follower touches nothing and does not run away, even on a path that would."""

import math

import numpy as np
import pytest
import shapely
from drives import Drive, line
from scenes import room

from astar_planner.errors import InputError
from astar_planner.follower import Follower, FollowerStatus
from astar_planner.follower.points import Points
from astar_planner.geometry.pose import Pose
from astar_planner.perception.scan import Scan
from astar_planner.sim import Lidar, Person

STRAIGHT = line((2, 4), (9, 4))
LATE = {"delay_s": 0.3, "lag_s": 0.1}


def rectangle(x, y):
    return str([[x, y], [-x, y], [-x, -y], [x, -y]])


def wall(start, end):
    return line(start, end)[:, :2]


@pytest.mark.parametrize(("x", "y", "gap"), [(0.254, 0.216, 0.03), (0.55, 0.45, 0.1)])
def test_a_rectangle_parked_by_a_wall_does_not_turn_into_it(x, y, gap):
    start = 2, 0.05 + y + gap, 0
    path = line(start[:2], (2, 2), (5, 2))
    drive = Drive(path, start=start, motors=LATE, footprint=rectangle(x, y)).run(15)
    assert not drive.robot.contacts
    assert drive.robot.pose.y > 1 or drive.follower.status is FollowerStatus.NO_PROGRESS


@pytest.mark.parametrize("range_m", [12, 2.5])
def test_at_2_m_s_with_weak_late_brakes_it_stops_short_of_a_shut_door(range_m):
    hall = room(30, 2.2, (20, 0, 20.2, 2.2))
    drive = Drive(line((8, 1.1), (28, 1.1)), hall, motors=LATE, max_speed_m_s=2)
    drive.lidar = Lidar(noise_m=0.01, range_max_m=range_m, sweep_s=0.1)
    drive.finish().run(3)
    assert 19 < drive.robot.pose.x < 19.6 and drive.event_kinds == ["BLOCKED"]
    assert (np.max(drive.velocities) == 2) == (range_m == 12)


def test_at_2_m_s_with_weak_late_brakes_it_takes_a_corner():
    path, corner = line((9, 0.85), (19.15, 0.85), (19.15, 5)), room(20, 6, (0, 1.6, 18.4, 6))
    drive = Drive(path, corner, motors=LATE, max_speed_m_s=2).finish()
    assert drive.robot.pose.distance_to(path[-1]) < 0.05 and not drive.robot.contacts


def test_it_drives_no_faster_than_it_can_stop_within_the_planners_sight():
    drive = Drive(STRAIGHT, motors=LATE, known={"sight_m": 1.5}, max_speed_m_s=2).finish()
    speed = np.max(drive.velocities)
    assert speed > 0.6 and 0.22 + speed * 0.4 + speed**2 / (2 * 0.5) < 1.5


def test_something_too_near_for_an_ordinary_stop_gets_zero_at_once_and_one_event():
    drive = Drive(STRAIGHT, motors={"braking_m_s2": 3}, max_speed_m_s=1).run(3)
    drive.world.posts = np.array([[drive.robot.pose.x + 0.9, 4, 0.2]])
    assert not any(drive.run(0.05).commands[-1])
    drive.run(6)
    assert not drive.robot.contacts and drive.event_kinds == ["HARD_BRAKING", "BLOCKED"]
    event = drive.follower.events.recent[0]
    assert (event.time_s, *event.place) == pytest.approx((3, *drive.poses[59]), abs=0.01)


def test_stray_returns_do_not_slow_it_but_a_thin_leg_stops_it():
    times_s = []
    for strays in (0, 0.02):
        drive = Drive(STRAIGHT, max_speed_m_s=1)
        drive.lidar = Lidar(noise_m=0.01, strays=strays)
        times_s.append(drive.finish().world.time_s)
    assert times_s[1] <= 1.02 * times_s[0]
    drive = Drive(STRAIGHT, posts=[(6, 4.05, 0.005)], motors={"delay_s": 0.1}, max_speed_m_s=0.6)
    assert drive.run(15).robot.pose.x < 5.8 and not drive.robot.contacts


@pytest.mark.parametrize("speed", [0.3, 1])
def test_it_stands_calmly_before_a_remembered_obstacle_that_the_lidar_cannot_see(speed):
    drive = Drive(STRAIGHT, known={"obstacles": wall((4, 3), (4, 5))}, max_speed_m_s=speed).run(12)
    assert np.max(drive.poses, axis=0)[0] == pytest.approx(4 - 0.22 - 0.3, abs=0.05)
    assert drive.turned_rad < 0.05 and drive.event_kinds == ["BLOCKED"]


@pytest.mark.parametrize("gap_m", [0.04, 0.07, 0.15])
def test_in_a_narrow_passage_its_speed_is_in_proportion_to_the_gap(gap_m):
    sides = [line((4, y), (6, y))[:, :2] for y in (4 - 0.22 - gap_m, 4 + 0.22 + gap_m)]
    drive = Drive(STRAIGHT, motors=LATE, known={"obstacles": np.vstack(sides)}, max_speed_m_s=0.8)
    x, speeds = np.array(drive.finish().poses)[:, 0], np.array(drive.velocities)[:, 0]
    expected_m_s = 4 * gap_m if gap_m < 0.1 else 0.8
    assert speeds[(x > 4) & (x < 6)] == pytest.approx(expected_m_s, abs=0.03) and x[-1] > 8.9


def test_where_there_is_room_it_leaves_a_path_that_grazes_a_post():
    drive = Drive(STRAIGHT, posts=[(5, 4.46, 0.2)], known={}, max_speed_m_s=0.8).finish()
    assert min(pose.distance_to((5, 4.46)) for pose in drive.poses) - 0.42 > 0.1


def test_a_large_mover_does_not_make_a_post_beside_a_small_one_count_as_moving():
    """Only what stands still is worth a sudden stop."""
    drive = Drive(STRAIGHT, motors={"braking_m_s2": 3}, known={}, max_speed_m_s=1).run(3)
    x = drive.robot.pose.x + 0.9
    drive.world.posts = np.array([[x, 4, 0.2]])
    drive.world.people = [Person(x, 5.2, 0.25, vy_m_s=0.5), Person(12, 2, 1.5, vx_m_s=0.5)]
    assert not any(drive.run(0.05).commands[-1]) and not drive.run(2).robot.contacts


def test_pose_error_does_not_close_a_door_that_the_lidar_sees_open():
    door = room(12, 8, (5, 0, 5.1, 3.7), (5, 4.3, 5.1, 8))
    mapped = np.vstack([wall((5, 2), (5, 3.7)), wall((5, 4.3), (5, 6))])
    drive = Drive(STRAIGHT, door, known={"obstacles": mapped}, max_speed_m_s=0.6)
    drive.localise = lambda pose: pose._replace(y=pose.y + 0.11)
    assert drive.finish().robot.pose.x > 8.9 and not drive.robot.contacts


def test_it_halts_while_its_lidar_is_silent():
    drive = Drive(STRAIGHT, max_speed_m_s=0.5)
    drive.lidar = Lidar(silent_during=(2, 6))
    drive.run(5)
    assert drive.follower.status is FollowerStatus.NO_SCAN and not any(drive.robot.velocity)
    assert drive.finish().run(20).robot.pose.x > 8.9 and drive.event_kinds == ["NO_SCAN"]


@pytest.mark.parametrize("released_s", [20, 20.7, 21.4])
@pytest.mark.parametrize("dead_band_m_s", [0, 0.08])
def test_after_an_emergency_stop_it_sets_off_gently_within_5_s(released_s, dead_band_m_s):
    motors = {**LATE, "stopped_during": (3, released_s), "dead_band_m_s": dead_band_m_s}
    drive = Drive(line((2, 4), (14, 4)), motors=motors, max_speed_m_s=1)
    drive.lidar = None
    assert drive.run(6).follower.status is FollowerStatus.NO_PROGRESS
    assert np.max(drive.run(released_s - 6 + 0.4).commands[120:]) < 0.12
    assert drive.run(4.6).robot.velocity.forward_m_s > 0.5 and drive.event_kinds == ["NO_PROGRESS"]


@pytest.mark.parametrize("back_s", [0.001, 100])
def test_it_still_knows_its_lidar_after_time_has_stepped_back(back_s):
    drive = Drive(STRAIGHT, max_speed_m_s=0.5)
    drive.world.time_s = 200
    drive.run(2)
    drive.lidar, drive.world.time_s = None, drive.world.time_s - 0.05 - back_s
    assert drive.run(3).follower.status is FollowerStatus.NO_SCAN and not any(drive.robot.velocity)
    drive.lidar, drive.world.posts = Lidar(), np.array([[6, 4, 0.3]])
    assert 5 < drive.run(10).robot.pose.x < 5.5 and not drive.robot.contacts


@pytest.mark.parametrize("speed", [0.25, 2])
def test_a_frozen_pose_moves_the_robot_less_than_a_metre_in_a_minute(speed):
    drive = Drive(STRAIGHT, motors={"delay_s": 0.1}, max_speed_m_s=speed)
    drive.lidar, drive.localise = None, lambda pose: Pose(2, 4, 0)
    drive.run(60)
    assert drive.robot.driven_m < 1 and set(drive.statuses[40:]) == {"NO_PROGRESS"}


def test_a_return_is_forgotten_only_after_a_run_of_empty_scans():
    follower, counts = Follower(), []
    for tick, range_m in enumerate([1.0] + [math.inf] * 6):
        follower.see("scan", Scan(np.full(2, range_m), 0.0, 0.01))
        follower.drive(Pose(0, 0), 0.1 * tick)
        counts.append(len(follower.monitor.points))
    assert counts == [2] * 6 + [0]


def test_nearness_agrees_with_shapely(rng):
    points, others = rng.uniform(-3, 3, (2, 300, 2))
    distances_m = shapely.distance(shapely.multipoints(points), shapely.points(others))
    assert (Points(points).are_near(others, 0.15) == (distances_m <= 0.15)).all()


@pytest.mark.parametrize("path", [np.zeros((4, 2)), np.full((4, 3), np.nan), np.zeros(3)])
def test_a_malformed_path_is_refused(path):
    with pytest.raises(InputError, match="N x 3"):
        Follower().follow(path)


def test_a_pose_that_is_not_finite_is_refused():
    with pytest.raises(InputError, match="pose"):
        Drive(STRAIGHT).follower.drive(Pose(math.nan, 0), 0.0)


def test_an_emergency_stop_that_is_pressed_from_the_start_is_soon_seen_to_be_released():
    drive = Drive(STRAIGHT, motors={"stopped_during": (0, 3)}).run(8)
    assert drive.robot.velocity.forward_m_s > 0.2


def test_it_does_not_speed_up_while_a_scan_is_overdue():
    drive = Drive(STRAIGHT, max_speed_m_s=1, acceleration_m_s2=1)
    drive.lidar = Lidar(silent_during=(0.05, 5))
    assert np.max(drive.run(1).commands) < 0.4


def test_a_return_that_all_but_touches_the_body_outlasts_a_scan_that_misses_it():
    drive = Drive(STRAIGHT[:0], start=(2, 4, 0), posts=np.array([[2.325, 4, 0.1]]))
    drive.lidar = Lidar()
    drive.run(0.1).world.posts = np.empty((0, 3))
    nearest_m = [
        np.hypot(*drive.run(0.1).follower.monitor.points.T).min(initial=9) for _ in range(5)
    ]
    assert nearest_m[:3] == pytest.approx([0.225] * 3, abs=0.001) and nearest_m[-1] > 1
