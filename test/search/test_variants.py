"""What sets each algorithm apart, beyond the guarantee that test_algorithms.py holds it to."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import reference
from scenes import POINT_ROBOT, centre, cluttered, open_cells, room, scene

from astar_planner import Grid, InputError, Planner, Settings, Status
from astar_planner.search import Stop

START, GOAL = (1, 1), (11, 1)


def divided_room():
    return room(12, 8, (6, 0, 6.2, 6), (3, 3, 6, 3.2))


def least_cost(planner, start=START, goal=GOAL):
    cells = [planner.grid.spot_at(point).cell for point in (start, goal)]
    least = reference.distances_from(cells[1], planner.costs, planner.settings)[cells[0]]
    return least * planner.grid.resolution_m


def test_jps_says_when_it_ignores_costs_and_only_then():
    planner = Planner(divided_room(), Settings(algorithm="jps"))
    plan = planner.plan(START, GOAL)
    assert "uniform costs" in plan.message
    assert least_cost(planner) < plan.cost <= plan.bound * least_cost(planner)
    unweighted = Planner(planner.costmap, Settings(algorithm="jps", cost_weight=0))
    assert "uniform" not in unweighted.plan(START, GOAL).message

    planner = Planner(divided_room(), replace(POINT_ROBOT, algorithm="jps"))
    for terrain in (None, Grid([[30]], 1.0, (8, 6, 0)), None):
        planner.set_terrain(terrain)
        assert ("uniform costs" in planner.plan(START, GOAL).message) == (terrain is not None)


@pytest.mark.parametrize("upright", [False, True])
def test_jps_finds_a_turning_at_every_place_in_a_block(upright):
    for gap in range(1, 130):
        occupancy = np.zeros((3, 131), int)
        occupancy[1], occupancy[1, gap] = 100, 0
        grid = Grid(occupancy.T if upright else occupancy, 1.0)
        planner = Planner(grid, replace(POINT_ROBOT, algorithm="jps"))
        for end, along in ((0.5, gap), (130.5, 130 - gap)):
            ends = [(end, side)[:: -1 if upright else 1] for side in (0.5, 2.5)]
            assert planner.plan(*ends).cost == 2 * along + 2


def test_anytime_gives_ever_cheaper_routes_each_within_its_bound():
    planner = Planner(divided_room(), Settings(algorithm="anytime", heuristic_weight=5))
    ends = [planner.grid.spot_at(point) for point in (START, GOAL)]
    routes, least = list(planner.search.improvements(*ends, Stop())), least_cost(planner) / 0.05
    assert len(routes) > 2 and 1 < routes[0].bound <= 5 and routes[-1].bound == 1
    assert routes[0].cost > routes[-1].cost == pytest.approx(least, rel=0.002)
    for route, better in pairwise(routes):
        assert better.cost <= route.cost <= route.bound * least and better.bound <= route.bound


def test_anytime_hands_over_its_best_route_at_the_deadline_but_none_if_cancelled():
    class Interrupted(type(Planner(room(1, 1), Settings(algorithm="anytime")).search)):
        def improvements(self, start, goal, stop):
            for route in super().improvements(start, goal, stop):
                yield route
                self.interrupt(stop)

    planner = Planner(divided_room())
    search = Interrupted(planner.space)
    ends = [planner.grid.spot_at(point) for point in (START, GOAL)]
    search.interrupt = lambda stop: stop.allow(-1)
    route = search.find(*ends, Stop())
    assert route.status is Status.OK and "time_limit_s" in route.note
    assert 1 < route.cost * 0.05 / least_cost(planner) <= route.bound <= 3
    search.interrupt = Stop.cancel
    assert search.find(*ends, Stop()).status is Status.CANCELLED


def test_theta_crosses_open_floor_in_one_straight_line():
    plan = Planner(room(9, 5), replace(POINT_ROBOT, algorithm="theta", smooth=False)).plan(
        (1.025, 1.025), (8.025, 4.025)
    )
    assert (plan.cost, plan.length_m) == pytest.approx([math.hypot(7, 3)] * 2)


def test_theta_has_no_line_of_sight_past_a_blocked_corner():
    grid, start, goal = scene("""
        S.#.
        ...G
    """)
    planner = Planner(grid, replace(POINT_ROBOT, algorithm="theta", smooth=False))
    plan = planner.plan(start, goal)
    reference.assert_clear(plan.poses, planner)
    assert plan.cost > math.dist(start, goal) + 0.01


@pytest.mark.parametrize("algorithm", ["theta", "hpa"])
def test_an_any_angle_cost_is_the_weight_summed_along_its_lines(rng, algorithm):
    occupancy = cluttered(rng, 80, 120, 60, values=(100, 10, 40, 90))
    planner = Planner(Grid(occupancy, 1.0), Settings(map_is_costmap=True, algorithm=algorithm))
    for _ in range(10):
        ends = [planner.grid.spot_at(centre(planner.grid, c)) for c in open_cells(rng, planner, 2)]
        route, total = planner.search.find(*ends, Stop()), 0
        for a, b in pairwise(route.points):
            x, y = (a + np.outer((np.arange(20_000) + 0.5) / 20_000, b - a)).astype(int).T
            total += math.dist(a, b) * (1 + 2.0 * planner.costs[y, x] / 252).mean()
        assert route.cost == pytest.approx(total, rel=0.003)


def test_hpa_stays_close_to_the_least_cost(rng):
    settings = Settings(robot_radius_m=0.1, inflation_radius_m=0.3)
    exact = Planner(Grid(cluttered(rng, 300, 400, 70, largest=40)), settings)
    planner = Planner(exact.costmap, replace(settings, algorithm="hpa"))
    ends = [[centre(exact.grid, cell) for cell in open_cells(rng, exact, 2)] for _ in range(60)]
    plans = [(planner.plan(*pair), exact.plan(*pair)) for pair in ends]
    ratios = [plan.cost / best.cost for plan, best in plans if best.found]
    assert len(ratios) > 40 and np.mean(ratios) < 1.03 and max(ratios) < 1.2


def test_hpa_measures_again_only_the_clusters_that_changed():
    planner = Planner(divided_room(), replace(POINT_ROBOT, algorithm="hpa"))
    planner.prepare()
    assert planner.search.measurements == 8 * 5
    for corner, clusters in (((40, 40), 1), ((40, 62), 2), ((94, 94), 4)):
        before = planner.search.measurements
        planner.update(np.full((2, 2), 100), *corner)
        planner.prepare()
        assert planner.search.measurements - before == clusters


@pytest.mark.parametrize("algorithm", ["ida", "sma"])
def test_a_search_with_less_memory_than_the_map_needs_is_still_cheapest(rng, algorithm):
    settings = replace(POINT_ROBOT, algorithm=algorithm, search_memory_mb=0.012)
    solved = forgot = 0
    for _ in range(60):
        planner = Planner(Grid(cluttered(rng, 24, 30, 30, largest=3), 1.0), settings)
        start, goal = (centre(planner.grid, cell) for cell in open_cells(rng, planner, 2))
        if (least := least_cost(planner, start, goal)) < math.inf:
            assert planner.plan(start, goal).cost == pytest.approx(least, rel=1e-5)
            assert planner.search.reserved_bytes <= 12_000
            solved += 1
            forgot += algorithm == "ida" or planner.search.forgotten > 0
    assert solved > 50 and forgot > 3


@pytest.mark.parametrize("algorithm", ["ida", "sma"])
def test_a_route_too_long_for_the_memory_is_not_called_no_path(algorithm):
    planner = Planner(room(12, 3), Settings(algorithm=algorithm, search_memory_mb=0.002))
    plan = planner.plan(START, GOAL)
    assert plan.status is Status.TIMED_OUT and "search_memory_mb" in plan.message
    assert planner.search.reserved_bytes <= 2000


def test_lpa_repairs_while_its_start_stays_put():
    planner = Planner(divided_room(), Settings(algorithm="lpa"))
    first = planner.plan(START, GOAL)
    planner.update(np.full((3, 3), 100), *first.cells[-25])
    plan = planner.replan(START)
    assert plan.method == "LPA*" and plan.repaired and plan.expansions < first.expansions / 5
    assert plan.cost == pytest.approx(least_cost(planner), rel=0.002)
    assert not np.array_equal(plan.cells, first.cells)
    assert not planner.replan((2, 2)).repaired


def test_one_flow_field_serves_every_start(rng):
    planner = Planner(divided_room(), Settings(algorithm="flow_field"))
    with pytest.raises(InputError, match="call plan"):
        planner.search.costs_to_goal()
    assert planner.plan(START, GOAL).expansions == (planner.costs < 253).sum()
    goal = planner.grid.spot_at(GOAL).cell
    least = reference.distances_from(goal, planner.costs, planner.settings) * 0.05
    assert np.allclose(planner.search.costs_to_goal(), least, rtol=0.002)
    for cell in open_cells(rng, planner, 20):
        start = centre(planner.grid, cell)
        for plan in (planner.replan(start), planner.plan(start, GOAL)):
            assert (plan.expansions, plan.cost) == (0, pytest.approx(least[cell], rel=0.002))
    planner.update([[100]], 20, 20)
    with pytest.raises(InputError, match="present map"):
        planner.search.costs_to_goal()


@pytest.mark.parametrize("level, crosses", [(3, True), (100, False)])
def test_terrain_is_crossed_only_if_that_is_cheaper_than_going_round(level, crosses):
    planner = Planner(room(12, 8), POINT_ROBOT)
    planner.set_terrain(Grid(np.full((5, 4), level), 1.0, (4, 0, 0)))
    plan = planner.plan(START, GOAL)
    assert planner.costs[20, 100] == level * 252 // 100 and planner.costs[20, 60] == 0
    assert planner.costs[tuple(plan.cells.T)].any() == crosses
    assert plan.cost == pytest.approx(least_cost(planner), rel=0.002)


def test_terrain_adds_to_inflation_but_never_blocks_the_only_way():
    planner = Planner(room(12, 2))
    before = planner.costs.copy()
    planner.set_terrain(Grid([[50, 100]], 6.0))
    expected = np.minimum(before + np.repeat([126, 252], 120), 252)
    assert np.array_equal(planner.costs, np.where(before < 253, expected, before))
    assert planner.plan(START, GOAL).status is Status.OK


def test_hpa_straightens_a_route_of_many_stretches_without_a_gap():
    occupancy = np.zeros((201, 400), int)
    occupancy[1::4, :-1] = occupancy[3::4, 1:] = 100
    planner = Planner(Grid(occupancy, 1.0), replace(POINT_ROBOT, algorithm="hpa"))
    plan = planner.plan((0.5, 0.5), (399.5, 200.5))
    assert plan.cost == pytest.approx(101 * 399 + 200)
    assert np.array_equal(np.unique(plan.cells, axis=0), np.argwhere(occupancy == 0))
