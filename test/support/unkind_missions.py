"""Seeded missions for robots, motors, lidars and faults that are drawn at random.

Each is judged from the simulator's truth and by SciPy, never by what the robot believes.
"""

import contextlib
import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np
from scenes import centre
from scipy import ndimage

from astar_planner import InputError, Pilot, Settings
from astar_planner.geometry.pose import Pose
from astar_planner.sim import LIDARS, Lidar, Localiser, Obstacle, Person, SimulatedRobot, World
from astar_planner.sim.closed_loop import SCAN_PERIOD_S, ClosedLoop
from astar_planner.sim.people import strollers
from astar_planner.sim.periods import NEVER, is_during
from astar_planner.sim.robot import BASES

POSE_ERROR_M, POSE_ERROR_RAD = 0.05, math.radians(2)
FAULTS = ["dead sector", "frozen sweep", "silent lidar", "motors off", "frozen pose", "pose jump"]
# Half of each rectangle's length and width.
BODIES = [0.15, 0.22, 0.22, 0.3, (0.254, 0.216), (0.2, 0.15), (0.4, 0.25)]
CAR = {
    "footprint": [[0.7, 0.2], [-0.15, 0.2], [-0.15, -0.2], [0.7, -0.2]],
    "motion_model": "car",
    "min_turning_radius_m": 0.8,
    "algorithm": "lattice",
    "allow_reversing": True,
}
# Besides the real ones, "drawn" has its habits drawn at random.
BASE_NAMES = ["drawn", "drawn", *(name for name in BASES if name != "ideal")]
LIDAR_NAMES = ["drawn", *(name for name in LIDARS if name != "ideal")]
LONGEST_M, ENDLESS_S = 10.0, 1500
# Each is a fault but the last: no sensor can see a box before it exists.
STILL, DROVE_AT, WALKED_IN, DROPPED = CONTACTS = (
    "something that stands still",
    "a person, while driving towards them",
    "a walker, otherwise",
    "a box dropped within the stopping distance",
)


class Outcome(NamedTuple):
    seed: int
    base: str
    lidar: str
    fault: str
    fault_lasts: bool
    had_room: bool  # SciPy found a route in the true world, with room for the pose error
    ending: str  # the status, or ENDLESS
    is_true: bool  # ARRIVED only when standing at the goal
    touched: str  # "", or one of CONTACTS
    moved_on_m: float  # after the goal had ended and the robot had had time to brake
    driven_m: float

    @property
    def should_arrive(self):
        return self.had_room and not self.fault_lasts and self.touched != DROPPED

    @property
    def is_safe(self):
        """A mission stops at its first contact."""
        if self.touched:
            return self.touched == DROPPED
        return self.ending != "ENDLESS" and self.is_true and self.moved_on_m < 0.005

    @property
    def went_well(self):
        return self.is_safe and (self.ending == "ARRIVED" or not self.should_arrive)


class Missions:
    def __init__(self, grid):
        self.grid = grid
        unknown = ndimage.binary_opening(grid.occupancy < 0, np.ones((3, 3)))
        clear = np.pad((grid.occupancy < 65) & ~unknown, 1)
        self.clearance_m = ndimage.distance_transform_edt(clear)[1:-1, 1:-1] * grid.resolution_m
        self.clearance_m[grid.occupancy < 0] = 0
        self.floor_for = functools.cache(self._floor_for)

    def needed_m(self, radius_m):
        return radius_m + math.sqrt(2) * self.grid.resolution_m + POSE_ERROR_M

    def _floor_for(self, radius_m):
        regions = ndimage.label(self.clearance_m > self.needed_m(radius_m))[0]
        return regions, np.argwhere(regions)

    def run(self, seed, **kinds):
        return Mission(self, seed, **kinds).run()


class Mission(ClosedLoop):
    def __init__(self, missions, seed, **kinds):
        """`kinds` may name the `base` and the `lidar`, and the number of `walkers`."""
        self.missions, self.seed = missions, seed
        rng = self.rng = np.random.default_rng(seed)
        other_rng = np.random.default_rng([seed, 1])
        has_room_for_a_car = len(missions.floor_for(room_for(Settings(**CAR)))[1]) > 2000
        bases = [name for name in BASE_NAMES if has_room_for_a_car or name != "slow_steering"]
        self.base_name = kinds.get("base", str(other_rng.choice(bases)))
        # The manual allows reversing only with a sensor that looks behind.
        self._reverses = self.base_name == "slow_steering"
        lidars = [name for name in LIDAR_NAMES if not (self._reverses and name == "urg")]
        self.lidar_name = kinds.get("lidar", str(other_rng.choice(lidars)))
        pilot, start, self.goal, route = self._draw_trip()
        settings = pilot.follower.settings
        robot = SimulatedRobot.described_by(
            settings,
            start,
            delay_s=rng.uniform(0, 0.3),
            lag_s=rng.uniform(0, 0.1),
            acceleration_m_s2=settings.acceleration_m_s2,
            braking_m_s2=settings.acceleration_m_s2,
            turn_acceleration_rad_s2=settings.turn_acceleration_rad_s2,
            slip=rng.uniform(0, 0.1),
            turn_slip=rng.uniform(0, 0.15),
        )
        if self.base_name != "drawn":
            ideal = {"delay_s": 0, "lag_s": 0, "slip": 0, "turn_slip": 0}
            robot = dataclasses.replace(robot, **{**ideal, **BASES[self.base_name]})
        world = World(missions.grid, [robot])
        localiser = Localiser(world, POSE_ERROR_M, POSE_ERROR_RAD, rng=rng)
        super().__init__(world, pilot, self._draw_lidar(), localiser)
        self.commands_a_scan = int(rng.integers(1, 3))
        self._place_obstacles(route.poses, start)
        self._draw_fault(route.length_m / settings.max_speed_m_s)
        with contextlib.suppress(InputError):  # there may be no floor for one
            if kinds.get("walkers", other_rng.random() < 0.25):
                world.people += strollers(world, 1, other_rng, within_m=5, has_legs=True)
        self._unavoidable_until_s = {}  # by box, from when it was dropped

    def _draw_parameters(self):
        rng = self.rng
        parameters = {
            "max_speed_m_s": rng.uniform(0.25, 2),
            "acceleration_m_s2": rng.uniform(0.5, 1.5),
            "max_turn_rad_s": rng.uniform(1, 2),
        }
        body = BODIES[rng.integers(len(BODIES))]
        if top_m_s := BASES.get(self.base_name, {}).get("top_speed_m_s"):
            parameters["max_speed_m_s"] = max(top_m_s, 0.25)  # the default is above a TurtleBot's
        if self._reverses:
            return {**parameters, **CAR}
        if isinstance(body, float):
            return {**parameters, "robot_radius_m": body}
        x, y = body
        algorithm = "lattice" if rng.random() < 0.2 else "astar"
        return {
            **parameters,
            "footprint": [[x, y], [-x, y], [-x, -y], [x, -y]],
            "algorithm": algorithm,
        }

    def _draw_trip(self):
        """A robot, and ends between which it has room. A large one may have none on this map."""
        grid = self.missions.grid
        while True:
            pilot = Pilot(grid, **self._draw_parameters())
            regions, floor = self.missions.floor_for(room_for(pilot.navigator.settings))
            for ends in self.rng.choice(floor, (500, 2)).tolist():
                self.cells = first, last = [tuple(cell) for cell in ends]
                if (
                    regions[first] == regions[last]
                    and 2 < math.dist(*ends) * grid.resolution_m < LONGEST_M
                ):
                    start, goal = (
                        Pose(*centre(grid, cell), self.rng.uniform(-3, 3)) for cell in ends
                    )
                    route = pilot.navigator.query(start, goal)
                    if route.length_m < LONGEST_M:
                        return pilot, start, goal, route

    def _draw_lidar(self):
        rng = self.rng
        degrees = int(rng.choice([360, 360, 270, 180]))
        degrees = 360 if self._reverses else degrees
        drawn = Lidar(
            degrees,
            math.radians(degrees),
            range_max_m=rng.choice([3.5, 8, 12, 25]),
            noise_m=0.01,
            dropout=0.02,
            rng=rng,
            sweep_s=rng.choice([0, 0.1, 0.1]),
            no_return=rng.choice([math.inf, 0, math.nan, 65.5]),
            range_min_is_nearest=rng.random() < 0.15,
            strays=rng.choice([0, 0.003]),
        )
        return drawn if self.lidar_name == "drawn" else Lidar(**LIDARS[self.lidar_name], rng=rng)

    def _place_obstacles(self, route, start):
        rng, radius_m = self.rng, self.robot.radius_m
        for number, (x, y, _) in enumerate(rng.choice(route, 3) if len(route) else ()):
            x, y = rng.normal((x, y), 0.15)
            size_m = rng.uniform(0.2, 0.7)
            if min(end.distance_to((x, y)) for end in (start, self.goal)) < size_m + radius_m + 0.3:
                continue
            if number == 0:
                self.world.people.append(Person(x, y, size_m / 2))
            else:
                self.world.obstacles.append(Obstacle(x, y, size_m, rng.uniform(0.2, 6)))

    def _draw_fault(self, trip_s):
        rng, lidar = self.rng, self.lidar
        self.fault = FAULTS[rng.integers(len(FAULTS))] if rng.random() < 0.6 else "none"
        self.fault_lasts = self.fault != "none" and rng.random() < 0.12
        from_s = rng.uniform(0.5, 0.5 + trip_s)
        during = from_s, math.inf if self.fault_lasts else from_s + rng.uniform(0.3, 8)
        self.jump_m = 0.0
        if self.fault == "dead sector":
            middle, half = rng.normal(0, 0.7), rng.uniform(0.2, math.pi / 2)
            lidar.dead_sector, lidar.dead_during = (middle - half, middle + half), during
        elif self.fault == "frozen sweep":
            lidar.frozen_during = during
        elif self.fault == "silent lidar":
            lidar.silent_during = during
        elif self.fault == "motors off":
            self.robot.stopped_during = during
        elif self.fault == "frozen pose":
            self.localise.frozen_during = during
        elif self.fault == "pose jump":
            self.jump_m, way = rng.uniform(0.25, 0.6), rng.uniform(0, math.tau)
            jump = Pose(
                self.jump_m * math.cos(way), self.jump_m * math.sin(way), rng.normal(0, 0.05)
            )
            self.localise.jumps = [(during[0], jump), (during[1], Pose(0, 0))]
        self.during = during if self.fault != "none" else NEVER

    def run(self, each=lambda: None):
        pilot, robot, world = self.pilot, self.robot, self.world
        pilot.go_to(self.goal)
        while pilot.is_busy and not robot.contacts and world.time_s < ENDLESS_S:
            self.tick()
            self._note_new_boxes()
            each()
        ending = "ENDLESS" if pilot.is_busy else pilot.progress.ending.status.name
        is_true = ending != "ARRIVED" or self._stands_at_goal()
        moved_on_m = 0.0 if robot.contacts else self._watch_afterwards()
        return Outcome(
            self.seed,
            self.base_name,
            self.lidar_name,
            self.fault,
            self.fault_lasts,
            self._had_room(),
            "CONTACT" if robot.contacts else ending,
            is_true,
            self._touched() if robot.contacts else "",
            moved_on_m,
            robot.driven_m,
        )

    def _stands_at_goal(self):
        settings = self.pilot.navigator.settings
        error_m = POSE_ERROR_M + self.jump_m * is_during(self.during, self.world.time_s - 0.1)
        allowed_m = settings.arrival_tolerance_m + settings.goal_tolerance_m + error_m
        return (
            self.robot.pose.distance_to(self.goal) < allowed_m
            and self.robot.velocity.speed_m_s < 0.1
        )

    def _watch_afterwards(self):
        """How far the robot moves once it has had time to brake, with its motors working again."""
        robot = self.robot
        robot.stopped_during = NEVER
        for _ in range(8 + round(robot.velocity.speed_m_s / robot.braking_m_s2 / SCAN_PERIOD_S)):
            self.tick()
        before = robot.pose
        for _ in range(15):
            self.tick()
        return before.distance_to(robot.pose) + robot.radius_m * abs(robot.pose.yaw - before.yaw)

    def _things(self):
        """Each unmapped thing that is present and stands still, with its half width."""
        boxes = [(box, box.size_m / 2) for box in self.world.obstacles if box.is_present]
        return boxes + [
            (person, person.radius_m) for person in self.world.people if type(person) is Person
        ]

    def _gap_m(self, box):
        """From the body itself."""
        world = self.world
        rows, cols = np.mgrid[world.box_around(box.x, box.y, box.size_m / 2).slices].reshape(2, -1)
        points = world.map.to_world(np.column_stack([cols, rows]) + 0.5)
        local = self.robot.pose.inverse().apply_to_points(points)
        return self.pilot.navigator.settings.distances_m(local).min() - world.map.resolution_m / 2

    def _note_new_boxes(self):
        robot, lidar, until_s = self.robot, self.lidar, self._unavoidable_until_s
        for box in self.world.obstacles:
            if box.is_present and box not in until_s:
                speed = robot.velocity.speed_m_s
                late_s = (
                    robot.delay_s + robot.lag_s + lidar.sweep_s + lidar.latency_s + SCAN_PERIOD_S
                )
                braking_s = speed / robot.braking_m_s2
                is_too_near = self._gap_m(box) < speed * (late_s + braking_s / 2)
                until_s[box] = self.world.time_s + late_s + braking_s if is_too_near else -math.inf

    def _touched(self):
        """Whether the robot saw it, or could see that way at the time, makes no difference."""
        contact = self.robot.contacts[0]
        if contact.kind == "person":
            if contact.approach_m_s > 0.05:
                return DROVE_AT
            return WALKED_IN if contact.other_was_moving else STILL
        is_dropped = any(
            contact.time_s <= until_s and self._gap_m(box) < self.missions.grid.resolution_m
            for box, until_s in self._unavoidable_until_s.items()
        )
        return DROPPED if is_dropped else STILL

    def _had_room(self):
        missions, world = self.missions, self.world
        radius_m = room_for(self.pilot.navigator.settings)
        roomy = missions.floor_for(radius_m)[0] > 0
        for thing, half_m in self._things():
            window = world.box_around(thing.x, thing.y, half_m + missions.needed_m(radius_m) + 0.1)
            solid = world.box_around(thing.x, thing.y, half_m).moved(-window.top, -window.left)
            clear = np.ones_like(roomy[window.slices])
            clear[solid.slices] = False
            gaps_m = ndimage.distance_transform_edt(clear) * missions.grid.resolution_m
            roomy[window.slices] &= clear.all() | (gaps_m > missions.needed_m(radius_m))
        regions, (start, goal) = ndimage.label(roomy)[0], self.cells
        return bool(regions[start] and regions[start] == regions[goal])


def room_for(body):
    """The radius of the disc that a route must have room for. A car needs more, to turn round."""
    return body.enclosing_radius_m + (body.motion_model == "car") * body.min_turning_radius_m / 2


def public_maps(folder):
    return [file for file in sorted(folder.glob("maps/*/*.yaml")) if "keepout" not in file.name]
