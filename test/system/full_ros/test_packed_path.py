"""An action's Path, sent from its bytes, against rclpy's own way."""

import pytest

pytest.importorskip("nav2_msgs")

from action_msgs.msg import GoalStatus
from dds import poses_of
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from nav2_rig import Action
from rclpy.action import ActionServer

from astar_planner.ros.convert import packed_path
from astar_planner.ros.convert.path_bytes import serialised_path


def assert_paths_arrive(rig, rng, kind, served, path_from):
    def execute(handle):
        handle.succeed()
        result = kind.Result(path=path_from(serialised_path(poses, "site", 5)))
        result.planning_time.nanosec = 42
        return result

    server, action = ActionServer(rig.node, served, "plan", execute), Action(rig, kind, "plan")
    for count in (0, 1, 300):
        poses = rng.uniform(-3, 3, (count, 3))
        status, result = action.run()
        assert status == GoalStatus.STATUS_SUCCEEDED and result.planning_time.nanosec == 42
        assert result.path.header.frame_id == "site"
        assert poses_of(result.path) == pytest.approx(poses)
    server.destroy()


@pytest.mark.parametrize("kind", [ComputePathToPose, ComputePathThroughPoses])
def test_the_shortcut_works_with_this_rclpy(rig, rng, kind):
    served, path_from = packed_path.with_packed_paths(kind, pytest.fail)
    assert served is not kind
    assert_paths_arrive(rig, rng, kind, served, path_from)


@pytest.mark.parametrize("offset", [0, 16])
def test_with_another_layout_it_writes_nothing_and_uses_rclpys_way(rig, rng, monkeypatch, offset):
    monkeypatch.setattr(packed_path, "_PATH_OFFSET", offset)
    warnings = []
    served, path_from = packed_path.with_packed_paths(ComputePathToPose, warnings.append)
    assert served is ComputePathToPose and "rclpy's own way" in warnings[0]
    assert_paths_arrive(rig, rng, ComputePathToPose, served, path_from)
