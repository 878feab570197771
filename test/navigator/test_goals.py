"""Goals and starts."""

import math
import threading

import numpy as np
import pytest
import reference
from bench import Bench
from scenes import POINT_ROBOT, room, scene
from scipy import ndimage

from astar_planner import Grid, Planner, Settings, Status
from astar_planner.costmap.layered import Layer
from astar_planner.geometry.pose import Pose
from astar_planner.navigator import State
from astar_planner.sim import SimulatedRobot, World
from astar_planner.sim.closed_loop import ClosedLoop

DOOR = (4, 1.5, 4.2, 2.5)


def two_rooms():
    return room(8, 4, (4, 0, 4.2, 1.5), (4, 2.5, 4.2, 4))


def mask(*boxes):
    grid = room(8, 4, *boxes)
    grid.occupancy[[0, -1]] = grid.occupancy[:, [0, -1]] = 0
    return grid


@pytest.mark.parametrize(
    ("goal", "status"),
    [
        ((1000, 1000), Status.OFF_MAP),
        ((-3, 2), Status.OFF_MAP),
        ((math.nan, 1), State.BAD_GOAL),
        ((1, math.inf, 0), State.BAD_GOAL),
        ((6.5, 2), Status.GOAL_BLOCKED),
    ],
)
def test_a_failed_goal_replaces_the_old_path_with_a_named_stop(goal, status):
    bench = Bench(room(8, 4, (6, 1.5, 7, 2.5)), (1, 1))
    assert not bench.go(3, 3).is_stop
    for decision in (bench.go(*goal), bench.tick(5)):
        assert decision.is_stop and decision.status is status and decision.message
    assert bench.go(3, 3).status is Status.OK


def test_a_goal_beyond_a_walled_map_is_the_only_place_that_the_reason_names():
    assert "to (50.00, 3.00) is wide enough" in Bench(room(8, 4), (1, 1)).go(50, 3).message


def test_a_cancel_stops_the_robot_for_good():
    bench = Bench(two_rooms(), (1, 1))
    bench.go(7, 3)
    bench.navigator.cancel()
    assert all(bench.tick().is_stop for _ in range(20))
    assert bench.navigator.decision.status is Status.CANCELLED


def test_a_cancel_from_another_thread_interrupts_the_search():
    planner = Planner(room(200, 200, (100, 0, 100.1, 200)))
    timer = threading.Timer(0.01, planner.stop.cancel)
    timer.start()
    plan = planner.plan((50, 50), (150, 50))
    timer.join()
    assert plan.status is Status.CANCELLED and plan.expansions < 7_000_000 and not plan.found
    planner.stop.reset()
    assert planner.plan((50, 50), (52, 50)).status is Status.OK


def test_an_interrupted_search_leaves_no_path_and_is_run_again():
    bench = Bench(two_rooms(), (1, 1))
    bench.go(3, 3)
    bench.navigator.stop.cancel()
    assert bench.go(7, 3).is_stop
    bench.navigator.stop.reset()
    assert tuple(bench.tick().poses[-1, :2]) == (7, 3)


def test_out_of_time_is_not_reported_as_no_path():
    bench = Bench(room(40, 40, (20, 0, 20.2, 38)), (1, 1), time_limit_s=1e-5)
    decision = bench.go(39, 1)
    assert decision.status is Status.TIMED_OUT and "time_limit_s" in decision.message


def test_a_blocked_goal_stays_active_and_a_path_follows_when_the_door_reopens():
    bench = Bench(two_rooms(), (2, 2))
    assert bench.go(7, 2).status is Status.OK
    bench.solid(DOOR)
    decision = bench.tick()
    assert decision.is_stop and decision.status is Status.NO_PATH
    bench.tick(100)
    bench.solid(DOOR, 0)
    bench.assert_clear(bench.tick(2))


def test_retrying_a_blocked_goal_does_not_search_while_nothing_changes():
    bench = Bench(two_rooms(), (2, 2))
    bench.solid(DOOR)
    bench.go(7, 2)
    bench.tick(200)
    assert sum(bench.navigator.searches.by_method.values()) == 1


def test_a_goal_stopped_for_60_s_ends_and_never_restarts():
    bench = Bench(two_rooms(), (3.4, 2))
    bench.solid(DOOR)
    bench.go(7, 2)
    assert bench.tick(595).status is Status.NO_PATH
    decision = bench.tick(10)
    assert decision.status is State.GAVE_UP and "NO_PATH" in decision.message
    bench.solid(DOOR, 0)
    assert bench.tick(10).is_stop


def test_a_goal_does_not_outlive_the_limit_just_because_no_step_ran():
    bench = Bench(two_rooms(), (2, 2))
    bench.solid(DOOR)
    bench.go(7, 2)
    bench.solid(DOOR, 0)
    bench.world.time_s += 3600
    assert bench.tick().status is State.GAVE_UP


def test_arrival_is_reported_on_the_goals_heading_and_ends_the_goal():
    bench = Bench(two_rooms(), (1, 1))
    bench.go(2, 1, 1.5)
    assert bench.move_to(2, 1).status is Status.OK
    assert bench.move_to(2, 1, 1.5).status is Status.OK  # it is still turning
    decision = bench.tick(5)
    assert decision.status is State.ARRIVED and decision.is_stop
    assert bench.move_to(1, 1).is_stop and bench.navigator.goal is None


def test_a_goal_on_an_obstacle_moves_nearby_and_back_when_it_frees():
    bench = Bench(room(8, 4), (2, 2))
    bench.solid((4.1, 1.5, 4.6, 2.5))
    decision = bench.go(4, 2)
    offset_m = math.dist(decision.poses[-1, :2], (4, 2))
    assert decision.status is Status.NEAR_GOAL and 0.1 < offset_m <= 0.25
    assert f"{offset_m:.2f} m" in decision.message and "scan" in decision.message
    bench.solid((4.1, 1.5, 4.6, 2.5), 0)
    decision = bench.tick(2)
    assert decision.status is Status.OK and tuple(decision.poses[-1, :2]) == (4, 2)


def test_a_moved_goal_is_the_nearest_cell_that_the_robot_can_reach():
    grid, start, _ = scene("""
        S...##.#G
        ....#####
    """)
    planner = Planner(grid, Settings(robot_radius_m=0, inflation_radius_m=0, goal_tolerance_m=3))
    for plan in (planner.plan(start, (5.9, 0.5)), planner.replan(start)):
        assert plan.status is Status.NEAR_GOAL and tuple(plan.poses[-1, :2]) == (3.5, 0.5)


def test_tolerance_0_refuses_a_goal_on_an_obstacle():
    plan = Planner(two_rooms(), Settings(goal_tolerance_m=0)).plan((1, 1), (3.9, 1))
    assert plan.status is Status.GOAL_BLOCKED and "goal_tolerance_m" in plan.message


@pytest.mark.parametrize("allow_unknown", [False, True])
@pytest.mark.parametrize("inside", [0, -1])
def test_a_sealed_room_is_no_path(allow_unknown, inside):
    grid = room(8, 4, (5, 1, 7, 3))
    grid.occupancy[21:59, 101:139] = inside
    decision = Bench(grid, (1, 1), allow_unknown=allow_unknown).go(6, 2)
    assert decision.status is Status.NO_PATH and decision.is_stop


@pytest.mark.parametrize("layer", ["map itself", "keepout", "scan"])
def test_the_status_says_which_layer_blocks_the_way(layer):
    bench = Bench(room(8, 4, (4, 0, 4.2, 4)) if layer == "map itself" else two_rooms(), (2, 2))
    bench.solid((1, 0.6, 1.3, 0.9))  # seen, but not in the way
    bench.navigator.on_mask(Layer.KEEPOUT, mask(DOOR if layer == "keepout" else (6, 3, 7, 4)))
    bench.solid(DOOR, 100 * (layer != "keepout"))
    message = bench.go(7, 2).message
    assert [each for each in ("map itself", "keepout", "scan") if each in message] == [layer]


def clearances(plan, grid):
    return ndimage.distance_transform_edt(grid.occupancy < 65)[tuple(plan.cells.T)]


def test_a_robot_in_the_inscribed_band_is_led_out_and_never_nearer_an_obstacle(rng):
    grid = room(6, 6, (2, 2, 2.05, 5), (2, 2, 4, 2.05), (3, 3.5, 3.4, 3.9))
    planner = Planner(grid)
    to_open_floor = ndimage.distance_transform_edt(planner.costs >= 253)
    for cell in rng.choice(np.argwhere(planner.costs == 253), 200):
        plan = planner.plan((cell[::-1] + rng.random(2)) * 0.05, (5, 1))
        inside = int((planner.costs[tuple(plan.cells.T)] == 253).sum())
        assert plan.status is Status.OK and plan.lead_out
        assert (np.diff(clearances(plan, grid)[: inside + 1]) >= 0).all()
        way_out = np.hypot(*np.diff(plan.cells[: inside + 1], axis=0).T).sum()
        assert way_out <= 1.09 * to_open_floor[tuple(cell)]  # what eight directions cost
        assert (grid.occupancy[tuple(reference.cells_touched(plan.poses, grid).T)] == 0).all()
        reference.assert_clear(plan.poses[plan.lead_out :], planner)


def test_a_robot_in_a_keepout_zone_leaves_by_the_shortest_way_that_is_not_through_a_wall():
    bench = Bench(room(8, 4, (2.45, 0, 2.5, 3)), (3, 1.5))
    bench.navigator.on_mask(Layer.KEEPOUT, mask((2.5, 0, 4.5, 4)))
    decision = bench.go(7, 3)
    first_open = next(pose for pose in decision.poses if bench.cost_at(*pose[:2]) < 253)
    assert decision.status is Status.OK and (np.diff(decision.poses[:, 0]) > 0).all()
    assert first_open[:2] == pytest.approx((4.8, 1.5), abs=0.06)


def test_a_lead_out_skips_a_pocket_that_leads_nowhere():
    grid, start, goal = scene(".S..G")
    grid.occupancy[0, 1:3] = 99
    plan = Planner(grid, Settings(map_is_costmap=True, robot_radius_m=1.5, padding_m=0)).plan(
        start, goal
    )
    assert plan.cells[:, 1].tolist() == [1, 2, 3, 4]


def test_a_start_inside_a_wall_is_blocked():
    plan = Planner(two_rooms()).plan((4.1, 1), (1, 1))
    assert plan.status is Status.START_BLOCKED and "inside an obstacle" in plan.message


def test_a_robot_5_cm_from_a_wall_drives_away_untouched():
    world = World(two_rooms(), [SimulatedRobot(Pose(3.73, 0.8, 0.0))])
    assert ClosedLoop(world).drive_to((7, 1)).status is State.ARRIVED
    assert world.robots[0].collisions == 0


def test_start_and_goal_in_one_cell_give_a_path_that_turns_in_place():
    plan = Planner(Grid(np.zeros((3, 3), int), 1.0), POINT_ROBOT).plan(
        (1.2, 1.2, 0.3), (1.2, 1.2, 2)
    )
    assert plan.poses.tolist() == [[1.2, 1.2, 0.3], [1.2, 1.2, 2]]
    loop = ClosedLoop(World(two_rooms(), [SimulatedRobot(Pose(1.01, 1.01, 0.0))]))
    assert loop.drive_to((1.02, 1.02, 3.0)).status is State.ARRIVED
    assert loop.robot.driven_m == 0 and loop.robot.pose.yaw == pytest.approx(3.0, abs=0.1)


def test_a_long_lead_out_can_be_cancelled_too():
    planner = Planner(room(30, 30))
    planner.set_keepout(Grid([[100]], 20.0, (5, 5, 0)))
    planner.stop.cancel()
    assert planner.plan((15, 15), (1, 1)).status is Status.CANCELLED
    planner.stop.reset()
    assert planner.plan((15, 15), (1, 1)).lead_out > 200


def test_a_goal_just_inside_unknown_space_that_cannot_be_entered_moves_nearby():
    grid = room(8, 4, (5, 1, 7, 3))
    grid.occupancy[21:59, 101:139] = -1  # as SLAM leaves the inside of a crate
    bench = Bench(grid, (1, 2), lidars={}, goal_tolerance_m=0.5)
    assert bench.go(5.1, 2).status is Status.NEAR_GOAL


def test_a_goal_that_is_mapped_before_the_way_to_it_is_still_approached():
    grid = room(8, 4)
    grid.occupancy[1:-1, 80:-1] = -1
    bench = Bench(grid, (1, 2), lidars={})
    assert bench.go(7, 2).status is State.APPROACHING
    bench.navigator.on_patch(np.zeros((30, 30), int), 25, 125)
    assert bench.tick(5).status is State.APPROACHING
