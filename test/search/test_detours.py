"""While costs only rise, each repair leans on those before it and is still the cheapest."""

from dataclasses import replace

import numpy as np
import pytest
import reference
from scenes import POINT_ROBOT, centre, cluttered, open_cells, room

from astar_planner import Grid, Planner, Settings

INFLATED = Settings(robot_radius_m=0.05, inflation_radius_m=0.3, goal_tolerance_m=0)
LEAST_LESSON = 4000


def drop_box(planner, cell, side):
    box = np.argwhere(np.ones((side, side))) + cell - side // 2
    box = box[planner.grid.contains_each(box)]
    planner.costmap.flip_marks(box[planner.costmap.overlay[tuple(box.T)] == 0])


@pytest.mark.parametrize("prepared", [False, True], ids=["plain", "landmarks"])
@pytest.mark.parametrize(
    "settings",
    [INFLATED, POINT_ROBOT, replace(INFLATED, neighbours=4), replace(INFLATED, cost_weight=100)],
    ids=["inflated", "point robot", "4 neighbours", "dear inflation"],
)
def test_boxes_that_keep_landing_on_the_route_are_passed_the_cheapest_way(rng, settings, prepared):
    after_a_lesson = 0
    for _ in range(4):
        planner = Planner(Grid(cluttered(rng, 260, 380, boxes=25, largest=70)), settings)
        judge = Planner(planner.costmap, settings)
        if prepared:
            planner.prepare()
        for _ in range(12):
            here, goal = open_cells(rng, planner, 2)
            plan = planner.plan(centre(planner.grid, here), centre(planner.grid, goal))
            has_lesson = False
            for _ in range(15):
                if len(plan.cells) < 60:
                    break
                drop_box(
                    planner, plan.cells[rng.integers(30, len(plan.cells) - 20)], rng.integers(20)
                )
                here = tuple(plan.cells[rng.integers(8)])
                if rng.random() < 0.2:
                    (here,) = open_cells(rng, planner, 1)
                plan = planner.replan(centre(planner.grid, here))
                fresh = judge.plan(centre(planner.grid, here), centre(planner.grid, goal))
                assert (plan.status, plan.cost) == (fresh.status, fresh.cost)
                if plan.found and not plan.lead_out:
                    real = reference.cost_of_cells(plan.cells, planner.costs, settings)
                    assert plan.cost == pytest.approx(real * 0.05, rel=0.002)
                    assert (tuple(plan.cells[0]), tuple(plan.cells[-1])) == (here, goal)
                if plan.method == "Adaptive A*":
                    after_a_lesson += has_lesson
                    has_lesson |= plan.expansions >= LEAST_LESSON
            if plan.found and not plan.lead_out:
                least = reference.distances_from(goal, planner.costs, settings)[here]
                assert plan.cost == pytest.approx(least * 0.05, rel=0.002)
            planner.costmap.flip_marks(np.argwhere(planner.costmap.overlay))
    assert after_a_lesson > 40


def test_a_detour_ends_where_it_meets_the_last_route():
    planner = Planner(room(100, 3), POINT_ROBOT)
    first = planner.plan((1, 1.5), (99, 1.5))
    planner.update(np.full((3, 3), 100), row=29, col=40)
    plan = planner.replan((1, 1.5))
    assert plan.method == "Adaptive A*" and plan.expansions < len(first.cells) / 5
    assert np.array_equal(plan.cells[-1800:], first.cells[-1800:])


def test_a_dead_end_that_one_detour_searched_is_not_searched_by_the_next():
    planner = Planner(room(20, 20), POINT_ROBOT)
    planner.plan((2, 10), (18, 10))
    planner.update(np.full((300, 2), 100), row=50, col=200)
    plan = first = planner.replan((2, 10))
    for _ in range(3):
        planner.update(np.full((3, 3), 100), *plan.cells[30] - 1)
        plan = planner.replan(centre(planner.grid, plan.cells[10]))
        assert plan.method == "Adaptive A*" and plan.expansions < first.expansions / 5
