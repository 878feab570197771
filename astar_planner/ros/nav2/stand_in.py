"""What Nav2's clients look for, offered for as long as Nav2's own nodes do not run."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from lifecycle_msgs.msg import State as LifecycleState
from lifecycle_msgs.srv import GetState
from nav2_msgs import action, srv
from rclpy.action import ActionServer, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_srvs.srv import Trigger

from astar_planner.navigator import Navigator, Snapshot, State
from astar_planner.ros.convert.messages import succeeded
from astar_planner.ros.nav2.costmap_filters import CostmapFilters
from astar_planner.ros.nav2.costmap_services import CostmapServices
from astar_planner.ros.nav2.localiser_stand_in import LocaliserStandIn
from astar_planner.ros.nav2.map_loading import on_load_map
from astar_planner.ros.nav2.navigation_actions import NavigationActions
from astar_planner.ros.nav2.offers import End, Offer, Offers
from astar_planner.ros.nav2.planning_queries import PlanningQueries
from astar_planner.ros.planner.goal_input import GoalInput
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.ros.planner.settings import PlainNodeSettings
from astar_planner.ros.planner.worker import Worker

_LOOK_EVERY_S = 0.5
_RESULT_ARRIVES_S = 0.3
_NAVIGATOR, _MANAGER = "bt_navigator", "lifecycle_manager_navigation"
_LOCALISERS = ("amcl", "lifecycle_manager_localization")

# Each action's name, its type in nav2_msgs, and the node that serves it in Nav2.
_JOBS = (
    ("navigate_to_pose", "NavigateToPose", _NAVIGATOR),
    ("navigate_through_poses", "NavigateThroughPoses", _NAVIGATOR),
    ("follow_waypoints", "FollowWaypoints", "waypoint_follower"),
    ("follow_path", "FollowPath", "controller_server"),
    ("spin", "Spin", "behavior_server"),
    ("backup", "BackUp", "behavior_server"),
    ("drive_on_heading", "DriveOnHeading", "behavior_server"),
)
_QUERIES = (
    ("compute_path_to_pose", "ComputePathToPose", "planner_server"),
    ("compute_path_through_poses", "ComputePathThroughPoses", "planner_server"),
)
_REFUSED = (  # a client would otherwise wait for these for ever
    ("smooth_path", "SmoothPath", "smoother_server"),
    ("assisted_teleop", "AssistedTeleop", "behavior_server"),
    ("follow_gps_waypoints", "FollowGPSWaypoints", "waypoint_follower"),
    ("dock_robot", "DockRobot", "docking_server"),
    ("undock_robot", "UndockRobot", "docking_server"),
)
# A costmap's services, by the names that nav2_simple_commander calls.
_OF_COSTMAPS = (
    ("global_costmap/get_costmap", "GetCostmap"),
    ("global_costmap/clear_entirely_global_costmap", "ClearEntireCostmap"),
    ("local_costmap/get_costmap", "GetCostmap"),
    ("local_costmap/clear_entirely_local_costmap", "ClearEntireCostmap"),
    ("local_costmap/clear_costmap_except_region", "ClearCostmapExceptRegion"),
    ("local_costmap/clear_costmap_around_robot", "ClearCostmapAroundRobot"),
    ("local_costmap/clear_costmap_around_pose", "ClearCostmapAroundPose"),
)


class Nav2StandIn:
    """All that nav2_simple_commander and RViz's panel call. Older releases lack some types."""

    def __init__(
        self,
        node: Node,
        worker: Worker,
        inputs: Inputs,
        goals: GoalInput,
        settings: PlainNodeSettings,
    ) -> None:
        self._node, self._worker, self._inputs = node, worker, inputs
        info_topics = f"{settings.keepout_info_topic} {settings.speed_info_topic}".split()
        CostmapFilters(node, inputs.maps.masks, info_topics)
        self._actions = NavigationActions(node, worker, goals)
        self._localiser = LocaliserStandIn(node)
        self._group = ReentrantCallbackGroup()  # a reply that waits must not hold up the timer
        # With a controller of Nav2's, `follow_path` is that one's even before it has started.
        jobs = [job for job in _JOBS if job[0] != "follow_path" or not settings.follow_path_action]
        queries = PlanningQueries(node, worker, inputs)
        offers = [
            *self._action_offers(jobs, self._actions.serve),
            *self._action_offers(_QUERIES, queries.serve),
            *self._action_offers(_REFUSED, self._refuse),
            *self._costmap_offers(),
            *self._lifecycle_offers(),
        ]
        load = partial(on_load_map, node, inputs.maps)
        offers.append(self._service("map_server/load_map", srv.LoadMap, load, "map_server"))
        self._offers = Offers(node, offers)
        node.create_timer(_LOOK_EVERY_S, self._look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def is_premature(self, snapshot: Snapshot) -> bool:
        """Whether its status would invite a goal that no action is there to take yet."""
        return snapshot.decision.status is State.IDLE and not self._offers.are_known

    def announce(self, snapshot: Snapshot, frame: str) -> None:
        self._actions.announce(snapshot, frame)

    def close(self) -> None:
        """Send the last result, once the executor has stopped spinning."""
        until = time.monotonic() + _RESULT_ARRIVES_S * self._actions.owes_result()
        while time.monotonic() < until:
            self._node.executor.spin_once(timeout_sec=0.05)

    def _look(self) -> None:
        self._offers.review()
        self._localiser.update(self._worker.snapshot.robot, self._inputs.map_frame)

    def _action_offers(self, rows: Any, serve: Callable[[Any, str], End]) -> list[Offer]:
        return [
            Offer(
                name,
                (_NAVIGATOR, owner),
                partial(serve, getattr(action, kind)),
                self._node.resolve_topic_name(f"{name}/_action/status"),
            )
            for name, kind, owner in rows
            if hasattr(action, kind)
        ]

    def _refuse(self, kind: Any, name: str) -> End:
        owner = next(owner for each, _, owner in _REFUSED if each == name)

        def refuse(_: Any) -> GoalResponse:
            self._node.get_logger().error(f"Refused a goal on '{name}': it needs Nav2's {owner}.")
            return GoalResponse.REJECT

        return ActionServer(self._node, kind, name, lambda _: None, goal_callback=refuse).destroy

    def _costmap_offers(self) -> list[Offer]:
        callbacks = CostmapServices(self._node, self._worker, self._inputs).callbacks
        return [
            self._service(
                name,
                getattr(srv, kind),
                callbacks[kind],
                _NAVIGATOR,
                "planner_server" if name.startswith("global") else "controller_server",
            )
            for name, kind in _OF_COSTMAPS
            if hasattr(srv, kind)
        ]

    def _lifecycle_offers(self) -> list[Offer]:
        pose_topic = self._node.resolve_topic_name("amcl_pose")
        offers = [
            Offer("amcl_pose", _LOCALISERS, self._localiser.advertise, pose_topic),
            self._service("amcl/get_state", GetState, self._say_localised, *_LOCALISERS),
            self._service(f"{_NAVIGATOR}/get_state", GetState, _say_active, _NAVIGATOR),
            self._service(f"{_MANAGER}/is_active", Trigger, _say_yes, _NAVIGATOR, _MANAGER),
            self._service(
                f"{_MANAGER}/manage_nodes",
                srv.ManageLifecycleNodes,
                self._manage,
                _NAVIGATOR,
                _MANAGER,
            ),
        ]
        for offer in offers:
            offer.may_begin = self._is_ready
        return offers

    def _is_ready(self) -> bool:
        """Without a pose, AMCL may be about to start, and its manager must not find a stand-in."""
        snapshot = self._worker.snapshot
        return snapshot.robot is not None and bool(snapshot.map_corners)

    def _service(self, name: str, kind: type, callback: Callable[..., Any], *owners: str) -> Offer:
        node, unanswered = self._node, list[None]()

        async def respond(request: Any, response: Any) -> Any:
            unanswered.append(None)
            try:
                answer = callback(request, response)
                return await answer if inspect.iscoroutine(answer) else answer
            finally:
                unanswered.pop()

        def begin(_: str) -> End:
            service = node.create_service(kind, name, respond, callback_group=self._group)
            return lambda: not unanswered and node.destroy_service(service)

        return Offer(name, owners, begin)

    async def _manage(self, request: Any, response: Any) -> Any:
        """The node itself stays up, whatever the command."""
        call = {
            request.STARTUP: Navigator.resume,
            request.PAUSE: Navigator.pause,
            request.RESUME: Navigator.resume,
            request.RESET: Navigator.cancel,
            request.SHUTDOWN: Navigator.cancel,
        }.get(request.command)
        if call is None:
            self._node.get_logger().error(f"manage_nodes has no command {request.command} here.")
            return response
        await self._worker.ask(call, interrupts=True)
        return succeeded(response)

    async def _say_localised(self, request: Any, response: Any) -> Any:
        await self._localiser.delivery()
        return _say_active(request, response)


def _say_yes(_: Any, response: Any) -> Any:
    return succeeded(response)


def _say_active(_: Any, response: Any) -> Any:
    response.current_state = LifecycleState(id=LifecycleState.PRIMARY_STATE_ACTIVE, label="active")
    return response
