"""When to send a controller the path, and what its results mean for the goal."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

from astar_planner.common.arrays import Floats
from astar_planner.navigator import Decision, Navigator, State
from astar_planner.ros.nav2.planner_service import nearest_index
from astar_planner.ros.planner.settings import PlainNodeSettings
from astar_planner.search import reasons
from astar_planner.status import Status

_UPDATE_EVERY_S, _RETRY_AFTER_S = 0.5, 1.0
# A controller that has restarted has forgotten its path, and will never say so.
_REMIND_EVERY_S = 8.0


class Ending(Enum):
    SUCCEEDED = auto()
    CANCELLED = auto()
    FAILED = auto()


class Outcome(NamedTuple):
    ending: Ending
    cause: str = ""  # of a failure, as in "the controller <cause>"


class Controller(Protocol):
    @property
    def is_present(self) -> bool: ...

    @property
    def outcome(self) -> Outcome | None:
        """Of the path sent last; None while it is being driven."""

    def follow(self, poses: Floats, settings: PlainNodeSettings) -> None: ...

    def cancel(self) -> None: ...

    def close(self) -> None: ...


@dataclass
class _Attempt:
    """All that is remembered about one goal."""

    goal: tuple[float, ...] | None
    sent: Decision | None = None  # what the controller is driving
    sent_s: float = -math.inf
    finished_id: int | None = None  # of an approach that has been driven to its end
    failures: int = 0
    failure: str = ""
    retry_s: float = -math.inf
    stalled_since_s: float | None = None


class FollowPathSupervisor:
    """Call `update` with each of the Navigator's decisions. It may end the goal."""

    def __init__(
        self, navigator: Navigator, controller: Controller, settings: PlainNodeSettings
    ) -> None:
        self._navigator, self.controller, self.settings = navigator, controller, settings
        self._attempt = _Attempt(None)
        navigator.judges_arrival = False

    def update(self, decision: Decision, now_s: float) -> Decision:
        """Returns the decision as the user should hear it."""
        goal = self._navigator.goal
        if self._attempt.sent and (decision.is_stop or not self.controller.is_present):
            self.controller.cancel()
            self._attempt.sent = None
        if goal is not self._attempt.goal:  # by identity: the same place again is a new goal
            self._attempt = _Attempt(goal)
        if decision.is_stop:
            self._attempt.stalled_since_s = None
            return decision
        return self._take_outcome(decision, now_s) or self._drive(decision, now_s)

    def _take_outcome(self, decision: Decision, now_s: float) -> Decision | None:
        """How the goal ended, if it has."""
        attempt, outcome = self._attempt, self.controller.outcome
        if attempt.sent is None or outcome is None:
            return None
        driven, attempt.sent = attempt.sent, None
        if outcome.ending is Ending.CANCELLED:
            return self._end(Status.CANCELLED, "Another client cancelled the controller's goal.")
        if outcome.ending is Ending.FAILED:
            return self._fail(outcome.cause, now_s)
        if driven.status is State.APPROACHING:
            attempt.finished_id = driven.path_id
        elif (driven.poses[-1, :2] == decision.poses[-1, :2]).all():  # else the end has moved
            robot, goal = self._navigator.inputs.history.latest, attempt.goal
            assert robot and goal  # or there would be no path
            offset = f"{robot.distance_to(goal):.2f} m from {reasons.place(goal)}"
            return self._end(State.ARRIVED, f"Arrived, {offset}, by the controller's judgement.")
        return None

    def _fail(self, cause: str, now_s: float) -> Decision | None:
        attempt, retries = self._attempt, self.settings.follow_path_retries
        failure = f"The controller on '{self.settings.follow_path_action}' {cause}."
        attempt.failures += 1
        if attempt.failures > retries:
            cure = "See its log, then send the goal again."
            return self._end(State.CONTROLLER_FAILED, f"{failure} No retries are left. {cure}")
        attempt.failure = f"{failure} Retry {attempt.failures} of {retries} follows."
        attempt.retry_s = now_s + _RETRY_AFTER_S
        return None

    def _drive(self, decision: Decision, now_s: float) -> Decision:
        attempt = self._attempt
        if not self.controller.is_present:
            cause = (
                f"No controller serves the action '{self.settings.follow_path_action}'. "
                "Start and activate Nav2's controller_server, or change follow_path_action."
            )
            return self._stall(decision, State.CONTROLLER_FAILED, cause, now_s)
        if decision.path_id == attempt.finished_id:
            cause = (
                "The robot is at the end of the known floor, short of the goal. It goes on when "
                "the map grows. Choose a nearer goal, or set allow_unknown."
            )
            return self._stall(decision, State.APPROACHING, cause, now_s)
        attempt.stalled_since_s = None
        if now_s < attempt.retry_s:
            status = State.CONTROLLER_FAILED
            return dataclasses.replace(decision, status=status, message=attempt.failure)
        if self._is_due(decision, now_s):
            attempt.sent, attempt.sent_s = decision, now_s
            self.controller.follow(decision.poses, self.settings)
        return decision

    def _is_due(self, decision: Decision, now_s: float) -> bool:
        sent = self._attempt.sent
        if sent is None:
            return True
        waited_s = now_s - self._attempt.sent_s
        if decision.path_id == sent.path_id:
            return waited_s >= _REMIND_EVERY_S
        return decision.urgent or waited_s >= _UPDATE_EVERY_S or self._is_blocked(sent.poses)

    def _is_blocked(self, poses: Floats) -> bool:
        """While an update is held back, the Navigator no longer watches the path being driven."""
        world, robot = self._navigator.world, self._navigator.inputs.history.latest
        assert world and robot  # or there would be no path
        return world.planner.cost_of(poses[nearest_index(poses, robot) :]) == math.inf

    def _stall(self, decision: Decision, status: State, cause: str, now_s: float) -> Decision:
        """There is a path but no motion, so the Navigator's own patience is not running out."""
        attempt, patience_s = self._attempt, self.settings.give_up_after_s
        if attempt.stalled_since_s is None:
            attempt.stalled_since_s = now_s
        if now_s - attempt.stalled_since_s >= patience_s:
            return self._end(State.GAVE_UP, f"Gave up after {patience_s:g} s. {cause}")
        return dataclasses.replace(decision, status=status, message=cause)

    def _end(self, status: Status | State, message: str) -> Decision:
        self._navigator.end_goal(status, message)
        return Decision(status, message)
