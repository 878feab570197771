"""Bags of a simulated robot that is driven by hand, whose true habits are known."""

import math

import numpy as np
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from scenes import room

from astar_planner.follower import Velocity
from astar_planner.geometry.pose import Pose
from astar_planner.sim import Lidar, SimulatedRobot, World

STORE = get_typestore(Stores.ROS2_HUMBLE)
ORIGIN = Pose(0, 0)
GRID = room(7, 6, (1, 1, 1.6, 1.5), (5.5, 4, 7, 4.4), (3, 5.2, 3.3, 6))
# Each lasts 1.2 s.
JOYSTICK = [
    (0, 0),
    (0.3, 0),
    (0, 1.2),
    (0.4, 0),
    (0.4, 0),
    (0, 0),
    (0, 1),
    (0.2, -0.8),
    (0, 1.2),
    (0.03, 0),
]


def message(kind, *fields, **named):
    return STORE.types["{}_msgs/msg/{}".format(*kind.split())](*fields, **named)


def time_at(seconds):
    return STORE.types["builtin_interfaces/msg/Time"](*divmod(round(seconds * 1e9), 10**9))


def header(frame, stamp_s):
    return message("std Header", time_at(stamp_s), frame)


def vector(x=0, y=0, z=0):
    return message("geometry Vector3", x, y, z)


def link(parent, child, pose, stamp_s):
    turn = message("geometry Quaternion", 0, 0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2))
    transform = message("geometry Transform", vector(pose.x, pose.y), turn)
    stamped = message("geometry TransformStamped", header(parent, stamp_s), child, transform)
    return message("tf2 TFMessage", [stamped])


def status(name, text):
    values = [
        message("diagnostic KeyValue", *pair) for pair in (("status", name), ("goal number", "1"))
    ]
    return message("diagnostic DiagnosticStatus", 0, "planner", text, "", values)


def write_drive(
    folder, lidar=None, motors=None, mirrored=False, on_map=ORIGIN, leave_out=(), rounds=2
):
    """The transforms always say that the lidar faces ahead and is upright."""
    lidar, robot = lidar or Lidar(noise_m=0.01), SimulatedRobot(Pose(3.5, 2.5), **motors or {})
    world, connections = World(GRID, [robot]), {}
    with Writer(folder, version=8) as bag:

        def write(topic, content):
            if topic not in connections:
                connections[topic] = bag.add_connection(topic, content.__msgtype__, typestore=STORE)
            if topic not in leave_out:
                data = STORE.serialize_cdr(content, content.__msgtype__)
                bag.write(connections[topic], round(world.time_s * 1e9), data)

        world.time_s = 100.0
        origin = message(
            "geometry Pose",
            message("geometry Point", 0, 0, 0),
            message("geometry Quaternion", 0, 0, 0, 1),
        )
        info = message("nav MapMetaData", time_at(0), 0.05, GRID.width, GRID.height, origin)
        write(
            "/bot/floor",
            message("nav OccupancyGrid", header("map", 0), info, GRID.occupancy.ravel()),
        )
        write("/tf_static", link("chassis", "eye", Pose(0, 0), 0))
        for tick in range(24 * len(JOYSTICK) * rounds):
            forward, turn = JOYSTICK[tick // 24 % len(JOYSTICK)]
            robot.command(Velocity(forward, turn))
            write("/bot/drive", message("geometry Twist", vector(forward), vector(z=turn)))
            world.step(0.05)
            write("/tf", link("map", "wheel_odom", on_map, world.time_s))
            write("/tf", link("wheel_odom", "chassis", robot.pose, world.time_s))
            if tick % 2 and (scan := lidar.read(world, robot)):
                ranges = np.roll(scan.ranges[::-1], 1) if mirrored else scan.ranges
                angles = scan.angle_min, scan.angles[-1], scan.angle_increment
                limits = scan.time_increment, 0.1, scan.range_min, scan.range_max
                arrays = ranges.astype(np.float32), np.empty(0, np.float32)
                write(
                    "/bot/eye",
                    message(
                        "sensor LaserScan", header("eye", scan.stamp_s), *angles, *limits, *arrays
                    ),
                )
            if tick in (100, 101):
                write("/bot/astar_planner/status", status("NO_PATH", "A $door$ is shut."))
    return folder
