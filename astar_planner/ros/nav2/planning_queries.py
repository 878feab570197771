"""planner_server's actions on the planner node, where they leave the robot's own goal alone."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

from rclpy.action import ActionServer, GoalResponse
from rclpy.node import Node

from astar_planner.navigator import Navigator
from astar_planner.navigator.planner_service import Answer, PlannerService
from astar_planner.ros.common.timing import now_s
from astar_planner.ros.common.topics import DEEP_QUEUES
from astar_planner.ros.convert.path_bytes import path_message
from astar_planner.ros.nav2.offers import End
from astar_planner.ros.nav2.planning_action import KEEP_RESULTS_S, concluded
from astar_planner.ros.nav2.request_handler import FAULT, answer_to
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.ros.planner.worker import Worker


class PlanningQueries:
    """Each request is answered in turn, whatever its planner_id."""

    def __init__(self, node: Node, worker: Worker, inputs: Inputs) -> None:
        self._node, self._worker, self._inputs = node, worker, inputs
        self._unanswered = 0

    def serve(self, kind: Any, name: str) -> End:
        server = ActionServer(
            self._node,
            kind,
            name,
            partial(self._execute, kind),
            goal_callback=self._accept,
            result_timeout=KEEP_RESULTS_S,
            **DEEP_QUEUES,
        )
        return lambda: not self._unanswered and server.destroy()

    def _accept(self, _: Any) -> GoalResponse:
        self._unanswered += 1
        self._worker.builds_landmarks = True
        return GoalResponse.ACCEPT

    async def _execute(self, kind: Any, handle: Any) -> Any:
        began_s = time.monotonic()
        answer = await self._worker.ask(partial(self._answer, handle.request)) or FAULT
        self._unanswered -= 1
        stamp_ns = self._node.get_clock().now().nanoseconds
        result = kind.Result(path=path_message(answer.poses, self._inputs.map_frame, stamp_ns))
        return concluded(self._node, handle, result, answer, time.monotonic() - began_s)

    def _answer(self, request: Any, navigator: Navigator) -> Answer:
        return answer_to(request, PlannerService(navigator).query, self._inputs, now_s(self._node))
