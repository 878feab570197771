import math
import threading

import numpy as np
import pytest
import swept
from scenes import cluttered, room
from swept import ROBOTS, contacts, faults, motions, solid_squares

from astar_planner import Grid, Planner, Settings, Status, load_map
from astar_planner.errors import InputError
from astar_planner.lattice import search

CART, CAR = ROBOTS["cart"], ROBOTS["car"]
FORKLIFT = "[[.5,.25],[-.3,.25],[-.3,-.25],[.5,-.25],[.5,-.18],[.1,-.18],[.1,.18],[.5,.18]]"


def lattice(grid, robot=CART, **settings):
    return Planner(grid, Settings(algorithm="lattice", **{"padding_m": 0, **robot, **settings}))


def checked(planner, start, goal, squares=None):
    """A plan. If it has a path, that is drivable, touches nothing and joins the exact ends."""
    plan, settings = planner.plan(start, goal), planner.settings
    if plan.found:
        squares = solid_squares(planner.grid) if squares is None else squares
        assert contacts(squares, settings.outline.corners, plan.poses) == 0
        assert faults(settings, plan.poses, planner.grid.resolution_m) == []
        assert planner.cost_of(plan.poses) == pytest.approx(plan.cost, rel=1e-3, abs=1e-6)
        assert plan.poses[0, : len(start)] == pytest.approx(start)
    if plan.status is Status.OK:
        assert plan.poses[-1, : len(goal)] == pytest.approx(goal)
    return plan


def corner(width_m):
    return room(5, 5, (0, 0, 2, 3), (2 + width_m, 0, 5, 5), (0, 3 + width_m, 5, 5))


def test_a_cart_passes_a_door_that_its_enclosing_disc_cannot():
    start, goal = (1, 1, 1.5), (5, 3, 3)
    as_a_disc = Planner(swept.DOOR, Settings(algorithm="dijkstra", **CART))
    assert as_a_disc.plan(start, goal).status is Status.NO_PATH
    plan = checked(lattice(swept.DOOR), start, goal)
    assert plan.status is Status.OK
    assert f"at most {plan.bound:.3g} times" in plan.message
    # It lines up with the door, rather than shaving the posts.
    outline = Settings(**CART).outline
    assert contacts(solid_squares(swept.DOOR), outline.corners, plan.poses, 0.04) == 0


@pytest.mark.parametrize("degrees", [6, 17, 28, 39])
def test_a_cart_passes_a_door_at_any_angle_to_the_grid(degrees):
    turn = np.exp(1j * math.radians(degrees))
    rows, cols = np.indices((200, 200))
    along = (cols + 1j * rows - 99.5 - 99.5j) * 0.025 / turn
    grid = Grid(((abs(along.real) < 0.1) & (abs(along.imag) > 0.35)) * 100, 0.025, (-2.5, -2.5, 0))
    start, goal = ((point.real, point.imag, 1.0) for point in (-1.5 * turn, 1.5 * turn))
    assert checked(lattice(grid), start, goal).status is Status.OK


@pytest.mark.parametrize("model", ["differential", "omnidirectional"])
def test_a_cart_is_refused_a_corner_that_it_cannot_turn(model):
    # At 45 degrees it needs (1.2 / 2 + 0.5) / sqrt(2) = 0.78 m.
    start, goal = (2.35, 1, math.pi / 2), (0.9, 3.35, math.pi)
    assert Planner(corner(0.7), Settings(robot_radius_m=0.25)).plan(start, goal).found
    robot = {**CART, "motion_model": model, "allow_reversing": True}
    refusal = lattice(corner(0.7), robot).plan(start, goal)
    assert refusal.status is Status.NO_PATH and "room to pass and to turn" in refusal.message
    assert checked(lattice(corner(0.9), robot), start, goal).status is Status.OK


def test_a_car_parks_between_two_boxes_only_if_it_may_reverse():
    start, goal = (0.6, 1.5, 0), (2.4, 0.35, 0)
    plan = checked(lattice(swept.STREET, CAR), start, goal)
    assert plan.status is Status.OK and motions(plan.poses)[0].min() < 0
    refusal = lattice(swept.STREET, CAR, allow_reversing=False).plan(start, goal)
    assert refusal.status is Status.NO_PATH and "allow_reversing" in refusal.message


def test_only_an_omnidirectional_cart_slides_into_a_bay():
    grid, start, goal = room(5, 3, (0, 0, 1.85, 1), (3.15, 0, 5, 1)), (1, 2, 0), (2.5, 0.4, 0)
    assert checked(lattice(grid, ROBOTS["omnidirectional cart"]), start, goal).found
    assert lattice(grid).plan(start, goal).status is Status.NO_PATH


@pytest.mark.parametrize("gap_m", [0.02, 0.05, 0.08])
def test_a_cart_leaves_a_wall_alongside_too_near_to_turn_at(gap_m):
    assert checked(lattice(room(8, 4), padding_m=-1), (1, 0.3 + gap_m, 0), (6, 3, 1)).found


@pytest.mark.parametrize("degrees", [1, 2.5, 4, 6, 20, 42])
def test_a_cart_follows_a_long_narrow_aisle_at_any_angle_to_the_grid(degrees):
    turn = np.exp(1j * math.radians(degrees))
    rows, cols = np.indices((280, 280))
    grid = Grid((abs(((cols + 1j * rows - 139.5 - 139.5j) / turn).imag) > 7.5) * 100, 0.05)
    start, goal = 7 + 7j + np.array([-6, 6]) * turn
    ends = [(end.real, end.imag, math.radians(degrees)) for end in (start, goal)]
    assert checked(lattice(grid), *ends).status is Status.OK


def test_a_fork_takes_a_post_between_its_tines():
    planner = lattice(room(4, 3, (3, 1.45, 3.1, 1.55)), footprint=FORKLIFT)
    assert checked(planner, (1, 1, 2), (2.7, 1.5, 0)).status is Status.OK


@pytest.mark.parametrize("robot", [*ROBOTS.values(), {**CAR, "allow_reversing": False}])
@pytest.mark.parametrize("footprint", [swept.CAR, FORKLIFT])
def test_paths_through_clutter_on_a_turned_map_are_clear_and_drivable(rng, robot, footprint):
    grid = Grid(cluttered(rng, 70, 90, 16, 5, (100, -1)), 0.08, (4e5, -5e6, 0.7))
    planner, squares = lattice(grid, robot, footprint=footprint), solid_squares(grid)
    ends = swept.clear_poses(rng, grid, squares, planner.settings.outline.corners, 25)
    # Every mixture of ends with and without a heading.
    plans = [
        checked(planner, ends[at][: 3 - at % 2], ends[at + 1][: 3 - (at % 3 == 0)], squares)
        for at in range(24)
    ]
    assert sum(plan.found for plan in plans) >= (8 if robot.get("allow_reversing") is False else 20)


@pytest.mark.parametrize(("name", "count"), [("depot", 12), ("warehouse", 4)])
@pytest.mark.parametrize("robot", ROBOTS)
def test_random_queries_on_public_maps_touch_nothing(data, rng, name, count, robot):
    grid = load_map(data / "maps" / name / f"{name}.yaml")
    planner, squares = lattice(grid, ROBOTS[robot]), solid_squares(grid)
    ends = swept.clear_poses(rng, grid, squares, planner.settings.outline.corners, 2 * count)
    plans = [checked(planner, *ends[at : at + 2], squares) for at in range(0, len(ends), 2)]
    assert sum(plan.found for plan in plans) >= count - 1


def test_the_sweep_agrees_with_shapely_but_for_a_sliver(rng):
    grid = Grid(cluttered(rng, 80, 80, 25, 2, (100, -1)), 0.05)
    planner, squares = lattice(grid, footprint=FORKLIFT), solid_squares(grid)
    corners, verdicts = planner.settings.outline.corners, []
    for pose in swept.clear_poses(rng, grid, squares, corners, 150):
        move = np.linspace(pose, pose + rng.uniform(-1, 1, 3) * [0.2, 0.2, 0.8], 30)
        verdicts.append(planner.cost_of(move[[0, -1]]) < math.inf)
        if verdicts[-1]:
            assert contacts(squares, corners, move) == 0
        else:
            assert contacts(squares, corners, move, 0.01) > 0
    assert 30 < sum(verdicts) < 120


@pytest.mark.parametrize("robot", ROBOTS)
def test_a_plan_is_within_its_bound_of_the_best_on_the_lattice(rng, monkeypatch, robot):
    grid = Grid(cluttered(rng, 40, 50, 7, 4), 0.1)
    planner = lattice(grid, ROBOTS[robot], smooth=False)
    planner.prepare()
    monkeypatch.setattr(search, "WEIGHT", 0)  # Dijkstra's algorithm
    exhaustive = lattice(grid, ROBOTS[robot], smooth=False)
    ends = swept.clear_poses(rng, grid, solid_squares(grid), planner.settings.outline.corners, 8)
    for start, goal in zip(ends[::2], ends[1::2], strict=True):
        plan, best = checked(planner, start, goal), exhaustive.plan(start, goal)
        assert plan.status is best.status
        assert plan.cost <= plan.bound * best.cost


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize("offset", [(0, 0, 0), (0.01, 0, 0), (0, 0.01, 0), (0, 0, 2), (0.7, 0, 0)])
def test_a_goal_at_or_beside_the_start_is_reached_exactly(robot, offset):
    start = (2.51, 2.33, 0.0)
    plan = checked(lattice(room(5, 5), ROBOTS[robot]), start, tuple(np.add(start, offset)))
    assert plan.status is Status.OK
    if offset[1:] == (0, 0):
        assert plan.length_m == pytest.approx(offset[0])


def test_a_path_across_open_floor_is_straight_at_any_angle():
    plan = checked(lattice(room(8, 5), CAR), (1, 1, 0.3), (1 + 6, 1 + 6 * math.tan(0.3)))
    assert plan.poses[:, 2] == pytest.approx(0.3)


def test_a_disc_can_be_a_car():
    planner = lattice(swept.DOOR, CAR, footprint="", robot_radius_m=0.3)
    plan = planner.plan((1, 1, 1.5), (5, 3, 3))
    assert faults(planner.settings, plan.poses, 0.05) == []
    dot = np.array([(1e-9, 0), (0, 1e-9), (0, 0), (0, 0)])
    assert contacts(solid_squares(swept.DOOR), dot, plan.poses, 0.3) == 0


@pytest.mark.parametrize("value", [100, -1])
def test_a_cell_under_one_corner_blocks_the_held_path_and_the_replan_avoids_it(value):
    planner = lattice(room(8, 4))
    held = planner.plan((1, 2, 0), (7, 2, 0))
    planner.update([[value]], row=45, col=80)  # 0.25 to 0.3 m aside: just touching
    assert planner.cost_of(held.poses) == math.inf
    poses = planner.replan((1, 2, 0)).poses
    assert contacts(solid_squares(planner.grid), planner.settings.outline.corners, poses) == 0


@pytest.mark.parametrize(("allowed", "status"), [(False, Status.NO_PATH), (True, Status.OK)])
def test_unknown_cells_count_even_beside_a_wall(allowed, status):
    occupancy = swept.DOOR.occupancy.copy()
    occupancy[32:35, 58:62] = occupancy[43:46, 58:62] = -1  # leaves 0.4 m
    planner = lattice(Grid(occupancy), allow_unknown=allowed)
    assert planner.plan((1, 2, 0), (5, 2, 0)).status is status


def test_keepout_zones_and_the_edge_of_the_map_are_walls():
    planner = lattice(Grid(np.zeros((80, 120), int)), goal_tolerance_m=0)
    assert planner.plan((3, 2, 0), (0.5, 2, 0)).status is Status.GOAL_BLOCKED
    assert planner.plan((3, 2, 0), (0.5, 2)).status is Status.OK
    planner.set_keepout(swept.DOOR)
    assert checked(planner, (1, 1, 0), (5, 1, 0), solid_squares(swept.DOOR)).found


def test_the_origin_keeps_off_the_blocked_cells_of_a_costmap():
    occupancy = np.zeros((80, 120), int)
    occupancy[:55, 60] = 99
    poses = lattice(Grid(occupancy), map_is_costmap=True).plan((1, 1, 0), (5, 1, 0)).poses
    assert poses[abs(poses[:, 0] - 3.025) < 0.03, 1].min() > 2.7


def test_a_goal_with_no_room_moves_within_the_tolerance_and_keeps_its_heading():
    start, goal = (1, 2, 0), (4.5, 2, 0)
    plan = checked(lattice(room(5, 4)), start, goal)
    assert plan.status is Status.NEAR_GOAL and "does not fit" in plan.message
    assert math.dist(plan.poses[-1], goal) <= 0.25
    refusal = lattice(room(5, 4), goal_tolerance_m=0.1).plan(start, goal)
    assert refusal.status is Status.GOAL_BLOCKED and "goal_tolerance_m" in refusal.message


def test_padding_is_kept_all_round_once_the_robot_has_left_it():
    grid = room(6, 4, (2.5, 0, 3, 2))
    planner = lattice(grid, padding_m=0.15, allow_reversing=True)
    plan = checked(planner, (1.85, 1, 0), (4.5, 1, 0))  # its nose is 0.05 m from the wall
    corners = planner.settings.outline.corners
    assert plan.found and contacts(solid_squares(grid), corners, plan.poses[6:], 0.149) == 0
    assert planner.plan((1.95, 1, 0), (4.5, 1, 0)).status is Status.START_BLOCKED
    stuck = lattice(grid, padding_m=0.15).plan((1.85, 1, 0), (4.5, 1, 0))
    assert stuck.status is Status.START_BLOCKED and "padding_m" in stuck.message


def test_a_goal_that_is_shut_in_is_refused_without_searching_the_hall():
    grid = room(40, 40, (0, 0, 2, 3), (2.7, 0.75, 2.8, 3.7), (0, 3.7, 2.8, 3.8))
    plan = lattice(grid).plan((30, 30, 0), (0.9, 3.35, math.pi))
    assert plan.status is Status.NO_PATH and 0 < plan.expansions < 10_000


def test_a_long_search_can_be_cancelled_or_timed_out():
    grid = room(60, 30, (29.9, 0, 30.1, 15), (29.9, 15.35, 30.1, 30))  # only its middle fits
    ends = (2, 2, 0), (58, 2, 0)
    assert lattice(grid, CAR, time_limit_s=0.05).plan(*ends).status is Status.TIMED_OUT
    planner = lattice(grid, CAR)
    planner.prepare()
    threading.Timer(0.1, planner.stop.cancel).start()  # runs only if the GIL is released
    assert planner.plan(*ends).status is Status.CANCELLED


def test_what_cannot_be_planned_for_is_refused_at_once():
    with pytest.raises(InputError, match="min_turning_radius_m is"):
        lattice(room(2, 2), CAR, min_turning_radius_m=80)
    with pytest.raises(InputError, match="body reaches"):
        lattice(room(2, 2), footprint="[[40, 1], [-1, 1], [-1, -1]]")
    with pytest.raises(InputError, match="algorithm to lattice"):
        Settings(motion_model="car")
