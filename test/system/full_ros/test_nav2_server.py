"""The stand-in for planner_server, through real nav2_msgs clients."""

import signal

import numpy as np
import pytest

pytest.importorskip("nav2_msgs")
pytest.importorskip("bond")

from action_msgs.msg import GoalStatus
from bond.msg import Status as Heartbeat
from dds import poses_of, stamped
from geometry_msgs.msg import Point32, PointStamped, Polygon, PolygonStamped
from nav2_msgs import srv
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from nav2_msgs.msg import Costmap, CostmapFilterInfo
from nav2_msgs.srv import ClearEntireCostmap, GetCostmap, IsPathValid
from nav2_rig import Action, change_state, goal_list
from nav_msgs.msg import OccupancyGrid, Path
from rcl_interfaces.srv import GetParameters
from scenes import room
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from astar_planner import Grid
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import grid_message

SUCCEEDED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED
ROOM = room(10, 4, (4, 3, 5.5, 4), (8, 0, 8.2, 4))  # a block, and a wall across the far end
TRIP = {"start": stamped(1, 2), "use_start": True, "goal": stamped(7, 2, 1)}
COST_SERVICE = getattr(srv, "GetCosts", None) or getattr(srv, "GetCost", None)
IS_LYRICAL = hasattr(ComputePathToPose.Goal(), "viapoints")


def publish_grid(rig, topic, grid):
    rig.send(topic, grid_message(grid, Header(frame_id="map")), LATCHED)


def start_server(rig, grid=None, **parameters):
    """Active. Given a grid, it has that map and no robot."""
    if grid:
        parameters["scan_topics"] = ""
    rig.start(".nav2.planner_server", **parameters)
    assert change_state(rig, "planner_server", "configure", "activate")
    if grid:
        publish_grid(rig, "map", grid)
        rig.wait(lambda: raw_costmap(rig).metadata.size_x, "the map to be taken in")
    return Action(rig, ComputePathToPose, "compute_path_to_pose")


def raw_costmap(rig):
    return rig.call(GetCostmap, "global_costmap/get_costmap").map


def through(rig):
    return Action(rig, ComputePathThroughPoses, "compute_path_through_poses")


def assert_fails(outcome, code, words=""):
    status, result = outcome
    assert status == ABORTED and not result.path.poses
    if hasattr(result, "error_code"):
        assert result.error_code == getattr(result, code)
    assert words in getattr(result, "error_msg", words)


def is_valid(rig, path):
    return rig.call(IsPathValid, "is_path_valid", IsPathValid.Request(path=path))


def test_goals_are_served_and_the_bond_beats_only_while_active(rig):
    process = rig.start(".nav2.planner_server", scan_topics="")
    to_pose = Action(rig, ComputePathToPose, "compute_path_to_pose")
    beats = rig.record(Heartbeat, "bond", 100)
    publish_grid(rig, "map", ROOM)
    assert not change_state(rig, "planner_server", "activate")
    for _ in range(2):
        assert not to_pose.client.server_is_ready()
        assert change_state(rig, "planner_server", "configure")
        assert not to_pose.send(**TRIP).accepted
        assert change_state(rig, "planner_server", "activate")
        assert to_pose.run(**TRIP)[0] == SUCCEEDED
        rig.wait(lambda: beats and beats[-1].active and beats[-1].id == "planner_server")
        assert change_state(rig, "planner_server", "deactivate")
        assert not to_pose.send(**TRIP).accepted
        rig.wait(lambda: not beats[-1].active, "the bond to end")
        assert change_state(rig, "planner_server", "cleanup")
        rig.wait(lambda: not to_pose.client.server_is_ready(), "the action to go")
    assert len({beat.instance_id for beat in beats}) == 2
    assert rig.node.count_subscribers("goal_pose") == 0
    assert change_state(rig, "planner_server", "unconfigured_shutdown")
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 0


def test_both_actions_give_paths_and_every_error_code(rig):
    to_pose, via = start_server(rig, ROOM, input_wait_s=0.1), through(rig)
    status, result = to_pose.run(**TRIP, planner_id="GridBased")
    poses = poses_of(result.path)
    assert status == SUCCEEDED and result.path.header.frame_id == "map"
    assert poses[0, :2] == pytest.approx((1, 2)) and poses[-1] == pytest.approx((7, 2, 1))
    start = {"start": TRIP["start"], "use_start": True}
    status, result = via.run(**start, goals=goal_list(stamped(3, 1), stamped(6.5, 3)))
    assert status == SUCCEEDED and [3, 1] in poses_of(result.path)[:, :2].tolist()

    for code, words, changes in [
        ("INVALID_PLANNER", "'Smac'", {"planner_id": "Smac"}),
        ("TF_ERROR", "'moon'", {"goal": stamped(7, 2, frame="moon")}),
        ("TF_ERROR", "initial pose", {"use_start": False}),
        ("START_OUTSIDE_MAP", "off the map", {"start": stamped(-2, 2)}),
        ("GOAL_OUTSIDE_MAP", "off the map", {"goal": stamped(20, 2)}),
        ("START_OCCUPIED", "inside an obstacle", {"start": stamped(4.75, 3.6)}),
        ("GOAL_OCCUPIED", "inside an obstacle", {"goal": stamped(4.75, 3.6)}),
        ("NO_VALID_PATH", "No route", {"goal": stamped(9, 2)}),
    ]:
        fields = TRIP | changes
        assert_fails(to_pose.run(**fields), code, words)
        goals = goal_list(stamped(2, 2), fields.pop("goal"))
        assert_fails(via.run(**fields, goals=goals), code, words)
    assert_fails(via.run(**start), "NO_VIAPOINTS_GIVEN")


def test_every_request_of_a_burst_is_answered(rig):
    to_pose = start_server(rig, ROOM)
    *earlier, last = to_pose.statuses(to_pose.burst(60, **TRIP))
    assert last == SUCCEEDED and set(earlier) <= {SUCCEEDED, ABORTED}


def test_rviz_is_offered_the_planners_that_are_served(rig):
    to_pose = start_server(rig, ROOM, planner_ids="GridBased Smac")
    request = GetParameters.Request(names=["planner_plugins"])
    (offered,) = rig.call(GetParameters, "planner_server/get_parameters", request).values
    assert offered.string_array_value == ["GridBased", "Smac"]
    assert to_pose.run(**TRIP, planner_id="Smac")[0] == SUCCEEDED


@pytest.mark.skipif(not COST_SERVICE, reason="Humble has no cost service.")
def test_the_cost_service_agrees_with_the_costmap(rig):
    start_server(rig, ROOM, footprint="[[0.6, 0.2], [-0.2, 0.2], [-0.2, -0.2], [0.6, -0.2]]")
    name, is_list = "global_costmap/get_cost_global_costmap", hasattr(srv, "GetCosts")

    def cost(x, y, yaw=0.0, use_footprint=False):
        if not is_list:
            request = COST_SERVICE.Request(use_footprint=use_footprint, x=x, y=y, theta=yaw)
            return rig.call(COST_SERVICE, name, request).cost
        request = COST_SERVICE.Request(use_footprint=use_footprint, poses=[stamped(x, y, yaw)])
        response = rig.call(COST_SERVICE, name, request)
        return response.costs[0] if response.success else -1

    costs = np.reshape(raw_costmap(rig).data, ROOM.occupancy.shape)
    row = [cost(x, 2.025) for x in (6.025, 7.625, 7.925, 8.025)]
    assert row == costs[40, [120, 152, 158, 160]].tolist() and len(set(row)) == 4
    assert cost(-1.0, 2.0) == cost(np.nan, 2.0) == -1
    assert cost(7.5, 2.0, 0.0, use_footprint=True) == 254  # its nose is in the wall
    assert cost(7.525, 2.0, np.pi, use_footprint=True) == costs[40, 154]  # its tail is the nearest
    assert cost(0.1, 2.0, use_footprint=True) == cost(2.0, 2.0, np.nan, use_footprint=True) == 254


@pytest.mark.skipif(not IS_LYRICAL, reason="These fields came with Lyrical.")
def test_viapoints_are_passed_in_order_and_services_say_whether_they_succeeded(rig):
    to_pose = start_server(rig, ROOM)
    path = to_pose.run(**TRIP, viapoints=[stamped(6, 1), stamped(2, 3)])[1].path
    points = poses_of(path)[:, :2].tolist()
    assert 0 < points.index([6, 1]) < points.index([2, 3]) < points.index([7, 2])
    assert is_valid(rig, path).success and not is_valid(rig, Path()).success
    blocked = is_valid(rig, Path(poses=[stamped(7, 2), stamped(9, 2)]))
    assert blocked.success and not blocked.is_valid

    assert rig.call(ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap").success
    kind, name = srv.ClearCostmapAroundPose, "global_costmap/clear_around_pose_global_costmap"
    assert rig.call(kind, name, kind.Request(pose=stamped(1, 1))).success
    assert not rig.call(kind, name, kind.Request(pose=stamped(1, 1, frame="moon"))).success


def test_a_search_out_of_time_is_a_timeout(rig):
    to_pose = start_server(rig, ROOM, time_limit_s=0.000002)
    assert_fails(to_pose.run(**TRIP), "TIMEOUT", "time_limit_s")


def test_a_long_search_can_be_cancelled_preempted_or_deactivated(rig):
    # With so little memory, iterative deepening does not get round a wall while a test waits.
    wall = room(10, 10, (5, 0, 5.2, 9))
    to_pose = start_server(rig, wall, algorithm="ida", search_memory_mb=0.05, time_limit_s=3600)
    via = through(rig)
    quick = TRIP | {"goal": stamped(1.1, 2)}

    def begin():
        handle = to_pose.send(**TRIP)
        rig.spin(0.3)
        assert handle.status == GoalStatus.STATUS_EXECUTING
        return handle

    slow = begin()
    queued = via.send(start=TRIP["start"], use_start=True, goals=goal_list(quick["goal"]))
    assert queued.accepted and slow.status == GoalStatus.STATUS_EXECUTING
    slow.cancel_goal_async()
    assert to_pose.outcome(slow)[0] == GoalStatus.STATUS_CANCELED
    assert via.outcome(queued)[0] == SUCCEEDED

    slow = begin()
    assert to_pose.run(**quick)[0] == SUCCEEDED
    assert_fails(to_pose.outcome(slow), "NONE", "newer request")

    slow = begin()
    assert change_state(rig, "planner_server", "deactivate")
    assert_fails(to_pose.outcome(slow), "NONE", "deactivated")


def test_keepout_zones_are_awaited_then_kept_out_of(rig):
    to_pose = start_server(rig, ROOM, keepout_info_topic="zones_info", input_wait_s=0.5)
    assert_fails(to_pose.run(**TRIP), "TIMEOUT", "'zones_info'")
    rig.send("zones_info", CostmapFilterInfo(filter_mask_topic="zones", multiplier=1.0), LATCHED)
    mask = np.zeros((4, 10), np.int8)
    mask[1:, 2], mask[:, 6] = 100, 80  # a zone, and a strip that is only costly
    publish_grid(rig, "zones", Grid(mask, 1.0))
    status, result = to_pose.run(**TRIP)
    x, y, _ = poses_of(result.path).T
    assert status == SUCCEEDED and y[(x > 2) & (x < 3)].max() < 1 - 0.22


def test_with_a_robot_it_repairs_validates_publishes_and_refuses_stale_inputs(rig):
    simulator = rig.start(".simulator.node", publish_tf=True)
    to_pose, status = start_server(rig), rig.statuses("planner_server")
    plans = rig.record(Path, "plan", 1)
    grids = rig.record(OccupancyGrid, "global_costmap/costmap")
    raw = rig.record(Costmap, "global_costmap/costmap_raw")
    footprints = rig.record(PolygonStamped, "global_costmap/published_footprint", 1)
    status.expect("IDLE", "Ready")
    goal = stamped(6, 1.2)
    first = to_pose.run(goal=goal)[1].path
    assert is_valid(rig, first).is_valid and not is_valid(rig, Path()).is_valid

    box = PointStamped()
    box.point.x, box.point.y = 3.0, 1.2
    rig.send("clicked_point", box)
    blocked = rig.wait(lambda: is_valid(rig, first).invalid_pose_indices, "the box to be seen")
    assert poses_of(first)[blocked, 0] == pytest.approx(2.75, abs=0.45)
    rig.call(ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap")
    second = to_pose.run(goal=goal)[1].path
    assert np.hypot(*(poses_of(second)[:, :2] - (2.75, 1.2)).T).min() > 0.4
    rig.wait(lambda: plans and plans[-1] == second, "the path on `plan`")
    rig.wait(
        lambda: {"searches by D* Lite", "searches by guided A*"} & set(status.values), "a repair"
    )

    rig.wait(lambda: raw and 254 in raw[-1].data[24 * 360 + 52 : 24 * 360 + 58], "the box")
    assert (raw[-1].metadata.size_x, raw[-1].metadata.size_y) == (360, 220)
    assert {0, 99, 100} <= set(rig.wait(lambda: grids)[-1].data)
    corners = np.array([(at.x, at.y) for at in rig.wait(lambda: footprints)[-1].polygon.points])
    assert np.hypot(*(corners - 1.2).T) == pytest.approx(0.22, abs=1e-3)
    triangle = [Point32(x=x, y=y) for x, y in ((0.4, 0.0), (-0.2, 0.2), (-0.2, -0.2))]
    rig.send("global_costmap/footprint", Polygon(points=triangle))
    rig.wait(lambda: len(footprints[-1].polygon.points) == 3, "the new footprint")

    simulator.send_signal(signal.SIGINT)
    status.expect("STALE_POSE")
    assert_fails(to_pose.run(goal=goal), "TIMEOUT", "s old")
    assert not is_valid(rig, second).is_valid


def test_a_silent_sensor_is_named_and_gives_no_path(rig):
    rig.start(".simulator.node", publish_tf=True)
    to_pose = start_server(rig, scan_topics="scan rear", input_wait_s=0.2)
    rig.statuses("planner_server").expect("NO_SCAN")
    assert_fails(to_pose.run(**TRIP), "TIMEOUT", "'rear'")


def test_an_optional_sensor_is_required_once_it_has_had_a_publisher(rig):
    rig.start(".simulator.node", publish_tf=True)
    to_pose = start_server(rig, scan_topics="scan rear", optional_topics="rear", input_wait_s=0.2)
    status = rig.statuses("planner_server")
    status.expect("IDLE", "Nobody publishes 'rear'")
    assert to_pose.run(goal=stamped(4.6, 1.2))[0] == SUCCEEDED
    driver = rig.publisher(LaserScan, "rear")
    status.expect("NO_SCAN", "'rear'")
    rig.node.destroy_publisher(driver)
    rig.spin(1.5)
    assert_fails(to_pose.run(goal=stamped(4.6, 1.2)), "TIMEOUT", "'rear'")
