import json
from pathlib import Path

import pytest
import yaml

from astar_planner.errors import InputError
from astar_planner.ros.bringup.parameter_files import flat
from astar_planner.ros.nav2.stack import plan_stack
from astar_planner.ros.nav2.translation import translate

SHIPPED = Path(__file__).parents[3] / "config" / "nav2.yaml"
COSTMAP = """
robot_radius: 0.3
robot_base_frame: chassis
track_unknown_space: true
update_frequency: 2.0
plugins: [walls, seen, spare, sonar, margin]
filters: [zones]
walls: {plugin: "nav2_costmap_2d::StaticLayer", map_topic: /site}
seen:
  plugin: nav2_costmap_2d/VoxelLayer
  max_obstacle_height: 1.5
  observation_sources: front camera wiper
  front: {topic: /front, obstacle_max_range: 4, clearing: true, inf_is_valid: true}
  camera: {data_type: PointCloud2, min_obstacle_height: 0.15, max_obstacle_height: 1.8}
  wiper: {topic: /wiper, marking: false}
spare: {plugin: "nav2_costmap_2d::ObstacleLayer", enabled: false, observation_sources: back}
sonar: {plugin: "nav2_costmap_2d::RangeSensorLayer"}
margin: {plugin: "nav2_costmap_2d::InflationLayer", inflation_radius: 0.9}
zones: {plugin: "nav2_costmap_2d::KeepoutFilter", filter_info_topic: /zones}
"""


def translated(server="{}", **changes):
    return translate(
        dict(flat(yaml.safe_load(COSTMAP))) | changes, dict(flat(yaml.safe_load(server)))
    )


def stack_of(tmp_path, *servers, missing=(), text="", **options):
    tree = {"global_costmap": {"global_costmap": {"ros__parameters": yaml.safe_load(COSTMAP)}}}
    tree |= {name: {"ros__parameters": {"use_sim_time": True}} for name in servers}
    file = tmp_path / "nav2.yaml"
    file.write_text(yaml.safe_dump(tree) + text)
    return plan_stack(file, lambda package: package not in missing, **options)


def test_the_robot_its_sensors_and_its_zones_carry_over():
    result = translated("GridBased: {allow_unknown: false}")
    assert result.map_topic == "/site"
    assert result.parameters == {
        "base_frame": "chassis",
        "robot_radius_m": 0.3,
        "inflation_radius_m": 0.9,
        "cost_scaling": 10.0,
        "keepout_info_topic": "/zones",
        "scan_topics": "/front",
        "cloud_topics": "camera",
        "optional_topics": "/front camera",
        "cloud_heights_in_map": True,
        "min_obstacle_height_m": 0.15,
        "max_obstacle_height_m": 1.5,
        "mark_range_m": 4,
        "clear_range_m": 3.0,
        "planner_ids": "GridBased",
        "input_wait_s": 1.0,
        "allow_unknown": False,
        "goal_tolerance_m": 0.5,
    }


def test_a_source_that_nav2_would_wait_for_is_required():
    result = translated(**{"seen.camera.expected_update_rate": 0.5})
    assert result.parameters["optional_topics"] == "/front"


def test_whatever_has_no_effect_is_listed():
    result = translated("{GridBased: {use_astar: true}, robot_radius: 1.0}")
    assert set(result.ignored) == {
        "global_costmap.update_frequency",
        "global_costmap.seen.front.inf_is_valid",
        "global_costmap.seen.wiper.topic",
        "global_costmap.spare.observation_sources",
        "planner_server.GridBased.use_astar",
        "planner_server.robot_radius",
    }
    assert result.warnings == ["global_costmap.sonar (RangeSensorLayer) has no effect here."]


def test_a_footprint_replaces_the_radius_and_grows_by_its_padding():
    corners = [[0.5, 0.2], [-0.3, 0.2], [-0.3, -0.2], [0.5, -0.2]]
    result = translated(footprint=str(corners), footprint_padding=0.05)
    padded = [[0.55, 0.25], [-0.35, 0.25], [-0.35, -0.25], [0.55, -0.25]]
    assert json.loads(result.parameters["footprint"]) == padded
    assert "global_costmap.robot_radius" in result.ignored


def test_unknown_space_that_nav2_does_not_track_may_be_crossed():
    result = translated("GridBased: {allow_unknown: false}", track_unknown_space=False)
    assert result.parameters["allow_unknown"] is True


def test_every_keepout_filter_is_taken():
    doors = {"doors.plugin": "nav2_costmap_2d::KeepoutFilter", "doors.filter_info_topic": "doors"}
    first = translated().parameters["keepout_info_topic"]
    both = translated(filters=["zones", "doors"], **doors).parameters["keepout_info_topic"]
    assert both.split() == [first, "doors"]


def test_a_car_stays_a_car():
    result = translated("""
        planner_plugins: [Car]
        Car: {plugin: "nav2_smac_planner::SmacPlannerHybrid", minimum_turning_radius: 0.8,
              motion_model_for_search: REEDS_SHEPP}""")
    car = {"algorithm": "lattice", "motion_model": "car", "min_turning_radius_m": 0.8}
    assert (
        car | {"allow_reversing": True, "planner_ids": "Car"}
    ).items() <= result.parameters.items()


def test_a_smac_control_set_gives_the_motion_model(tmp_path):
    file = tmp_path / "set.json"
    file.write_text('{"lattice_metadata": {"motion_model": "omni", "turning_radius": 1.0}}')
    server = (
        f"GridBased: {{plugin: nav2_smac_planner/SmacPlannerLattice, lattice_filepath: {file}}}"
    )
    assert translated(server).parameters["motion_model"] == "omnidirectional"


def test_our_own_parameters_outrank_what_is_derived():
    result = translated("{robot_radius_m: 0.4, smooth: false}")
    assert (result.parameters["robot_radius_m"], result.parameters["smooth"]) == (0.4, False)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"robot_radius": "wide"}, "global_costmap.robot_radius must be a number"),
        ({"robot_radius": -1.0}, "robot_radius_m must be"),
        ({"footprint": "[[1, 2]"}, "footprint"),
        ({"plugins": ["margin"]}, "no static layer"),
        ({"plugins": ["walls", "typo"]}, "global_costmap.typo is listed"),
        ({"plugins": [1]}, "a list of names"),
        ({"zones.enabled": "KEEPOUT"}, "zones.enabled must be true or false"),
        ({"seen.front.data_type": "Range"}, "not LaserScan or PointCloud2"),
    ],
)
def test_a_file_that_cannot_work_is_refused_with_the_cause(changes, words):
    with pytest.raises(InputError, match=words):
        translated(**changes)


def test_only_servers_in_both_the_file_and_the_installation_start(tmp_path):
    wildcard = "/**: {ros__parameters: {enable_stamped_cmd_vel: true}}"
    names = "smoother_server", "route_server", "amcl"
    stack = stack_of(tmp_path, *names, missing=["nav2_route"], text=wildcard)
    (servers,) = stack.servers.values()
    assert [server.package for server in servers] == ["nav2_smoother", "astar_planner"]
    assert "Skipped route_server: nav2_route is not installed." in stack.warnings
    assert stack.parameters["/smoother_server"]["ros__parameters"]["enable_stamped_cmd_vel"]


@pytest.mark.parametrize("section", ["controller_server", "bt_navigator"])
def test_a_file_that_drives_gets_the_servers_that_need_no_section(tmp_path, section):
    """TurtleBot 3's file for Humble has the outdated recoveries_server, and no behavior_server."""
    (servers,) = stack_of(tmp_path, section, "recoveries_server").servers.values()
    assert [server.name for server in servers] == [
        "controller_server",
        "smoother_server",
        "planner_server",
        "behavior_server",
        "bt_navigator",
        "waypoint_follower",
    ]


@pytest.mark.parametrize(("namespace", "prefix"), [("", "/"), ("r1", "/r1/"), ("/a/b", "/a/b/")])
def test_the_local_costmaps_relative_topics_are_the_robots(tmp_path, namespace, prefix):
    text = """local_costmap: {local_costmap: {ros__parameters: {
        seen: {observation_sources: front rear top, front: {topic: scan}, top: {topic: /top}},
        walls: {map_topic: map}, spare: {map_topic: ""}, sonar: {topics: [left, ~/right]},
        zones: {filter_info_topic: zones}, global_frame: odom}}}"""
    stack = stack_of(tmp_path, "controller_server", text=text, namespace=namespace)
    assert stack.parameters[f"{prefix}local_costmap/local_costmap"]["ros__parameters"] == {
        "seen.observation_sources": "front rear top",
        "seen.front.topic": f"{prefix}scan",
        "seen.rear.topic": f"{prefix}rear",
        "seen.top.topic": "/top",
        "walls.map_topic": f"{prefix}map",
        "spare.map_topic": "",
        "sonar.topics": [f"{prefix}left", "~/right"],
        "zones.filter_info_topic": f"{prefix}zones",
        "global_frame": "odom",
        "use_sim_time": False,
    }


@pytest.mark.parametrize("monitor", [[], ["collision_monitor"]])
@pytest.mark.parametrize("smoother", [[], ["velocity_smoother"]])
def test_commands_reach_cmd_vel_through_whichever_servers_run(tmp_path, smoother, monitor):
    stack = stack_of(tmp_path, "controller_server", "behavior_server", *smoother, *monitor)
    wiring = {at.name: dict(at.remappings) for at in stack.servers["lifecycle_manager_navigation"]}
    topic = wiring["controller_server"]["cmd_vel"]
    assert wiring["behavior_server"]["cmd_vel"] == topic
    if smoother:
        assert wiring["velocity_smoother"]["cmd_vel"] == topic != "cmd_vel"
        topic = wiring["velocity_smoother"]["cmd_vel_smoothed"]
    if monitor:
        assert (
            stack.parameters["/collision_monitor"]["ros__parameters"]["cmd_vel_in_topic"] == topic
        )
    assert (topic == "cmd_vel") == (not monitor)


def test_the_launch_arguments_reach_every_server(tmp_path):
    stack = stack_of(tmp_path, "bt_navigator", "amcl", namespace="r1", map_file="/site.yaml")
    values = {name: each["ros__parameters"] for name, each in stack.parameters.items()}
    assert not any(each["use_sim_time"] for each in values.values())
    assert values["/r1/map_server"]["yaml_filename"] == "/site.yaml" and "/r1/amcl" in values
    assert values["/r1/bt_navigator"]["default_server_timeout"] == 500


def test_the_shipped_file_is_used_in_full_however_it_is_saved(tmp_path):
    saved = tmp_path / "saved.yaml"
    saved.write_bytes(b"\xef\xbb\xbf" + SHIPPED.read_bytes().replace(b"\n", b"\r\n"))
    clean, windows = (plan_stack(file, lambda _: True) for file in (SHIPPED, saved))
    assert clean == windows and clean.planner.ignored == clean.warnings == []


def test_the_shipped_file_has_the_plugins_that_kilteds_trees_ask_for():
    values = plan_stack(SHIPPED, lambda _: True).parameters["/controller_server"]["ros__parameters"]
    for kind, name in (("controller", "FollowPath"), ("goal_checker", "general_goal_checker")):
        assert values[f"{kind}_plugins"] == [name] and f"{name}.plugin" in values
    assert "progress_checker_plugins" not in values  # the default has the name that they ask for


def test_a_file_that_is_not_nav2s_is_refused_by_name():
    with pytest.raises(InputError, match=r"planner\.yaml: It has no global_costmap"):
        plan_stack(SHIPPED.with_name("planner.yaml"), lambda _: True)
