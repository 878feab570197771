"""How straight and how soon the robot drives 7 m when its commands act late. Takes a minute."""

from itertools import product

import numpy as np
from measure import publish, table
from trips import PERIOD_S, drive, open_floor, pilots

from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, SimulatedRobot, World

SPEEDS_M_S = 0.25, 0.5, 1.0, 1.5
MOTORS = (0, 0), (0.1, 0), (0.2, 0), (0.3, 0), (0.4, 0), (0.2, 0.2), (0, 0.4)  # delay and lag
POSE_NOISES = 0.0, 0.01  # the standard deviation, in metres and in radians
FLOOR = open_floor((0, 0), (12, 6))


def straight(kind, speed_m_s: float, delay_s: float, lag_s: float, noise: float) -> tuple:
    """The radians turned and the seconds taken. It starts a little askew, as a real one would."""
    rng = np.random.default_rng(0)
    robot = SimulatedRobot(Pose(2, 3, 0.05), delay_s=delay_s, lag_s=lag_s)
    trip = drive(
        World(FLOOR, [robot]),
        kind(FLOOR, max_speed_m_s=speed_m_s),
        (9, 3),
        Lidar(),
        lambda pose: Pose(*(pose + rng.normal(0, noise, 3)).tolist()),
        within_s=60,
    )
    return np.abs(trip.track[:, 4]).sum() * PERIOD_S, trip.time_s if trip.arrived else np.inf


def main() -> None:
    rows = []
    for (name, kind), noise, speed in product(pilots().items(), POSE_NOISES, SPEEDS_M_S):
        turns, times_s = np.transpose([straight(kind, speed, *each, noise) for each in MOTORS])
        slowest = times_s.max() / times_s[0] - 1
        late = f"{slowest:.0%}" if np.isfinite(slowest) else "does not arrive"
        rows.append(
            [name, noise, speed, *(f"{turn:.2f}" for turn in turns), f"{times_s[0]:.1f}", late]
        )
    header = [
        "Driver", "Pose noise (m, rad)", "Speed (m/s)",
        *(f"Turned (rad), delay {delay_s} s, lag {lag_s} s" for delay_s, lag_s in MOTORS),
        "Time with neither (s)", "Most extra time",
    ]  # fmt: skip
    publish("benchmarks.md", "steadiness", table(header, rows))


if __name__ == "__main__":
    main()
