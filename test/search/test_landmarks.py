"""Landmarks make searches shorter, and never change what a route costs."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import reference
from scenes import POINT_ROBOT, centre, cluttered, open_cells, room

from astar_planner import Grid, Planner, Settings
from astar_planner.search.heuristics import landmarks

INFLATED = Settings(robot_radius_m=0.05, inflation_radius_m=0.2, goal_tolerance_m=0)
STRAIGHT_STEP = 816
LEFT, RIGHT = (2, 2), (8, 2)
DOORWAY = np.argwhere(np.ones((40, 4))) + np.array([20, 100])
COMB = [(x, y, x + 0.2, y + 7) for x in range(4, 28, 5) for y in (3, 12, 21)]
SERPENTINE = [(x, x % 2, x + 0.2, 29 + x % 2) for x in range(3, 28, 3)]


def divided_room(wall=100, settings=INFLATED):
    """LEFT and RIGHT lie on either side of a wall that leaves a gap at the far end."""
    occupancy = room(10, 10).occupancy
    occupancy[1:180, 100:104] = wall
    return Planner(Grid(occupancy), settings)


def prepared(planner):
    planner.prepare()
    assert planner.space.landmarks is not None
    return planner


def plain_cost(planner, start=LEFT, goal=RIGHT):
    return Planner(planner.costmap, planner.settings).plan(start, goal).cost


@pytest.mark.parametrize(
    "settings",
    [
        INFLATED,
        POINT_ROBOT,
        replace(INFLATED, neighbours=4),
        replace(INFLATED, allow_unknown=True, cost_weight=100),
        replace(INFLATED, map_is_costmap=True),
    ],
    ids=["inflated", "point robot", "4 neighbours", "dear unknown cells", "graded"],
)
def test_routes_among_sensed_obstacles_are_the_cheapest(rng, settings):
    for _ in range(6):
        grid = Grid(cluttered(rng, 90, 120, boxes=30, largest=16, values=(100, 100, -1, 40)))
        planner = prepared(Planner(grid, settings))
        planner.costmap.flip_marks(np.unique(rng.integers((90, 120), size=(12, 2)), axis=0))
        goal, *starts = open_cells(rng, planner, 25)
        least = reference.distances_from(goal, planner.costs, settings)
        for start in starts:
            ends = centre(grid, start), centre(grid, goal)
            plan = planner.plan(*ends)
            assert plan.cost == plain_cost(planner, *ends)
            assert plan.cost == pytest.approx(least[start] * 0.05, rel=0.002)
            if plan.found:
                real = reference.cost_of_cells(plan.cells, planner.costs, settings)
                assert real == pytest.approx(least[start], rel=0.005)
        assert planner.space.landmarks is not None


def test_the_bound_never_exceeds_the_true_distance(rng):
    grid = Grid(cluttered(rng, 80, 100, boxes=30, largest=14, values=(100, -1)))
    planner = prepared(Planner(grid, INFLATED))
    table = planner.space.landmarks.reshape(82, 102, -1)[1:-1, 1:-1].astype(float)
    for cell in open_cells(rng, planner, 10):
        bound = np.abs(table - table[cell]).max(axis=2) / STRAIGHT_STEP
        assert (bound <= 1.002 * reference.distances_from(cell, planner.costs, INFLATED)).all()


@pytest.mark.parametrize("wall", [100, -1], ids=["occupied", "unknown"])
def test_they_lead_the_search_round_a_wall(wall):
    planner = divided_room(wall)
    before = planner.plan(LEFT, RIGHT)
    after = prepared(planner).plan(LEFT, RIGHT)
    assert after.cost == before.cost and after.expansions < before.expansions / 10


def open_doorway(planner):
    planner.update(np.zeros((40, 4), int), 20, 100)


def test_opening_a_wall_drops_them_until_they_are_built_again():
    planner = prepared(divided_room())
    planner.plan(LEFT, RIGHT)
    open_doorway(planner)
    assert planner.replan(LEFT).cost == pytest.approx(6)
    assert planner.space.landmarks is None
    assert prepared(planner).plan(LEFT, RIGHT).cost == pytest.approx(6)


@pytest.mark.parametrize("layer", ["set_keepout", "set_terrain"])
def test_lifting_a_zone_that_they_were_built_with_drops_them(layer):
    planner = Planner(room(10, 10), INFLATED)
    getattr(planner, layer)(room(10, 10, (4, 0, 6, 9)))
    prepared(planner)
    getattr(planner, layer)(None)
    assert planner.query(LEFT, RIGHT).cost == pytest.approx(6)
    assert planner.space.landmarks is None


def test_obstacles_that_come_and_go_leave_them_in_use():
    planner = prepared(divided_room())
    table, box = planner.space.landmarks, DOORWAY - (0, 30)
    for change in (
        lambda: planner.costmap.flip_marks(box),
        lambda: planner.costmap.flip_marks(box),
        lambda: planner.update(np.full((9, 9), 100), 100, 80),
        lambda: planner.update(np.zeros((9, 9), int), 100, 80),
    ):
        change()
        assert planner.plan(LEFT, RIGHT).cost == plain_cost(planner)
        assert planner.space.landmarks is table


@pytest.mark.parametrize("allow_unknown", [False, True])
def test_only_the_first_scan_through_unknown_cells_drops_them(allow_unknown):
    planner = prepared(divided_room(-1, replace(INFLATED, allow_unknown=allow_unknown)))
    planner.costmap.set_seen_free(DOORWAY + np.array([100, 0]))
    assert planner.plan(LEFT, RIGHT).cost == plain_cost(planner)
    assert planner.space.landmarks is None
    table = prepared(planner).space.landmarks
    planner.costmap.set_seen_free(DOORWAY)
    assert planner.plan(LEFT, RIGHT).cost == pytest.approx(6)
    assert planner.space.landmarks is table


@pytest.mark.parametrize("slices", [1, 2, 9, 30])
@pytest.mark.parametrize("wall", [100, -1], ids=["map edit", "scan"])
def test_a_way_opened_during_the_build_is_not_missed(slices, wall):
    planner = divided_room(wall)
    for _ in range(slices - 1):
        if planner.prepare_slice():
            break
    if wall == 100:
        open_doorway(planner)
    else:
        planner.costmap.set_seen_free(DOORWAY)
    assert prepared(planner).plan(LEFT, RIGHT).cost == pytest.approx(6)


def test_the_build_finishes_in_slices_between_scans_and_plans():
    planner, slices = Planner(room(30, 30, *COMB), INFLATED), 0
    planner.plan(LEFT, RIGHT)
    box = DOORWAY[:8] + np.array([80, -20])
    while not planner.prepare_slice():
        slices += 1
        planner.costmap.flip_marks(box)
        if slices % 25 == 0:
            assert planner.replan(LEFT).cost == plain_cost(planner)
        assert slices < 2000
    assert slices > 100
    at_once = prepared(Planner(room(30, 30, *COMB), INFLATED))
    assert np.array_equal(planner.space.landmarks, at_once.space.landmarks)


def test_d_star_lite_carries_on_when_they_arrive_and_when_they_go():
    planner = divided_room()
    planner.search.eager = True
    planner.plan(LEFT, RIGHT)
    for step, change in enumerate(
        [
            lambda: planner.update(np.full((9, 9), 100), 100, 80),
            planner.prepare,
            lambda: planner.costmap.flip_marks(DOORWAY + np.array([125, 8])),
            lambda: open_doorway(planner),
            planner.prepare,
        ]
    ):
        change()
        here = (1 + 0.7 * step, 8 - step)
        plan = planner.replan(here)
        assert (plan.method, plan.cost) == ("D* Lite", plain_cost(planner, here))


@pytest.mark.parametrize(("budget_mb", "count"), [(0, 0), (4, 0), (5, 1), (10, 4), (256, 16)])
def test_they_are_as_many_as_the_budget_holds(budget_mb, count):
    planner = Planner(room(30, 30, *COMB), replace(INFLATED, landmark_budget_mb=budget_mb))
    tracemalloc.start()
    planner.prepare()
    arrays = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    table = planner.space.landmarks
    assert (0 if table is None else table.shape[1]) == count
    if count:
        flood_labels, samples = 8 * planner.space.size, 1e6
        assert arrays + flood_labels <= budget_mb * 1e6 + samples
    assert planner.plan(LEFT, RIGHT).cost == plain_cost(planner)


@pytest.mark.parametrize(
    ("walls", "counts"),
    [((), {0}), (SERPENTINE, {8, 12}), (COMB, {16})],
    ids=["open floor", "one winding corridor", "shelves"],
)
def test_only_as_many_are_kept_as_shorten_searches_on_the_map(walls, counts):
    planner = Planner(room(30, 30, *walls), INFLATED)
    planner.prepare()
    table = planner.space.landmarks
    assert (0 if table is None else table.shape[1]) in counts
    for goal in ((28, 28), (15.5, 1), (1, 29)):
        assert planner.plan(LEFT, goal).cost == plain_cost(planner, LEFT, goal)


@pytest.mark.parametrize("occupancy", [[[0]], [[100] * 3] * 3, [[-1] * 3] * 3, [[0] * 50]])
def test_maps_with_little_or_no_floor_can_be_prepared(occupancy):
    planner = Planner(Grid(occupancy, 1.0), POINT_ROBOT)
    planner.prepare()
    assert planner.plan((0.5, 0.5), (0.5, 0.5)).found == (occupancy[0][0] == 0)


def test_sums_do_not_wrap_on_a_serpentine_of_ten_million_cells(monkeypatch):
    # Landmarks spare nothing in a single corridor, but their distances must still be sound.
    monkeypatch.setattr(landmarks, "_TOO_SMALL_TO_TRY_BYTES", np.inf)
    side = 3163
    occupancy = np.zeros((side, side), np.int8)
    occupancy[1::4, :-1] = occupancy[3::4, 1:] = 100
    settings = replace(POINT_ROBOT, smooth=False, landmark_budget_mb=140, time_limit_s=600)
    planner = Planner(Grid(occupancy, 1.0), settings)
    planner.set_terrain(Grid([[100]], side))  # every step then costs 3
    steps = (side + 1) // 2 * side + side // 2 - 1
    assert 3 * steps * STRAIGHT_STEP > 2**33
    ends = (0.5, 0.5), (0.5, side - 0.5)
    spots = [planner.grid.spot_at(end) for end in ends]
    assert planner.search.find(*spots, planner.stop).cost == 3 * steps
    assert prepared(planner).plan(*ends).cost == 3 * steps
    planner.update([[0]], 1, 0)  # spares the first row, there and back
    plan = planner.replan(ends[0])
    assert plan.repaired and plan.cost == 3 * (steps - 2 * (side - 1))
    planner.search.eager = True
    repaired = planner.replan(ends[0])
    assert (repaired.method, repaired.cost) == ("D* Lite", plan.cost)


def test_each_cell_has_its_distances_in_one_cache_line():
    table = prepared(divided_room()).space.landmarks
    assert (table.ctypes.data % 64, table.strides[0]) == (0, 64)
