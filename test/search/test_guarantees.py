"""One suite holds every algorithm to its stated guarantee, against SciPy's Dijkstra."""

import math
import threading
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import reference
from scenes import POINT_ROBOT, centre, cluttered, open_cells, room, scene
from scipy.sparse import csgraph

from astar_planner import Grid, Planner, Settings, Status
from astar_planner.search.registry import ALGORITHMS

GUARANTEES = {
    "astar": "cheapest",
    "dijkstra": "cheapest",
    "bidirectional": "cheapest",
    "fringe": "cheapest",
    "lpa": "cheapest",
    "anytime": "cheapest",
    "ida": "cheapest",
    "sma": "cheapest",
    "flow_field": "cheapest",
    "bfs": "fewest steps",
    "jps": "shortest",
    "theta": "no dearer than the grid",
    "greedy": "valid",
    "hpa": "valid",
    "navmesh": "valid",
}
ANY_ANGLE = {"theta", "hpa", "navmesh"}
IGNORE_COSTS = {"bfs", "greedy", "jps", "navmesh"}
WORLDS = {
    "uniform": POINT_ROBOT,
    "inflated": Settings(
        robot_radius_m=0.05, padding_m=0, inflation_radius_m=0.2, goal_tolerance_m=0
    ),
    "graded": Settings(
        map_is_costmap=True, allow_unknown=True, cost_weight=9, padding_m=0, goal_tolerance_m=0
    ),
    "four neighbours": replace(POINT_ROBOT, inflation_radius_m=0.1, neighbours=4),
}

every_algorithm = pytest.mark.parametrize("algorithm", GUARANTEES)
every_world = pytest.mark.parametrize("world", WORLDS)


def random_planner(rng, settings):
    """Boxes, speckles and a wall with a gap or none, on maps from one row to several clusters."""
    height, width = (
        rng.choice([1, 9, 33, 64, 75], p=[0.05, 0.15, 0.3, 0.3, 0.2]),
        rng.integers(8, 130),
    )
    values = (100, 100, -1, 10, 40, 90)
    occupancy = cluttered(rng, height, width, height * width // 150, values=values)
    speckles = rng.choice([0, 0.02, 0.3 if settings.robot_radius_m == 0 else 0])
    occupancy[rng.random(occupancy.shape) < speckles] = 100
    occupancy[rng.choice([0, 5, height]) :, rng.integers(width)] = 100
    occupancy[:3, :3] = 0
    return Planner(Grid(occupancy), settings)


def check(plan, planner, start, goal):
    """Assert all that the planner's algorithm promises of a plan between two passable cells."""
    settings, costs = planner.settings, planner.costs
    least = reference.distances_from(goal, costs, settings)[start] * planner.grid.resolution_m
    if least == math.inf:
        assert plan.status is Status.NO_PATH
        return
    assert plan.status is Status.OK
    reference.assert_clear(plan.poses, planner)
    assert (tuple(plan.cells[0]), tuple(plan.cells[-1])) == (start, goal)
    assert plan.cost <= least * plan.bound * 1.005 or plan.bound == math.inf
    real = reference.cost_of_cells(plan.cells, costs, settings) * planner.grid.resolution_m
    steps = np.diff(plan.cells, axis=0)
    if settings.algorithm in ANY_ANGLE:
        assert plan.cost >= math.dist(start, goal) * planner.grid.resolution_m - 1e-9
    else:
        assert plan.cost == pytest.approx(real, rel=0.002)
        assert settings.neighbours == 8 or not steps.all(axis=1).any()

    guarantee = GUARANTEES[settings.algorithm]
    if (
        guarantee == "cheapest"
        and settings.heuristic_weight == 1
        and settings.heuristic == "octile"
    ):
        assert plan.bound == 1 and real == pytest.approx(least, rel=0.003)
    elif guarantee == "no dearer than the grid":
        assert plan.cost <= least * 1.003
    elif guarantee == "shortest":
        shortest = reference.distances_from(goal, costs, replace(settings, cost_weight=0))[start]
        assert np.hypot(*steps.T).sum() == pytest.approx(shortest, rel=1e-5)
    elif guarantee == "fewest steps":
        source, target = (np.ravel_multi_index(cell, costs.shape) for cell in (start, goal))
        graph = reference.graph(costs, settings)
        hops = csgraph.dijkstra(graph, directed=False, indices=source, unweighted=True)
        assert len(steps) == hops[target]


def check_random_plans(rng, settings, maps):
    statuses = Counter()
    for number in range(maps):
        planner = random_planner(rng, settings)
        if number % 3 == 0:
            planner.prepare()
        for _ in range(3):
            start, goal = open_cells(rng, planner, 2)
            plan = planner.plan(centre(planner.grid, start), centre(planner.grid, goal))
            check(plan, planner, start, goal)
            statuses[plan.status] += 1
    assert statuses[Status.OK] >= maps
    return statuses


def test_every_algorithm_for_a_round_robot_states_a_guarantee():
    assert set(GUARANTEES) == set(ALGORITHMS) - {"lattice"}


@every_world
@every_algorithm
def test_keeps_its_guarantee_on_random_maps(rng, algorithm, world):
    statuses = check_random_plans(rng, replace(WORLDS[world], algorithm=algorithm), maps=10)
    assert statuses[Status.NO_PATH] > 0


@every_world
@every_algorithm
def test_keeps_its_guarantee_as_the_map_changes_and_the_robot_moves(rng, algorithm, world):
    planner = Planner(
        Grid(cluttered(rng, 70, 100, 25)), replace(WORLDS[world], algorithm=algorithm)
    )
    planner.prepare()
    start, goal = open_cells(rng, planner, 2)
    plan = planner.plan(centre(planner.grid, start), centre(planner.grid, goal))
    checked = 0
    for step in range(24):
        near = rng.choice(plan.cells) if plan.found and step % 2 else rng.integers((70, 100))
        patch = np.full(rng.integers(1, 12, 2), rng.choice([0, 0, 50, 100, 100]))
        corner = np.clip(near - 3, 0, np.subtract((70, 100), patch.shape))
        planner.update(patch, *corner)
        if step % 4 == 0 or planner.costs[start] >= 253:
            (start,) = open_cells(rng, planner, 1)
        if planner.costs[goal] >= 253:
            (goal,) = open_cells(rng, planner, 1)
            planner.plan(centre(planner.grid, start), centre(planner.grid, goal))
        plan = planner.replan(centre(planner.grid, start))
        check(plan, planner, start, goal)
        checked += plan.found
    assert checked > 12


@pytest.mark.parametrize("weight", [1, 1.5, 5])
@pytest.mark.parametrize("heuristic", ["octile", "euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("neighbours", [4, 8])
def test_astar_stays_within_the_bound_that_it_states(rng, neighbours, heuristic, weight):
    settings = replace(
        WORLDS["inflated"], neighbours=neighbours, heuristic=heuristic, heuristic_weight=weight
    )
    check_random_plans(rng, settings, maps=5)
    bound = weight * (math.sqrt(2) if (heuristic, neighbours) == ("manhattan", 8) else 1)
    plan = Planner(room(2, 2), settings).plan((0.5, 0.5), (1.5, 1.2))
    assert plan.bound == pytest.approx(bound)
    assert (f"at most {bound:.3g} times" in plan.message) == (bound > 1)


@every_algorithm
def test_never_squeezes_between_obstacles_that_touch_at_a_corner(algorithm):
    grid, start, goal = scene("""
        S.#.
        .#.G
    """)
    plan = Planner(grid, replace(POINT_ROBOT, algorithm=algorithm)).plan(start, goal)
    assert plan.status is Status.NO_PATH


@every_algorithm
def test_plans_within_one_cell_and_between_awkward_ends(algorithm):
    planner = Planner(room(4, 3, (1.9, 0, 2.1, 2)), Settings(algorithm=algorithm))
    for start, goal, status in [
        ((1.01, 1.01), (1.04, 1.02), Status.OK),
        ((1.0, 1.0), (1.0, 1.0), Status.OK),
        ((1.75, 1.0), (3.0, 1.0), Status.OK),  # too near the wall: led out first
        ((1.0, 1.0), (2.25, 1.0), Status.NEAR_GOAL),
    ]:
        plan = planner.plan(start, goal)
        assert plan.status is status and tuple(plan.poses[0, :2]) == start
        assert math.dist(plan.poses[-1, :2], goal) <= (0.25 if status is Status.NEAR_GOAL else 0)


@every_algorithm
def test_goes_round_slow_terrain_exactly_if_it_says_that_it_honours_costs(algorithm):
    planner = Planner(room(6, 4), replace(POINT_ROBOT, algorithm=algorithm))
    assert planner.search.honours_costs == (algorithm not in IGNORE_COSTS)
    direct = planner.plan((0.5, 2), (5.5, 2))
    mud = np.zeros((4, 6), int)
    mud[1:3, 2:4] = 100
    planner.set_terrain(Grid(mud, resolution_m=1.0))
    plan = planner.replan((0.5, 2))
    assert plan.cost > direct.cost * 1.05
    if planner.search.honours_costs:
        assert not planner.costs[tuple(plan.cells.T)].any() or algorithm in ANY_ANGLE
        assert planner.cost_of(plan.poses) == pytest.approx(plan.length_m, rel=0.01)
    planner.set_terrain(None)
    assert planner.replan((0.5, 2)).cost == pytest.approx(direct.cost)


@every_algorithm
def test_running_out_of_time_or_being_cancelled_is_never_no_path(algorithm):
    walled = room(12, 12, (6, 0, 6.2, 11))
    settings = Settings(algorithm=algorithm)
    hurried = Planner(walled, replace(settings, time_limit_s=1e-6))
    assert hurried.plan((1, 1), (11, 1)).status is Status.TIMED_OUT
    planner = Planner(hurried.costmap, settings)
    planner.stop.cancel()
    assert planner.plan((1, 1), (3, 3)).status is Status.CANCELLED
    planner.stop.reset()
    assert planner.replan((1, 1)).status is Status.OK


@pytest.fixture(scope="module")
def vast_costmap():
    """Speckles, and a wall down the middle, so that no search ends soon by itself."""
    occupancy = (np.random.default_rng(1).random((2000, 2000)) < 0.1) * 100
    occupancy[:, 1000] = 100
    occupancy[:4, :4] = occupancy[-4:, -4:] = 0
    return Planner(Grid(occupancy, 1.0), POINT_ROBOT).costmap


def cancel_under_way(planner):
    """The status, and the processor time that the search took after another thread cancelled."""
    clock, cancelled_at = time.pthread_getcpuclockid(threading.get_ident()), []
    began, finished = time.thread_time(), threading.Event()

    def cancel():
        while time.clock_gettime(clock) < began + 0.005 and not finished.wait(0.001):
            pass
        planner.stop.cancel()
        cancelled_at.append(time.clock_gettime(clock))

    canceller = threading.Thread(target=cancel)
    canceller.start()
    try:
        status, ended = planner.plan((0.5, 0.5), (1999.5, 1999.5)).status, time.thread_time()
    finally:
        finished.set()
        canceller.join()
    return status, ended - cancelled_at[0]


@every_algorithm
def test_another_thread_can_cancel_a_search_under_way(algorithm, vast_costmap):
    settings = replace(POINT_ROBOT, algorithm=algorithm)
    for _ in range(5):  # on a busy machine the other thread may wake too late
        status, seconds = cancel_under_way(Planner(vast_costmap, settings))
        if seconds > 0:
            break
    assert status is Status.CANCELLED and seconds < 0.1
