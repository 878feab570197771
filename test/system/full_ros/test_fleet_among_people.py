"""The fleet node and four follower nodes, with the simulated world in the test's own process."""

import time
from functools import partial

import numpy as np
from fleet_checks import ReleasedFloor
from fleet_site import AISLE_TRIPS, aisle_people
from nav_msgs.msg import Path
from std_msgs.msg import Header

from astar_planner.geometry.pose import Pose
from astar_planner.ros.common.topics import LATCHED, subscribe
from astar_planner.ros.convert.messages import grid_message
from astar_planner.ros.convert.path_bytes import parsed_path
from astar_planner.ros.simulator.robot import RobotTopics
from astar_planner.ros.simulator.settings import SimulatorNodeSettings
from astar_planner.sim import SimulatedRobot, World
from astar_planner.sim.warehouse import warehouse

_LONGEST_STEP_S = 0.15  # a starved machine slows the world down


class Aisles:
    def __init__(self, rig):
        self.robots = {
            name: SimulatedRobot(Pose(*start), delay_s=0.1)
            for name, (start, _) in AISLE_TRIPS.items()
        }
        people = aisle_people(np.random.default_rng(2))
        self.world = World(warehouse(), self.robots.values(), people=people)
        self.states = {name: rig.statuses(f"{name}/astar_planner") for name in self.robots}
        self.floor, self.tracks = ReleasedFloor(SimulatedRobot.radius_m), []
        self._node, self._topics, self._stepped_s = rig.node, [], time.monotonic()
        for name, robot in self.robots.items():
            self._topics.append(RobotTopics(rig.node, name, robot, SimulatorNodeSettings()))
            on_path = partial(self._on_path, name)
            subscribe(rig.node, Path, f"{name}/plan", on_path, LATCHED, raw=True)
        rig.node.create_timer(0.1, self._tick)

    def _on_path(self, name, data):
        # Told to stop, it keeps its last path until it is sent another.
        self.floor.send(name, parsed_path(data)[1], "HALTING")

    def _tick(self):
        began_s, self._stepped_s = self._stepped_s, time.monotonic()
        self.world.step(min(self._stepped_s - began_s, _LONGEST_STEP_S))
        stamp = self._node.get_clock().now().to_msg()
        for topics in self._topics:
            topics.publish_pose(stamp)
            topics.publish_scan(self.world, stamp)
        self.floor.check({name: robot.pose[:2] for name, robot in self.robots.items()})
        people = [(person.x, person.y) for person in self.world.people]
        self.tracks.append([*(robot.pose[:2] for robot in self.robots.values()), *people])


def test_four_robots_finish_with_one_person_standing_and_another_walking(rig, tmp_path):
    rig.start(".fleet.node", robots=" ".join(AISLE_TRIPS), odom_topic="odom", speed_m_s=0.5)
    for name in AISLE_TRIPS:
        rig.start(".follower.node", f"/{name}", odom_topic="odom", max_speed_m_s=0.5)
    for name in AISLE_TRIPS:
        rig.statuses(f"{name}/path_follower").expect("IDLE")
    rig.send("map", grid_message(warehouse(), Header(frame_id="map")), LATCHED)
    aisles = Aisles(rig)
    for name, (_, goal) in AISLE_TRIPS.items():
        aisles.states[name].expect("IDLE")
        rig.send_goal(*goal, topic=f"{name}/goal_pose")
    try:
        for state in aisles.states.values():
            state.expect("ARRIVED", within_s=180)
    finally:
        np.save(tmp_path / "tracks.npy", aisles.tracks)

    for name, robot in aisles.robots.items():
        assert not robot.contacts and robot.pose.distance_to(AISLE_TRIPS[name][1]) < 0.15
    tracks, said = np.array(aisles.tracks), {n for s in aisles.states.values() for n in s.names()}
    assert np.hypot(*(tracks[:, :4] - tracks[:, 4:5]).T).min() > 0.22 + 0.25 + 0.1
    assert {"HALTING", "YIELDING"} <= said
