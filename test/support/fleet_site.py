"""The real coordinator, followers and simulator in closed loop."""

import math

import numpy as np
from fleet_checks import ReleasedFloor

from astar_planner.fleet import Coordinator, CoordinatorSettings, RobotState
from astar_planner.follower import Follower, FollowerSettings
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, Localiser, Person, SimulatedRobot, World
from astar_planner.sim.people import Stroller
from astar_planner.sim.warehouse import warehouse

TICK_S = 0.1

# Two pairs swap ends of the demo's warehouse, each by way of one aisle.
AISLE_TRIPS = {
    "a": ((1.3, 4.0, 0), (12.4, 4.0)),
    "b": ((12.4, 4.8, 3.14), (1.3, 4.8)),
    "c": ((1.3, 6.6, 0), (12.4, 6.6)),
    "d": ((12.4, 7.5, 3.14), (1.3, 7.5)),
}


def aisle_people(rng):
    """One stands in the first aisle. The other walks to and fro in the second and across both."""
    standing = Person(rng.uniform(4, 10), rng.uniform(4.0, 4.7), has_legs=True)
    places = np.array([(3, 7.05), (7, 7.05), (11, 7.05), (7, 2), (7, 9.5)])
    pace_m_s = rng.uniform(0.7, 1.4)
    return [standing, Stroller(7, 7.05, has_legs=True, places=places, pace_m_s=pace_m_s, rng=rng)]


def aisle_site(seed, drifts=False, **options):
    starts, goals = ({name: trip[end] for name, trip in AISLE_TRIPS.items()} for end in (0, 1))
    rng = np.random.default_rng(seed)
    site = Site(warehouse(), starts, goals, aisle_people(rng), **{"lidars": starts, **options})
    for name, lidar in site.lidars.items():
        lidar.rng = rng
        if drifts:
            site.localisers[name] = Localiser(site.world, 0.03, 0.02, rng=rng)
    return site


class Site:
    """Only the robots named in `lidars` have one. Commands act 0.1 s late. At every tick it
    asserts that nothing is touched, and that nobody is on floor that is released to another."""

    def __init__(self, grid, starts, goals, people=(), lidars=(), **settings):
        self.coordinator = Coordinator(list(starts), CoordinatorSettings(speed_m_s=0.5, **settings))
        self.robots = {name: SimulatedRobot(Pose(*at), delay_s=0.1) for name, at in starts.items()}
        self.world, self.goals = World(grid, self.robots.values(), people=people), goals
        self.followers = {name: Follower(FollowerSettings(max_speed_m_s=0.5)) for name in starts}
        self.lidars = {name: Lidar(noise_m=0.01, dropout=0.01, sweep_s=TICK_S) for name in lidars}
        self.localisers = {name: Localiser(self.world) for name in starts}
        self.frozen, self.mute, self.deaf = set(), set(), set()
        self.floor = ReleasedFloor(SimulatedRobot.radius_m)
        self.states, self._revisions = set(), {}
        self.least_gaps_m = {}  # by person: from their feet to a robot that drives at them
        self.coordinator.on_map(grid)
        for name, goal in goals.items():
            self.coordinator.on_goal(name, goal)
        self.tick()

    def tick(self):
        now_s = self.world.time_s
        for name, robot in self.robots.items():
            if name not in self.mute:
                self.coordinator.on_pose(name, self.localisers[name](robot.pose), now_s)
            if name in self.lidars and (scan := self.lidars[name].read(self.world, robot)):
                self.coordinator.on_scan(name, scan)
                self.followers[name].see("scan", scan)
        self.orders = self.coordinator.step(now_s)
        for name, order in self.orders.items():
            self.states.add((name, order.state))
            if name not in self.deaf and self._revisions.get(name) != order.revision:
                self._revisions[name] = order.revision
                self.followers[name].follow(order.poses)
            self.floor.send(name, order.poses, order.state.name)
            self._drive(name)
        self.world.step(TICK_S)
        self._judge()

    def run(self, seconds):
        for _ in range(round(seconds / TICK_S)):
            self.tick()

    def until(self, condition, seconds=150):
        for _ in range(round(seconds / TICK_S)):
            self.tick()
            if condition():
                return
        raise AssertionError({name: order[:2] for name, order in self.orders.items()})

    def until_state(self, name, state, seconds=150):
        self.until(lambda: self.orders[name].state is state, seconds)
        return self.orders[name].message

    def until_arrived(self, goals=None, within_m=0.1):
        goals = goals or self.goals
        self.until(lambda: all(self.orders[name].state is RobotState.ARRIVED for name in goals))
        assert all(self.robots[name].pose.distance_to(goals[name]) < within_m for name in goals)

    def _drive(self, name):
        follower, robot = self.followers[name], self.robots[name]
        if name in self.frozen:
            follower.halt()
        else:
            follower.drive(self.localisers[name](robot.pose), self.world.time_s)
        robot.command(follower.velocity)

    def _judge(self):
        self.floor.check({name: robot.pose[:2] for name, robot in self.robots.items()})
        for name, robot in self.robots.items():
            assert not robot.contacts, (name, robot.contacts)
            for person in self.world.people:
                if person.is_present and robot.speed_towards(person.x, person.y) > 0.05:
                    feet_m = min(robot.pose.distance_to(leg[:2]) - leg[2] for leg in person.discs())
                    least_m = self.least_gaps_m.get(person, math.inf)
                    self.least_gaps_m[person] = min(least_m, feet_m - robot.radius_m)
