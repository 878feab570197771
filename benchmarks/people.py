"""Trips through recorded crowds and among people who step aside, and what a scan costs there.

Takes about 15 minutes of one core. Name sections to run only those:
`python benchmarks/people.py crowds strollers still latency`.
"""

import functools
import math
import sys
from typing import NamedTuple

import numpy as np
from measure import needed_data_folder, public_map, publish, reachable_pairs, table
from trips import PurePursuit, Trip, drive, open_floor

from astar_planner import Grid, Pilot, Planner, Settings
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import centres_of
from astar_planner.sim import (
    LIDARS,
    Lidar,
    Localiser,
    RecordedCrowd,
    SimulatedRobot,
    World,
    strollers,
)

LIMITS = {"max_speed_m_s": 1.0, "acceleration_m_s2": 1.0}
TRIPS = {"biwi_hotel": 200, "crowds_zara01": 200, "students001": 20}
FEWER_TRIPS = 40  # for the other cases and drivers
BUILDINGS, TRIPS_A_BUILDING = ("depot", "hospital"), 40
TOWARDS_M_S = 0.05
LONGEST_S = 90.0


class Case(NamedTuple):
    has_legs: bool = False
    lidar: str = ""  # a real one's name
    limits: dict = LIMITS


CASES = {
    "discs": Case(),
    "legs": Case(has_legs=True),
    "discs, RPLIDAR": Case(lidar="rplidar"),
    "discs, 0.5 m/s²": Case(limits=LIMITS | {"acceleration_m_s2": 0.5}),
}


def robot_at(start, goal, limits=LIMITS) -> SimulatedRobot:
    yaw = math.atan2(goal[1] - start[1], goal[0] - start[0])
    braking = limits["acceleration_m_s2"]
    return SimulatedRobot(Pose(*start, yaw), delay_s=0.1, braking_m_s2=braking)


def lidar(seed: int, beams: int = 720) -> Lidar:
    return Lidar(beams, noise_m=0.01, rng=np.random.default_rng(seed))


@functools.cache
def recording(name: str) -> RecordedCrowd:
    return RecordedCrowd(needed_data_folder() / "people" / f"{name}.txt")


def drawn_crossing(crowd: RecordedCrowd, rng: np.random.Generator, axis: int) -> tuple:
    """A start and a goal at opposite edges of the recorded floor, and a time in the recording."""
    low, high = np.percentile(crowd.places, [2, 98], axis=0)
    ends = rng.uniform(*np.percentile(crowd.places, [15, 85], axis=0), (2, 2))
    ends[:, axis] = rng.permutation([low[axis] - 1, high[axis] + 1])
    return *ends.tolist(), rng.uniform(0, crowd.lasts_s - 30)


def floor_under(crowd: RecordedCrowd) -> Grid:
    low, high = np.percentile(crowd.places, [2, 98], axis=0)
    return open_floor(low - 4, high + 4)


def crossing(
    kind, name: str, seed: int, case: Case = CASES["discs"], is_empty: bool = False
) -> Trip:
    """Along the recorded floor and across it by turns."""
    crowd, rng = recording(name), np.random.default_rng(seed)
    start, goal, from_s = drawn_crossing(crowd, rng, seed % 2)
    people, floor = crowd.people(from_s, LONGEST_S, case.has_legs), floor_under(crowd)
    world = World(floor, [robot_at(start, goal, case.limits)], people=[] if is_empty else people)
    sensor = Lidar(**LIDARS[case.lidar], rng=rng) if case.lidar else lidar(seed)
    return drive(world, kind(floor, **case.limits), goal, sensor, within_s=LONGEST_S)


@functools.cache
def journeys(name: str) -> tuple:
    """A public map, and starts and goals on it that are 8 to 15 m apart by the shortest way."""
    grid = public_map(name)
    planner, found = Planner(grid, Settings(robot_radius_m=0.45)), []
    for cells in reachable_pairs(planner, 100 * TRIPS_A_BUILDING):
        start, goal = grid.to_world(centres_of(np.array(cells))).tolist()
        is_wanted = len(found) < TRIPS_A_BUILDING and 8 < math.dist(start, goal) < 15
        if is_wanted and planner.plan(start, goal).length_m < 15:
            found.append((start, goal))
    return grid, found


def indoors(kind, name, seed, people=0, beams=720, drift_m=0.0, **parameters) -> Trip:
    grid, ends = journeys(name)
    (start, goal), rng = ends[seed], np.random.default_rng(seed)
    world = World(grid, [robot_at(start, goal)])
    world.people = strollers(world, people, rng, np.mean(ends[seed], axis=0)) if people else []
    localiser = Localiser(world, drift_m, 0.7 * drift_m, rng=rng)
    pilot = kind(grid, **LIMITS, **parameters)
    return drive(world, pilot, goal, lidar(seed, beams), localiser, LONGEST_S)


def outcomes(trips: list) -> list[int]:
    """For any kind of trip that has `arrived` and `contacts`."""
    return [
        len(trips),
        sum(trip.arrived for trip in trips),
        sum(bool(trip.contacts) for trip in trips),
        sum(any(each.approach_m_s > TOWARDS_M_S for each in trip.contacts) for trip in trips),
    ]


def summary(trips: list[Trip], unhindered: list[Trip]) -> list[object]:
    time_s = sum(trip.time_s for trip in trips)
    return [
        *outcomes(trips),
        f"{time_s / sum(trip.time_s for trip in unhindered):.2f}",
        f"{60 * sum(trip.path_changes for trip in trips) / time_s:.0f}",
    ]


OUTCOMES = ["Trips", "Arrived", "With a contact", "Driving towards it"]
SUMMARY = [*OUTCOMES, "Time over empty floor", "Path changes a minute"]


def crowds() -> str:
    rows = []
    for name, count in TRIPS.items():
        for driver, kind in {"Pilot": Pilot, "Pure pursuit": PurePursuit}.items():
            for label, case in list(CASES.items())[: None if kind is Pilot else 1]:
                is_main = kind is Pilot and label == "discs"
                seeds = range(count if is_main else min(count, FEWER_TRIPS))
                trips = [crossing(kind, name, seed, case) for seed in seeds]
                empty = [crossing(kind, name, seed, case, is_empty=True) for seed in seeds]
                rows.append([name, label, driver, *summary(trips, empty)])
                print(*rows[-1], file=sys.stderr)
    return table(["Recording", "Case", "Driver", *SUMMARY], rows)


def among_strollers() -> str:
    rows, seeds = [], range(TRIPS_A_BUILDING)
    for name in BUILDINGS:
        trips, empty = ([indoors(Pilot, name, seed, n) for seed in seeds] for n in (15, 0))
        rows.append([name, *summary(trips, empty)])
    return table(["Map", *SUMMARY], rows)


def still_scenes() -> str:
    rows, seeds = [], range(TRIPS_A_BUILDING)
    for name in BUILDINGS:
        on, off = (
            [indoors(Pilot, name, seed, drift_m=0.05, track_movers=tracks) for seed in seeds]
            for tracks in (True, False)
        )
        ratio = sum(trip.time_s for trip in on) / sum(trip.time_s for trip in off)
        rows.append([name, *summary(on, off)[:3], f"{ratio:.3f}"])
    return table(["Map", *SUMMARY[:3], "Time over that with tracking off"], rows)


def latency() -> str:
    trips = [indoors(Pilot, "depot", seed, people=30, beams=1080) for seed in range(10)]
    times_ms = [1e3 * each for trip in trips for each in trip.scan_steps_s]
    row = [len(times_ms), *(f"{ms:.2f}" for ms in np.percentile(times_ms, [50, 95]))]
    return table(["Scans", "Median (ms)", "p95 (ms)"], [row])


if __name__ == "__main__":
    sections = {"crowds": crowds, "strollers": among_strollers, "still": still_scenes}
    sections["latency"] = latency
    for section in sys.argv[1:] or sections:
        publish("benchmarks.md", f"people-{section}", sections[section]())
