import math
from itertools import combinations

import numpy as np
import pytest
import shapely
from fleet_site import Site
from scenes import room

from astar_planner import Grid, InputError, Status
from astar_planner.costmap.layered import Layer
from astar_planner.fleet import Coordinator, FleetSettings, RobotState

CORRIDOR = room(9, 4, (3, 0, 6, 1.45), (3, 2.55, 6, 4))
TWO_DOORS = room(8, 6, (3.9, 0, 4.1, 1), (3.9, 2.1, 4.1, 4.2), (3.9, 5.3, 4.1, 6))
CORNERS = {"a": (1, 1), "b": (1, 3), "c": (8, 1), "d": (8, 3)}
ACROSS = {"a": (8, 3), "b": (8, 1), "c": (1, 3), "d": (1, 1)}


@pytest.mark.parametrize("seed", range(3))
def test_four_robots_share_a_corridor_however_they_are_delayed(seed):
    site, rng = Site(CORRIDOR, CORNERS, ACROSS), np.random.default_rng(seed)
    for _ in range(6):
        trouble = (site.frozen, site.mute)[rng.integers(2)]
        trouble.add(rng.choice(list(CORNERS)))
        site.run(rng.uniform(1, 9))
        trouble.clear()
    site.until_arrived(ACROSS)
    assert RobotState.HALTING not in {state for _, state in site.states}


def test_released_paths_never_come_near_each_other():
    site = Site(CORRIDOR, CORNERS, ACROSS)
    for _ in range(80):
        site.run(0.5)
        lines = [shapely.linestrings(o.poses[:, :2].repeat(2, 0)) for o in site.orders.values()]
        assert min(shapely.distance(*pair) for pair in combinations(lines, 2)) > 0.64 - 1e-5
        for order in site.orders.values():
            assert (np.diff(order.times_s) > 0).all() and len(order.times_s) == len(order.poses)
    assert RobotState.WAITING in {state for _, state in site.states}


def test_a_silent_robot_keeps_all_it_was_released_and_gets_no_more():
    goals = {"a": (8, 3), "c": (1, 3)}
    site = Site(CORRIDOR, {"a": (2.5, 2), "c": (8, 1)}, goals)
    site.mute.add("a")
    site.run(2)
    kept = site.orders["a"].poses
    site.run(30)
    assert site.orders["a"].state is RobotState.SILENT
    np.testing.assert_array_equal(site.orders["a"].poses, kept)
    assert site.robots["a"].pose.distance_to(kept[-1]) < 0.1  # it drove on, unheard
    assert site.orders["c"].state is RobotState.WAITING and "'a'" in site.orders["c"].message
    site.mute.clear()
    site.until_arrived(goals)


def test_others_go_round_a_robot_that_is_stuck_in_a_door():
    site = Site(TWO_DOORS, {"a": (3, 1.55), "b": (7, 0.8)}, {"a": (7, 3), "b": (1, 0.8)})
    site.until(lambda: site.robots["a"].pose.x > 3.8)
    site.frozen.add("a")
    site.until_arrived({"b": (1, 0.8)})
    assert site.orders["a"].state is RobotState.STALLED
    site.frozen.clear()
    site.until_arrived({"a": (7, 3)})


def test_a_new_goal_halts_the_robot_but_frees_its_path_only_once_it_stands():
    site = Site(CORRIDOR, {"a": (2.5, 2), "c": (8, 1)}, {"a": (8, 3), "c": (1, 3)})
    site.run(1)
    site.deaf.add("a")
    site.coordinator.on_goal("a", (1, 1, 2.0))
    site.run(4)
    assert site.orders["a"].state is RobotState.HALTING and len(site.orders["a"].poses) == 0
    site.deaf.clear()
    site.until_arrived({"a": (1, 1), "c": (1, 3)})
    site.run(5)
    assert site.robots["a"].pose.yaw == pytest.approx(2.0, abs=0.1)


def test_a_cancelled_robot_stops_and_the_others_pass_it():
    site = Site(TWO_DOORS, {"a": (1, 1.55), "b": (7, 0.8)}, {"a": (7, 3), "b": (1, 0.8)})
    site.until(lambda: site.robots["a"].pose.x > 3.8)
    site.coordinator.on_goal("a", None)
    site.until_arrived({"b": (1, 0.8)})
    assert site.orders["a"].state is RobotState.IDLE and site.robots["a"].pose.x < 4.1


def test_a_robot_pushed_off_its_path_halts_with_its_neighbours_then_all_go_on():
    goals = {"a": (7, 1), "b": (7, 2)}
    site = Site(room(8, 4), {"a": (1, 1), "b": (1, 2)}, goals)
    site.run(3)
    site.robots["a"].pose = site.robots["a"].pose._replace(y=1.45)
    site.tick()
    assert [len(order.poses) for order in site.orders.values()] == [0, 0]
    site.until_arrived(goals)


def test_a_map_that_blocks_a_released_path_stops_the_robot_at_once():
    site = Site(TWO_DOORS, {"a": (2, 1.55)}, {"a": (6, 1.55)})
    site.run(1)
    closed = TWO_DOORS.with_occupancy(TWO_DOORS.occupancy)
    closed.occupancy[:50, 78:82] = 100
    site.coordinator.on_map(closed)
    site.world.truth.occupancy[:] = closed.occupancy
    site.tick()
    assert len(site.orders["a"].poses) == 0
    site.until_arrived({"a": (6, 1.55)})


def test_one_impossible_goal_stops_nobody_else_and_is_served_once_the_way_opens():
    site = Site(CORRIDOR, {"a": (1, 1), "b": (4.5, 2), "c": (8, 1)}, {"a": (7, 2), "c": (8, 3)})
    site.until_arrived({"c": (8, 3)})
    assert site.orders["a"].state is Status.NO_PATH and "'b'" in site.orders["a"].message
    site.coordinator.on_goal("b", (8, 1))
    site.until_arrived({"a": (7, 2), "b": (8, 1)})


@pytest.mark.parametrize("make_way", [False, True])
def test_a_robot_that_has_arrived_steps_aside_only_if_allowed(make_way):
    site = Site(CORRIDOR, {"a": (1, 2), "b": (7, 2)}, {"b": (5.5, 2)}, make_way=make_way)
    site.until_arrived({"b": (5.5, 2)})
    site.coordinator.on_goal("a", (8, 3))
    site.run(40)
    assert site.orders["a"].state is (RobotState.ARRIVED if make_way else Status.NO_PATH)
    assert (site.robots["b"].driven_m > 2) == make_way
    site.until_arrived({"b": (5.5, 2)})


@pytest.mark.parametrize(("trouble", "cause"), [("frozen", "STALLED"), ("mute", "SILENT")])
def test_the_goal_of_a_robot_that_has_broken_down_ends(trouble, cause):
    site = Site(CORRIDOR, {"a": (1, 1)}, {"a": (8, 3)}, give_up_after_s=8)
    getattr(site, trouble).add("a")
    assert cause in site.until_state("a", RobotState.GAVE_UP, seconds=9)
    assert len(site.orders["a"].poses) == 0


def test_the_goal_of_a_robot_that_waits_for_one_that_is_lost_ends_too():
    site = Site(CORRIDOR, {"a": (2.5, 2), "c": (7, 1)}, {"a": (8, 3)}, give_up_after_s=8)
    site.run(1)
    site.coordinator.on_goal("c", (1, 3))
    site.run(1)
    site.mute.add("a")
    site.coordinator.on_goal("a", None)
    assert "WAITING: Waiting for 'a'" in site.until_state("c", RobotState.GAVE_UP, seconds=20)


def test_waiting_in_a_queue_that_moves_is_no_reason_to_give_up():
    site = Site(CORRIDOR, CORNERS, ACROSS, give_up_after_s=4)
    waited_s = dict.fromkeys(CORNERS, 0)

    def has_waited_long():
        for name, order in site.orders.items():
            waited_s[name] = (waited_s[name] + 0.1) * (order.state is RobotState.WAITING)
        return max(waited_s.values()) > 5

    site.until(has_waited_long, seconds=40)
    site.until_arrived()


def test_patches_and_keepout_zones_close_and_open_the_way():
    site = Site(CORRIDOR, {"a": (1, 2)}, {"a": (8, 2)})
    site.coordinator.on_patch(np.full((80, 2), 100), 0, 110)
    site.until_state("a", Status.NO_PATH, seconds=1)
    site.coordinator.on_mask(Layer.KEEPOUT, Grid([[100]], 1.0, (7.5, 1.5)))
    site.coordinator.on_map(CORRIDOR)
    assert "keepout" in site.until_state("a", Status.GOAL_BLOCKED, seconds=4)
    site.coordinator.on_mask(Layer.KEEPOUT, None)
    site.until_arrived()


def test_nobody_moves_until_the_map_and_every_pose_are_known():
    coordinator = Coordinator(["a", "b"])
    coordinator.on_goal("a", (2, 3))
    coordinator.on_pose("a", (1, 1), 0)
    coordinator.on_map(CORRIDOR)
    order = coordinator.step(0)["a"]
    assert order.state is RobotState.NOT_READY and "'b'" in order.message and not len(order.poses)
    coordinator.on_pose("b", (8, 1), 0)
    assert coordinator.step(0.1)["a"].state is RobotState.DRIVING
    coordinator.on_bad_grid(Layer.MAP, "It is torn.")
    order = coordinator.step(0.2)["a"]
    assert order.state is RobotState.NOT_READY and "torn" in order.message and not len(order.poses)


def test_a_clock_that_jumps_back_ends_every_goal():
    site = Site(CORRIDOR, {"a": (1, 1)}, {"a": (8, 3)})
    site.run(3)
    site.world.time_s = 0
    site.run(1)
    assert site.orders["a"].state is RobotState.IDLE and not len(site.orders["a"].poses)


def test_bad_events_are_refused():
    coordinator = Coordinator(["a"])
    for event, cause in (
        (lambda: coordinator.on_goal("z", (1, 1)), "no robot 'z'"),
        (lambda: coordinator.on_pose("a", (math.nan, 1), 0), "pose"),
        (lambda: coordinator.step(math.nan), "finite"),
        (lambda: Coordinator(["a"], radii_m={"z": 1}), "no robot 'z'"),
    ):
        with pytest.raises(InputError, match=cause):
            event()


@pytest.mark.parametrize("arguments", [("left right",), (["a"], FleetSettings())])
def test_a_coordinator_refuses_names_in_one_text_and_the_planners_settings(arguments):
    with pytest.raises(InputError, match="list of names, and CoordinatorSettings"):
        Coordinator(*arguments)


def test_a_map_of_another_floor_ends_every_goal():
    site = Site(
        room(8, 4, (4, 0, 4.2, 1.5), (4, 2.5, 4.2, 4), (5, 3, 8, 3.1), (6, 0, 6.1, 1.2)),
        {"a": (1, 2)},
        {"a": (7, 2)},
    )
    site.run(2)
    site.coordinator.on_map(room(8, 4, (5, 1, 5.1, 4), (0, 0.9, 3, 1), (2.9, 2.5, 3, 4)))
    site.run(6)
    assert site.orders["a"].state is RobotState.MAP_CHANGED and len(site.orders["a"].poses) < 2
    assert site.robots["a"].pose.x < 2.5
