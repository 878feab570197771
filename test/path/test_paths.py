"""The shape of a path, and when the robot is given another."""

import math

import numpy as np
import pytest
import reference
from bench import Bench
from scenes import POINT_ROBOT, centre, cluttered, open_cells, room, scene

from astar_planner import Grid, Planner, Settings, Status, load_map
from astar_planner.navigator import NavigatorSettings
from astar_planner.sim import Lidar


def assert_well_formed(poses, start, cell_m):
    steps = np.diff(poses[:, :2], axis=0)
    lengths = np.hypot(*steps.T)
    assert tuple(poses[0, :2]) == tuple(start[:2]) and lengths.max() <= cell_m * 1.002
    if len(poses) > 3:
        facing = np.column_stack([np.cos(poses[:-1, 2]), np.sin(poses[:-1, 2])])
        assert facing * lengths[:, None] == pytest.approx(steps, abs=1e-9)


@pytest.mark.parametrize("name", ["depot", "warehouse", "100by100_20"])
def test_costs_on_the_nav2_maps_match_scipy_and_paths_touch_nothing(data, rng, name):
    grid, settings = load_map(data / "maps" / name / f"{name}.yaml"), Settings()
    planner = Planner(grid, settings)
    assert np.array_equal(
        planner.costs, reference.nav2_costs(grid.occupancy, grid.resolution_m, settings)
    )
    start, *goals = open_cells(rng, planner, 41)
    least = reference.distances_from(start, planner.costs, settings) * grid.resolution_m
    for number, goal in enumerate(goals):
        if number == 20:
            planner.prepare()
        plan = planner.plan(centre(grid, start), (*centre(grid, goal), 1.0))
        assert plan.found == np.isfinite(least[goal])
        if plan.found:
            real = reference.cost_of_cells(plan.cells, planner.costs, settings) * grid.resolution_m
            assert [real, plan.cost] == pytest.approx([least[goal]] * 2, rel=0.005)
            assert tuple(plan.poses[-1]) == (*centre(grid, goal), 1.0)
            reference.assert_clear(plan.poses, planner)


@pytest.mark.parametrize("smooth", [True, False])
@pytest.mark.parametrize("radius_m", [0, 0.06])
def test_no_segment_touches_a_blocked_cell_in_clutter(rng, smooth, radius_m):
    settings = Settings(robot_radius_m=radius_m, inflation_radius_m=3 * radius_m, smooth=smooth)
    found = 0
    for _ in range(30):
        origin = rng.uniform(-5, 5, 3)
        grid = Grid(cluttered(rng, 50, 60, 45, 3, (100, 100, -1)), 0.05, origin)
        planner = Planner(grid, settings)
        for _ in range(10):
            start, goal = (
                centre(grid, cell + rng.uniform(-0.49, 0.49, 2))
                for cell in open_cells(rng, planner, 2)
            )
            if (plan := planner.plan(start, goal)).found:
                found += 1
                reference.assert_clear(plan.poses, planner)
                assert_well_formed(plan.poses, start, 0.05)
                assert planner.cost_of(plan.poses) <= plan.cost + 0.3
    assert found > 150


def test_open_floor_gives_an_evenly_spaced_straight_line_at_any_bearing():
    planner = Planner(Grid(np.zeros((300, 300), int)))
    start = np.array([7.512, 7.488])
    for bearing in np.radians(np.arange(0, 360, 3.7)):
        along = np.array([math.cos(bearing), math.sin(bearing)])
        poses = planner.plan(start, start + 7 * along).poses
        assert np.abs((poses[:, :2] - start) @ (along[1], -along[0])).max() < 0.025
        assert np.ptp(np.hypot(*np.diff(poses[:, :2], axis=0).T)) < 1e-3


@pytest.mark.parametrize("settings", [Settings, NavigatorSettings])
def test_a_half_metre_robot_keeps_to_the_middle_of_a_one_metre_hallway(settings):
    grid = room(16, 6, (3, 0, 13, 2.5), (3, 3.5, 13, 6))
    for start, goal in [((1, 1), (15, 5)), ((3.2, 2.87), (12.8, 3.12))]:
        poses = Planner(grid, settings(robot_radius_m=0.25)).plan(start, goal).poses
        inside = poses[(poses[:, 0] > 3.8) & (poses[:, 0] < 12.2)]
        assert np.abs(inside[:, 1] - 3).max() <= 0.05


def walled_at(degrees, thickness_m, door_m):
    """A wall through the middle of a square, and a point either side of it."""
    y, x = (np.mgrid[:120, :120] + 0.5) * 0.05 - 3
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    wall = (np.abs(x * cos + y * sin) <= thickness_m / 2) & (
        np.abs(y * cos - x * sin) >= door_m / 2
    )
    return Grid(wall * 100), (3 - 2 * cos, 3.3 - 2 * sin), (3.3 + 2 * cos, 3 + 2 * sin)


def test_a_door_three_cells_wider_than_the_padded_robot_passes_at_any_angle():
    settings = NavigatorSettings()
    for degrees in range(0, 180, 5):
        grid, start, goal = walled_at(
            degrees, 0.2, 2 * (settings.robot_radius_m + 0.05 * 2**0.5) + 0.15
        )
        assert Planner(grid, settings).plan(start, goal).status is Status.OK


def test_a_one_cell_diagonal_wall_never_leaks():
    grid, start, goal = scene("""
        S.#.
        .#..
        #..G
    """)
    assert Planner(grid, POINT_ROBOT).plan(start, goal).status is Status.NO_PATH


def test_the_nodes_padding_keeps_the_true_disc_off_every_wall(rng):
    grid = Grid(cluttered(rng, 120, 120, 25, 6))
    planner, walls = Planner(grid, NavigatorSettings()), np.argwhere(grid.occupancy)[:, ::-1] + 0.5
    cells = np.argwhere(planner.costs < 253)[:, ::-1] + 0.5
    gaps = np.maximum(np.abs(cells[:, None] - walls) - 1, 0)  # between two squares
    assert np.hypot(gaps[..., 0], gaps[..., 1]).min() * 0.05 >= 0.22


def test_the_held_path_starts_at_the_robot_as_it_drives():
    bench = Bench(room(8, 4, (4, 0, 4.2, 2)), (1, 1))
    first = bench.go(7, 1, 0.5)
    for pose in first.poses[4:-8:4]:
        decision = bench.move_to(pose[0] + 0.02, pose[1] - 0.03, pose[2])
        assert decision.path_id == first.path_id and tuple(decision.poses[-1]) == (7, 1, 0.5)
        assert_well_formed(decision.poses, bench.robot.pose, 0.05)
        bench.assert_clear(decision)


def test_the_path_changes_at_once_when_it_is_blocked():
    bench = Bench(room(8, 4), (1, 2))
    first = bench.go(7, 2)
    bench.solid((3, 1.8, 3.3, 2.2))
    decision = bench.tick()
    assert decision.path_id != first.path_id
    bench.assert_clear(decision)


@pytest.mark.parametrize(("gap_m", "changes"), [(0.5, False), (0.35, True)])
def test_the_path_changes_when_it_loses_over_a_cell_of_clearance(gap_m, changes):
    bench = Bench(room(8, 4), (1, 2.025))
    first = bench.go(7, 2.025)
    bench.solid((3, 2.05 + gap_m - 0.05 * changes, 3.2, 3))
    decision = bench.tick()
    assert (decision.path_id != first.path_id) == changes
    assert (decision.poses[:, 1].min() < 1.9) == changes


@pytest.mark.parametrize(("goal_x", "changes"), [(7, True), (39, False)])
def test_a_shorter_way_must_save_both_5_percent_and_a_quarter_metre(goal_x, changes):
    bench = Bench(room(40, 6, (3.5, 2, 4, 4)), (1, 3), lidars={})
    first = bench.go(goal_x, 3)
    bench.navigator.on_map(room(40, 6))
    decision = bench.tick()
    assert (decision.path_id != first.path_id) == changes
    assert bench.navigator.searches.last_plan.length_m == pytest.approx(goal_x - 1)


@pytest.mark.parametrize("noise_m", [0.01, 0.03])
@pytest.mark.parametrize("seed", range(3))
def test_sensor_noise_never_flips_the_side_on_which_a_symmetric_obstacle_is_passed(seed, noise_m):
    rng = np.random.default_rng(seed)
    bench = Bench(room(8, 6), (2, 3), {"scan": Lidar(noise_m=noise_m, rng=rng)})
    bench.solid((3.7, 2.7, 4.3, 3.3))
    bench.navigator.on_goal((7, 3))
    sides = set()
    for _ in range(200):
        bench.pose_error = rng.normal(0, [0.01, 0.01, 0.005])
        poses = bench.tick().poses
        sides.add(np.interp(3.7, poses[:, 0], poses[:, 1]) > 3)
    assert len(sides) == 1


def test_a_shortcut_that_opens_far_from_the_path_is_found():
    bench = Bench(room(20, 20, (10, 0, 10.2, 18)), (2, 2), lidars={})
    assert bench.go(18, 2).poses[:, 1].max() > 18
    bench.navigator.on_patch(np.zeros((30, 4), int), 30, 200)
    assert bench.tick(5).poses[:, 1].max() < 3


def test_a_path_that_ends_on_the_very_edge_of_a_blocked_cell_is_held():
    bench = Bench(room(8, 4, resolution_m=0.25), (4, 2), lidars={}, robot_radius_m=0, padding_m=0)
    first = bench.go(0.25, 0.25)
    assert first.status is Status.OK and bench.tick(5).path_id == first.path_id
