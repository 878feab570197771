"""Stops, snapshots, events, progress, and maps of another floor."""

import dataclasses

import numpy as np
import pytest
from bench import Bench
from scenes import room
from unkind_missions import public_maps

from astar_planner import Grid, InputError, Planner, Settings, Status, load_map
from astar_planner.costmap.layered import Layer
from astar_planner.maps.resemblance import resembles
from astar_planner.navigator import ControllerReport, State
from astar_planner.navigator.recovery.blockage import Blockage, diagnose
from astar_planner.search import finished

DOOR = (4, 1.5, 4.2, 2.5)
WALLS = (4, 0, 4.2, 1.5), (4, 2.5, 4.2, 4)


@pytest.fixture
def bench():
    return Bench(room(8, 4, *WALLS), (2, 2))


def change(bench, **settings):
    bench.navigator.configure(dataclasses.replace(bench.navigator.settings, **settings))


def test_a_goal_stops_and_goes_on_and_each_stop_is_recorded_once(bench):
    navigator, statuses = bench.navigator, []
    for event in (
        bench.tick,
        lambda: navigator.on_goal((7, 2)),
        bench.tick,
        lambda: bench.tick(20, scans=False),
        bench.tick,
        lambda: (bench.solid(DOOR), bench.tick(5)),
        navigator.cancel,
    ):
        event()
        statuses.append(navigator.decision.status.name)
        assert navigator.decision.is_stop is (navigator.decision.status is not Status.OK)
    assert statuses == ["IDLE", "PLANNING", "OK", "STALE_SCAN", "OK", "NO_PATH", "CANCELLED"]
    events = navigator.snapshot().events
    assert [event.kind for event in events] == ["STALE_SCAN", "NO_PATH", "CANCELLED"]
    assert events[1].place[:2] == (2, 2) and "scan" in events[1].cause


def test_a_snapshot_stays_as_it_was(bench):
    bench.go(7, 2)
    snapshot = bench.navigator.snapshot()
    poses, counts = snapshot.decision.poses.copy(), dict(snapshot.searches.by_method)
    bench.solid((3, 1.8, 3.2, 2.2))
    bench.move_to(2.3, 2.2)
    bench.navigator.cancel()
    assert np.array_equal(snapshot.decision.poses, poses) and snapshot.searches.by_method == counts
    assert snapshot.progress.ending is None and snapshot.progress.distance_left_m == pytest.approx(
        5, abs=0.05
    )


def test_a_controllers_trouble_is_shown_and_named_when_the_goal_ends(bench):
    bench.go(7, 2)
    bench.navigator.on_controller(ControllerReport(State.NO_PROGRESS, "The motors are off."))
    decision = bench.tick(590)
    assert (decision.status, decision.message) == (State.NO_PROGRESS, "The motors are off.")
    decision = bench.tick(20)
    assert decision.status is State.GAVE_UP and "motors are off" in decision.message


def test_a_robot_that_has_a_path_but_never_moves_is_not_called_ok(bench):
    bench.go(7, 2)
    assert bench.tick(95).status is Status.OK
    assert bench.tick(10).status is State.NO_PROGRESS
    assert bench.tick(500).status is State.GAVE_UP


@pytest.mark.parametrize(
    ("setting", "keeps_costs", "keeps_planner"),
    [
        ({"give_up_after_s": 9}, True, True),
        ({"time_limit_s": 3, "mark_range_m": 2}, True, True),
        ({"cost_weight": 5}, True, False),
        ({"robot_radius_m": 0.2}, False, False),
    ],
    ids=str,
)
def test_a_change_of_settings_rebuilds_only_what_rests_on_it(
    bench, setting, keeps_costs, keeps_planner
):
    first, planner = bench.go(7, 2), bench.planner
    change(bench, **setting)
    assert (bench.tick().path_id == first.path_id) is (bench.planner is planner) is keeps_planner
    assert (bench.planner.costmap is planner.costmap) is keeps_costs


def test_a_turning_radius_that_the_lattice_cannot_take_is_refused_and_the_goal_goes_on():
    bench = Bench(room(8, 4), (2, 2), algorithm="lattice", motion_model="car")
    first = bench.go(7, 2, 0)
    with pytest.raises(InputError, match="min_turning_radius_m is 600 cells"):
        change(bench, min_turning_radius_m=30)
    assert bench.tick().path_id == first.path_id


def test_a_diagnosis_that_runs_out_of_time_blames_nothing():
    planner = Planner(room(40, 40, (20, 0, 20.2, 38)), Settings(time_limit_s=1e-5))
    planner.set_keepout(Grid([[100]], 3.0, (19, 37.5, 0)))
    assert finished(diagnose(planner, (1, 1), (39, 1))) == (Blockage.UNDIAGNOSED, None)


def test_moving_a_pallet_or_building_a_wall_leaves_the_same_floor(bench):
    bench.navigator.on_map(room(8, 4, *WALLS, (5, 0.4, 6, 1.4)))
    bench.go(7, 2)
    for later in [(1, 2.8, 2, 3.8)], [(1, 2.8, 2, 3.8), (0, 1, 3, 1.1), (5, 3, 8, 3.1)]:
        bench.navigator.on_map(room(8, 4, *WALLS, *later))
        assert bench.tick().status is Status.OK


def test_a_map_of_another_floor_ends_the_goal_and_drops_the_marks():
    bench = Bench(room(8, 4, *WALLS, (5, 3, 8, 3.1), (6, 0, 6.1, 1.2)), (2, 2))
    bench.navigator.on_mask(Layer.KEEPOUT, Grid([[100]], 0.5, (6, 3, 0)))
    bench.solid((3, 1, 3.2, 1.2))
    bench.go(7, 2)
    bench.navigator.on_map(room(8, 4, (5, 1, 5.1, 4), (0, 0.9, 3, 1), (2.9, 2.5, 3, 4)))
    assert len(bench.marks()) == 0
    decision = bench.tick()
    assert decision.status is State.MAP_CHANGED and decision.is_stop
    assert "'keepout' from the previous map still applies" in decision.message
    bench.navigator.on_mask(Layer.KEEPOUT, None)
    assert "still applies" not in bench.tick().message and bench.navigator.goal is None


def public(data, name):
    return load_map(next(file for file in public_maps(data) if file.parent.name == name))


FLOORS = ["depot", "warehouse", "willow", "hospital", "tb3_house", "tb3_sandbox", "ipa_apartment"]


def test_no_public_map_resembles_another(data):
    grids = [public(data, name) for name in FLOORS]
    alike = [
        (FLOORS[first], FLOORS[second])
        for first in range(len(grids))
        for second in range(first)
        if resembles(grids[first], grids[second], 65)
    ]
    assert alike == []


@pytest.mark.parametrize("name", FLOORS)
def test_slam_growth_and_loop_closure_leave_the_same_floor(data, name):
    grid = public(data, name)
    rows = np.flatnonzero((grid.occupancy >= 65).any(axis=1))
    middle = int(np.median(rows))
    begun = Grid(grid.occupancy[:middle], grid.resolution_m, grid.origin)
    closed = Grid(grid.occupancy, grid.resolution_m, np.add(grid.origin, (0.4, -0.3, 0.02)))
    sheared = grid.occupancy.copy()
    sheared[middle:] = np.roll(sheared[middle:], round(0.3 / grid.resolution_m), axis=1)
    for later in (grid, closed, grid.with_occupancy(sheared)):
        assert resembles(begun, later, 65) and resembles(grid, later, 65)
