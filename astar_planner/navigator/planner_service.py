"""What planner_server replies: a path, or one of Nav2's errors with the reason."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.probe import OFF_MAP, costs_at
from astar_planner.costmap.values import LETHAL, NO_INFORMATION
from astar_planner.errors import InputError
from astar_planner.geometry.pose import MAX_COORDINATE, Pose, checked_coordinates
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.navigator import Navigator
from astar_planner.navigator.recovery.blockage import Blockage, diagnose
from astar_planner.navigator.route.route_keeper import SEARCHING, RouteKeeper
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search import finished
from astar_planner.status import Status


class Code(Enum):
    """Named as on the results of Nav2's planning actions, each of which has its own numbers."""

    NONE = auto()
    UNKNOWN = auto()
    INVALID_PLANNER = auto()
    TF_ERROR = auto()
    START_OUTSIDE_MAP = auto()
    GOAL_OUTSIDE_MAP = auto()
    START_OCCUPIED = auto()
    GOAL_OCCUPIED = auto()
    TIMEOUT = auto()
    NO_VALID_PATH = auto()
    NO_VIAPOINTS_GIVEN = auto()


@dataclass(frozen=True, eq=False)
class Answer:
    code: Code
    status: Status | State
    message: str
    poses: Floats = field(default_factory=lambda: np.empty((0, 3)))


_POSE_FAULTS = (State.NO_POSE, State.STALE_POSE, State.BAD_POSE)
_CODE_BY_STATUS: dict[Status | State, Code] = {
    Status.NO_PATH: Code.NO_VALID_PATH,
    Status.START_BLOCKED: Code.START_OCCUPIED,
    Status.GOAL_BLOCKED: Code.GOAL_OCCUPIED,
    Status.TIMED_OUT: Code.TIMEOUT,
    Status.CANCELLED: Code.UNKNOWN,
}
INTERRUPTED = Answer(Code.UNKNOWN, Status.CANCELLED, "The search was cancelled.")


class PlannerService:
    """Plans on a Navigator's world, on request only.

    It sets the Navigator no goal: that could give a path to the edge of the known floor, whose
    end Nav2 would take for arrival.
    """

    def __init__(self, navigator: Navigator) -> None:
        self._navigator = navigator
        self._keeper: RouteKeeper | None = None

    def input_fault(self, now_s: float, has_start: bool = False) -> Answer | None:
        """Why the costmap cannot be trusted now. Nav2's own word for that is TIMEOUT."""
        problem = self._navigator.problem(now_s)
        if problem is None:
            return None
        if problem.status in _POSE_FAULTS and has_start and not self._navigator.settings.sensors:
            return None  # nothing depends on where the robot is
        # TF_ERROR ends a navigation for good, which a pose that is only late does not deserve.
        code = Code.TF_ERROR if problem.status is State.NO_POSE else Code.TIMEOUT
        return Answer(code, problem.status, problem.message)

    def query(self, start: Pose | None, goals: Sequence[Pose], now_s: float) -> Answer:
        """As `path`, beside a goal that the Navigator pursues, whose search it leaves alone."""
        return self.path(start, goals, now_s, repairs=False)

    def path(
        self, start: Pose | None, goals: Sequence[Pose], now_s: float, repairs: bool = True
    ) -> Answer:
        """Through each goal in turn, from the robot if there is no `start`."""
        if not goals:
            return Answer(Code.NO_VIAPOINTS_GIVEN, State.BAD_GOAL, "The list of goals is empty.")
        if fault := self.input_fault(now_s, start is not None) or _malformed(start, goals):
            return fault
        planner, first = self._navigator.planners.usual, start or self._navigator.world.robot
        assert first  # or there would be a fault
        if start is None:
            planner.costmap.free_under(first)

        legs = [self._first_leg(planner, first, goals[0], now_s, start is None)] if repairs else []
        while len(legs) < len(goals) and all(leg.code is Code.NONE for leg in legs[-1:]):
            # From where the last leg ended, which may be short of its goal.
            ends = Pose(*legs[-1].poses[-1]) if legs else first, goals[len(legs)]
            legs.append(_answer(self._navigator.query(*ends), planner, *ends))
        return legs[0] if len(goals) == 1 else _joined(legs, len(goals))

    def blocked_poses(
        self, poses: Floats, max_cost: int = LETHAL, unknown_blocks: bool = False
    ) -> list[int]:
        """The indices, from the robot onwards, of poses that are blocked or are reached across a
        blocked cell. Call it only when there is no input fault."""
        planner, robot = self._navigator.planners.usual, self._navigator.world.robot
        is_finite = np.isfinite(poses).all(axis=1, keepdims=True)
        poses = np.where(is_finite, poses, MAX_COORDINATE)  # off the map
        first = nearest_index(poses, robot) if robot else 0
        ahead = poses[first:]

        costs = costs_at(planner.costmap, ahead)
        on_map = costs != OFF_MAP
        blocked = ~on_map | np.where(costs == NO_INFORMATION, unknown_blocks, costs >= max_cost)
        if not on_map.all() or planner.cost_of(ahead) == math.inf:
            is_clear = [
                bool(inside) and planner.cost_of(np.array([pose, pose])) < math.inf
                for pose, inside in zip(ahead, on_map, strict=True)
            ]
            blocked |= ~np.array(is_clear)
            for at, both in enumerate(pairwise(is_clear)):
                blocked[at + 1] |= all(both) and planner.cost_of(ahead[at : at + 2]) == math.inf
        return (first + np.flatnonzero(blocked)).tolist()

    def _first_leg(
        self, planner: Planner, start: Pose, goal: Pose, now_s: float, is_robot: bool
    ) -> Answer:
        """By repair if the goal is the last request's. The robot's own path is held until it is
        blocked or well beaten, or noise would flip it from side to side at each request."""
        navigator, keeper = self._navigator, self._keeper
        if keeper is None or keeper.planner is not planner or keeper.goals != [goal]:
            navigator.restart_search_counts()
            navigator.world.forget_stale_marks(now_s)
            keeper = self._keeper = RouteKeeper(planner, [goal], navigator.record)
        keeper.search_next_time(keep_path=is_robot)
        decision = keeper.update(start, now_s)
        return INTERRUPTED if decision is SEARCHING else _answer(decision, planner, start, goal)


def nearest_index(poses: Floats, robot: Pose) -> int:
    return int(robot.distances_to(poses).argmin())


def _malformed(start: Pose | None, goals: Sequence[Pose]) -> Answer | None:
    ends = [("start", Code.START_OUTSIDE_MAP, start)] if start else []
    for name, code, pose in ends + [("goal", Code.GOAL_OUTSIDE_MAP, goal) for goal in goals]:
        try:
            checked_coordinates(name, pose)
        except InputError as error:
            return Answer(code, State.BAD_GOAL, str(error))
    return None


def _answer(plan: Plan | Decision, planner: Planner, start: Pose, goal: Pose) -> Answer:
    if len(plan.poses):
        return Answer(Code.NONE, plan.status, plan.message, plan.poses)
    if plan.status is Status.OFF_MAP:
        starts_on_map = planner.grid.contains(planner.grid.spot_at(start).cell)
        code = Code.GOAL_OUTSIDE_MAP if starts_on_map else Code.START_OUTSIDE_MAP
        return Answer(code, plan.status, plan.message)
    code = _CODE_BY_STATUS[plan.status]
    if plan.status is Status.NO_PATH:
        return Answer(code, plan.status, f"{plan.message} {_blockage(planner, start, goal).value}")
    # Nav2's trees give up at once on an occupied end, but a passer-by is worth waiting for.
    is_occupied = code in (Code.START_OCCUPIED, Code.GOAL_OCCUPIED)
    if is_occupied and _blockage(planner, start, goal) is Blockage.SCAN:
        code = Code.NO_VALID_PATH
    return Answer(code, plan.status, plan.message)


def _blockage(planner: Planner, start: Pose, goal: Pose) -> Blockage:
    return finished(diagnose(planner, start, goal))[0]


def _joined(legs: list[Answer], goals: int) -> Answer:
    last = legs[-1]
    if last.code is not Code.NONE:
        return Answer(last.code, last.status, f"Goal {len(legs)} of {goals}: {last.message}")
    poses = np.vstack([legs[0].poses, *(leg.poses[1:] for leg in legs[1:])])
    short = [str(at) for at, leg in enumerate(legs, 1) if leg.status is Status.NEAR_GOAL]
    message = f"Found a path through {goals} goals."
    if short:
        message += f" It only passes near those that are blocked: {', '.join(short)}."
    return Answer(Code.NONE, Status.NEAR_GOAL if short else Status.OK, message, poses)
