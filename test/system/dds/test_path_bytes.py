"""Our Path bytes against rclpy's own serialiser and deserialiser."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from dds import poses_of, stamped
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message, serialize_message

from astar_planner import InputError
from astar_planner.ros.convert.messages import seconds
from astar_planner.ros.convert.path_bytes import parsed_path, serialised_path

FRAMES = ["m" * length for length in range(10)] + ["robot_1/kärta"]


@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_rclpy_reads_our_bytes_at_every_alignment(rng, count):
    poses = rng.uniform(-3, 3, (count, 3))
    for frame in FRAMES:
        path = deserialize_message(serialised_path(poses, frame, 1_800_000_000_123_456_789), Path)
        stamp = path.header.stamp
        assert (path.header.frame_id, stamp.sec, stamp.nanosec) == (
            frame,
            1_800_000_000,
            123_456_789,
        )
        assert all(pose.header == path.header and pose.pose.position.z == 0 for pose in path.poses)
        assert poses_of(path) == pytest.approx(poses, abs=1e-12)


def test_each_pose_may_have_a_time_of_its_own(rng):
    poses, times_s = rng.uniform(-3, 3, (4, 3)), np.array([0.25, 7.0, 7.5, 1_800_000_000.5])
    for frame in FRAMES:
        path = deserialize_message(serialised_path(poses, frame, 3 * 10**9, times_s), Path)
        assert [seconds(pose.header.stamp) for pose in path.poses] == times_s.tolist()
        assert seconds(path.header.stamp) == 3 and poses_of(path) == pytest.approx(poses)


def test_we_read_rclpys_bytes_whatever_each_poses_header(rng):
    poses = rng.uniform(-3, 3, (len(FRAMES), 3))
    path = Path(poses=[stamped(*pose, frame) for pose, frame in zip(poses, FRAMES, strict=True)])
    path.header.frame_id = "odom"
    frame, parsed = parsed_path(serialize_message(path))
    assert frame == "odom" and parsed == pytest.approx(poses, abs=1e-12)
    with pytest.raises(InputError, match="cut short"):
        parsed_path(serialize_message(path)[:200])
