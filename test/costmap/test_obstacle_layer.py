"""What scans mark and clear."""

import dataclasses
import math

import numpy as np
import pytest
from bench import Bench
from scenes import room

from astar_planner import Pilot, Status
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import State
from astar_planner.sim import Lidar, SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop

BOX = (3, 1.8, 3.3, 2.2)
AHEAD = slice(160, 201)  # the beams within 20 degrees of straight ahead


def ahead_reads(value):
    return lambda ranges: ranges.__setitem__(AHEAD, value)


@pytest.fixture
def bench():
    """A robot that has seen a box 2 m ahead."""
    bench = Bench(room(8, 4), (1, 2))
    bench.solid(BOX)
    bench.tick()
    assert bench.is_marked(3, 2)
    return bench


def test_a_returning_beam_clears_a_mark_at_once(bench):
    bench.solid(BOX, 0)
    bench.tick()
    assert len(bench.marks()) == 0


@pytest.mark.parametrize("value", [math.inf, math.nan, 0, 81.83])
def test_no_return_clears_a_mark_only_after_several_scans_in_a_row(bench, value):
    bench.lidars["scan"] = Lidar(range_max_m=3.5, no_return=value)  # the far wall is out of range
    for _ in range(3):
        bench.tick(4, spoil=ahead_reads(value))
        assert bench.is_marked(3, 2)
        bench.tick()
    bench.tick(5, spoil=ahead_reads(value))
    assert len(bench.marks()) == 0


@pytest.mark.parametrize("value", [math.inf, math.nan, 0])
def test_no_return_clears_nothing_where_a_mapped_wall_should_have_returned(bench, value):
    bench.tick(20, spoil=ahead_reads(value))
    assert bench.is_marked(3, 2)


def test_beams_that_a_filter_always_blanks_clear_nothing():
    lidar = Lidar(range_max_m=3.5, dead_sector=(2.6, 3.7), no_return=math.nan)
    bench = Bench(room(16, 4), (8, 2), {"scan": lidar})
    bench.solid((9, 1.8, 9.3, 2.2))
    bench.tick()
    bench.move_to(8, 2, math.pi)
    bench.tick(20)
    assert bench.is_marked(9, 2)


def test_inf_never_frees_unknown_cells():
    grid = room(8, 4)
    grid.occupancy[30:50, 60:80] = -1
    bench = Bench(grid, (1, 2))
    bench.tick(20, spoil=ahead_reads(math.inf))
    assert bench.cost_at(3.5, 2) == 255
    bench.tick()
    assert bench.cost_at(3.5, 2) == 0


@pytest.mark.parametrize("value", [-math.inf, -1, 0.05])
def test_meaningless_ranges_neither_mark_nor_clear(bench, value):
    bench.lidars["scan"] = Lidar(range_max_m=3.5)
    before = bench.marks()
    bench.tick(20, spoil=ahead_reads(value))
    assert np.array_equal(bench.marks(), before)


@pytest.mark.parametrize("value", [math.inf, math.nan, 0])
def test_scans_with_no_return_where_walls_are_in_range_stop_the_robot_as_blind(bench, value):
    bench.go(7, 2)
    decision = bench.tick(20, spoil=lambda ranges: ranges.fill(value))
    assert decision.status is State.BLIND and decision.is_stop and bench.is_marked(3, 2)
    bench.assert_clear(bench.tick())


def test_no_return_in_a_wide_hall_is_not_blindness():
    bench = Bench(room(20, 20), (10, 10), {"scan": Lidar(range_max_m=3.5)})
    bench.go(12, 12)
    assert bench.tick(20).status is Status.OK


def test_clearing_never_removes_a_map_wall():
    bench = Bench(room(8, 4, (4, 0, 4.2, 4)), (2, 2), truth=room(8, 4))
    bench.go(7, 2)
    assert bench.tick(30).status is Status.NO_PATH and bench.cost_at(4.1, 2) == 254


def test_posts_inside_the_body_never_mark_but_an_obstacle_5_cm_outside_it_does():
    def posts(ranges):
        for beam in (45, 135, 225, 315):
            ranges[beam - 3 : beam + 4] = 0.16

    bench = Bench(room(8, 4), (1.98, 2))
    bench.navigator.on_goal((1, 1))
    assert bench.tick(5, spoil=posts).status is Status.OK and len(bench.marks()) == 0
    bench.solid((2.25, 1.95, 2.3, 2.05))
    assert bench.tick(spoil=posts).status is Status.OK and bench.is_marked(2.27, 2, 0.04)


def test_an_obstacle_that_still_returns_beams_stays_while_the_robot_backs_away():
    bench = Bench(room(14, 4), (9, 2), {"scan": Lidar(noise_m=0.01)})
    bench.solid((10, 1.5, 10.3, 2.5))
    bench.tick(3)
    bench.move_to(1, 2.3)
    assert all(bench.is_marked(10, y, 0.05) for y in np.arange(1.525, 2.5, 0.05))


def test_offset_and_upside_down_lidars_mark_the_right_place():
    class UpsideDown(Lidar):
        def scan(self, world, robot):
            scan = super().scan(world, robot)
            flipped = {"angle_min": scan.angles[-1], "angle_increment": -scan.angle_increment}
            return dataclasses.replace(scan, ranges=scan.ranges[::-1], **flipped)

    front = Lidar(field_of_view=3, mount=Pose(0.2, 0.1, 0.3))
    rear = UpsideDown(field_of_view=3, mount=Pose(-0.2, 0, math.pi))
    bench = Bench(room(8, 4), (4, 2, 0.2), {"front": front, "rear": rear})
    boxes = [(5.5, 2.5, 5.6, 2.6), (2.4, 1, 2.5, 1.1)]
    for box in boxes:
        bench.solid(box)
    bench.tick()
    to_boxes = np.hypot(*(bench.marks()[:, None] - [(5.55, 2.55), (2.45, 1.05)]).T)
    assert to_boxes.min(axis=0).max() < 0.05 and to_boxes.min(axis=1).max() < 0.05
    for box in boxes:
        bench.solid(box, 0)
    bench.tick()
    assert len(bench.marks()) == 0


def test_one_lidar_does_not_erase_what_only_another_can_see():
    class High(Lidar):
        def scan(self, world, robot):
            above = World(world.map, [robot])
            above.time_s = world.time_s
            return super().scan(above, robot)

    bench = Bench(room(8, 4), (1, 2), {"low": Lidar(field_of_view=2), "high": High()})
    bench.solid(BOX)
    bench.tick()
    bench.move_to(1, 2, math.pi)
    bench.tick(30)
    assert bench.is_marked(3, 2)


def test_marks_reach_3_m():
    bench = Bench(room(8, 4), (1, 2))
    bench.solid((3.9, 1.6, 4, 1.9))
    bench.solid((4.1, 2.1, 4.2, 2.4))
    bench.tick()
    assert bench.is_marked(3.9, 1.8) and not bench.is_marked(4.1, 2.25, 0.2)


@pytest.mark.parametrize("error", [(0.07, 0.07, 0), (0, -0.05, 0.035), (-0.03, 0.04, -0.035)])
def test_localisation_error_does_not_close_a_door(error):
    bench = Bench(room(8, 4, (4, 0, 4.2, 1.6), (4, 2.3, 4.2, 4)), (1.2, 2))
    bench.pose_error = error
    bench.go(7, 2)
    for x in np.arange(1.4, 3.6, 0.2):
        assert bench.move_to(x, 2).status is Status.OK


@pytest.mark.parametrize("error", [(0.3, 0, 0), (0, -0.5, 0), (0.2, 0.2, 0.4)])
def test_a_pose_jump_carries_near_marks_along(bench, error):
    bench.lidars["scan"] = Lidar(field_of_view=1, mount=Pose(0, 0, math.pi))  # it looks away
    bench.tick(2)
    bench.pose_error = error
    bench.tick()
    believed = Pose(*np.add(bench.robot.pose, error))
    ahead_m, aside_m = believed.inverse().apply_to_points(bench.marks()).T
    face = ahead_m > 0
    assert np.abs(ahead_m[face] - 2).max() < 0.05 and np.ptp(aside_m[face]) > 0.3


def test_a_pose_jump_drops_far_marks(bench):
    bench.move_to(7, 1)
    bench.lidars["scan"] = Lidar(field_of_view=1, range_max_m=0.5)
    assert len(bench.marks())
    bench.pose_error = (-0.5, 0, 0)
    bench.tick()
    assert len(bench.marks()) == 0


def dog_leg():
    """A door at (4, 1) that cannot be seen from the far end of the first room."""
    return room(8, 8, (4, 0, 4.2, 0.5), (4, 1.5, 4.2, 8), (1.5, 3, 4, 3.2))


def test_when_only_old_marks_out_of_view_block_the_goal_the_robot_goes_and_looks():
    for reopened in (True, False):
        world = World(dog_leg(), [SimulatedRobot(Pose(2.5, 1.0))])
        world.truth.occupancy[10:30, 80:84] = 100
        loop = ClosedLoop(world)
        assert loop.drive_to((3, 6)).status is State.ARRIVED
        world.truth.occupancy[10:30, 80:84] = 0 if reopened else 100
        decision = loop.drive_to((7, 1))
        assert decision.status is (State.ARRIVED if reopened else State.GAVE_UP)
        assert loop.robot.pose.y < 3 and loop.robot.collisions == 0


def test_a_robot_does_not_shuttle_between_two_closed_doors_for_ever():
    walls = [(4, 0, 4.2, 0.5), (4, 1.5, 4.2, 10.5), (4, 11.5, 4.2, 12), (1.5, 6, 4, 6.2)]
    world = World(room(8, 12, *walls), [SimulatedRobot(Pose(2.5, 1.0))])
    world.truth.occupancy[:, 80:84] = 100
    assert ClosedLoop(world).drive_to((7, 6), within_s=600).status is State.GAVE_UP


def test_marks_beside_the_robot_never_expire_unseen():
    bench = Bench(
        room(8, 4, (4, 0, 4.2, 1.5), (4, 2.5, 4.2, 4)), (3.4, 2), {"scan": Lidar(field_of_view=2)}
    )
    bench.solid((4, 1.5, 4.2, 2.5))
    bench.tick()
    bench.move_to(3.4, 2, math.pi)
    bench.go(7, 2)
    decisions = [bench.tick() for _ in range(300)]
    assert all((decision.poses[:, 0] < 4 - 0.22).all() for decision in decisions)
    assert bench.is_marked(4, 2)


def test_pose_error_does_not_wear_a_gap_open_as_the_robot_leaves_it():
    bench = Bench(room(12, 4, (8, 3, 8.2, 4)), (7, 2.7))
    bench.solid((8, 0, 8.4, 2.55))
    assert bench.go(11, 2).is_stop
    for x, side in zip(np.arange(6.8, 3, -0.2), [1, -1] * 10, strict=False):
        bench.pose_error = (0, side * 0.05, side * 0.035)
        bench.move_to(x, 2.7)
        assert bench.is_marked(8.03, 2.53, 0.04)


def test_clearing_obstacles_keeps_what_the_lidar_sees_now(bench):
    bench.solid((1, 3, 1.2, 3.2))
    bench.tick()
    bench.lidars["scan"] = Lidar(field_of_view=1)
    bench.tick()
    bench.navigator.clear_obstacles()
    assert bench.is_marked(3, 2) and not bench.is_marked(1.1, 3)


def test_beams_that_graze_a_face_do_not_erase_it():
    bench = Bench(room(8, 4), (3.5, 1))
    bench.solid((3, 1.5, 4, 2.5))
    bench.tick()
    for x, y in [(4.6, 1), (4.6, 1.45), (4.6, 1.49), (4.6, 2)]:
        bench.move_to(x, y)
    assert all(bench.is_marked(x, 1.5, 0.05) for x in np.arange(3.025, 4, 0.05))


def test_a_goal_inside_an_unmapped_box_ends_with_a_reason():
    world = World(room(10, 4), [SimulatedRobot(Pose(5, 2))])
    world.truth.occupancy[30:50, 140:160] = 100
    decision = ClosedLoop(world).drive_to((7.5, 2))
    assert decision.status is State.GAVE_UP and "scan" in decision.message
    assert world.robots[0].collisions == 0


@pytest.mark.parametrize(
    ("fence", "goal"),
    [
        ([(4, 0, 4.1, 3), (4, 3, 10, 3.1)], (5, 1)),
        ([(4, 0, 4.1, 3), (4, 3, 8, 3.1), (8, 3, 8.1, 5)], (6, 1.5)),
    ],
    ids=["L", "Z"],
)
def test_the_robot_finds_its_way_round_a_long_unmapped_fence(fence, goal):
    world = World(room(12, 6), [SimulatedRobot(Pose(2, 2))])
    world.truth.occupancy[:] = room(12, 6, *fence).occupancy
    loop = ClosedLoop(world, lidar=Lidar(noise_m=0.01))
    assert loop.drive_to(goal, within_s=160).status is State.ARRIVED
    assert loop.robot.collisions == 0


def test_with_two_doors_shut_it_goes_back_to_the_one_that_it_saw_longer_ago():
    walls = [(4, 0, 4.2, 0.5), (4, 1.5, 4.2, 6.5), (4, 7.5, 4.2, 8), (1.5, 4, 4, 4.2)]
    world = World(room(8, 8, *walls), [SimulatedRobot(Pose(2.5, 1.0))])
    world.truth.occupancy[:, 80:84] = 100
    loop = ClosedLoop(world, Pilot(world.map, max_speed_m_s=1, give_up_after_s=15))
    assert loop.drive_to((2.5, 7)).status is State.ARRIVED
    world.truth.occupancy[10:30, 80:84] = 0
    assert loop.drive_to((5, 7)).status is State.ARRIVED and not loop.robot.contacts
