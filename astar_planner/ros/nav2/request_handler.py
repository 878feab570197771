"""planner_server's requests as messages, on the worker's thread."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from nav_msgs.msg import Path
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from astar_planner.costmap.values import LETHAL
from astar_planner.navigator import Navigator, State
from astar_planner.navigator.planner_service import Answer, Code, PlannerService
from astar_planner.ros.common.frames import UnknownFrameError
from astar_planner.ros.common.timing import now_s
from astar_planner.ros.convert.messages import pose_from
from astar_planner.ros.convert.path_bytes import serialised_path
from astar_planner.ros.nav2.planning_action import PendingRequest
from astar_planner.ros.nav2.settings import PlannerServerSettings
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.status import Status

FAULT = Answer(Code.UNKNOWN, State.INTERNAL_ERROR, "A fault in the planner. See its log.")


class RequestHandler:
    def __init__(
        self,
        node: Node,
        navigator: Navigator,
        inputs: Inputs,
        settings: PlannerServerSettings,
    ) -> None:
        self._node, self._navigator, self._inputs = node, navigator, inputs
        self.settings = settings
        self._service = PlannerService(navigator)
        self._plan = node.create_publisher(Path, "plan", 1)
        # RViz's Selector panel offers these, and crashes if the parameter is missing.
        self._offered = node.declare_parameter(
            "planner_plugins",
            settings.planner_ids.split() or [""],
            ParameterDescriptor(description="The planner_ids at start.", read_only=True),
        ).value

    def serve(self, pending: PendingRequest) -> None:
        """Answer it, unless it must wait for an input, or its search is interrupted."""
        fault = self._input_fault(pending.handle.request.use_start)
        if fault and pending.waited_s < self.settings.input_wait_s:
            return
        try:
            answer = fault or self._answer(pending.handle.request)
        except Exception:
            self._reply(pending, FAULT)
            raise
        if self._navigator.stop.status is Status.CANCELLED:
            return  # if that was meant for the other action's request, this one comes round again
        self._reply(pending, answer)
        if not fault:  # which the status shows by itself, for as long as it lasts
            self._navigator.end_goal(answer.status, answer.message)

    def blocked_poses(self, request: Any) -> list[int] | None:
        """None if there is no telling."""
        frames, frame = self._inputs.frames, self._inputs.map_frame
        try:
            in_map = frames.pose_of(request.path.header.frame_id or frame, frame)
        except UnknownFrameError as error:
            self._node.get_logger().warning(f"is_path_valid: {error}")
            return None
        if fault := self._input_fault(has_start=True):
            self._node.get_logger().warning(f"is_path_valid: {fault.message}")
            return None
        poses = [pose_from(at.pose.position, at.pose.orientation) for at in request.path.poses]
        return self._service.blocked_poses(
            np.array([in_map.apply(pose) for pose in poses]),
            getattr(request, "max_cost", LETHAL),  # these two came with Kilted
            getattr(request, "consider_unknown_as_obstacle", False),
        )

    def _input_fault(self, has_start: bool) -> Answer | None:
        return self._service.input_fault(now_s(self._node), has_start)

    def _answer(self, request: Any) -> Answer:
        known = sorted({*self.settings.planner_ids.split(), *self._offered})
        if request.planner_id and request.planner_id not in known:
            message = f"There is no planner '{request.planner_id}'. Add it to planner_ids: {known}."
            return Answer(Code.INVALID_PLANNER, State.BAD_GOAL, message)
        return answer_to(request, self._service.path, self._inputs, now_s(self._node))

    def _reply(self, pending: PendingRequest, answer: Answer) -> None:
        stamp_ns = self._node.get_clock().now().nanoseconds
        path = serialised_path(answer.poses, self._inputs.map_frame, stamp_ns)
        pending.is_due = False
        self._node.executor.create_task(pending.finish, answer, path)
        if answer.code is Code.NONE and self._plan.get_subscription_count():
            self._plan.publish(path)


def answer_to(request: Any, plan: Callable[..., Answer], inputs: Inputs, time_s: float) -> Answer:
    """What `plan`, a method of PlannerService, makes of either action's request."""
    frames, frame = inputs.frames, inputs.map_frame
    try:
        start = frames.pose_in(frame, request.start) if request.use_start else None
        goals = [frames.pose_in(frame, goal) for goal in goals_in(request)]
    except UnknownFrameError as error:
        return Answer(Code.TF_ERROR, State.UNKNOWN_FRAME, f"{error} Send poses in '{frame}'.")
    return plan(start, goals, time_s)


def goals_in(request: Any) -> list[Any]:
    """The PoseStamped goals of either action. Kilted wraps the list in a nav_msgs/Goals, and
    Lyrical lets a single goal have viapoints."""
    if hasattr(request, "goal"):
        return [*getattr(request, "viapoints", ()), request.goal]
    return list(getattr(request.goals, "goals", request.goals))
