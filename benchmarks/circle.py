"""Circle crossing, as in Chen, Liu, Kreiss and Alahi (ICRA 2019), with ORCA as the baseline.

Five people walk to the opposite side of a circle. They avoid each other by ORCA (van den Berg, Guy,
Lin and Manocha, 2011) and ignore the robot. Give a number of crossings to run fewer than all.
"""

import math
import sys
from dataclasses import dataclass

import numpy as np
import pyrvo
from measure import publish, table
from trips import PERIOD_S, drive, open_floor

from astar_planner import Pilot
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, Person, SimulatedRobot, World

CROSSINGS, PEOPLE, CIRCLE_M, RADIUS_M, SPEED_M_S, WITHIN_S = 500, 5, 4.0, 0.3, 1.0, 25.0
START, GOAL = (0, -CIRCLE_M), (0, CIRCLE_M)
SCATTER_M, DISCOMFORT_M = 0.5, 0.2
ORCA = 10.0, 10, 5.0, 5.0, RADIUS_M + 0.01, SPEED_M_S  # range, neighbours, horizons, body, speed
LIMITS = {"max_speed_m_s": SPEED_M_S, "acceleration_m_s2": 2.0, "max_turn_rad_s": 2.0}
FLOOR = open_floor((-8, -8), (8, 8))


def orca_velocity(walker: Person, goal, others: list[Person]) -> tuple[float, float]:
    orca = pyrvo.RVOSimulator(PERIOD_S, *ORCA)
    for each in (walker, *others):
        orca.set_agent_velocity(orca.add_agent((each.x, each.y)), (each.vx_m_s, each.vy_m_s))
    way = np.subtract(goal, (walker.x, walker.y))
    orca.set_agent_pref_velocity(0, tuple(way * SPEED_M_S / max(math.hypot(*way), 1)))
    orca.do_step()
    velocity = orca.get_agent_velocity(0)
    return velocity.x, velocity.y


@dataclass(eq=False, kw_only=True)
class Crosser(Person):
    goal: tuple[float, float]

    def walk(self, world: World, seconds: float) -> None:
        others = [each for each in world.people if each is not self]
        self.vx_m_s, self.vy_m_s = orca_velocity(self, self.goal, others)
        super().walk(world, seconds)


def crossers(seed: int) -> list[Person]:
    rng, taken, people = np.random.default_rng(seed), [START, GOAL], []
    while len(people) < PEOPLE:
        angle, (dx, dy) = rng.uniform(0, math.tau), rng.uniform(-SCATTER_M, SCATTER_M, 2)
        x, y = CIRCLE_M * math.cos(angle) + dx, CIRCLE_M * math.sin(angle) + dy
        if all(math.dist((x, y), place) > 2 * RADIUS_M + DISCOMFORT_M for place in taken):
            taken += (x, y), (-x, -y)
            people.append(Crosser(x, y, RADIUS_M, goal=(-x, -y)))
    return people


def by_pilot(seed: int) -> tuple[bool, float]:
    """Whether it was touched, and when it came within its radius of the goal."""
    robot = SimulatedRobot(Pose(*START, math.pi / 2), RADIUS_M, delay_s=0.1)
    pilot = Pilot(FLOOR, robot_radius_m=RADIUS_M, **LIMITS)
    lidar = Lidar(720, noise_m=0.01, rng=np.random.default_rng(seed))
    world = World(FLOOR, [robot], people=crossers(seed))
    trip = drive(world, pilot, GOAL, lidar, within_s=WITHIN_S)
    there = np.flatnonzero(np.hypot(*(trip.track[:, :2] - GOAL).T) < RADIUS_M)
    time_s = PERIOD_S * (there[0] + 1) if len(there) else math.inf
    return any(contact.time_s <= time_s for contact in trip.contacts), time_s


def by_orca(seed: int) -> tuple[bool, float]:
    """The same for a robot that knows how everyone moves, and takes any velocity at once."""
    robot, world, is_touched = Person(*START), World(FLOOR, [], people=crossers(seed)), False
    while math.dist((robot.x, robot.y), GOAL) >= RADIUS_M:
        if world.time_s > WITHIN_S:
            return is_touched, math.inf
        robot.vx_m_s, robot.vy_m_s = orca_velocity(robot, GOAL, world.people)
        robot.walk(world, PERIOD_S)
        world.step(PERIOD_S)
        gaps_m = (math.hypot(each.x - robot.x, each.y - robot.y) for each in world.people)
        is_touched |= min(gaps_m) < 2 * RADIUS_M
    return is_touched, world.time_s


def main() -> None:
    rows, count = [], int(sys.argv[1]) if sys.argv[1:] else CROSSINGS
    for driver, cross in {"Pilot, from its lidar": by_pilot, "ORCA, told all": by_orca}.items():
        touched, times_s = np.transpose([cross(seed) for seed in range(count)])
        clean_s = times_s[(touched == 0) & np.isfinite(times_s)]
        shares = (f"{share:.1%}" for share in (len(clean_s) / count, touched.mean()))
        rows.append([driver, count, *shares, f"{clean_s.mean():.1f}", f"{clean_s.max():.1f}"])
    header = ["Driver", "Crossings", "Arrived untouched", "Touched", "Mean s", "Longest s"]
    if sys.argv[1:]:
        print(table(header, rows))
    else:
        publish("benchmarks.md", "circle", table(header, rows))


if __name__ == "__main__":
    main()
