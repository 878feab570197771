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


@pytest.mark.parametrize("fallback", [False, True], ids=["no fallback", "fallback"])
@pytest.mark.parametrize("shortcuts", [False, True], ids=["D* Lite alone", "shortcuts"])
def test_10000_random_steps_each_cost_the_same_as_a_fresh_search(rng, fallback, shortcuts):
    methods, statuses = Counter(), Counter()
    for episode in range(100):
        settings = [INFLATED, GRADED, replace(INFLATED, neighbours=4), INFLATED][episode % 4]
        walk = Walk(rng, settings, (70, 90))
        planner = walk.planner
        planner.search.fallback, planner.search.shortcuts = fallback, shortcuts
        judge = Planner(planner.costmap, settings)  # never given landmarks
        for step in range(100):
            if episode % 3 == 0 and step % 25 == 5:
                planner.prepare()
            walk.step()
            fresh = judge.plan(walk.point(walk.here), walk.point(walk.goal))
            assert (walk.plan.status, walk.plan.cost) == (fresh.status, fresh.cost)
            methods[walk.plan.method] += 1
            statuses[walk.plan.status] += 1
        if walk.plan.found and not walk.plan.lead_out:
            least = reference.distances_from(walk.goal, planner.costs, settings)[walk.here]
            real = reference.cost_of_cells(walk.plan.cells, planner.costs, settings)
            assert real == pytest.approx(least, rel=0.005)
            assert walk.plan.cost == pytest.approx(real * 0.05, rel=0.002)
    assert methods["D* Lite"] > 1000 and statuses[Status.NO_PATH] > 300
    assert (methods["Adaptive A*"] > 300 and methods["kept"] > 300) == shortcuts


def test_local_inflation_equals_inflation_from_scratch(rng):
    walk = Walk(rng, INFLATED, (150, 290))
    for _ in range(300):
        walk.step()
        expected = reference.nav2_costs(walk.planner.grid.occupancy, 0.05, INFLATED)
        assert np.array_equal(walk.planner.costs, expected)


def test_a_repair_that_outgrows_a_fresh_search_gives_way_to_one():
    expansions = {}
    for fallback in (False, True):
        planner = Planner(room(20, 20))
        planner.search.fallback, planner.search.shortcuts = fallback, False
        planner.plan((2, 10), (18, 10))
        planner.update(np.full((360, 2), 100), row=20, col=200)
        plan = planner.replan((2, 10))
        expansions[plan.method] = plan.expansions
        assert plan.repaired != fallback
        assert plan.cost == planner.query((2, 10), (18, 10)).cost
    assert set(expansions) == {"A*", "D* Lite"}


def test_d_star_lite_inherits_the_tree_instead_of_searching_again():
    planner = Planner(room(20, 20, (10, 0, 10.2, 18)))
    planner.search.shortcuts = False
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
        walk.planner.search.fallback = walk.planner.search.shortcuts = False
        for change in rng.choice([walk.add, walk.add, walk.jump], 3):
            change()
        ends = walk.point(walk.here), walk.point(walk.goal)
        assert walk.planner.replan(ends[0]).cost == walk.planner.query(*ends).cost
