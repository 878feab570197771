"""The planner node: goals in, paths and statuses out."""

from __future__ import annotations

from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.srv import GetPlan
from rclpy.node import Node
from std_srvs.srv import Trigger

from astar_planner.common.arrays import Floats
from astar_planner.errors import InputError
from astar_planner.navigator import Loop, Navigator, Snapshot, State
from astar_planner.perception.surroundings import Surroundings
from astar_planner.plan import Plan
from astar_planner.ros.common.parameters import declare_settings
from astar_planner.ros.common.run import run
from astar_planner.ros.convert.path_bytes import path_message
from astar_planner.ros.planner.follow_path_supervisor import FollowPathSupervisor
from astar_planner.ros.planner.follower_link import FollowerLink
from astar_planner.ros.planner.goal_input import GoalInput
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.ros.planner.markers import MarkerOutput
from astar_planner.ros.planner.outputs import CostmapOutput, PathOutput
from astar_planner.ros.planner.settings import PlainNodeSettings
from astar_planner.ros.planner.status_output import StatusOutput
from astar_planner.ros.planner.worker import NavigatorCall, Worker

if TYPE_CHECKING:
    from astar_planner.ros.nav2.stand_in import Nav2StandIn


class PlannerNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("astar_planner", **options)
        settings = declare_settings(self, PlainNodeSettings, self._configure, shared=True)
        action = settings.follow_path_action
        navigator = self._navigator = Navigator(settings, judges_arrival=not action)
        self._loop = Loop(navigator, self._send_path, self._send_surroundings)
        self.worker = Worker(self, self._loop, self._poll, self._announce)
        self._inputs = Inputs(self, navigator, self.worker, settings)
        self._path, self._status = PathOutput(self), StatusOutput(self)
        self._costmap = CostmapOutput(self, navigator)
        self._markers = MarkerOutput(self, navigator)
        self._follower = FollowerLink(self, self._inputs.on_demand)
        goals = GoalInput(self, self.worker, self._inputs)
        self._nav2 = self._stand_in_for_nav2(goals, settings) if find_spec("nav2_msgs") else None
        self._supervisor = self._follow_path_supervisor(settings) if action else None

        for kind, name, callback in (
            (GetPlan, "~/make_plan", self._make_plan),
            (Trigger, "~/cancel", self._cancel),
            (Trigger, "~/pause", partial(self._hold, Navigator.pause, "Paused.")),
            (Trigger, "~/resume", partial(self._hold, Navigator.resume, "Resumed.")),
            (Trigger, "~/clear_obstacles", self._clear_obstacles),
        ):
            self.create_service(kind, name, callback)
        self.worker.start()

    def destroy_node(self) -> None:
        self.worker.close()
        self._navigator.end_goal(State.SHUT_DOWN, "The planner has shut down.")
        self._send_path(self._navigator.decision.poses)
        self._announce(self._navigator.snapshot(), is_answer=True)
        if self._supervisor:
            self._supervisor.controller.close()
        if self._nav2:
            self._nav2.close()
        self._path.flush()
        super().destroy_node()

    def _stand_in_for_nav2(self, goals: GoalInput, settings: PlainNodeSettings) -> Nav2StandIn:
        from astar_planner.ros.nav2.stand_in import Nav2StandIn

        return Nav2StandIn(self, self.worker, self._inputs, goals, settings)

    def _follow_path_supervisor(self, settings: PlainNodeSettings) -> FollowPathSupervisor:
        if not find_spec("nav2_msgs"):
            raise InputError("follow_path_action needs nav2_msgs, which is not installed.")
        from astar_planner.ros.planner.follow_path_client import FollowPathClient

        client = FollowPathClient(self, settings.follow_path_action, lambda: self._inputs.map_frame)
        return FollowPathSupervisor(client, settings)

    def _configure(self, settings: PlainNodeSettings) -> None:
        self._inputs.configure(settings)
        if self._supervisor:
            self._supervisor.settings = settings

    def _poll(self) -> None:
        self._inputs.poll()
        if not self._supervisor:
            self._navigator.on_controller(self._follower.report)

    def _send_path(self, poses: Floats) -> None:
        self._path.send(poses, self._inputs.map_frame)

    def _send_surroundings(self, surroundings: Surroundings) -> None:
        self._follower.send(surroundings, self._inputs.map_frame)

    def _announce(self, snapshot: Snapshot, is_answer: bool) -> None:
        frame = self._inputs.map_frame
        report = self._supervisor and self._supervisor.update(snapshot)
        if not (self._nav2 and self._nav2.is_premature(snapshot)):
            self._status.announce(snapshot, is_answer)
        for output in (self._nav2, self._costmap, self._markers):
            if output:
                output.announce(snapshot, frame)
        if report:
            self._navigator.on_controller(report)

    async def _cancel(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        await self.worker.ask(Navigator.cancel, interrupts=True)
        response.success, response.message = True, "Stopped."
        return response

    async def _hold(
        self, call: NavigatorCall, done: str, _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        response.success = bool(await self.worker.ask(call, interrupts=True))
        response.message = done if response.success else "There is no job under way."
        return response

    async def _clear_obstacles(
        self, _: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        await self.worker.ask(Navigator.clear_obstacles)
        response.success, response.message = True, "Forgot every sensed obstacle."
        return response

    async def _make_plan(
        self, request: GetPlan.Request, response: GetPlan.Response
    ) -> GetPlan.Response:
        self.worker.builds_landmarks = True
        plan = await self.worker.ask(partial(self._query, request))
        poses = plan.poses if plan else np.empty((0, 3))
        stamp_ns = self.get_clock().now().nanoseconds
        response.plan = path_message(poses, self._inputs.map_frame, stamp_ns)
        return response

    def _query(self, request: GetPlan.Request, navigator: Navigator) -> Plan | None:
        """GetPlan has no field for a reason, so a failure's goes to the log."""
        frames, map_frame = self._inputs.frames, self._inputs.map_frame
        try:
            has_start = request.start != PoseStamped()
            start = frames.pose_in(map_frame, request.start) if has_start else None
            goal = frames.pose_in(map_frame, request.goal)
            plan = navigator.query(start, goal, request.tolerance or None)
        except InputError as error:
            self.get_logger().warning(f"make_plan: {error}")
            return None
        if not plan.found:
            self.get_logger().warning(f"make_plan: {plan.status.name}: {plan.message}")
        return plan


def main() -> None:
    run(PlannerNode)
