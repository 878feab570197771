"""All of gazebo.launch.py but Gazebo: our simulator sends what the bridge would."""

import sys

import pytest
from ament_index_python import get_packages_with_prefixes
from nav_msgs.msg import Odometry

ROS_SIDE = """
import runpy, sys
from launch import LaunchDescription, LaunchService
ros_side = runpy.run_path(sys.argv[1])["ros_side"]
arguments = dict(world="", map="", params_file="", rviz="false", start="1.2 1.2 0")
service = LaunchService(noninteractive=True)
service.include_launch_description(
    LaunchDescription(ros_side(arguments | {"localization": sys.argv[2]}))
)
service.run()
"""


@pytest.fixture
def rig(ros):
    """Gazebo's topics have no namespace."""
    from dds import Rig

    rig = Rig("/")
    yield rig
    rig.close()


@pytest.mark.parametrize(
    ("localization", "package"),
    [("truth", "tf2_ros"), ("amcl", "nav2_amcl"), ("slam", "slam_toolbox")],
)
def test_each_localization_completes_the_tf_tree(
    rig, installed, share, tmp_path, localization, package
):
    if package not in get_packages_with_prefixes():
        pytest.skip(f"{package} is not installed.")
    rig.start(".simulator.node", publish_tf=True, odometry_only=True, publish_clock=True)
    file = share / "launch" / "gazebo.launch.py"
    rig.run([sys.executable, "-c", ROS_SIDE, file, localization], env=installed, cwd=tmp_path)
    planner, simulator = rig.statuses("astar_planner"), rig.statuses("simulator")
    truth = rig.record(Odometry, "odom", 1)
    planner.expect("IDLE")
    rig.send_goal(3.2, 1.4)
    planner.expect("ARRIVED")
    position = truth[-1].pose.pose.position
    assert (position.x, position.y) == pytest.approx((3.2, 1.4), abs=0.3)
    assert simulator.values["collisions"] == "0"
    for name, namespace in rig.node.get_node_names_and_namespaces():
        if namespace == "/" and name in ("astar_planner", "path_follower", "amcl", "slam_toolbox"):
            assert "/clock" in dict(
                rig.node.get_subscriber_names_and_types_by_node(name, namespace)
            )
