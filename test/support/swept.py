"""Checks of paths with headings that share no code with the planner: Shapely's geometry."""

import math

import numpy as np
import shapely
from scenes import room

CART = "[[0.6, 0.25], [-0.6, 0.25], [-0.6, -0.25], [0.6, -0.25]]"
JACKAL = "[[0.23, 0.21], [-0.23, 0.21], [-0.23, -0.21], [0.23, -0.21]]"
CAR = "[[0.7, 0.2], [-0.15, 0.2], [-0.15, -0.2], [0.7, -0.2]]"  # from the rear axle
ROBOTS = {
    "cart": {"footprint": CART},
    "omnidirectional cart": {"footprint": CART, "motion_model": "omnidirectional"},
    "car": {
        "footprint": CAR,
        "motion_model": "car",
        "min_turning_radius_m": 0.8,
        "allow_reversing": True,
    },
}
DOOR = room(6, 4, (2.9, 0, 3.1, 1.6), (2.9, 2.3, 3.1, 4))  # 0.7 m wide
STREET = room(6, 3, (1, 0, 2, 0.65), (3.4, 0, 4.4, 0.65))  # 1.4 m between two boxes


def solid_squares(grid):
    """An index of the squares of occupied and unknown cells, and of a frame round the map."""
    solid = (grid.occupancy >= 65) | (grid.occupancy < 0)
    edges = np.diff(np.pad(np.pad(solid, 1, constant_values=True), [(0, 0), (1, 1)]).astype(int))
    (rows, lefts), (_, rights) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    corners = np.column_stack([lefts, rights, rights, lefts]) - 1.0
    corners = corners + 1j * (rows[:, None] + [-1, -1, 0, 0])
    x, y, yaw = grid.origin
    return shapely.STRtree(
        _polygons(complex(x, y) + corners * grid.resolution_m * np.exp(1j * yaw))
    )


def bodies(corners, poses, between=3):
    """The outline at each pose, and at `between` more on the way to the next."""
    poses = np.column_stack([poses[:, :2], np.unwrap(poses[:, 2])])
    at = np.linspace(0, len(poses) - 1, (len(poses) - 1) * (between + 1) + 1)
    x, y, yaw = (np.interp(at, np.arange(len(poses)), column) for column in poses.T)
    return _polygons((x + 1j * y)[:, None] + np.exp(1j * yaw)[:, None] * (corners @ [1, 1j]))


def contacts(squares, corners, poses, margin_m=0.0):
    """How many placings of the body along the poses come within `margin_m` of a solid square."""
    outlines = bodies(corners, poses)
    if margin_m:
        return len(set(squares.query(outlines, "dwithin", margin_m)[0]))
    return len(set(squares.query(outlines, "intersects")[0]))


def clear_poses(rng, grid, squares, corners, count):
    """Poses drawn uniformly from all those at which the body touches nothing."""
    poses = []
    while len(poses) < count:
        point = grid.to_world(rng.random((1, 2)) * [grid.width, grid.height])[0]
        pose = (*point.tolist(), rng.uniform(-math.pi, math.pi))
        if not contacts(squares, corners, np.array([pose])):
            poses.append(pose)
    return poses


def motions(poses):
    """For each step: metres ahead, metres to the left, and radians turned."""
    turns = (np.diff(poses[:, 2]) + math.pi) % math.tau - math.pi
    steps = np.diff(poses[:, :2], axis=0) @ [1, 1j] * np.exp(-1j * (poses[:-1, 2] + turns / 2))
    return steps.real, steps.imag, turns


def faults(settings, poses, resolution_m):
    """The rules of its motion model that a path breaks."""
    ahead, left, turns = motions(poses)
    slides, is_car = (settings.motion_model == name for name in ("omnidirectional", "car"))
    rules = {
        "gap": np.hypot(ahead, left) > resolution_m * (1 + 1e-5),
        "jump in heading": abs(turns) > 0.11,
        "skid": (abs(left) > 1e-6) & (not slides),
        "reversal": (ahead < -1e-6) & (not slides and not settings.allow_reversing),
        "tight turn": (abs(turns) * settings.min_turning_radius_m > abs(ahead) + 1e-6) & is_car,
    }
    return [name for name, broken in rules.items() if broken.any()]


def _polygons(points):
    return shapely.polygons(np.stack([points.real, points.imag], axis=-1))
