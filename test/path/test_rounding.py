"""A path's corners are round where there is room, and no nearer to anything for it."""

import numpy as np
import pytest
import reference
import shapely
from scenes import centre, open_cells, room
from swept import solid_squares

from astar_planner import Planner, Settings, load_map
from astar_planner.path.joining import joined


def sharpest_bend_degrees(poses):
    """Between two chords of 0.2 m."""
    points = poses[:, 0] + 1j * poses[:, 1]
    along_m = np.append(0, np.abs(np.diff(points)).cumsum())
    points = np.interp(np.arange(0, along_m[-1], 0.05), along_m, points)
    chords = points[4:] - points[:-4]
    return np.degrees(np.abs(np.angle(chords[4:] / chords[:-4]))).max(initial=0)


def clearance_m(squares, poses):
    line = shapely.LineString(poses[:, :2])
    return squares.query_nearest(line, return_distance=True)[1].min()


@pytest.mark.parametrize("name", ["depot", "warehouse"])
def test_bends_on_the_nav2_maps_are_gentle_and_meet_no_worse_a_cell(data, rng, name):
    grid = load_map(data / "maps" / name / f"{name}.yaml")
    planner, bends = Planner(grid), []
    for start, goal in zip(*[iter(open_cells(rng, planner, 80))] * 2, strict=True):
        if (plan := planner.plan(centre(grid, start), centre(grid, goal))).found:
            bends.append(sharpest_bend_degrees(plan.poses))
            cols, rows = grid.to_grid(plan.poses).astype(int).T
            assert planner.costs[rows, cols].max() <= planner.costs[tuple(plan.cells.T)].max()
    assert len(bends) > 30 and np.percentile(bends, 75) < 22


def test_a_turn_round_the_end_of_a_wall_keeps_its_distance():
    grid, ends = room(8, 6, (3.9, 0, 4.1, 3.5)), ((2.5, 1), (5.5, 1))
    rounded, stepped = (
        Planner(grid, Settings(smooth=smooth)).plan(*ends).poses for smooth in (True, False)
    )
    squares = solid_squares(grid)
    assert sharpest_bend_degrees(rounded) < 25 < 35 < sharpest_bend_degrees(stepped)
    assert clearance_m(squares, rounded) > clearance_m(squares, stepped) - 0.02


@pytest.mark.parametrize("goal", [(4, 5), (1, 4), (1, 2), (7, 2)])
def test_legs_are_joined_by_a_curve_that_passes_near_the_pose_between_them(goal):
    planner, start, via = Planner(room(8, 6)), (1, 2), (4, 2)
    poses = joined([planner.plan(start, via), planner.plan(via, goal)], planner).poses
    assert tuple(poses[0, :2]) == start and tuple(poses[-1, :2]) == goal
    assert np.hypot(*(poses[:, :2] - via).T).min() <= 0.301
    assert goal[0] < via[0] or sharpest_bend_degrees(poses) < 30
    reference.assert_clear(poses, planner)
