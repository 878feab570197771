"""A depth sensor in a room of boxes, ray-traced with no help from the package."""

import numpy as np

FLOOR = (-50, -50, -1, 50, 50, 0)


def depth_points(
    boxes,
    robot,
    sensor=(0.1, 0, 0.3),
    elevations=None,
    half_view_deg=43,
    floor=FLOOR,
    ramp=None,
    step_deg=0.45,
):
    """N x 3 in the frame of a robot at (x, y, yaw); NaN where nothing lies within 8 m.

    A box is (x0, y0, z0, x1, y1, z1). A ramp is (x, degrees): from there the floor rises or falls.
    """
    elevations = np.arange(-29, 29, 0.4) if elevations is None else elevations
    across, up = np.radians(
        np.meshgrid(np.arange(-half_view_deg, half_view_deg, step_deg), elevations)
    )
    rays = np.stack([np.cos(up) * np.cos(across), np.cos(up) * np.sin(across), np.sin(up)], -1)
    rays = rays.reshape(-1, 3)
    cos, sin = np.cos(robot[2]), np.sin(robot[2])
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    origin, directions = turn @ sensor + (*robot[:2], 0), rays @ turn.T
    depths = np.full(len(rays), np.inf)
    for box in (floor, *boxes):
        with np.errstate(divide="ignore", invalid="ignore"):
            sides = (np.reshape(box, (2, 1, 3)) - origin) / directions
        enters, leaves = sides.min(axis=0).max(axis=1), sides.max(axis=0).min(axis=1)
        depths = np.where((enters > 0) & (enters <= leaves), np.minimum(depths, enters), depths)
    if ramp:
        slope = np.tan(np.radians(ramp[1]))
        with np.errstate(divide="ignore"):
            reach = (slope * (origin[0] - ramp[0]) - origin[2]) / (directions @ (-slope, 0, 1))
        meets = (reach > 0) & (origin[0] + reach * directions[:, 0] > ramp[0])
        depths = np.where(meets, np.minimum(depths, reach), depths)
    return sensor + rays * np.where(depths < 8, depths, np.nan)[:, None]
