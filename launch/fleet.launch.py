"""Four simulated robots, their followers, the fleet node and RViz. See docs/fleets.md."""

from launch.action import Action
from launch.launch_description import LaunchDescription

from astar_planner.ros.bringup.launching import (
    Arguments,
    argument,
    description,
    is_true,
    node,
    shipped,
)

# Two leave the warehouse's office as two enter it, through a door that takes one at a time.
PLACES = {
    "robot1": ("14.8 9.8 -1.57", "12.2 6.4 3.14"),
    "robot2": ("16.9 9.8 -1.57", "16.9 5.6 -1.57"),
    "robot3": ("12.4 3.6 0", "16.9 9.8 1.57"),
    "robot4": ("14.7 3.2 1.57", "14.8 9.8 1.57"),
}
SPEED_M_S = 0.5


def generate_launch_description() -> LaunchDescription:
    declared = [
        argument("goals", "true", "Whether the robots set off at once, or wait for your goals."),
        argument("walkers", "0", "How many people stroll among the robots."),
        argument("namespace", "", "For every node and topic."),
        argument("rviz", "true", "Whether to open RViz."),
    ]
    return description(declared, nodes)


def nodes(arguments: Arguments) -> list[Action]:
    namespace, robots = arguments["namespace"], " ".join(PLACES)
    starts, goals = ("; ".join(places) for places in zip(*PLACES.values(), strict=True))
    fleet = {"robots": robots, "odom_topic": "odom", "speed_m_s": SPEED_M_S}
    if is_true(arguments, "goals"):
        fleet["goals"] = goals
    simulator = {"robots": robots, "starts": starts, "walkers": int(arguments["walkers"])}
    follower = {"odom_topic": "odom", "max_speed_m_s": SPEED_M_S}
    actions: list[Action] = [
        node("simulator_node", simulator, namespace),
        node("fleet_node", fleet, namespace),
        *(node("follower_node", follower, f"{namespace}/{name}") for name in PLACES),
    ]
    if is_true(arguments, "rviz"):
        view = ["-d", str(shipped("config/fleet.rviz"))]
        # The robots need no TF here, but RViz warns until its fixed frame is in a tree.
        frames = ["--frame-id", "map", "--child-frame-id", "floor"]
        actions.append(
            node("static_transform_publisher", {}, namespace, "tf2_ros", arguments=frames)
        )
        actions.append(node("rviz2", {}, namespace, "rviz2", arguments=view))
    return actions
