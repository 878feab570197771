"""Our bytes of scans and surroundings against rclpy's own serialiser and deserialiser."""

import struct

import numpy as np
import pytest

pytest.importorskip("rclpy")

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from astar_planner import InputError, Scan
from astar_planner.geometry.pose import Pose
from astar_planner.perception.sensor.timing import Timing
from astar_planner.perception.surroundings import Surroundings
from astar_planner.ros.convert.clouds import points_from
from astar_planner.ros.convert.messages import Mount, parsed_scan, scan_message, stamp_at
from astar_planner.ros.convert.surroundings import parsed_surroundings, serialised_surroundings

FRAMES = ["m" * length for length in range(5)] + ["robot_1/kärta"]
SCAN = Scan([1.5, np.inf, 0.25], -1.0, 0.5, 0.125, 8.0, time_increment=0.0625)


def scan_bytes(frame):
    return serialize_message(scan_message(SCAN, Header(stamp=stamp_at(7.25), frame_id=frame)))


@pytest.mark.parametrize("frame", FRAMES)
def test_we_read_rclpys_scan_at_every_alignment(frame):
    scan = parsed_scan(scan_bytes(frame), {frame: Mount(Pose(1, 2), is_upside_down=True)}.get)
    assert scan.ranges.tolist() == SCAN.ranges.tolist() and scan.angles.tolist() == [1, 0.5, 0]
    assert (scan.range_min, scan.range_max, scan.time_increment) == (0.125, 8, 0.0625)
    assert (scan.stamp_s, scan.mount) == (7.25, Pose(1, 2))


def test_a_big_endian_scan_is_read_too():
    layout = "iII4s7fI3fI"
    fields = struct.unpack_from(f"<{layout}", scan_bytes("top"), 4)
    scan = parsed_scan(bytes(4) + struct.pack(f">{layout}", *fields))
    assert scan.ranges.tolist() == SCAN.ranges.tolist() and scan.stamp_s == 7.25


def test_a_scan_that_is_cut_short_is_refused():
    whole = scan_bytes("top")
    for size in range(4, whole.index(struct.pack("<f", 0.25)) + 4):
        with pytest.raises(InputError, match="cut short"):
            parsed_scan(whole[:size])


@pytest.mark.parametrize("frame", FRAMES)
def test_surroundings_survive_the_wire_even_in_utm_coordinates(rng, frame):
    obstacles, movers, zones = (rng.uniform(0, 2, (9, width)) for width in (2, 6, 3))
    obstacles += 5e6
    full = Surroundings(12.5, obstacles, movers, 3.0, zones, 0.2, {7: Timing(-0.25, True)})
    for sent in (full, Surroundings(1.0)):
        cloud = deserialize_message(serialised_surroundings(sent, frame), PointCloud2)
        received_frame, received = parsed_surroundings(serialize_message(cloud))
        assert received_frame == frame and received.timings == sent.timings
        for name in set(sent._fields) - {"timings"}:
            np.testing.assert_allclose(getattr(received, name), getattr(sent, name), 0, 1e-6)


def test_any_reader_of_clouds_finds_only_the_surroundings_that_have_a_place():
    sent = Surroundings(1.0, np.array([[1.0, 2.0]]), timings={7: Timing(-0.25, True)})
    points = points_from(deserialize_message(serialised_surroundings(sent, "map"), PointCloud2))
    assert points[np.isfinite(points).all(axis=1)].tolist() == [[1, 2, 0]]


def test_surroundings_with_other_fields_or_a_nan_are_refused():
    cloud = deserialize_message(serialised_surroundings(Surroundings(), "map"), PointCloud2)
    cloud.fields[0].name = "u"
    with pytest.raises(InputError, match="own fields"):
        parsed_surroundings(serialize_message(cloud))
    with pytest.raises(InputError, match="not finite"):
        parsed_surroundings(serialised_surroundings(Surroundings(1, np.full((1, 2), np.nan)), ""))
