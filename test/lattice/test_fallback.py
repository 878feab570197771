"""The default search, given a footprint: the grid where the body can turn, else the lattice."""

import math

import numpy as np
import pytest
import shapely
import swept
from scenes import cluttered, room
from swept import CART, JACKAL, contacts, solid_squares

from astar_planner import Grid, Planner, Settings, Status
from astar_planner.geometry.pose import Pose
from astar_planner.navigator.route.held_path import HeldPath


def checked(planner, start, goal):
    """A plan on which the body touches nothing, at any heading unless it gives its own."""
    plan, outline = planner.plan(start, goal), planner.settings.outline
    if plan.found:
        squares = solid_squares(planner.grid)
        assert contacts(squares, outline.corners, plan.poses) == 0
        assert planner.cost_of(plan.poses, plan.has_headings) < math.inf
        if plan.has_headings:
            assert plan.poses[0] == pytest.approx(start)
        else:
            line = shapely.LineString(plan.poses[:, :2])
            assert len(squares.query(line, "dwithin", outline.enclosing_radius_m)) == 0
    return plan


def two_doors(narrow_m, wide_at_m, size_m=20):
    """A wall across a hall, with a narrow door at y = 2 and one of 1.8 m farther along."""
    x, narrow = size_m / 2, (2 - narrow_m / 2, 2 + narrow_m / 2)
    pieces = (0, narrow[0]), (narrow[1], wide_at_m - 0.9), (wide_at_m + 0.9, size_m)
    return room(size_m, size_m, *((x - 0.1, low, x + 0.1, high) for low, high in pieces))


def test_on_open_floor_the_grid_search_plans_and_repairs():
    planner = Planner(room(10, 6, (4, 0, 4.5, 3)), Settings(footprint=CART))
    assert not checked(planner, (1, 1, 0), (9, 1, 2)).has_headings
    planner.update(np.full((10, 10), 100), row=60, col=80)
    planner.prepare()
    plan = planner.replan((1, 1, 0))
    assert plan.method == "D* Lite" and plan.found and not plan.has_headings


def test_a_cart_passes_a_door_that_its_enclosing_disc_cannot():
    plan = checked(Planner(swept.DOOR, Settings(footprint=CART)), (1, 1, 1.5), (5, 3, 3))
    assert plan.status is Status.OK and plan.has_headings


@pytest.mark.parametrize(("wide_at_m", "squeezes"), [(4.2, False), (15, True)])
def test_a_narrow_door_is_taken_only_to_save_a_large_detour(wide_at_m, squeezes):
    planner = Planner(two_doors(0.8, wide_at_m), Settings(footprint=CART))
    planner.prepare()
    plan = checked(planner, (4, 2, 0), (16, 2, 0))
    assert plan.has_headings == squeezes == (plan.poses[:, 1].max() < 3)


@pytest.mark.parametrize("start", [(4, 2, 0), (4, 0.33, 0)])
def test_a_gap_that_only_the_inscribed_disc_passes_is_gone_round(start):
    planner = Planner(two_doors(0.4, 27, size_m=30), Settings(footprint=swept.CAR, time_limit_s=5))
    plan = checked(planner, start, (26, 2, 0))
    assert plan.status is Status.OK and plan.poses[:, 1].max() > 26
    assert planner.replan(start).found


@pytest.mark.parametrize("gap_m", [0.03, 0.06, 0.1])
def test_a_robot_parked_by_a_wall_leaves_without_swinging_into_it(gap_m):
    planner = Planner(room(10, 6), Settings(footprint=JACKAL))
    assert checked(planner, (2, 0.26 + gap_m, 0), (2, 4, 3)).status is Status.OK


def test_a_goal_that_the_body_fits_but_cannot_get_to_moves_within_the_tolerance():
    planner = Planner(room(6, 4), Settings(footprint=JACKAL))
    plan = checked(planner, (3, 2, 0), (0.32, 2, 0))  # with its tail against the wall
    assert plan.status is Status.NEAR_GOAL and plan.poses[-1] == pytest.approx((0.4, 2, 0), abs=0.1)


def test_a_body_is_led_out_of_a_keepout_zone_but_not_swung_into_a_wall():
    planner = Planner(room(8, 6), Settings(footprint=CART))
    planner.set_keepout(room(8, 6, (2, 0, 3, 3)))
    plan = planner.plan((2.9, 2, 1), (7, 2, 0))
    assert plan.status is Status.OK and plan.lead_out > 0
    assert planner.cost_of(plan.poses[plan.lead_out :]) < math.inf
    assert planner.plan((2.9, 0.4, 0), (7, 2, 0)).status is Status.START_BLOCKED


@pytest.mark.parametrize(("cells", "status"), [(1, Status.OK), (5, Status.NO_PATH)])
def test_a_speck_of_unknown_closes_no_aisle_but_an_area_does(cells, status):
    occupancy = room(8, 0.95).occupancy.copy()
    occupancy[7 : 7 + cells, 80 : 80 + cells] = -1
    planner = Planner(Grid(occupancy), Settings(footprint=JACKAL))
    assert planner.plan((1, 0.5, 0), (7, 0.5, 0)).status is status


@pytest.mark.parametrize("footprint", [JACKAL, CART, swept.CAR])
def test_in_clutter_it_finds_a_way_wherever_the_lattice_does(rng, footprint):
    grid = Grid(cluttered(rng, 100, 120, 12, 8), 0.06, (40, -50, 0.7))
    planner = Planner(grid, Settings(footprint=footprint))
    lattice = Planner(grid, Settings(footprint=footprint, algorithm="lattice"))
    ends = swept.clear_poses(rng, grid, solid_squares(grid), planner.settings.outline.corners, 24)
    kinds = set()
    for start, goal in zip(ends[::2], ends[1::2], strict=True):
        plan = checked(planner, start, goal)
        assert plan.found or not lattice.plan(start, goal).found
        kinds.add(plan.found and plan.has_headings)
    assert kinds == {True, False}


@pytest.mark.parametrize(("at_x", "aside_m", "is_kept"), [(2, 0.2, True), (6, 0.12, False)])
def test_a_robot_may_stray_from_a_path_with_headings_only_on_open_floor(at_x, aside_m, is_kept):
    planner = Planner(room(9, 4, (5, 0, 7, 1.55), (5, 2.45, 7, 4)), Settings(footprint=CART))
    held = HeldPath(planner.plan((at_x - 0.5, 2, 0), (8, 2, 0)), planner)
    held.review(Pose(at_x, 2 + aside_m, 0))
    assert held.plan.has_headings and held.is_void != is_kept
