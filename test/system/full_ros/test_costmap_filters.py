"""Nav2's keepout and speed filters, on the planner node with its default parameters."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("nav2_msgs")

from ament_index_python import get_package_prefix
from dds import poses_of
from nav2_msgs.msg import CostmapFilterInfo
from nav2_rig import change_state, needs
from nav_msgs.msg import OccupancyGrid
from nav_msgs.msg import Path as PathMessage
from std_msgs.msg import Header

from astar_planner.maps import Grid
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import grid_message
from astar_planner.sim.warehouse import START

GOAL = START.x + 5, START.y
MAP_FILE = "{{image: zone.png, resolution: 0.1, origin: [{}, {}, 0], negate: 0, {}}}"


@pytest.fixture
def status(rig):
    """That of a planner whose robot stands, with a goal 5 m straight ahead."""
    rig.start(".simulator.node")
    rig.start("", odom_topic="odom", max_speed_m_s=1.0)
    status = rig.statuses("astar_planner")
    status.expect("IDLE")
    rig.send_goal(*GOAL)
    status.expect("OK")
    return status


def announce(rig, topic, kind, mask_topic, base=0.0, multiplier=1.0):
    """From a publisher of its own, as a server of its own would."""
    info = CostmapFilterInfo(type=kind, filter_mask_topic=mask_topic)
    info.base, info.multiplier = base, multiplier
    rig.node.create_publisher(CostmapFilterInfo, topic, LATCHED).publish(info)


def serve(rig, topic, grid):
    rig.publisher(OccupancyGrid, topic, LATCHED).publish(grid_message(grid, Header()))


def square(x, value=100, cells=1):
    """0.4 m wide, across the straight way."""
    return Grid(np.full((cells, cells), value), 0.4 / cells, (x - 0.2, START.y - 0.2))


def await_path_round(rig, *zones):
    paths = rig.record(PathMessage, "plan")

    def is_round_them():
        poses = poses_of(paths[-1])[:, :2] if paths else []
        gaps_m = (np.abs(poses - (x, START.y)).max(axis=1).min() - 0.2 for x in zones)
        return len(poses) and min(gaps_m) > 0.15

    rig.wait(is_round_them, f"a path round {zones}", 20)


@needs("nav2_map_server")
def test_nav2s_own_servers_are_obeyed_as_they_come(rig, status, tmp_path):
    Image.fromarray(np.zeros((4, 4), np.uint8)).save(tmp_path / "zone.png")
    thresholds = "free_thresh: 0.2, occupied_thresh: 0.65"
    (tmp_path / "zone.yaml").write_text(MAP_FILE.format(2.8, START.y - 0.2, thresholds))

    def start(program, name, *rules):
        path = Path(get_package_prefix("nav2_map_server"), "lib", "nav2_map_server", program)
        names = "-r", f"__ns:={rig.namespace}", "-r", f"__node:={name}"
        rig.run([path, "--ros-args", *names, *(word for rule in rules for word in ("-p", rule))])
        assert change_state(rig, name, "configure", "activate")

    start("costmap_filter_info_server", "info_server")
    assert status.expect("NO_MAP", "'filter_mask'").endswith("Start the map_server for the mask.")
    rules = f"yaml_filename:={tmp_path / 'zone.yaml'}", "topic_name:=filter_mask"
    start("map_server", "mask_server", *rules)
    await_path_round(rig, 3.0)


def test_keepout_masks_of_any_size_all_hold_together(rig, status):
    serve(rig, "keepout", square(2.6))
    for topic, x, cells in (("first", 3.8, 2), ("second", 5.0, 16)):
        announce(rig, "keepout_costmap_filter_info", 0, topic)
        status.expect("NO_MAP", f"'{topic}'")
        serve(rig, topic, square(x, cells=cells))
    await_path_round(rig, 2.6, 3.8, 5.0)

    announce(rig, "costmap_filter_info", 0, "no topic")
    status.expect("NO_MAP", "'no topic' is not a topic name")
    announce(rig, "costmap_filter_info", 0, "first")
    status.expect("OK")


def test_a_filters_type_says_what_its_mask_is_and_the_lowest_limit_holds(rig, status):
    def await_speed(m_s):
        wanted = pytest.approx(5 / m_s, rel=0.05)
        rig.wait(lambda: float(status.values["time left (s)"] or 0) == wanted, f"{m_s} m/s", 20)

    await_speed(1.0)
    announce(rig, "costmap_filter_info", 3, "lights")  # a binary filter
    announce(rig, "costmap_filter_info", 2, "zones", base=0.1, multiplier=0.001)
    status.expect("NO_MAP", "'zones'")
    serve(rig, "zones", Grid([[100]], 30.0))
    await_speed(0.2)
    announce(rig, "speed_costmap_filter_info", 1, "more")
    serve(rig, "more", Grid([[10]], 30.0))
    await_speed(0.1)
    serve(rig, "more", Grid([[50]], 30.0))
    await_speed(0.2)
