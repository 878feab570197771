"""A Pilot's longest step beside its median, on a huge map whose only door turns out to be shut."""

import numpy as np
from measure import publish, table, timed

from astar_planner import Grid, Pilot
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, SimulatedRobot, World

SIDE, PERIOD_S, SECONDS = 4000, 0.05, 30
BODIES = {
    "disc": {},
    "cart": {"footprint": [[0.6, 0.25], [-0.6, 0.25], [-0.6, -0.25], [0.6, -0.25]]},
}
START, GOALS = Pose(96, 98.7), {"just behind the door": (112, 98.7), "130 m on": (190, 10)}


def halls(is_shut: bool) -> Grid:
    """Two halls of racks, each of eight million cells."""
    occupancy = np.zeros((SIDE, SIDE), np.int8)
    for row in range(100, 3700, 100):
        for col in range(100, 3600, 400):
            occupancy[row : row + 24, col : col + 320] = 100
    occupancy[:, 2060:2062] = 100
    occupancy[1960:1990, 2060:2062] = 100 * is_shut
    return Grid(occupancy, 0.05)


def row(body: str, goal: str) -> list[str]:
    pilot = Pilot(halls(is_shut=False), max_speed_m_s=1, acceleration_m_s2=1, **BODIES[body])
    robot = SimulatedRobot.described_by(pilot.follower.settings, START, delay_s=0.1)
    world, lidar, steps = World(halls(is_shut=True), [robot]), Lidar(noise_m=0.01), []
    pilot.go_to(GOALS[goal])
    for number in range(round(SECONDS / PERIOD_S)):
        scan = None if number % 2 else lidar.scan(world, robot)
        was_moving = any(pilot.follower.velocity)
        command, seconds = timed(pilot.step, world.time_s, robot.pose, scan)
        steps.append((1e3 * seconds, scan is not None, was_moving))
        robot.command(command)
        world.step(PERIOD_S)
    assert pilot.status.name == "NO_PATH" and not robot.contacts, pilot.message
    ms, has_scan, was_moving = np.transpose(steps)
    median = np.median(ms[(has_scan > 0) & (was_moving > 0)])
    figures = median, ms[was_moving > 0].max(), ms.max(), ms.max() / median
    return [body, goal, *(f"{figure:.1f}" for figure in figures)]


def main() -> None:
    header = [
        "Robot", "Goal", "Median with a scan, while moving (ms)", "Longest while moving (ms)",
        "Longest of all (ms)", "Longest over median",
    ]  # fmt: skip
    rows = [row(body, goal) for body in BODIES for goal in GOALS]
    publish("benchmarks.md", "steps", table(header, rows))


if __name__ == "__main__":
    main()
