"""Simulated people, and the record of what a robot touched."""

import numpy as np
import pytest
from scenes import room

from astar_planner import InputError
from astar_planner.follower import Velocity
from astar_planner.geometry.footprint import parse_footprint
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Obstacle, Person, RecordedCrowd, SimulatedRobot, World, strollers


def run(world, seconds, velocity=Velocity()):  # noqa: B008
    for _ in range(round(seconds / 0.05)):
        world.robots[0].command(velocity)
        world.step(0.05)
        yield


def test_each_contact_is_recorded_once_with_who_moved_towards_whom():
    robot = SimulatedRobot(Pose(1, 2), 0.2, velocity=Velocity(1.0))
    overtaker = Person(-0.5, 2, vx_m_s=2.0)
    world = World(room(6, 4), [robot], people=[overtaker], posts=[(4, 2, 0.005)])
    list(run(world, 4.8, Velocity(1.0)))
    assert [(each.kind, each.other_was_moving) for each in robot.contacts] == [
        ("person", True),
        ("post", False),
        ("wall", False),
    ]
    assert [each.approach_m_s for each in robot.contacts] == pytest.approx([-1, 1, 1])
    assert [each.time_s for each in robot.contacts[:2]] == pytest.approx([1.05, 2.8], abs=0.06)


@pytest.mark.parametrize(("aside_m", "collisions"), [(0.29, 0), (0.27, 1)])
def test_a_post_touches_the_outline_and_not_the_disc_round_it(aside_m, collisions):
    outline = parse_footprint("[[0.5, 0.2], [-0.5, 0.2], [-0.5, -0.2], [0.5, -0.2]]")
    robot = SimulatedRobot(Pose(1, 2), outline.enclosing_radius_m, outline)
    list(run(World(room(6, 4), [robot], posts=[(2.5, 2 + aside_m, 0.075)]), 3, Velocity(1.0)))
    assert robot.collisions == collisions


def test_legs_take_turns_to_stand_and_to_swing():
    walker = Person(1, 1, vx_m_s=1.2, has_legs=True)
    world = World(room(9, 4), [SimulatedRobot(Pose(1, 3))], people=[walker])
    legs_x = np.array([[leg[0] for leg in walker.discs()] for _ in run(world, 4)])
    speeds = np.diff(legs_x[20:], axis=0) / 0.05
    assert speeds.mean(axis=1) == pytest.approx(1.2)
    assert speeds.min(axis=0) == pytest.approx(0, abs=0.35)


def test_recorded_people_come_and_go_unless_they_would_appear_beside_the_robot(tmp_path):
    file = tmp_path / "crowd.txt"
    file.write_text("100 1 5 1\n125 2 2 1\n125 3 8 1\n150 1 5 3\n150 2 8 1\n175 3 4 1\n")
    people = RecordedCrowd(file).people(from_s=0.5, for_s=10)
    world = World(room(9, 4), [SimulatedRobot(Pose(1, 1))], people=people)
    seen = []
    for _ in range(4):
        seen.append([(one.x, one.y, one.speed_m_s) for one in people if one.is_present])
        world.step(1.0)
    assert seen == [[(5, 1.5, 1)], [(5, 2.5, 1), (7, 1, 2)], [(5, 1, 2)], []]


def test_strollers_keep_walking_and_touch_neither_a_robot_nor_a_wall(rng):
    world = World(room(8, 6, (5.5, 2, 6.5, 4)), [SimulatedRobot(Pose(3, 3))])
    world.people = strollers(world, 10, rng)
    tracks = np.array([[(one.x, one.y) for one in world.people] for _ in run(world, 60)])
    assert world.robots[0].collisions == 0
    assert np.linalg.norm(np.diff(tracks, axis=0), axis=2).sum(axis=0).min() > 25
    assert np.linalg.norm(np.maximum(np.abs(tracks - (6, 3)) - (0.5, 1), 0), axis=2).min() > 0.24
    assert (np.abs(tracks - (4, 3)) < (3.75, 2.75)).all()


def test_a_stroller_steps_round_a_robot_that_comes_head_on(rng):
    world = World(room(9, 4), [SimulatedRobot(Pose(2, 2))])
    (walker,) = world.people = strollers(world, 1, rng)
    walker.x, walker.y, walker.places = 7, 2, np.array([(1.5, 2)])
    speeds = [walker.speed_m_s for _ in run(world, 4.5, Velocity(0.8))]
    assert world.robots[0].collisions == 0
    assert walker.x < world.robots[0].pose.x - 1
    assert min(speeds[20:]) > 0.5


def test_a_box_waits_for_a_walker_to_leave_its_place():
    walker, box = Person(4, 2, vx_m_s=1.0), Obstacle(4, 2)
    world = World(room(9, 4), [SimulatedRobot(Pose(1, 1))], [box], [walker])
    assert all(
        world.wall_within(walker.x, walker.y, walker.radius_m) is None for _ in run(world, 1)
    )
    assert box.is_present


def test_strollers_need_floor(rng):
    with pytest.raises(InputError, match="no free floor"):
        strollers(World(room(1, 1), [SimulatedRobot(Pose(0.5, 0.5))]), 1, rng)
