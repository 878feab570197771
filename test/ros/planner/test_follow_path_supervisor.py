import math

import numpy as np
import pytest
from bench import Bench
from scenes import room

from astar_planner import Status
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import Job, Navigator, State
from astar_planner.ros.planner.follow_path_supervisor import Ending, FollowPathSupervisor, Outcome
from astar_planner.ros.planner.settings import PlainNodeSettings

GOAL = (7.0, 2.0, 1.0)
STUCK = Outcome(Ending.FAILED, "aborted with FAILED_TO_MAKE_PROGRESS (105)")


class Orders:
    """What a controller has been told. The test decides its outcomes."""

    def __init__(self):
        self.is_present, self.outcome, self.paths, self.cancels = True, None, [], 0

    def follow(self, poses, _):
        self.paths.append(poses)
        self.outcome = None

    def cancel(self):
        self.cancels += 1


class Node(Bench):
    def __init__(self, **options):
        settings = PlainNodeSettings(follow_path_action="follow_path", **options)
        super().__init__(room(10, 4), (1, 2))
        self.navigator = Navigator(settings, judges_arrival=False)
        self.navigator.on_map(self.world.map)
        self.controller = Orders()
        self.supervisor = FollowPathSupervisor(self.controller, settings)
        self.navigator.on_goal(GOAL)

    def tick(self, times=1, **inputs):
        for _ in range(times):
            decision = super().tick(**inputs)
            self.navigator.on_controller(self.supervisor.update(self.navigator.snapshot()))
        return decision

    def ends(self, outcome):
        self.controller.outcome = outcome
        return self.tick(2)


def test_an_unchanged_path_is_sent_once_and_only_the_controller_decides_arrival():
    node = Node()
    for x in np.linspace(1, 7, 40):
        node.robot.pose = Pose(x, 2, 1)
        assert node.tick().status is Status.OK
    assert len(node.controller.paths) == 1
    assert node.ends(Outcome(Ending.SUCCEEDED)).status is State.ARRIVED
    assert node.tick().status is State.ARRIVED and node.controller.cancels == 0


def test_success_at_a_waypoint_leads_on_to_the_next():
    node = Node()
    node.navigator.on_job(Job([GOAL, (3, 3, 0)], stops_at_each=True))
    node.tick()
    assert node.ends(Outcome(Ending.SUCCEEDED)).status is Status.OK
    assert [path[-1, :2].tolist() for path in node.controller.paths] == [[7, 2], [3, 3]]
    assert node.ends(Outcome(Ending.SUCCEEDED)).status is State.ARRIVED


def test_success_is_not_arrival_while_there_are_poses_to_pass():
    node = Node()
    node.navigator.on_job(Job([GOAL, (1, 2, 0)]))
    node.tick()
    assert node.ends(Outcome(Ending.SUCCEEDED)).status is Status.OK


def test_a_controller_that_may_have_restarted_is_reminded_of_the_path():
    node = Node()
    node.tick(100)
    assert len(node.controller.paths) == 2


def test_a_blocked_path_is_replaced_at_once():
    node = Node()
    node.tick()
    node.solid((2.25, 1.75, 2.75, 2.25))
    node.tick()
    costs = [node.navigator.planners.usual.cost_of(path) for path in node.controller.paths]
    assert costs[0] == math.inf and costs[1] < math.inf


def test_a_stop_cancels_once_and_the_path_is_sent_again_after_it():
    node = Node()
    node.tick()
    assert node.tick(15, scans=False).status is State.STALE_SCAN
    assert node.controller.cancels == 1
    node.controller.outcome = Outcome(Ending.CANCELLED)
    assert node.tick(2).status is Status.OK and len(node.controller.paths) == 2


def test_an_abort_is_reported_with_its_code_and_retried_a_bounded_number_of_times():
    node = Node(follow_path_retries=2)
    for retry in (1, 2):
        node.tick(12)
        decision = node.ends(STUCK)
        assert decision.status is State.CONTROLLER_FAILED and len(node.controller.paths) == retry
        assert "(105)" in decision.message and f"Retry {retry} of 2" in decision.message
    node.tick(12)
    node.ends(STUCK)
    decision = node.tick(30)
    assert decision.status is State.CONTROLLER_FAILED and "(105)" in decision.message
    assert decision.is_stop and len(node.controller.paths) == 3

    node.navigator.on_goal(GOAL)
    node.tick()
    assert "Retry 1 of 2" in node.ends(STUCK).message


def test_success_on_the_last_goal_is_not_arrival_at_the_next():
    node = Node()
    node.tick()
    node.navigator.on_goal((*GOAL[:2], -1.0))
    assert node.ends(Outcome(Ending.SUCCEEDED)).status is Status.OK
    assert node.controller.paths[-1][-1, 2] == pytest.approx(-1)


def test_a_cancel_by_someone_else_is_not_overruled():
    node = Node()
    node.tick()
    node.ends(Outcome(Ending.CANCELLED))
    assert node.tick(20).status is Status.CANCELLED and len(node.controller.paths) == 1


@pytest.mark.parametrize(("map_grows", "status"), [(True, Status.OK), (False, State.GAVE_UP)])
def test_the_end_of_an_approach_is_not_arrival(map_grows, status):
    node = Node(scan_topics="", give_up_after_s=2)
    node.navigator.on_patch(np.full((78, 99), -1), 1, 100)
    assert node.tick().status is State.APPROACHING
    node.ends(Outcome(Ending.SUCCEEDED))
    assert node.tick(10).status is State.APPROACHING and len(node.controller.paths) == 1
    if map_grows:
        node.navigator.on_map(room(10, 4))
        node.move_to(1.5, 2)
    assert node.tick(15).status is status and len(node.controller.paths) == 1 + map_grows


@pytest.mark.parametrize(("returns", "status"), [(True, Status.OK), (False, State.GAVE_UP)])
def test_a_missing_controller_is_named_and_awaited_for_a_while(returns, status):
    node = Node(give_up_after_s=2)
    node.tick()
    node.controller.is_present = False
    decision = node.tick(10)
    assert decision.status is State.CONTROLLER_FAILED and "'follow_path'" in decision.message
    node.controller.is_present = returns
    if returns:
        node.move_to(1.5, 2)
    assert node.tick(15).status is status and len(node.controller.paths) == 1 + returns
