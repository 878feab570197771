"""One of planner_server's actions: acknowledged on the executor, planned on the worker."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node
from rclpy.task import Future

from astar_planner.navigator.planner_service import INTERRUPTED, Answer, Code
from astar_planner.ros.common.topics import DEEP_QUEUES
from astar_planner.ros.convert.messages import set_time
from astar_planner.ros.convert.packed_path import with_packed_paths
from astar_planner.ros.planner.worker import Worker
from astar_planner.status import Status

# rclpy's default of 900 s would keep 900 paths, and list them in every status message.
KEEP_RESULTS_S = 10
_PREEMPTED = Answer(Code.UNKNOWN, Status.CANCELLED, "A newer request took this one's place.")


@dataclass(eq=False)
class PendingRequest:
    """A request that waits for its answer."""

    handle: Any
    done: Future
    began_s: float = field(default_factory=time.monotonic)
    # From when the worker has taken in all that came before it, until the worker has answered.
    is_due: bool = False

    @property
    def waited_s(self) -> float:
        return time.monotonic() - self.began_s

    def fall_due(self, _: object) -> None:
        self.is_due = True

    def finish(self, answer: Answer, path: bytes = b"") -> None:
        """The first answer stands. Call it on the executor's thread."""
        if not self.done.done():
            self.done.set_result((answer, path))


class PlanningAction:
    """`pending` is the latest request, for the worker to answer. A newer one aborts it."""

    def __init__(
        self, node: Node, worker: Worker, kind: Any, name: str, is_active: Callable[[], bool]
    ) -> None:
        self._node, self._worker, self._kind = node, worker, kind
        self.pending: PendingRequest | None = None
        self._requests: dict[bytes, PendingRequest] = {}
        served, self._path_from = with_packed_paths(kind, node.get_logger().warning)
        self._server = ActionServer(
            node,
            served,
            name,
            self._await_result,
            goal_callback=lambda _: GoalResponse.ACCEPT if is_active() else GoalResponse.REJECT,
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            result_timeout=KEEP_RESULTS_S,
            **DEEP_QUEUES,
        )

    def abandon(self, answer: Answer) -> None:
        """End the request in hand, and any search for it."""
        request, self.pending = self.pending, None
        if request and not request.done.done():
            request.finish(answer)
            self._worker.interrupt()

    def destroy(self) -> None:
        self._server.destroy()

    def _on_accepted(self, handle: Any) -> None:
        self.abandon(_PREEMPTED)
        request = self.pending = self._requests[_key(handle)] = PendingRequest(
            handle, Future(executor=self._node.executor)
        )
        handle.execute()
        self._worker.post(request.fall_due)

    def _on_cancel(self, handle: Any) -> CancelResponse:
        if self.pending and self.pending.handle is handle:
            self.abandon(INTERRUPTED)
        return CancelResponse.ACCEPT

    async def _await_result(self, handle: Any) -> Any:
        request = self._requests.pop(_key(handle))
        answer, path = await request.done
        result = self._kind.Result()
        if answer.code is Code.NONE:
            result.path = self._path_from(path)
        return concluded(self._node, handle, result, answer, request.waited_s)


def concluded(node: Node, handle: Any, result: Any, answer: Answer, waited_s: float) -> Any:
    """Ends the goal as `answer` says, and fills in the rest of its result."""
    set_time(result.planning_time, waited_s)
    if handle.is_cancel_requested:
        handle.canceled()
    elif answer.code is Code.NONE:
        handle.succeed()
    else:
        if answer.status is not Status.CANCELLED:  # as in Nav2, being replaced is no error
            node.get_logger().warning(f"Failed with {answer.code.name}: {answer.message}")
            if hasattr(result, "error_code"):  # Humble has no codes, and early Jazzy no words
                result.error_code = getattr(result, answer.code.name)
        if hasattr(result, "error_msg"):
            result.error_msg = answer.message
        handle.abort()
    return result


def _key(handle: Any) -> bytes:
    return bytes(handle.goal_id.uuid)
