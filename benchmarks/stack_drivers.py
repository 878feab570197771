"""Our two nodes and Nav2's servers, started as processes and given goals in the same way."""

import subprocess
from pathlib import Path

from action_msgs.msg import GoalStatus
from ament_index_python import get_package_prefix
from composition_interfaces.srv import LoadNode
from dds import Rig, stamped
from nav2_msgs.action import ComputePathToPose, FollowPath, NavigateToPose
from nav2_msgs.srv import ClearEntireCostmap
from nav2_rig import Action, change_state
from rclpy.parameter import Parameter
from rclpy.task import Future
from stack_courses import RADIUS_M

from astar_planner.geometry.pose import Pose
from astar_planner.ros.bringup.processes import node_command
from astar_planner.ros.common.timing import Every

# stack_nav2.yaml gives Nav2 the same body, limits and tolerances.
SHARED = {
    "robot_radius_m": RADIUS_M,
    "max_speed_m_s": 1.0,
    "arrival_tolerance_m": 0.25,
    "arrival_tolerance_rad": 0.25,
}
LIMITS = {"max_turn_rad_s": 1.5, "acceleration_m_s2": 1.0, "turn_acceleration_rad_s2": 3.0}
SERVERS = {
    "planner_server": ("nav2_planner", "PlannerServer"),
    "controller_server": ("nav2_controller", "ControllerServer"),
    "velocity_smoother": ("nav2_velocity_smoother", "VelocitySmoother"),
    "collision_monitor": ("nav2_collision_monitor", "CollisionMonitor"),
}
REPLANS_EVERY_S = 1.0
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Stack:
    """After `go_to`, call `poll` often until it says whether the stack claims to have arrived."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._handle, self._result = None, Future()

    def clear(self, *costmaps: str) -> None:
        for name in costmaps or ("global_costmap", "local_costmap"):
            self._rig.call(ClearEntireCostmap, f"{name}/clear_entirely_{name}")

    def halt(self) -> None:
        if self._handle and not self._result.done():
            self._handle.cancel_goal_async()
            self._rig.wait(self._result.done, "the goal to be cancelled")
        self._handle = None

    def _send(self, action: Action, **fields: object) -> None:
        self._handle = action.send(**fields)
        self._result = self._handle.get_result_async()

    def _has_succeeded(self) -> bool:
        return self._result.result().status == GoalStatus.STATUS_SUCCEEDED


class Ours(Stack):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        rig.run(node_command("", SHARED, rig.namespace), **QUIET)
        rig.run(node_command(".follower.node", SHARED | LIMITS, rig.namespace), **QUIET)
        self._navigate = Action(rig, NavigateToPose, "navigate_to_pose")

    def go_to(self, goal: Pose) -> None:
        self._send(self._navigate, pose=stamped(*goal))

    def poll(self) -> bool | None:
        return self._has_succeeded() if self._result.done() else None


class Nav2(Stack):
    """In one process, as Nav2's own bringup has them. This class stands in for the behaviour tree:
    it replans each second, and after a failure it clears that server's costmap and tries again."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        folder = Path(get_package_prefix("rclcpp_components"), "lib", "rclcpp_components")
        file = Path(__file__).with_name("stack_nav2.yaml")
        command = [folder / "component_container_isolated", "--ros-args", "--params-file", file]
        rig.run(command, **QUIET)
        reads_file = Parameter("forward_global_arguments", value=True).to_parameter_msg()
        for name, (package, kind) in SERVERS.items():
            request = LoadNode.Request(
                package_name=package,
                plugin_name=f"{package}::{kind}",
                remap_rules=["cmd_vel:=cmd_vel_nav"] if name != "collision_monitor" else [],
                extra_arguments=[reads_file],
            )
            loaded = rig.call(LoadNode, "ComponentManager/_container/load_node", request)
            assert loaded.success, loaded.error_message
            assert change_state(rig, name, "configure", "activate"), f"{name} did not start."
        self._plan = Action(rig, ComputePathToPose, "compute_path_to_pose")
        self._follow = Action(rig, FollowPath, "follow_path")

    def go_to(self, goal: Pose) -> None:
        self._goal, self._replan = goal, Every(REPLANS_EVERY_S)

    def poll(self) -> bool | None:
        if self._handle and self._result.done():
            if self._has_succeeded():
                return True
            self._handle = None
            self.clear("local_costmap")
            self._replan = Every(REPLANS_EVERY_S)
        if self._replan.is_due():
            status, result = self._plan.run(goal=stamped(*self._goal))
            if status != GoalStatus.STATUS_SUCCEEDED:
                self.clear("global_costmap")
            elif not (self._handle and self._result.done()):
                self._send(self._follow, path=result.path)
        return None
