import pytest

pytest.importorskip("rclpy")

from dds import poses_of
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message, serialize_message

from astar_planner.ros.convert.path_message import path_message


@pytest.mark.parametrize("count", [0, 1, 50])
def test_a_path_built_without_constructors_survives_the_wire(rng, count):
    poses = rng.uniform(-3, 3, (count, 3))
    received = deserialize_message(serialize_message(path_message(poses, "site", 10**9 + 7)), Path)
    assert poses_of(received) == pytest.approx(poses)
    for header in (received.header, *(pose.header for pose in received.poses)):
        assert (header.frame_id, header.stamp.sec, header.stamp.nanosec) == ("site", 1, 7)
