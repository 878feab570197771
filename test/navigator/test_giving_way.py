"""Meeting someone where there is room for only one."""

import numpy as np
import pytest
from scenes import room

from astar_planner import Pilot
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, Person, SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop

CORRIDOR = room(11, 4, (3, 0, 8, 1.55), (3, 2.45, 8, 4))
DOOR = room(11, 4, (5.4, 0, 5.6, 1.55), (5.4, 2.45, 5.6, 4))


def meet(grid, speed_m_s, head_start_m=0.0):
    """Two robots swap ends. Returns their pilots, the world, and every status that they had."""
    starts = Pose(1 + head_start_m, 2, 0), Pose(10, 2, np.pi)
    world = World(grid, [SimulatedRobot(start, delay_s=0.1) for start in starts])
    pilots = [Pilot(grid, max_speed_m_s=speed_m_s, acceleration_m_s2=1) for _ in starts]
    lidar, statuses = Lidar(noise_m=0.01), set()
    for pilot, goal in zip(pilots, [(10, 3), (1, 1)], strict=True):
        pilot.go_to(goal)
    while any(pilot.is_busy for pilot in pilots) and world.time_s < 150:
        for pilot, robot in zip(pilots, world.robots, strict=True):
            robot.command(pilot.step(world.time_s, robot.pose, lidar.scan(world, robot)))
            statuses.add(pilot.status.name)
        world.step(0.1)
    return pilots, world, statuses


@pytest.mark.parametrize(("grid", "speed_m_s"), [(CORRIDOR, 1), (DOOR, 0.5)], ids=["hall", "door"])
def test_two_robots_that_meet_head_on_both_get_through(grid, speed_m_s):
    pilots, world, statuses = meet(grid, speed_m_s)
    assert [pilot.status.name for pilot in pilots] == ["ARRIVED"] * 2 and "YIELDING" in statuses
    assert not any(robot.contacts for robot in world.robots)


class Insistent(Person):
    """Walks west along the corridor, and stands whenever the robot is in the way."""

    def walk(self, world, seconds):
        x, y, _ = world.robots[0].pose
        self.vx_m_s = 0 if 0 < self.x - x < 1 and abs(y - self.y) < 0.52 else -0.8 * (self.x > 0.5)
        super().walk(world, seconds)


def test_it_backs_out_of_a_corridor_for_a_person_who_does_not():
    person = Insistent(9, 2)
    world = World(CORRIDOR, [SimulatedRobot(Pose(3.5, 2), delay_s=0.1)], people=[person])
    loop = ClosedLoop(world, Pilot(CORRIDOR, max_speed_m_s=0.8, acceleration_m_s2=1))
    assert loop.drive_to((10, 2), within_s=90).status.name == "ARRIVED"
    assert not loop.robot.contacts and person.x < 3
