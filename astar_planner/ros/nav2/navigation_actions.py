"""Nav2's navigation actions as the Navigator's jobs. One goal runs at a time, over them all."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Header

from astar_planner.errors import InputError
from astar_planner.navigator import Decision, Job, Navigator, Progress, Snapshot, State
from astar_planner.ros.common.timing import Every, now_s
from astar_planner.ros.common.topics import DEEP_QUEUES
from astar_planner.ros.nav2.manoeuvre_messages import allowance_s
from astar_planner.ros.nav2.navigation_messages import (
    feedback_message,
    has_succeeded,
    job_from,
    poses_in,
    result_message,
)
from astar_planner.ros.nav2.offers import End, given_up
from astar_planner.ros.planner.goal_input import GoalInput
from astar_planner.ros.planner.worker import Worker
from astar_planner.status import Status

_FEEDBACK_EVERY_S = 0.1
_PREEMPTED = Decision(Status.CANCELLED, "A newer goal took this one's place.")


@dataclass(eq=False)
class _ActionGoal:
    kind: Any
    handle: Any
    began_s: float
    ended: Future  # gives its last Progress
    progress: Progress | None = None  # the latest that was this goal's own
    paused_s: float = 0.0


class NavigationActions:
    """Each goal becomes a job that is named by its UUID, and is told only that job's progress.

    `announce` and the methods that take a Navigator run on the worker's thread.
    """

    def __init__(self, node: Node, worker: Worker, goals: GoalInput) -> None:
        self._node, self._worker, self._goals = node, worker, goals
        self._unanswered: set[_ActionGoal] = set()
        self._running: _ActionGoal | None = None
        self._feedback_rate = Every(_FEEDBACK_EVERY_S)
        self._fed_back = worker.snapshot

    def serve(self, kind: Any, name: str) -> End:
        server = ActionServer(
            self._node,
            kind,
            name,
            self._await_result,
            handle_accepted_callback=partial(self._on_accepted, kind),
            cancel_callback=self._on_cancel,
            **DEEP_QUEUES,
        )

        def end() -> bool:
            """The server must last until its results have gone out."""
            owed = [goal for goal in self._unanswered if goal.kind is kind]
            for goal in owed:
                self._end(goal.handle, Status.CANCELLED, given_up(name))
            if not owed:
                server.destroy()
            return not owed

        return end

    def owes_result(self) -> bool:
        return bool(self._unanswered)

    def announce(self, snapshot: Snapshot, frame: str) -> None:
        self._review(snapshot.progress)
        goal = self._running
        if not (goal and self._feedback_rate.is_due()):
            return
        request, before, self._fed_back = goal.handle.request, self._fed_back, snapshot
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame)
        elapsed_s, speed_m_s = snapshot.time_s - goal.began_s, _speed_m_s(before, snapshot)
        if feedback := feedback_message(goal.kind, request, snapshot, header, elapsed_s, speed_m_s):
            goal.handle.publish_feedback(feedback)
        if snapshot.decision.status is State.PAUSED:
            goal.paused_s += snapshot.time_s - max(before.time_s, goal.began_s)
        elif elapsed_s - goal.paused_s > allowance_s(request):
            cause = f"Its time_allowance is over. Before that: {snapshot.decision.message}"
            self._end(goal.handle, Status.TIMED_OUT, cause)

    def _end(self, handle: Any, status: Status, message: str) -> None:
        def end(navigator: Navigator) -> None:
            """Unless the goal has ended already: this must not stop the next one."""
            progress = navigator.progress
            if progress and progress.job.name == _name(handle) and not progress.ending:
                navigator.end_goal(status, message)

        self._worker.post(end, interrupts=True)

    def _on_accepted(self, kind: Any, handle: Any) -> None:
        if getattr(handle.request, "behavior_tree", ""):
            self._node.get_logger().warning("A goal's behavior_tree has no effect here.")
        goal = _ActionGoal(kind, handle, now_s(self._node), Future(executor=self._node.executor))
        self._unanswered.add(goal)
        handle.execute()
        self._worker.post(partial(self._start, goal), interrupts=True)

    def _on_cancel(self, handle: Any) -> CancelResponse:
        self._end(handle, Status.CANCELLED, "The goal was cancelled.")
        return CancelResponse.ACCEPT

    async def _await_result(self, handle: Any) -> Any:
        goal = next(goal for goal in self._unanswered if goal.handle is handle)
        progress = await goal.ended
        self._unanswered.remove(goal)
        if has_succeeded(progress):
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result_message(goal.kind, handle.request, progress, now_s(self._node) - goal.began_s)

    def _start(self, goal: _ActionGoal, navigator: Navigator) -> None:
        request = goal.handle.request
        self._review(navigator.progress)  # the last goal may have ended since it was announced
        name = _name(goal.handle)
        try:
            job = replace(job_from(goal.kind, request), name=name)
        except InputError as error:
            navigator.refuse_job(Job((), name=name), State.BAD_GOAL, f"Refused the goal. {error}")
        else:
            self._goals.start(job, poses_in(request), navigator)
        self._review(navigator.progress)  # or else this one has taken its place
        self._running, goal.progress = goal, navigator.progress
        self._review(navigator.progress)  # it may have been refused

    def _review(self, latest: Progress | None) -> None:
        """Answer the running goal if it has ended, or if another has taken its place."""
        goal = self._running
        if not (goal and goal.progress and latest):
            return
        is_own = latest.job is goal.progress.job
        goal.progress = latest if is_own else goal.progress.ended(_PREEMPTED)
        if goal.progress.ending:
            self._running = None
            self._node.executor.create_task(goal.ended.set_result, goal.progress)


def _speed_m_s(before: Snapshot, after: Snapshot) -> float:
    if not (before.robot and after.robot and after.time_s > before.time_s):
        return 0.0
    return float(after.robot.distance_to(before.robot) / (after.time_s - before.time_s))


def _name(handle: Any) -> str:
    return bytes(handle.goal_id.uuid).hex()
