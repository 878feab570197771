"""A repaired route costs exactly what a fresh search finds."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import reference
from scenes import POINT_ROBOT, centre, cluttered, open_cells, room

from astar_planner import Grid, Planner, Settings, Status

INFLATED = Settings(robot_radius_m=0.05, inflation_radius_m=0.2, goal_tolerance_m=0)
GRADED = Settings(map_is_costmap=True, allow_unknown=True, goal_tolerance_m=0)
SETTINGS = (
    INFLATED,
    GRADED,
    replace(INFLATED, neighbours=4),
    replace(INFLATED, cost_weight=100, allow_unknown=True),
    POINT_ROBOT,
)


class Walk:
    """A robot on a map that changes at random."""

    def __init__(self, rng, settings, shape):
        self.rng = rng
        self.planner = Planner(Grid(cluttered(rng, *shape, boxes=shape[0] // 3)), settings)
        self.here, self.goal = open_cells(rng, self.planner, 2)
        self.plan = self.planner.plan(self.point(self.here), self.point(self.goal))
        self.undo = []

    def point(self, cell):
        return centre(self.planner.grid, cell)

    def paint(self, cell, values):
        row, col = np.minimum(
            np.maximum(cell, 0), np.subtract(self.planner.costs.shape, values.shape)
        )
        rows, cols = values.shape
        before = self.planner.grid.occupancy[row : row + rows, col : col + cols].copy()
        self.undo.append((before, row, col))
        self.planner.update(values, row, col)

    def somewhere(self):
        if self.plan.found and self.rng.random() < 0.5:
            return self.rng.choice(self.plan.cells) + self.rng.integers(-4, 2, 2)
        return self.rng.integers(self.planner.costs.shape)

    def add(self):
        self.paint(self.somewhere(), np.full(self.rng.integers(1, 5, 2), 100))

    def remove(self):
        self.paint(self.somewhere(), np.zeros(self.rng.integers(2, 9, 2), int))

    def change_cost(self):
        self.paint(self.somewhere(), self.rng.choice([-1, 0, 20, 60], self.rng.integers(1, 6, 2)))

    def move(self):
        if self.plan.found:
            ahead = min(self.rng.integers(1, 5), len(self.plan.cells) - 1)
            self.here = tuple(self.plan.cells[ahead])

    def jump(self):
        (self.here,) = open_cells(self.rng, self.planner, 1)

    def wall_in(self):
        ring = np.pad(np.zeros((7, 7), int), 1, constant_values=100)
        self.paint(np.subtract(self.here if self.rng.random() < 0.5 else self.goal, 4), ring)

    def reopen(self):
        for _ in range(min(len(self.undo), 3)):
            self.planner.update(*self.undo.pop())

    def step(self):
        moves = [self.add, self.remove, self.change_cost, self.move, self.jump, self.wall_in]
        self.rng.choice([*moves, self.reopen], p=[0.24, 0.1, 0.1, 0.3, 0.08, 0.03, 0.15])()
        self.plan = self.planner.replan(self.point(self.here))


class SensedWalk(Walk):
    """The map stands, so landmarks stay in use. Only marks come and go."""

    def paint(self, cell, values):
        costmap = self.planner.costmap
        cells = np.argwhere(np.ones(values.shape)) + cell
        wanted = (values == 100).ravel()[costmap.grid.contains_each(cells)]
        cells = cells[costmap.grid.contains_each(cells)]
        self.undo.append(cells[(costmap.overlay[tuple(cells.T)] > 0) != wanted])
        costmap.flip_marks(self.undo[-1])

    def reopen(self):
        for _ in range(min(len(self.undo), 3)):
            self.planner.costmap.flip_marks(self.undo.pop())


def idle_until_done(planner):
    while not planner.prepare_slice(landmarks=False):
        pass


def now_and_then(chance, work):
    return lambda rng, planner: rng.random() < chance and work(planner)


def interrupt(rng, planner):
    """A replan that is cancelled, or has time for a part of its work or none."""
    if rng.random() < 0.5:
        planner.stop.cancel()
    with planner.limited_to(rng.uniform(0, 1e-4)):
        planner.replan(centre(planner.grid, open_cells(rng, planner, 1)[0]))
    planner.stop.reset()


BETWEEN_REPLANS = {
    "nothing": lambda rng, planner: None,
    "a slice": lambda rng, planner: planner.prepare_slice(),
    "idle time": now_and_then(0.8, idle_until_done),
    "prepare": now_and_then(0.08, Planner.prepare),
    "interruptions": interrupt,
}


def follow_walks(rng, between, episodes, shape, eager=False):
    """Returns how often each method and status came up, and D* Lite's expansions."""
    tally = Counter()
    for episode in range(episodes):
        settings = SETTINGS[episode % len(SETTINGS)]
        walk = (SensedWalk if episode % 2 else Walk)(rng, settings, shape)
        planner = walk.planner
        planner.search.eager = eager
        judge = Planner(planner.costmap, settings)  # never given landmarks
        if episode % 3 == 0:
            planner.prepare()
            planner.plan(walk.point(walk.here), walk.point(walk.goal))
        for step in range(1, 81):
            between(rng, planner)
            walk.step()
            plan, fresh = walk.plan, judge.plan(walk.point(walk.here), walk.point(walk.goal))
            assert (plan.status, plan.cost) == (fresh.status, fresh.cost)
            tally.update([plan.method, plan.status])
            if step % 40 == 0 and plan.found and not plan.lead_out:
                least = reference.distances_from(walk.goal, planner.costs, settings)[walk.here]
                real = reference.cost_of_cells(plan.cells, planner.costs, settings)
                assert real == pytest.approx(least, rel=0.005)
                assert plan.cost == pytest.approx(real * 0.05, rel=0.002)
                assert (tuple(plan.cells[0]), tuple(plan.cells[-1])) == (walk.here, walk.goal)
        tally["expansions"] += planner.search.repair_expansions
    return tally


@pytest.mark.parametrize("between", BETWEEN_REPLANS)
def test_after_any_changes_a_replan_costs_the_same_as_a_fresh_search(rng, between):
    tally = follow_walks(rng, BETWEEN_REPLANS[between], 20, (70, 90))
    assert tally["guided A*"] > 150 and tally["D* Lite"] > 150 and tally[Status.NO_PATH] > 25
    assert tally["expansions"] > 10_000


@pytest.mark.parametrize("between", ["nothing", "a slice"])
def test_so_it_does_on_a_tree_too_large_for_one_slice_to_finish(rng, between):
    tally = follow_walks(rng, BETWEEN_REPLANS[between], 5, (300, 400))
    assert tally["guided A*"] > 100 and tally["expansions"] > 10_000


@pytest.mark.parametrize("between", ["nothing", "interruptions"])
def test_so_it_does_by_d_star_lite_alone(rng, between):
    tally = follow_walks(rng, BETWEEN_REPLANS[between], 20, (70, 90), eager=True)
    assert tally["D* Lite"] > 1000 and tally["expansions"] > 10_000


def test_local_inflation_equals_inflation_from_scratch(rng):
    walk = Walk(rng, INFLATED, (150, 290))
    for _ in range(300):
        walk.step()
        expected = reference.nav2_costs(walk.planner.grid.occupancy, 0.05, INFLATED)
        assert np.array_equal(walk.planner.costs, expected)


class Hall:
    """A wall to go round, a box in the way, and a walker far from both."""

    START, GOAL = (2, 2), (18, 2)

    def __init__(self):
        self.planner = Planner(room(20, 20, (10, 0, 10.2, 18)))
        self.first = self.planner.plan(self.START, self.GOAL)
        self.box = np.argwhere(np.ones((4, 170))) + np.array([90, 30])
        self.walker = np.array([[380, 20]])
        self.flip(self.walker)

    def flip(self, cells):
        self.planner.costmap.flip_marks(cells)

    def scans(self, count, idle):
        """The walker moves at each, so the costs never stand still."""
        for _ in range(count):
            self.flip(self.walker)
            self.walker = self.walker + np.array([0, 3])
            self.flip(self.walker)
            plan = self.planner.replan(self.START)
            assert plan.cost == self.planner.query(self.START, self.GOAL).cost
            if idle:
                idle_until_done(self.planner)
        return plan


@pytest.mark.parametrize("idle", [False, True], ids=["only replans", "idle time"])
def test_d_star_lite_takes_in_a_box_that_stays_and_then_its_going(idle):
    hall = Hall()
    hall.flip(hall.box)
    search = hall.planner.search
    at_first = hall.scans(3, idle)
    assert at_first.method == "guided A*" and search.repair_count == 0
    later = hall.scans(45, idle)
    assert search.repair_expansions > 0 and later.expansions < at_first.expansions / 2
    hall.flip(hall.box)
    before = search.repair_expansions
    assert hall.scans(20, idle).cost == hall.first.cost and search.repair_expansions > before


def test_a_repair_tells_all_its_cells_however_many_slices_it_took():
    hall = Hall()
    search = hall.planner.search
    hall.planner.prepare()
    for_the_walker = search.repair_expansions
    hall.flip(hall.box)
    hall.planner.prepare()
    assert len(search.repaired_cells()) == search.repair_expansions - for_the_walker > 10_000
    hall.planner.plan(hall.START, hall.GOAL)
    assert len(search.repaired_cells()) == 0


def test_a_box_that_soon_goes_again_never_reaches_the_tree():
    hall = Hall()
    hall.flip(hall.walker)
    for _ in range(100):
        hall.flip(hall.box)
        hall.planner.replan(hall.START)
        idle_until_done(hall.planner)
    assert hall.planner.search.repair_count == 0


def test_a_change_has_lasted_when_a_second_replan_finds_nothing_new():
    hall = Hall()
    hall.planner.prepare()
    hall.flip(hall.box)
    plans = [hall.planner.replan(hall.START) for _ in range(20)]
    assert (plans[0].method, plans[-1].method) == ("guided A*", "D* Lite")
    assert plans[0].cost == plans[-1].cost > hall.first.cost


def test_a_change_lasts_through_idle_time_alone():
    hall = Hall()
    hall.flip(hall.box)
    for _ in range(400):
        hall.planner.prepare_slice(landmarks=False)
    plan = hall.planner.replan(hall.START)
    assert (plan.method, plan.expansions) == ("D* Lite", 0) and plan.cost > hall.first.cost
    assert hall.planner.space.landmarks is None


def test_a_finished_tree_guides_the_search_from_anywhere():
    hall, elsewhere = Hall(), (1, 12)
    idle_until_done(hall.planner)
    plan, fresh = hall.planner.replan(elsewhere), hall.planner.query(elsewhere, hall.GOAL)
    assert plan.cost == fresh.cost and plan.expansions < fresh.expansions / 20


@pytest.mark.parametrize("prepared", [False, True], ids=["thin tree", "whole tree"])
def test_a_door_that_opens_is_taken_at_once_though_the_tree_knows_it_shut(prepared):
    hall = Hall()
    if prepared:
        hall.planner.search.prepare()
    hall.planner.update(np.zeros((40, 4), int), 20, 200)
    plan = hall.planner.replan(hall.START)
    assert plan.method == "guided A*" and plan.cost == pytest.approx(16)


def test_a_tree_that_lacks_a_new_wall_takes_it_in_when_the_landmarks_count_on_it():
    planner = Planner(room(10, 10))
    planner.plan((2, 2), (8, 2))
    idle_until_done(planner)
    planner.update(np.full((180, 4), 100), 0, 100)
    rival = Planner(planner.costmap)
    rival.prepare()
    planner.space.use_landmarks(rival.space.landmarks)
    assert planner.replan((2, 2)).cost == rival.plan((2, 2), (8, 2)).cost
    assert planner.search.repair_count == 1


def test_d_star_lite_inherits_the_tree_instead_of_searching_again():
    planner = Planner(room(20, 20, (10, 0, 10.2, 18)))
    planner.search.eager = True
    first = planner.plan((2, 2), (18, 2))
    planner.update(np.full((4, 4), 100), *first.cells[30])
    plan = planner.replan((2, 2))
    assert plan.method == "D* Lite" and plan.expansions < first.expansions / 5


def test_a_one_off_query_leaves_the_active_search_alone():
    planner = Planner(room(10, 10, (5, 0, 5.2, 8)))
    first = planner.plan((2, 2), (8, 2))
    assert planner.query((1, 9), (9, 1)).found
    again = planner.replan((2, 2))
    assert (again.cost, again.expansions, again.repaired) == (first.cost, 0, True)


def test_more_changes_than_the_log_holds_give_a_fresh_search():
    planner = Planner(room(4, 4))
    planner.plan((1, 1), (3, 3))
    for value in [100, 0] * 4200:
        planner.update([[value]], 60, 10)
    planner.update(np.full((4, 4), 100), 38, 38)
    plan = planner.replan((1, 1))
    assert not plan.repaired and plan.cost == planner.query((1, 1), (3, 3)).cost


def test_d_star_lite_finds_the_equal_routes_that_the_first_search_skipped(rng):
    """On open floor A* leaves cells beside its tree unlabelled, and a detour may need any."""
    for _ in range(150):
        walk = Walk(rng, POINT_ROBOT, (24, 200))
        walk.planner.search.eager = True
        for change in rng.choice([walk.add, walk.add, walk.jump], 3):
            change()
        ends = walk.point(walk.here), walk.point(walk.goal)
        assert walk.planner.replan(ends[0]).cost == walk.planner.query(*ends).cost
