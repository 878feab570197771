"""The client of a Nav2 controller's FollowPath action."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from nav2_msgs.action import FollowPath
from rclpy.action import ActionClient
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.task import Future
from rclpy.validate_topic_name import validate_topic_name

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.ros.convert.path_bytes import path_message
from astar_planner.ros.planner.follow_path_supervisor import Ending, Outcome
from astar_planner.ros.planner.settings import PlainNodeSettings

_ACKNOWLEDGE_WITHIN_S, _FAREWELL_S = 5.0, 1.0
_REJECTED = Outcome(Ending.FAILED, "rejected the path, as it does until it is activated")
_SILENT = Outcome(Ending.FAILED, f"did not acknowledge the path in {_ACKNOWLEDGE_WITHIN_S:g} s")
_CODE_NAMES = {
    getattr(FollowPath.Result, name): name
    for name in dir(FollowPath.Result)
    if name.isupper() and isinstance(getattr(FollowPath.Result, name), int)
}


@dataclass(eq=False)
class _FollowPathGoal:
    """One path's fate."""

    sent_s: float = field(default_factory=time.monotonic)
    handle: Any = None
    outcome: Outcome | None = None
    is_cancelled: bool = False


class FollowPathClient:
    """A Controller for the worker's thread. rclpy's action client is not safe to share, so
    each order passes to the executor's."""

    def __init__(self, node: Node, action: str, map_frame: Callable[[], str]) -> None:
        self._node, self._map_frame = node, map_frame
        try:
            validate_topic_name(action)
        except InvalidTopicNameException:
            raise InputError(f"follow_path_action {action!r} is not an action's name.") from None
        self._client = ActionClient(node, FollowPath, action)
        self._orders: deque[Callable[[], None]] = deque()
        self._wake = node.create_guard_condition(self._carry_out_orders)
        self._latest = _FollowPathGoal()
        self._unfinished: set[_FollowPathGoal] = set()

    @property
    def is_present(self) -> bool:
        return self._client.server_is_ready()

    @property
    def outcome(self) -> Outcome | None:
        sent = self._latest
        is_overdue = time.monotonic() - sent.sent_s > _ACKNOWLEDGE_WITHIN_S
        if sent.outcome is None and sent.handle is None and is_overdue:
            self.cancel()  # it may yet be taken up, or an older path be running
            return _SILENT
        return sent.outcome

    def follow(self, poses: Floats, settings: PlainNodeSettings) -> None:
        goal = FollowPath.Goal()
        # With no stamp, the controller places the path by its latest transforms, however long
        # it drives it.
        goal.path = path_message(poses, self._map_frame(), 0)
        for name in ("controller_id", "goal_checker_id", "progress_checker_id"):
            if hasattr(goal, name):  # Humble lacks the last
                setattr(goal, name, getattr(settings, name))
        self._latest = _FollowPathGoal()
        self._order(partial(self._send, goal, self._latest))

    def cancel(self) -> None:
        self._order(self._cancel_all)

    def close(self) -> None:
        """Stop the robot, once the executor has stopped spinning."""
        self.cancel()
        self._carry_out_orders()
        until = time.monotonic() + _FAREWELL_S
        while self._unfinished and time.monotonic() < until:
            self._node.executor.spin_once(timeout_sec=0.05)
        self._client.destroy()

    def _order(self, order: Callable[[], None]) -> None:
        self._orders.append(order)
        self._wake.trigger()

    def _carry_out_orders(self) -> None:
        while self._orders:
            self._orders.popleft()()

    def _send(self, goal: FollowPath.Goal, sent: _FollowPathGoal) -> None:
        self._unfinished.add(sent)
        self._client.send_goal_async(goal).add_done_callback(partial(self._on_reply, sent))

    def _cancel_all(self) -> None:
        for sent in self._unfinished:
            if sent.handle and not sent.is_cancelled:
                sent.handle.cancel_goal_async()
            sent.is_cancelled = True

    def _on_reply(self, sent: _FollowPathGoal, reply: Future) -> None:
        handle = reply.result()
        if not handle.accepted:
            self._finish(sent, _REJECTED)
            return
        sent.handle = handle
        handle.get_result_async().add_done_callback(
            lambda result: self._finish(sent, _outcome_of(result.result()))
        )
        if sent.is_cancelled:
            handle.cancel_goal_async()

    def _finish(self, sent: _FollowPathGoal, outcome: Outcome) -> None:
        sent.outcome = outcome
        self._unfinished.discard(sent)
        if sent is self._latest:  # a server that refused it may still be on an older path
            self._cancel_all()


def _outcome_of(response: Any) -> Outcome:
    if response.status == GoalStatus.STATUS_SUCCEEDED:
        return Outcome(Ending.SUCCEEDED)
    if response.status == GoalStatus.STATUS_CANCELED:
        return Outcome(Ending.CANCELLED)
    code, words = (
        getattr(response.result, "error_code", 0),
        getattr(response.result, "error_msg", ""),
    )
    cause = f"aborted with {_CODE_NAMES.get(code, 'code')} ({code})" if code else "aborted"
    return Outcome(Ending.FAILED, f"{cause}: {words.rstrip('.')}" if words else cause)
