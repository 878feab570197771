"""Independent answers to check the planner against. Nothing here calls into the package."""

import math

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph


def nav2_costs(occupancy, resolution_m, settings):
    """The manual's costs, from SciPy's distance transform of the whole map. With padding_m 0 they
    are Nav2's own."""
    walls = occupancy >= settings.occupied_threshold
    radius = settings.padded_radius_m(resolution_m)
    is_disc = radius > 0 and settings.algorithm != "lattice"
    by_squares = is_disc and settings.padding_m == -1
    reach = math.ceil(max(settings.inflation_radius_m, radius) / resolution_m - 1e-9)
    reach -= by_squares and (reach - 1) * resolution_m >= radius

    def inflation_round(sources):
        if not sources.any():
            return np.zeros(sources.shape, np.uint8)
        cells = ndimage.distance_transform_edt(~ndimage.maximum_filter(sources, 1 + 2 * by_squares))
        beyond = cells * resolution_m - radius
        costs = (252 * np.exp(-settings.cost_scaling * beyond.clip(0))).astype(np.uint8)
        costs[beyond < (-1e-9 if by_squares else 1e-9)] = 253
        costs[cells > reach] = 0
        return costs

    costs = inflation_round(walls)
    costs[(occupancy < 0) & (costs < 253)] = 255
    if is_disc and settings.padding_m != 0:
        if not settings.allow_unknown:
            speck = 1 + 2 * max(round((0.15 / resolution_m - 1) / 2), 1)
            near = inflation_round(ndimage.grey_opening(occupancy < 0, speck, mode="nearest"))
            costs = np.where(costs < 253, np.maximum(costs, near + 2 * (near == 253)), costs)
        outside = np.pad(np.zeros_like(walls), 1, constant_values=True)
        costs[inflation_round(outside)[1:-1, 1:-1] == 253] = 253
    costs[walls] = 254
    return costs.astype(np.uint8)


def passable(costs, settings):
    return (costs < 253) | ((costs == 255) & settings.allow_unknown)


def graph(costs, settings):
    """Every allowed step with its real-valued cost, in cells."""
    height, width = costs.shape
    weight = np.where(passable(costs, settings), 1 + settings.cost_weight * costs / 252, np.inf)
    weight = np.pad(weight, 1, constant_values=np.inf)
    number = np.arange(height * width, dtype=np.int32).reshape(height, width)

    def shifted(rows, cols):
        return weight[1 + rows : 1 + rows + height, 1 + cols : 1 + cols + width]

    sources, targets, steps = [], [], []
    for rows, cols in [(0, 1), (1, 0), (1, 1), (1, -1)][: settings.neighbours // 2]:
        step = math.hypot(rows, cols) * (shifted(0, 0) + shifted(rows, cols)) / 2
        allowed = np.isfinite(step + shifted(rows, 0) + shifted(0, cols))
        sources.append(number[allowed])
        targets.append(number[allowed] + rows * width + cols)
        steps.append(step[allowed])
    edges = np.concatenate(steps), (np.concatenate(sources), np.concatenate(targets))
    return sparse.csr_matrix(edges, shape=(height * width,) * 2)


def distances_from(cell, costs, settings):
    """The least cost, in weighted cells, from (row, col) to every cell."""
    source = np.ravel_multi_index(cell, costs.shape)
    found = csgraph.dijkstra(graph(costs, settings), directed=False, indices=source)
    return found.reshape(costs.shape)


def cost_of_cells(cells, costs, settings):
    """What a chain of cells really costs, after checking that each step is allowed."""
    steps = np.diff(cells, axis=0)
    assert (np.abs(steps).max(axis=1, initial=1) == 1).all() and steps.any(axis=1).all()
    allowed = passable(costs, settings)
    assert allowed[tuple(cells.T)].all()
    assert allowed[cells[:-1, 0], cells[1:, 1]].all() and allowed[cells[1:, 0], cells[:-1, 1]].all()
    weights = 1 + settings.cost_weight * costs[tuple(cells.T)] / 252
    return float(np.hypot(*steps.T) @ (weights[1:] + weights[:-1]) / 2)


def in_cells(points, grid):
    """(x, y) in cells from the grid's corner."""
    x, y, yaw = grid.origin
    turned = ((points[:, 0] - x) + 1j * (points[:, 1] - y)) * np.exp(-1j * yaw) / grid.resolution_m
    return np.column_stack([turned.real, turned.imag])


def cells_touched(poses, grid):
    """Every cell whose closed square a segment meets, by a separating-axis test. The path's own
    two ends may lie on an edge without touching the cell beyond."""
    points = in_cells(poses, grid)
    for end, inner in ((0, 1), (-1, -2)):
        points[end] += 1e-7 * (points[inner] - points[end])
    a, b = points[:-1], points[1:]
    reach = int(np.abs(b - a).max()) + 2
    touched = []
    for shift in np.ndindex(2 * reach + 1, 2 * reach + 1):
        corner = np.floor(a) + shift - reach
        boxes_meet = ((np.minimum(a, b) <= corner + 1) & (np.maximum(a, b) >= corner)).all(axis=1)
        along, to_centre = b - a, corner + 0.5 - a
        across = along[:, 0] * to_centre[:, 1] - along[:, 1] * to_centre[:, 0]
        line_meets = np.abs(across) <= np.abs(along).sum(axis=1) / 2
        touched.append(corner[boxes_meet & line_meets])
    return np.concatenate(touched)[:, ::-1].astype(int)


def assert_clear(poses, planner):
    """No segment of the path touches a blocked cell, or leaves the map."""
    allowed = np.pad(passable(planner.costs, planner.settings), 1)
    cells = cells_touched(poses, planner.grid)
    blocked = cells[~allowed[tuple(cells.T + 1)]]
    assert len(blocked) == 0, f"The path touches blocked cells {blocked[:3].tolist()}"
