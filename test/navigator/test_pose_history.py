import pytest

from astar_planner.geometry.pose import Pose
from astar_planner.perception.localisation.pose_history import PoseHistory


@pytest.mark.parametrize("placed", [Pose(7, 1, 1.5), Pose(1, 1, 3), Pose(2, 1, 0)])
@pytest.mark.parametrize("speed_m_s", [0, 1, -1])
def test_a_jump_right_after_the_first_pose_leaves_no_phantom_velocity(placed, speed_m_s):
    history = PoseHistory()
    history.add(Pose(1, 1, 0), 0.0)
    for step in range(1, 20):
        pose = placed.apply(Pose(speed_m_s * step / 10, 0))
        assert history.add(pose, step / 10) is None
    assert history.is_slower_than(abs(speed_m_s) + 0.01, 0.01)
