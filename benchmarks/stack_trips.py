"""A stack drives a course in real time, against the simulator node, and is judged by its truth."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rclpy
import yaml
from dds import Rig
from geometry_msgs.msg import PoseWithCovarianceStamped
from measure import memory_bytes, processor_s
from people import LONGEST_S
from PIL import Image
from rclpy.parameter import Parameter
from stack_courses import RADIUS_M, Course, Leg
from stack_drivers import SHARED, Stack

from astar_planner import Grid
from astar_planner.ros.bringup.processes import keep_dds_on_loopback
from astar_planner.ros.convert.messages import pose_message
from astar_planner.ros.simulator.node import SimulatorNode
from astar_planner.sim import World
from astar_planner.sim.robot import Contact

ROBOT = {"robot_radius_m": RADIUS_M, "command_delay_s": 0.1, "beams": 720, "publish_tf": True}
START_UP_S, BRAKES_S, SETTLES_S = 4.0, 0.7, 1.1
ARRIVED_WITHIN_M = 2 * SHARED["arrival_tolerance_m"]  # a robot may still roll when it reports


class Trip(NamedTuple):
    arrived: bool
    time_s: float
    driven_m: float
    contacts: list[Contact]
    processor_s: float
    memory_mb: float
    track: np.ndarray  # time, x, y and speed


def drive(kind: type[Stack], course: Course) -> list[Trip]:
    """Call it in a process of its own, which gets its own DDS domain."""
    keep_dds_on_loopback()
    # Or glibc keeps what NavFn has freed once for each thread, which is 300 MB on the warehouse.
    os.environ["MALLOC_ARENA_MAX"] = "1"
    rclpy.init()
    rig = Rig("/")
    try:
        world = simulate(rig, course)
        stack = kind(rig)
        rig.spin(START_UP_S)
        return [trip(rig, stack, world, course, leg) for leg in course.legs]
    finally:
        rig.close()
        rclpy.shutdown()


def simulate(rig: Rig, course: Course) -> World:
    with tempfile.TemporaryDirectory() as folder:
        start = " ".join(map(str, course.legs[0].start))
        values = ROBOT | {"map_file": str(saved(course.grid, Path(folder))), "starts": start}
        overrides = [Parameter(name, value=value) for name, value in values.items()]
        simulator = SimulatorNode(parameter_overrides=overrides)
    rig.executor.add_node(simulator)
    simulator.world.obstacles += course.boxes
    return simulator.world


def saved(grid: Grid, folder: Path) -> Path:
    Image.fromarray(grid.occupancy[::-1].view(np.uint8)).save(folder / "map.png")
    fields = {"image": "map.png", "mode": "raw", "negate": 0, "resolution": grid.resolution_m}
    fields |= {"origin": list(map(float, grid.origin)), "free_thresh": 0.2, "occupied_thresh": 0.65}
    (file := folder / "map.yaml").write_text(yaml.safe_dump(fields))
    return file


def trip(rig: Rig, stack: Stack, world: World, course: Course, leg: Leg) -> Trip:
    robot, pids = world.robots[0], [process.pid for process in rig.processes]
    if robot.pose.distance_to(leg.start) > ARRIVED_WITHIN_M or course.crowd:
        carry(rig, stack, leg)
    began_s, began_m, used_s = world.time_s, robot.driven_m, sum(map(processor_s, pids))
    if course.crowd:
        world.people = course.crowd.people(leg.from_s - began_s, began_s + LONGEST_S)
    robot.contacts.clear()
    track: dict[float, tuple[float, ...]] = {}
    stack.go_to(leg.goal)
    while (claim := stack.poll()) is None and world.time_s < began_s + LONGEST_S:
        track[world.time_s] = world.time_s - began_s, *robot.pose[:2], robot.velocity.forward_m_s
        rig.executor.spin_once(timeout_sec=0.05)
    result = Trip(
        bool(claim) and robot.pose.distance_to(leg.goal) < ARRIVED_WITHIN_M,
        world.time_s - began_s,
        robot.driven_m - began_m,
        list(robot.contacts),
        sum(map(processor_s, pids)) - used_s,
        sum(memory_bytes("VmHWM", pid) for pid in pids) / 1e6,
        np.array(list(track.values())),
    )
    stack.halt()
    world.people = []
    rig.spin(BRAKES_S)
    return result


def carry(rig: Rig, stack: Stack, leg: Leg) -> None:
    """Put the robot at the start, and let the stack forget what it saw elsewhere."""
    message = PoseWithCovarianceStamped()
    message.pose.pose = pose_message(leg.start)
    rig.send("initialpose", message)
    rig.spin(0.3)
    stack.clear()
    rig.spin(SETTLES_S)
