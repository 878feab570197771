"""Under default settings the true body keeps off occupied cells, unknown space and the map's edge,
and no more is blocked than that needs."""

import numpy as np
import pytest
import reference
import shapely
from scenes import cluttered, room

from astar_planner import Grid, Planner, Settings, Status
from astar_planner.navigator import NavigatorSettings


def squares(cells, resolution_m):
    top, left = cells.T * resolution_m
    return shapely.box(left, top, left + resolution_m, top + resolution_m)


@pytest.mark.parametrize(
    ("resolution_m", "radius_m"), [(0.05, 0.22), (0.05, 0.25), (0.1, 0.28), (0.25, 0.22), (1, 0.01)]
)
def test_a_cell_is_blocked_exactly_if_the_body_could_overlap_something_from_it(
    rng, resolution_m, radius_m
):
    occupancy = cluttered(rng, 40, 50, 5, largest=4)
    planner = Planner(Grid(occupancy, resolution_m), Settings(robot_radius_m=radius_m))
    solid = np.pad(occupancy == 100, 1, constant_values=True)
    obstacles = shapely.union_all(squares(np.argwhere(solid) - 1, resolution_m))
    gaps_m = shapely.distance(squares(np.argwhere(occupancy >= 0), resolution_m), obstacles)
    assert np.array_equal(planner.costs.ravel() >= 253, gaps_m < radius_m - 1e-9)


@pytest.mark.parametrize(
    ("resolution_m", "gap_m", "radius_m", "passes"),
    [
        (0.25, 0.25, 0.22, False),
        (0.1, 0.5, 0.28, False),
        (0.05, 0.45, 0.24, False),
        (0.05, 0.55, 0.25, True),
        (0.25, 0.25, 0, True),
    ],
)
def test_a_gap_is_open_only_to_a_robot_that_fits(resolution_m, gap_m, radius_m, passes):
    occupancy = np.zeros((41, 60), np.int8)
    occupancy[:, 30] = 100
    occupancy[20 : 20 + round(gap_m / resolution_m), 30] = 0
    planner = Planner(Grid(occupancy, resolution_m), Settings(robot_radius_m=radius_m))
    ends = np.array([(10, 20.5), (50, 20.5)]) * resolution_m
    assert planner.plan(*ends).found is passes


def test_the_library_and_the_node_have_one_default():
    assert Settings().padding_m == NavigatorSettings().padding_m


@pytest.mark.parametrize(("strip_cells", "passes"), [(2, False), (8, False), (12, True)])
def test_a_strip_of_floor_between_unknown_areas_must_be_as_wide_as_the_robot(strip_cells, passes):
    grid = room(10, 6)
    grid.occupancy[1:-1, 80:120] = -1
    grid.occupancy[55 : 55 + strip_cells, 80:120] = 0
    assert Planner(grid).plan((2, 1), (8, 1)).found is passes


def test_the_body_stays_on_the_map():
    grid = Grid(room(10, 6, (4, 0.45, 6, 6)).occupancy[2:], 0.05, (0, 0.1, 0))
    assert Planner(grid).plan((2, 1), (8, 1)).status is Status.NO_PATH
    refused = Planner(grid, Settings(goal_tolerance_m=0)).plan((2, 1), (2, 0.2))
    assert refused.status is Status.GOAL_BLOCKED and "map's edge" in refused.message


def test_specks_of_unknown_close_no_corridor(rng):
    grid = room(10, 0.9)
    for col in range(20, 180, 12):
        row = rng.integers(1, 15)
        grid.occupancy[row : row + 2, col : col + 2] = -1
    assert Planner(grid).plan((0.5, 0.45), (9.5, 0.45)).status is Status.OK


@pytest.mark.parametrize(
    "settings", [{}, {"padding_m": 0.03}, {"padding_m": 0}, {"allow_unknown": True}], ids=str
)
def test_edits_of_unknown_areas_leave_the_costs_that_scipy_gives(rng, settings):
    occupancy, settings = cluttered(rng, 300, 70, 30, 14, (-1, 100)), Settings(**settings)
    planner = Planner(Grid(occupancy), settings)
    for _ in range(40):
        row, col, (height, width) = rng.integers(290), rng.integers(60), rng.integers(1, 10, 2)
        patch = np.full((height, width), rng.choice([-1, 0, 0, 100]))
        occupancy[row : row + height, col : col + width] = patch
        planner.update(patch, row, col)
        assert np.array_equal(planner.costs, reference.nav2_costs(occupancy, 0.05, settings))


def test_a_start_that_is_only_just_clear_is_led_along_a_wall_no_nearer_to_it():
    grid = room(6, 4, (0.25, 0.75, 3, 1), resolution_m=0.25)
    plan = Planner(grid).plan((2, 0.49), (5, 2))
    alongside = plan.poses[plan.poses[:, 0] < 3]
    assert plan.lead_out and np.abs(alongside[:, 1] - 0.5).max() <= 0.03
