"""When to send a controller the path, and what its results mean for the goal."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

from astar_planner.common.arrays import Floats
from astar_planner.navigator import ControllerReport, Decision, Progress, Snapshot, State
from astar_planner.ros.planner.settings import PlainNodeSettings
from astar_planner.status import Status

_RETRY_AFTER_S = 1.0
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

    leg: object  # which job, and which of its stops
    sent: Decision | None = None  # what the controller is driving
    sent_s: float = -math.inf
    finished_id: int | None = None  # of a path that ends short of the goal, once it is driven
    failures: int = 0
    failure: str = ""
    retry_s: float = -math.inf


class FollowPathSupervisor:
    """Call `update` with each snapshot, and give the Navigator the report before its next step."""

    def __init__(self, controller: Controller, settings: PlainNodeSettings) -> None:
        self.controller, self.settings = controller, settings
        self._attempt = _Attempt(None)

    def update(self, snapshot: Snapshot) -> ControllerReport:
        decision, progress, now_s = snapshot.decision, snapshot.progress, snapshot.time_s
        if self._attempt.sent and (decision.is_stop or not self.controller.is_present):
            self.controller.cancel()
            self._attempt.sent = None
        if decision.is_stop or progress is None:
            return ControllerReport()
        leg = (
            progress.job_number,
            progress.loops_done,
            progress.job.stops_at_each * progress.waypoint,
        )
        if leg != self._attempt.leg:
            self._attempt = _Attempt(leg)
        return self._take_outcome(decision, progress, now_s) or self._drive(decision, now_s)

    def _take_outcome(
        self, decision: Decision, progress: Progress, now_s: float
    ) -> ControllerReport | None:
        """How the goal ended, if it has."""
        attempt, outcome = self._attempt, self.controller.outcome
        if attempt.sent is None or outcome is None:
            return None
        driven, attempt.sent = attempt.sent, None
        if outcome.ending is Ending.CANCELLED:
            message = "Another client cancelled the controller's goal."
            return ControllerReport(Status.CANCELLED, message, ends_goal=True)
        if outcome.ending is Ending.FAILED:
            return self._fail(outcome.cause, now_s)
        has_poses_to_pass = not (
            progress.job.stops_at_each or progress.waypoint == len(progress.job.poses) - 1
        )
        if not driven.ends_at_goal:
            attempt.finished_id = driven.path_id
        elif (driven.poses[-1, :2] == decision.poses[-1, :2]).all() and not has_poses_to_pass:
            return ControllerReport(
                State.ARRIVED, "So says the controller's goal checker.", ends_goal=True
            )
        return None

    def _fail(self, cause: str, now_s: float) -> ControllerReport | None:
        attempt, retries = self._attempt, self.settings.follow_path_retries
        failure = f"The controller on '{self.settings.follow_path_action}' {cause}."
        attempt.failures += 1
        if attempt.failures > retries:
            message = f"{failure} No retries are left. See its log, then send the goal again."
            return ControllerReport(State.CONTROLLER_FAILED, message, ends_goal=True)
        attempt.failure = f"{failure} Retry {attempt.failures} of {retries} follows."
        attempt.retry_s = now_s + _RETRY_AFTER_S
        return None

    def _drive(self, decision: Decision, now_s: float) -> ControllerReport:
        attempt = self._attempt
        if not self.controller.is_present:
            return ControllerReport(
                State.CONTROLLER_FAILED,
                f"No controller serves the action '{self.settings.follow_path_action}'. "
                "Start and activate Nav2's controller_server, or change follow_path_action.",
            )
        if decision.path_id == attempt.finished_id:
            return ControllerReport()  # the Navigator says what it waits for, and for how long
        if now_s < attempt.retry_s:
            return ControllerReport(State.CONTROLLER_FAILED, attempt.failure)
        is_known = attempt.sent and attempt.sent.path_id == decision.path_id
        if not is_known or now_s - attempt.sent_s >= _REMIND_EVERY_S:
            attempt.sent, attempt.sent_s = decision, now_s
            self.controller.follow(decision.poses, self.settings)
        return ControllerReport()
