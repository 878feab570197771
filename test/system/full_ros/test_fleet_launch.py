import pytest
from dds import poses_of
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import Path
from std_msgs.msg import Header

from astar_planner import Grid
from astar_planner.ros.convert.messages import grid_message


def test_the_fleet_demo_brings_four_robots_through_one_door(rig, launch):
    launch("fleet.launch.py", rviz="false", namespace=rig.namespace)
    simulator = rig.statuses("simulator")
    robots = [rig.statuses(f"robot{number}/astar_planner") for number in range(1, 5)]
    for robot in robots:
        robot.expect("ARRIVED", within_s=120)
    assert simulator.values["collisions"] == "0"
    assert any("WAITING" in robot.names() for robot in robots)


def test_the_node_takes_poses_from_tf_and_obeys_patches_and_keepout_zones(rig):
    rig.start(".simulator.node", robots="a b", starts="1.2 1.2 0; 1.2 9 0", publish_tf=True)
    rig.start(".fleet.node", robots="a b", settle_s=0.2, patience_s=0.5)
    robot, paths = rig.statuses("a/astar_planner"), rig.record(Path, "a/plan")
    robot.expect("IDLE")
    rig.send_goal(3.5, 1.2, topic="a/goal_pose")
    rig.wait(lambda: paths and len(paths[-1].poses) > 1, "a path")
    assert poses_of(paths[-1])[0, :2] == pytest.approx((1.2, 1.2))

    def patch(value):
        return OccupancyGridUpdate(x=60, y=14, width=20, height=20, data=[value] * 400)

    rig.send("map_updates", patch(100))
    robot.expect("GOAL_BLOCKED")
    rig.wait(lambda: not paths[-1].poses, "a stop")
    rig.send("map_updates", patch(0))
    rig.wait(lambda: paths[-1].poses, "a new path")

    zone = Grid([[100]], 1.0, (3.0, 0.7))
    rig.send("keepout", grid_message(zone, Header(frame_id="elsewhere")))
    robot.expect("NOT_READY", "Refused the keepout")
    rig.send("keepout", grid_message(zone, Header(frame_id="map")))
    robot.expect("GOAL_BLOCKED", "keepout zone")
