"""What Nav2's clients look for, offered for as long as Nav2's own nodes do not run."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from lifecycle_msgs.msg import State as LifecycleState
from lifecycle_msgs.srv import GetState
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from nav2_msgs.srv import ClearEntireCostmap
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_srvs.srv import Trigger

from astar_planner.navigator import Navigator, Snapshot
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import pose_message, succeeded
from astar_planner.ros.nav2.navigation_actions import NavigationActions
from astar_planner.ros.planner.goal_input import GoalInput
from astar_planner.ros.planner.worker import Worker

_LOOK_EVERY_S = 0.2
_DISCOVERY_S = 1.5  # how long a node that is already running may take to be seen
_RESULT_ARRIVES_S = 0.3
_NAVIGATOR, _MANAGER = "bt_navigator", "lifecycle_manager_navigation"
_LOCALISERS = ("amcl", "lifecycle_manager_localization")


@dataclass
class _Offer:
    """One of Nav2's names. `begin` takes it, and returns what gives it up."""

    name: str
    owners: tuple[str, ...]  # Nav2's nodes that it is left to
    begin: Callable[[str], Callable[[], Any]]
    action: Any = None  # its type, if it is an action
    topic: str = ""  # one that any other owner would publish, whatever its node is called
    end: Callable[[], Any] | None = None
    taken_s: float = 0.0  # when another owner was last seen


class Nav2StandIn:
    """The three navigation actions, and what nav2_simple_commander and RViz's panel wait for."""

    def __init__(self, node: Node, worker: Worker, goals: GoalInput) -> None:
        self._node, self._worker = node, worker
        self._actions = NavigationActions(node, worker, goals)
        self._frame, self._pose_publisher = "", None
        state = partial(self._serve, GetState, _say_active)
        clear = partial(self._serve, ClearEntireCostmap, self._clear)
        self._offers = [
            self._action(NavigateToPose, "navigate_to_pose", _NAVIGATOR),
            self._action(NavigateThroughPoses, "navigate_through_poses", _NAVIGATOR),
            self._action(FollowWaypoints, "follow_waypoints", _NAVIGATOR, "waypoint_follower"),
            _Offer(f"{_NAVIGATOR}/get_state", (_NAVIGATOR,), state),
            _Offer(
                f"{_MANAGER}/is_active",
                (_NAVIGATOR, _MANAGER),
                partial(self._serve, Trigger, lambda _, response: succeeded(response)),
            ),
            _Offer("amcl/get_state", _LOCALISERS, state),
            _Offer("amcl_pose", _LOCALISERS, self._advertise_pose, topic="amcl_pose"),
            _Offer(_clearing("global"), (_NAVIGATOR, "planner_server"), clear),
            _Offer(_clearing("local"), (_NAVIGATOR, "controller_server"), clear),
        ]
        for offer in self._offers:
            offer.taken_s = time.monotonic()
        node.create_timer(_LOOK_EVERY_S, self._look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def announce(self, snapshot: Snapshot, frame: str) -> None:
        self._frame = frame
        self._actions.announce(snapshot, frame)

    def close(self) -> None:
        """Send the last result, once the executor has stopped spinning."""
        until = time.monotonic() + _RESULT_ARRIVES_S * self._actions.owes_result()
        while time.monotonic() < until:
            self._node.executor.spin_once(timeout_sec=0.05)

    def _look(self) -> None:
        namespace, snapshot = self._node.get_namespace(), self._worker.snapshot
        nodes = {name for name, at in self._node.get_node_names_and_namespaces() if at == namespace}
        # Without a pose, AMCL may be about to start, and its manager must not find a stand-in.
        is_ready = snapshot.robot is not None and bool(snapshot.map_corners)
        for offer in self._offers:
            own = offer.end is not None
            if nodes & set(offer.owners) or (
                offer.topic and self._node.count_publishers(offer.topic) > own
            ):
                offer.taken_s = time.monotonic()
                self._withdraw(offer)
            elif not own and time.monotonic() - offer.taken_s > _DISCOVERY_S:
                offer.end = offer.begin(offer.name) if offer.action or is_ready else None
        if self._pose_publisher and self._pose_publisher.get_subscription_count():
            self._publish_pose(snapshot)

    def _withdraw(self, offer: _Offer) -> None:
        if offer.end is None:
            return
        cause = f"Another node has started that serves '{offer.name}', so this one no longer does."
        if offer.action and self._actions.owes_result(offer.action):
            self._actions.cancel_all(offer.action, cause)
            return  # the server must last until the result has gone out
        if offer.action:
            self._node.get_logger().info(cause)
        offer.end()
        offer.end = None

    def _action(self, kind: Any, name: str, *owners: str) -> _Offer:
        begin = partial(self._actions.serve, kind)
        return _Offer(name, owners, begin, kind, f"{name}/_action/status")

    def _serve(self, kind: type, callback: Callable[..., Any], name: str) -> Callable[[], Any]:
        return partial(self._node.destroy_service, self._node.create_service(kind, name, callback))

    def _advertise_pose(self, name: str) -> Callable[[], None]:
        """Until it hears this, nav2_simple_commander keeps resetting the initial pose."""

        def end() -> None:
            self._node.destroy_publisher(self._pose_publisher)
            self._pose_publisher = None

        self._pose_publisher = self._node.create_publisher(PoseWithCovarianceStamped, name, LATCHED)
        self._publish_pose(self._worker.snapshot)
        return end

    def _publish_pose(self, snapshot: Snapshot) -> None:
        if snapshot.robot and self._pose_publisher:
            message = PoseWithCovarianceStamped()
            message.header.stamp = self._node.get_clock().now().to_msg()
            message.header.frame_id, message.pose.pose = self._frame, pose_message(snapshot.robot)
            self._pose_publisher.publish(message)

    def _clear(self, _: Any, response: Any) -> Any:
        self._worker.post(Navigator.clear_obstacles)
        return succeeded(response)


def _clearing(costmap: str) -> str:
    return f"{costmap}_costmap/clear_entirely_{costmap}_costmap"


def _say_active(_: Any, response: Any) -> Any:
    response.current_state = LifecycleState(id=LifecycleState.PRIMARY_STATE_ACTIVE, label="active")
    return response
