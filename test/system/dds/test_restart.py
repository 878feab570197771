import pytest

pytest.importorskip("rclpy")

from nav_msgs.msg import Path


def test_a_planner_starts_by_voiding_whatever_path_came_before_it(rig):
    paths = rig.record(Path, "plan")
    rig.start("")
    assert len(rig.wait(lambda: paths, "a first path")[0].poses) == 0
