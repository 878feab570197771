import numpy as np
from scenes import room

from astar_planner import Planner, Status
from astar_planner.navigator.route.path_choice import _is_shut_across, _plan_beside


def test_a_way_is_called_shut_only_if_a_search_beside_the_path_fails_too(rng):
    verdicts = []
    for _ in range(60):
        planner = Planner(room(6, 6))
        poses = planner.plan((1, rng.uniform(1, 5)), (5, rng.uniform(1, 5))).poses
        row, col = planner.grid.spot_at(poses[len(poses) // 2]).cell + rng.integers(-14, 3, 2)
        planner.update(np.full(rng.integers(1, 16, 2), 100), row, col)
        verdicts.append(_is_shut_across(planner, poses))
        assert not verdicts[-1] or _plan_beside(planner, poses).status is not Status.OK
    assert 5 < sum(verdicts) < 55
