"""PointCloud2 layouts, as drivers send them."""

import array

import numpy as np
import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import PointCloud2, PointField

from astar_planner.errors import InputError
from astar_planner.ros.convert.clouds import points_from

POINTS = np.arange(18.0).reshape(2, 3, 3)


def cloud(number="<f4", row_padding=0):
    """Two rows of three, with an intensity first and z before x."""
    layout = np.dtype([("intensity", "u1"), ("z", number), ("x", number), ("y", number)])
    records = np.zeros((2, 3), layout)
    records["x"], records["y"], records["z"] = np.moveaxis(POINTS, 2, 0)
    kind = PointField.FLOAT32 if number[2] == "4" else PointField.FLOAT64
    return PointCloud2(
        height=2,
        width=3,
        fields=[PointField(name=n, offset=layout.fields[n][1], datatype=kind) for n in "zxy"],
        is_bigendian=number[0] == ">",
        point_step=layout.itemsize,
        row_step=3 * layout.itemsize + row_padding,
        data=array.array("B", b"".join(row.tobytes() + bytes(row_padding) for row in records)),
    )


@pytest.mark.parametrize(("number", "row_padding"), [("<f4", 0), (">f4", 0), ("<f8", 7)])
def test_any_layout_gives_the_same_points(number, row_padding):
    assert points_from(cloud(number, row_padding)).tolist() == POINTS.reshape(-1, 3).tolist()


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("height", 3, "claims 3 x 3"),
        ("width", 2**31, "limit"),
        ("point_step", 4, "beyond its point_step"),
        ("fields", [], "field 'x'"),
    ],
)
def test_a_malformed_cloud_is_refused_by_cause(field, value, cause):
    message = cloud()
    setattr(message, field, value)
    with pytest.raises(InputError, match=cause):
        points_from(message)
