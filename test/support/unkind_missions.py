"""Seeded missions for robots, motors, lidars and faults that are drawn at random.

Each is judged from the simulator's truth and by SciPy, never by what the robot believes.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from scenes import centre
from scipy import ndimage

from astar_planner import Pilot
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, Localiser, Obstacle, Person, SimulatedRobot, World
from astar_planner.sim.closed_loop import SCAN_PERIOD_S, ClosedLoop
from astar_planner.sim.periods import NEVER, is_during

POSE_ERROR_M, POSE_ERROR_RAD = 0.05, math.radians(2)
FAULTS = ["dead sector", "frozen sweep", "silent lidar", "motors off", "frozen pose", "pose jump"]
# Half of each rectangle's length and width.
BODIES = [0.15, 0.22, 0.22, 0.3, (0.254, 0.216), (0.2, 0.15), (0.4, 0.25)]
LONGEST_M, ENDLESS_S = 10.0, 1500


class Outcome(NamedTuple):
    seed: int
    fault: str
    fault_lasts: bool
    had_room: bool  # SciPy found a route in the true world, with room for the pose error
    ending: str  # the status, or ENDLESS
    is_true: bool  # ARRIVED only when standing at the goal
    touched: bool
    excused: bool  # what it touched first showed itself too near to stop for, or never did
    moved_on_m: float  # after the goal had ended and the robot had had time to brake
    driven_m: float

    @property
    def should_arrive(self):
        return self.had_room and not self.fault_lasts and not self.excused

    @property
    def is_safe(self):
        """A mission stops at its first contact."""
        if self.touched:
            return self.excused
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

    def run(self, seed):
        return Mission(self, seed).run()


class Mission(ClosedLoop):
    def __init__(self, missions, seed):
        self.missions, self.seed = missions, seed
        rng = self.rng = np.random.default_rng(seed)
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
        world = World(missions.grid, [robot])
        localiser = Localiser(world, POSE_ERROR_M, POSE_ERROR_RAD, rng=rng)
        super().__init__(world, pilot, self._draw_lidar(), localiser)
        self.commands_a_scan = int(rng.integers(1, 3))
        self._place_obstacles(route.poses, start)
        self._draw_fault(route.length_m / settings.max_speed_m_s)
        self._seen_in_time = {}  # by obstacle, from when the lidar first showed it

    def _draw_parameters(self):
        rng = self.rng
        parameters = {
            "max_speed_m_s": rng.uniform(0.25, 2),
            "acceleration_m_s2": rng.uniform(0.5, 1.5),
            "max_turn_rad_s": rng.uniform(1, 2),
        }
        body = BODIES[rng.integers(len(BODIES))]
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
            regions, floor = self.missions.floor_for(pilot.follower.settings.enclosing_radius_m)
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
        return Lidar(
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
            self._note_what_is_seen()
            self.tick()
            each()
        ending = "ENDLESS" if pilot.is_busy else pilot.progress.ending.status.name
        is_true = ending != "ARRIVED" or self._stands_at_goal()
        moved_on_m = 0.0 if robot.contacts else self._watch_afterwards()
        return Outcome(
            self.seed,
            self.fault,
            self.fault_lasts,
            self._had_room(),
            "CONTACT" if robot.contacts else ending,
            is_true,
            bool(robot.contacts),
            bool(robot.contacts) and self._is_excused(),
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
        """Each unmapped thing that is present, with its half width."""
        boxes = [(box, box.size_m / 2) for box in self.world.obstacles if box.is_present]
        return boxes + [(person, person.radius_m) for person in self.world.people]

    def _gap_m(self, thing, half_m):
        grid = self.missions.grid
        spot, middle = grid.spot_at(self.robot.pose), grid.spot_at((thing.x, thing.y))
        apart_m = np.abs(np.subtract(spot[:2], middle[:2])) * grid.resolution_m
        if isinstance(thing, Person):
            return math.hypot(*apart_m) - half_m - self.robot.radius_m
        return math.hypot(*np.maximum(apart_m - half_m, 0)) - self.robot.radius_m

    def _note_what_is_seen(self):
        robot, lidar = self.robot, self.lidar
        is_faulty = is_during(self.during, self.world.time_s)
        if is_faulty and self.fault in ("frozen sweep", "silent lidar"):
            return
        for thing, half_m in self._things():
            if id(thing) in self._seen_in_time:
                continue
            local = robot.pose.inverse().apply(Pose(thing.x, thing.y))
            bearing, range_m = math.atan2(local.y, local.x), math.hypot(local.x, local.y)
            first, last = lidar.dead_sector
            is_hidden = (
                abs(bearing) > lidar.field_of_view / 2
                or range_m > lidar.range_max_m
                or (is_faulty and (bearing - first) % math.tau < last - first)
                or self.world.ranges(robot, robot.pose, np.array([bearing]), range_m)[0]
                < range_m - 1.5 * half_m - self.missions.grid.resolution_m
            )
            if not is_hidden:
                speed = robot.velocity.speed_m_s
                late_s = robot.delay_s + robot.lag_s + lidar.sweep_s + SCAN_PERIOD_S
                stopping_m = speed**2 / (2 * robot.braking_m_s2) + speed * late_s
                self._seen_in_time[id(thing)] = self._gap_m(thing, half_m) > stopping_m

    def _is_excused(self):
        """A mapped wall is never an excuse."""
        robot, grid = self.robot, self.missions.grid
        bare = World(grid, [SimulatedRobot(robot.pose, robot.radius_m, robot.outline)])
        bare.step(0.0)
        if not self._things() or (robot.is_touching and bare.robots[0].contacts):
            return False
        thing, half_m = min(self._things(), key=lambda each: self._gap_m(*each))
        return self._gap_m(thing, half_m) < 0.2 and not self._seen_in_time.get(id(thing))

    def _had_room(self):
        missions, world, radius_m = self.missions, self.world, self.robot.radius_m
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


def public_maps(folder):
    return [file for file in sorted(folder.glob("maps/*/*.yaml")) if "keepout" not in file.name]
