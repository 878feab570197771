"""The Intel Research Lab's laser log, fed to a Navigator that begins with an empty map."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from astar_planner import Grid
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import Navigator
from astar_planner.perception.scan import Scan

LAB_GOAL = (1.0, -0.1, 2.0)


def empty_lab() -> Grid:
    return Grid(np.zeros((800, 860), int), 0.05, (-21, -26, 0))


def play_laser_log(data: Path, navigator: Navigator) -> Iterator[Pose]:
    """Yields the robot's pose after each scan's step.

    The robot covers up to a metre between scans, so they are timed a second apart.
    """
    lines = (data / "laser" / "intel-corrected.log").read_text().splitlines()
    for time_s, line in enumerate((line for line in lines if line.startswith("FLASER")), start=1):
        numbers = np.array(line.split()[2:185], float)
        pose = Pose(*numbers[180:].tolist())
        if navigator.goal is None:
            navigator.on_goal(LAB_GOAL)
        navigator.on_pose(pose, time_s, time_s)
        scan = Scan(numbers[:180], -math.pi / 2, math.pi / 180, 0.05, 80, time_s)
        navigator.on_scan("scan", scan, time_s)
        navigator.step(time_s)
        yield pose
