"""The maps and the trips on which whole stacks are compared."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from measure import public_map, reachable_pairs
from people import drawn_crossing, floor_under, recording

from astar_planner import Grid, Planner, Settings
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Spot
from astar_planner.maps.grid import OCCUPIED
from astar_planner.sim import Obstacle, RecordedCrowd, SimulatedRobot, World
from astar_planner.sim.surprises import surprises

CROWDS, TOUR = ("biwi_hotel", "crowds_zara01", "students001"), "warehouse"
RADIUS_M = 0.3
LEG_M = 15, 25
ROOM_AT_STOPS_M, BOXES_FROM_STOPS_M = 0.8, 1.5


class Leg(NamedTuple):
    start: Pose
    goal: Pose
    from_s: float = 0.0  # in the crowd's recording


class Course(NamedTuple):
    grid: Grid
    legs: list[Leg]
    crowd: RecordedCrowd | None = None
    boxes: tuple[Obstacle, ...] = ()


def course(name: str, trips: int) -> Course:
    return tour(trips) if name == TOUR else crossings(name, trips)


def crossings(name: str, count: int) -> Course:
    """Those of people.py, in a hall with walls."""
    crowd, legs = recording(name), []
    for seed in range(count):
        start, goal, from_s = drawn_crossing(crowd, np.random.default_rng(seed), seed % 2)
        yaw = math.atan2(goal[1] - start[1], goal[0] - start[0])
        legs.append(Leg(Pose(*start, yaw), Pose(*goal, yaw), from_s))
    floor = floor_under(crowd)
    walled = np.pad(floor.occupancy[2:-2, 2:-2], 2, constant_values=OCCUPIED)
    return Course(floor.with_occupancy(walled), legs, crowd)


def tour(count: int) -> Course:
    """Each leg begins where the last ended. Boxes that the map lacks stand on the shortest ways."""
    grid = public_map(TOUR)
    roomy = Settings(robot_radius_m=ROOM_AT_STOPS_M, inflation_radius_m=ROOM_AT_STOPS_M)
    planner = Planner(grid, roomy)
    stops = []
    for cell, _ in reachable_pairs(planner, 50 * count):
        place = grid.pose_at(Spot.centre_of(cell))
        if not stops:
            stops.append(place)
        elif LEG_M[0] < (plan := planner.plan(stops[-1], place[:2])).length_m < LEG_M[1]:
            stops.append(Pose(*place[:2], float(plan.poses[-2, 2])))
        if len(stops) > count:
            break
    legs, world = [Leg(*ends) for ends in pairwise(stops)], World(grid, [])
    for leg in legs:
        world.obstacles += [
            Obstacle(box.x, box.y)
            for box in surprises(world, SimulatedRobot(leg.start, RADIUS_M), leg.goal)
            if min(stop.distance_to((box.x, box.y)) for stop in stops) > BOXES_FROM_STOPS_M
        ]
        world.step(0.0)
    return Course(grid, legs, boxes=tuple(Obstacle(box.x, box.y) for box in world.obstacles))
