"""What a Pilot with no goal makes of a real robot's recording."""

import dataclasses
import math
from collections import Counter
from functools import cache

import numpy as np
from scipy.spatial import cKDTree

from astar_planner import Grid, Pilot
from astar_planner.bags.bag import LidarScan, Odometry, opened
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import centres_of
from astar_planner.sim import Person
from astar_planner.sim.solids import stop_at_discs

ON_WALL_M, NEAR_M, SAME_PERSON_M, IN_VIEW_S = 0.15, 4.0, 0.5, 0.7
WALK_S, WALK_EVERY_S = 3.0, 4.5


@dataclasses.dataclass
class Step:
    odometry: Odometry
    scan: object = None
    walkers: tuple = ()  # those who should be tracked, in the lidar's frame

    @property
    def on_map(self):
        return (self.odometry.correction or Pose(0, 0)).apply(self.odometry.pose)


@cache
def read(folder):
    """The map, and a step for each pose, with any scan that came before it."""
    labels = folder / "people.txt"
    people = np.loadtxt(labels) if labels.exists() else np.empty((0, 5))
    steps, scan = [], None
    with opened(folder) as bag:
        for _, event in bag.events():
            if isinstance(event, Grid):
                grid = event
            elif isinstance(event, LidarScan):
                scan = event.scan
            elif isinstance(event, Odometry):
                is_seen = np.abs(people[:, 0] - (scan.stamp_s if scan else 0)) < 0.01
                steps.append(Step(event, scan, people[is_seen & (people[:, 2] > 0), 3:]))
                scan = None
    return grid, steps


def cells_as_points(grid, mask):
    return cKDTree(grid.to_world(centres_of(np.argwhere(mask))))


def with_walkers(grid, steps, rng):
    """Every few seconds a pair of legs crosses open floor near the robot. They are drawn into the
    real scans on the bearings that work, and lose one beam in ten."""
    steps = [dataclasses.replace(step, walkers=()) for step in steps]
    scans = [step for step in steps if step.scan]
    times_s = np.array([step.scan.stamp_s for step in scans])
    sensors = [step.on_map.apply(step.scan.mount) for step in scans]
    not_floor, returns = cells_as_points(grid, grid.occupancy != 0), np.zeros(360)
    for step in scans:
        returns[degrees_of(step.scan)[~step.scan.is_silent & (step.scan.ranges > 0.2)]] += 1
    for start_s in np.arange(times_s[0] + 2, times_s[-1] - WALK_S, WALK_EVERY_S):
        during = np.flatnonzero((times_s >= start_s) & (times_s < start_s + WALK_S))
        places = np.array(sensors)[during, :2]
        for _ in range(300):
            heading, speed = rng.uniform((0, 0.6), (math.tau, 1.4))
            velocity = speed * np.array([math.cos(heading), math.sin(heading)])
            path = np.outer(times_s[during] - start_s - WALK_S / 2, velocity)
            path += places.mean(axis=0) + rng.uniform(-3, 3, 2)
            is_on_floor = not_floor.query(path)[0].min() > 0.3
            if is_on_floor and np.hypot(*(path - places).T).min() > 0.6:
                break
        else:
            continue
        person, hidden_s = Person(*path[0], 0.25, *velocity, has_legs=True), start_s
        for at, place in zip(during, path, strict=True):
            person.step(None, times_s[at] - times_s[at - 1])
            person.x, person.y = place
            step, works = scans[at], returns[degrees_of(scans[at].scan)] > 3
            step.scan, hits = with_legs(step.scan, sensors[at], person, works, rng)
            hidden_s = hidden_s if hits > 1 else times_s[min(at + 1, len(times_s) - 1)]
            if times_s[at] - hidden_s >= IN_VIEW_S:
                step.walkers = sensors[at].inverse().apply_to_points(place[None])
    return steps


def degrees_of(scan):
    return np.degrees(scan.angles).round().astype(int) % 360


def with_legs(scan, sensor, person, works, rng):
    beams, legs_m = np.zeros((len(works), 4)), np.full(len(works), math.inf)
    beams[:, :3] = sensor
    beams[:, 2] += scan.angles
    stop_at_discs(legs_m, beams, np.array(person.discs()), min(scan.range_max, 5.5))
    on_legs = works & (legs_m < np.where(scan.is_silent, math.inf, scan.ranges))
    legs_m += rng.normal(0, 0.01, len(works))
    legs_m[rng.random(len(works)) < 0.1] = math.inf
    ranges = np.where(on_legs, legs_m, scan.ranges)
    return dataclasses.replace(scan, ranges=ranges), np.isfinite(legs_m[on_legs]).sum()


def replay(grid, steps, with_map, each=lambda pilot, step, to_map: None):
    """Counts of scans and of walkers. Without the map, the Pilot is given odometry alone."""
    pilot, counts = Pilot(grid if with_map else None, robot_radius_m=0.17), Counter()
    walls = cells_as_points(grid, grid.occupancy > 0)
    for step in steps:
        pose = step.on_map if with_map else step.odometry.pose
        pilot.step(step.odometry.stamp_s, pose, step.scan)
        if step.scan is None:
            continue
        movers, to_map = pilot.movers[:, :2], step.on_map.apply(pose.inverse())
        refusal = pilot.navigator.world.inputs.blindness(0.0)
        counts.update(
            scans=1,
            on_wall=any(walls.query(to_map.apply_to_points(movers))[0] < ON_WALL_M),
            near=any(pose.distances_to(movers) < NEAR_M),
            stopped=pilot.status.name in ("BLIND", "LOST"),
            would_not_drive=refusal is not None,
        )
        for walker in step.walkers:
            place = pose.apply(step.scan.mount).apply(Pose(*walker))
            counts.update(walkers=1, tracked=any(place.distances_to(movers) < SAME_PERSON_M))
        each(pilot, step, to_map)
    return counts
