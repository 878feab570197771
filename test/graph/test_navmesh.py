import math
from dataclasses import replace

import numpy as np
import pytest
import reference
import shapely
from scenes import POINT_ROBOT, centre, cluttered, open_cells, scene
from scipy.sparse import csgraph

from astar_planner import Grid, Planner, Status

NAVMESH = replace(POINT_ROBOT, algorithm="navmesh")


def shortest_taut_length(occupancy, start, goal):
    """Dijkstra on the visibility graph of the free space, shrunk by a quarter of a cell."""
    rows, cols = np.nonzero(occupancy == 0)
    floor = shapely.union_all(shapely.box(cols, rows, cols + 1, rows + 1))
    floor = floor.buffer(-0.25, join_style="mitre").simplify(1e-9)
    points = np.vstack([start, goal, np.unique(shapely.get_coordinates(floor), axis=0)])
    ends = np.stack(np.broadcast_arrays(points[:, None], points), axis=2)
    lines, roomy = shapely.linestrings(ends), floor.buffer(1e-6, join_style="mitre")
    shapely.prepare(roomy)
    return csgraph.dijkstra(shapely.length(lines) * shapely.covers(roomy, lines), indices=0)[1]


def test_open_floor_is_crossed_in_one_straight_line():
    grid, start, goal = scene("""
        S.....#
        .......
        #......
        ##....G
    """)
    assert Planner(grid, NAVMESH).plan(start, goal).length_m == pytest.approx(math.hypot(6, 3))


def test_string_wraps_the_end_of_a_wall_a_quarter_cell_away():
    grid, start, goal = scene("""
        S#G
        .#.
        ...
    """)
    plan = Planner(grid, NAVMESH).plan(start, goal)
    assert plan.cost == pytest.approx(1.5 + 2 * math.hypot(0.25, 1.75))


def test_path_never_squeezes_between_obstacles_that_touch_at_a_corner():
    grid, start, goal = scene("""
        S.#.
        .#.G
    """)
    assert Planner(grid, NAVMESH).plan(start, goal).status is Status.NO_PATH


def test_paths_are_close_to_the_shortest_that_a_visibility_graph_finds(rng):
    ratios = []
    for _ in range(40):
        occupancy = cluttered(rng, 30, 30, 14)
        planner = Planner(Grid(occupancy, 1.0), NAVMESH)
        start, goal = (centre(planner.grid, cell) for cell in open_cells(rng, planner, 2))
        plan, best = planner.plan(start, goal), shortest_taut_length(occupancy, start, goal)
        assert plan.found == (best < math.inf)
        if plan.found and start != goal:
            ratios.append(plan.cost / best)
    assert min(ratios) > 1 - 1e-6 and np.mean(ratios) < 1.002 and max(ratios) < 1.05


@pytest.mark.parametrize("largest", [1, 7])
def test_mesh_follows_every_update_of_the_map(rng, largest):
    occupancy = cluttered(rng, 40, 50, 500 // largest**2 + 30, largest, values=(100, -1))
    planner, found = Planner(Grid(occupancy, 1.0), NAVMESH), 0
    for _ in range(100):
        patch = np.full(rng.integers(1, 9, 2), rng.choice([0, 0, 100]))
        planner.update(patch, rng.integers(32), rng.integers(42))
        start, goal = open_cells(rng, planner, 2)
        plan = planner.plan(*(np.add(cell[::-1], rng.random(2)) for cell in (start, goal)))
        assert plan.found == (
            reference.distances_from(start, planner.costs, NAVMESH)[goal] < math.inf
        )
        if plan.found:
            found += 1
            reference.assert_clear(plan.poses, planner)
            reference.cost_of_cells(plan.cells, planner.costs, NAVMESH)
            assert (tuple(plan.cells[0]), tuple(plan.cells[-1])) == (start, goal)
    assert found > 50


def test_a_cancelled_build_is_finished_by_the_next_search():
    grid, start, goal = scene("S.#.. ....G")
    planner = Planner(grid, NAVMESH)
    planner.stop.cancel()
    assert planner.plan(start, goal).status is Status.CANCELLED
    planner.stop.reset()
    assert planner.plan(start, goal).status is Status.OK
