"""A stand-in for Nav2's planner_server."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

import numpy as np
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from nav2_msgs.srv import IsPathValid
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from astar_planner.navigator import Decision, Loop, Navigator, Snapshot, State
from astar_planner.navigator.planner_service import Answer, Code
from astar_planner.ros.common.parameters import declare_settings
from astar_planner.ros.common.run import run
from astar_planner.ros.convert.messages import succeeded
from astar_planner.ros.nav2.bond import Bond
from astar_planner.ros.nav2.costmap_filters import CostmapFilters
from astar_planner.ros.nav2.global_costmap import GlobalCostmap
from astar_planner.ros.nav2.planning_action import PlanningAction
from astar_planner.ros.nav2.request_handler import RequestHandler
from astar_planner.ros.nav2.settings import PlannerServerSettings
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.ros.planner.status_output import StatusOutput
from astar_planner.ros.planner.worker import Worker
from astar_planner.status import Status

_ACTIONS = {
    "compute_path_to_pose": ComputePathToPose,
    "compute_path_through_poses": ComputePathThroughPoses,
}
_DEACTIVATED = Answer(Code.UNKNOWN, Status.CANCELLED, "The planner server was deactivated.")
_INACTIVE = Decision(State.IDLE, "Not active. Nav2's lifecycle manager activates this server.")
# Python's 5 ms, paid at every switch of threads, would miss a behaviour tree's 20 ms deadline.
_THREAD_TURN_S = 0.0005


class PlannerServer(LifecycleNode):
    """It listens to the map and the sensors in every state, so it can plan once it is active."""

    def __init__(self, **options: Any) -> None:
        super().__init__("planner_server", **options)
        settings = declare_settings(self, PlannerServerSettings, self._reconfigure)
        navigator = Navigator(settings)
        self._is_active = False
        self._actions: list[PlanningAction] = []
        self.worker = Worker(self, Loop(navigator), self._poll, self._announce, self._serve)
        self.worker.builds_landmarks = True
        self._inputs = Inputs(self, navigator, self.worker, settings)
        info_topics = settings.keepout_info_topic.split()
        CostmapFilters(self, self._inputs.maps.masks, info_topics, needs_keepout=True)
        self._requests = RequestHandler(self, navigator, self._inputs, settings)
        self._costmap = GlobalCostmap(self, navigator, self.worker, self._inputs)
        self._status = StatusOutput(self)
        self._bond = Bond(self)
        self.create_service(IsPathValid, "is_path_valid", self._validate)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(self._change_state, service.callback)
        self.worker.start()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._actions = [
            PlanningAction(self, self.worker, kind, name, lambda: self._is_active)
            for name, kind in _ACTIONS.items()
        ]
        return super().on_configure(state)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._is_active = True
        self._bond.form()
        return super().on_activate(state)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._deactivate()
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        actions, self._actions = self._actions, []
        for action in actions:
            action.destroy()
        self.worker.post(Navigator.clear_obstacles)
        return super().on_cleanup(state)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._deactivate()
        return super().on_shutdown(state)

    def destroy_node(self) -> None:
        self._deactivate()
        self.worker.close()
        super().destroy_node()

    def _deactivate(self) -> None:
        self._is_active = False
        self._bond.end()
        for action in self._actions:
            action.abandon(_DEACTIVATED)

    def _change_state(self, change: Any, request: Any, response: Any) -> Any:
        """rclpy would let a transition that does not start from this state end the process."""
        try:
            return change(request, response)
        except rclpy_implementation.RCLError:
            self.get_logger().warning(f"Transition {request.transition.id} is not possible now.")
            return response

    def _reconfigure(self, settings: PlannerServerSettings) -> None:
        self._inputs.configure(settings)
        self._requests.settings = settings

    def _poll(self) -> None:
        self._inputs.poll()

    def _serve(self, snapshot: Snapshot) -> None:
        for action in self._actions:
            if (request := action.pending) and request.is_due:
                self._requests.serve(request)
        if self._is_active:
            self._costmap.announce(snapshot)

    def _announce(self, snapshot: Snapshot, _: bool) -> None:
        decision = snapshot.decision if self._is_active else _INACTIVE
        self._status.announce(snapshot._replace(decision=decision), is_answer=False)

    async def _validate(self, request: Any, response: Any) -> Any:
        if self._is_active and request.path.poses:
            blocked = await self.worker.ask(lambda _: self._requests.blocked_poses(request))
            if blocked is not None:
                response.is_valid, response.invalid_pose_indices = not blocked, blocked
                return succeeded(response)
        return response


def main() -> None:
    sys.setswitchinterval(_THREAD_TURN_S)
    # rclpy prints each goal's UUID five times, for debug lines that it then drops. Its ends do.
    np.set_printoptions(formatter={"int": str}, threshold=15, edgeitems=1)
    run(PlannerServer)


if __name__ == "__main__":
    main()
