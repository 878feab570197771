import math

import numpy as np
import pytest
from bench import Bench
from scenes import room

from astar_planner import Planner, Status
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import State
from astar_planner.navigator.planner_service import Code, PlannerService
from astar_planner.sim import Lidar

GOAL = Pose(7.0, 2.0, 1.0)
BLOCK, WALL = (4, 3, 5.5, 4), (8, 0, 8.2, 4)  # the wall shuts off the room's far end
DOORWAY = (3, 0, 3.1, 1.55), (3, 2.45, 3.1, 4)


class Server(Bench):
    def __init__(self, *solids, lidars=None, **settings):
        super().__init__(room(10, 4, BLOCK, WALL, *solids), (1, 2), lidars, **settings)
        self.answers = PlannerService(self.navigator)
        self.tick()

    def drop_box(self, x, y, value=100):
        self.solid((x - 0.25, y - 0.25, x + 0.25, y + 0.25), value)
        self.tick()

    def ask(self, *goals, start=None):
        return self.answers.path(start, goals, self.now_s)


def line(first, last, count=61):
    return np.linspace((*first, 0), (*last, 0), count)


def test_a_path_runs_from_the_robot_to_the_goal_and_its_heading():
    answer = Server().ask(GOAL)
    assert answer.code is Code.NONE
    assert answer.poses[0, :2] == pytest.approx((1, 2)) and answer.poses[-1] == pytest.approx(GOAL)


@pytest.mark.parametrize(
    ("start", "goal", "code", "words"),
    [
        (Pose(-3, 2), GOAL, Code.START_OUTSIDE_MAP, "off the map"),
        (Pose(math.nan, 2), GOAL, Code.START_OUTSIDE_MAP, "finite"),
        (None, Pose(30, 2), Code.GOAL_OUTSIDE_MAP, "off the map"),
        (None, Pose(2, math.inf), Code.GOAL_OUTSIDE_MAP, "finite"),
        (Pose(4.75, 3.6), GOAL, Code.START_OCCUPIED, "inside an obstacle"),
        (None, Pose(4.75, 3.6), Code.GOAL_OCCUPIED, "inside an obstacle"),
        (None, Pose(9, 2), Code.NO_VALID_PATH, "The map itself"),
    ],
)
def test_each_failure_has_its_code_and_its_reason(start, goal, code, words):
    answer = Server().ask(goal, start=start)
    assert answer.code is code and words in answer.message and len(answer.poses) == 0


def test_a_search_out_of_time_is_a_timeout():
    assert Server(time_limit_s=1e-6).ask(GOAL).code is Code.TIMEOUT


def test_a_passer_by_on_the_goal_gives_a_code_from_which_nav2_recovers():
    server = Server(goal_tolerance_m=0)
    server.drop_box(2.5, 2)
    answer = server.ask(Pose(2.3, 2))
    assert answer.code is Code.NO_VALID_PATH and "in the scan" in answer.message


def test_an_unknown_goal_never_gets_a_path_that_stops_short():
    server = Server(lidars={})
    server.navigator.on_patch(np.full((80, 80), -1), 0, 120)
    assert server.ask(GOAL).code is Code.GOAL_OCCUPIED


@pytest.mark.parametrize("start", [None, Pose(1, 1)])
@pytest.mark.parametrize(
    ("silent", "status"), [("scans", State.STALE_SCAN), ("pose", State.STALE_POSE)]
)
def test_a_stale_input_fails_even_a_goal_that_had_a_path(start, silent, status):
    server = Server()
    assert server.ask(GOAL, start=start).code is Code.NONE
    server.tick(12, **{silent: False})
    answer = server.ask(GOAL, start=start)
    assert (answer.code, answer.status, len(answer.poses)) == (Code.TIMEOUT, status, 0)
    server.tick(2)
    assert server.ask(GOAL, start=start).code is Code.NONE


def test_a_blind_lidar_gives_no_path():
    server = Server()
    server.lidars["scan"].dropout = 1.0
    server.tick(4)
    assert server.ask(GOAL).status is State.BLIND


def test_without_sensors_a_request_with_a_start_needs_no_pose():
    server = Server(lidars={})
    server.tick(12, pose=False)
    assert server.ask(GOAL).code is Code.TIMEOUT
    assert server.ask(GOAL, start=Pose(1, 1)).code is Code.NONE


@pytest.mark.parametrize("start", [None, Pose(1, 2)])
def test_a_repeated_goal_is_repaired_round_a_new_obstacle(start):
    server = Server()
    before = server.ask(GOAL, start=start)
    server.drop_box(2.5, 2)
    after, planner = server.ask(GOAL, start=start), server.navigator.planners.usual
    assert planner.cost_of(before.poses) == math.inf and planner.cost_of(after.poses) < math.inf
    repaired = server.navigator.searches.last_plan
    fresh = Planner(planner.costmap, planner.settings).plan((1, 2), GOAL)
    assert repaired.repaired and repaired.cost == pytest.approx(fresh.cost)


def test_idle_time_is_not_spent_on_the_tree_of_a_goal_that_may_never_be_asked_for_again():
    server = Server()
    server.ask(GOAL)
    search = server.navigator.planners.usual.search
    touched = len(search.touched())
    while server.navigator.work_while_idle(server.now_s):
        pass
    assert len(search.touched()) == touched


def test_lidar_noise_does_not_flip_the_path_from_side_to_side():
    server = Server()
    server.lidars["scan"].noise_m = 0.02
    server.drop_box(2.5, 2)
    sides = set()
    for _ in range(20):
        server.tick(3)
        poses = server.ask(Pose(3.8, 2)).poses
        sides.add(poses[np.abs(poses[:, 0] - 2.5).argmin(), 1] > 2)
    assert len(sides) == 1


def test_a_failure_is_not_remembered_once_the_way_opens():
    server = Server(*DOORWAY)
    server.drop_box(2.7, 2)
    assert "obstacle in the scan" in server.ask(GOAL).message
    server.drop_box(2.7, 2, value=0)
    server.tick(6)
    assert server.ask(GOAL).code is Code.NONE


def test_a_path_through_poses_visits_each_in_order_with_no_gap():
    goals = [Pose(3, 1), Pose(6.5, 3), Pose(2, 3, -1)]
    poses = Server().ask(*goals).poses
    visits = [np.flatnonzero((poses[:, :2] == goal[:2]).all(axis=1))[0] for goal in goals]
    steps_m = np.hypot(*np.diff(poses[:, :2], axis=0).T)
    assert visits == sorted(visits) and poses[-1] == pytest.approx(goals[-1])
    assert steps_m.min() > 0 and steps_m.max() < 0.08


def test_a_failure_through_poses_names_the_goal():
    server = Server()
    answer = server.ask(Pose(3, 1), Pose(9, 2), GOAL)
    assert answer.code is Code.NO_VALID_PATH and answer.message.startswith("Goal 2 of 3")
    assert server.ask().code is Code.NO_VIAPOINTS_GIVEN
    assert server.ask(Pose(4.75, 2.85), GOAL).status is Status.NEAR_GOAL


def test_only_the_blocked_poses_ahead_of_the_robot_invalidate_a_path():
    server, path = Server(), line((1, 2), (7, 2))
    assert server.answers.blocked_poses(path) == []
    server.drop_box(2.5, 2)
    costs = server.navigator.planners.usual.costs[40, (path[:, 0] / 0.05).astype(int)]
    assert server.answers.blocked_poses(path) == np.flatnonzero(costs >= 253).tolist() != []
    server.robot.pose = Pose(3.4, 2)
    server.tick(2)
    assert server.answers.blocked_poses(path) == []


@pytest.mark.parametrize("end", [(9, 2), (-1, 2), (1e300, 2), (math.nan, 2)])
def test_a_step_through_a_wall_or_off_the_map_is_invalid(end):
    assert Server().answers.blocked_poses(np.array([(1, 2, 0), (7, 2, 0), (*end, 0)])) == [2]


def test_kilteds_limits_on_cost_and_unknown_space_are_kept():
    server = Server(lidars={}, allow_unknown=True)
    server.navigator.on_patch(np.full((80, 10), -1), 0, 120)
    blocked = server.answers.blocked_poses
    beside_wall, over_unknown = line((1, 0.45), (3, 0.45)), line((1, 2), (7, 2))
    assert not blocked(beside_wall) and blocked(beside_wall, max_cost=50)
    assert not blocked(over_unknown) and blocked(over_unknown, unknown_blocks=True)


def test_clearing_never_opens_a_way_through_what_the_lidar_sees():
    server = Server(*DOORWAY)
    server.drop_box(2.7, 2)
    server.navigator.clear_obstacles()
    assert server.ask(GOAL).code is Code.NO_VALID_PATH


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({}, set()),
        ({"side_m": 2.6}, {"far"}),
        ({"side_m": 2.6, "inside": False}, {"near"}),
        ({"side_m": 1.0, "centre": Pose(3.3, 1)}, {"near"}),
    ],
)
def test_clearing_forgets_old_marks_in_its_square_only(options, left):
    server = Server()
    server.drop_box(1.8, 2.8)
    server.drop_box(3.3, 1)
    server.lidars["scan"] = Lidar(field_of_view=1.0, mount=Pose(0, 0, math.pi))  # it looks away
    server.tick()
    server.navigator.clear_obstacles(**options)
    assert {
        "far" if col > 50 else "near" for _, col in server.navigator.world.costmap.obstacles.cells()
    } == left
