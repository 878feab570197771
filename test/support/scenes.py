"""Small maps for tests, drawn or seeded."""

import numpy as np

from astar_planner import Grid, Settings

POINT_ROBOT = Settings(robot_radius_m=0, inflation_radius_m=0, goal_tolerance_m=0)


def scene(drawing):
    """(grid, start, goal) from rows of . # ? S G, with 1 m cells. The first line is row 0."""
    symbols = np.array([list(line) for line in drawing.split()])
    grid = Grid(np.select([symbols == "#", symbols == "?"], [100, -1], 0), resolution_m=1.0)
    start, goal = (centre(grid, np.argwhere(symbols == mark)[0]) for mark in "SG")
    return grid, start, goal


def centre(grid, cell):
    """The point at the middle of (row, col)."""
    x, y, yaw = grid.origin
    point = complex(cell[1] + 0.5, cell[0] + 0.5) * grid.resolution_m * np.exp(1j * yaw)
    return x + point.real, y + point.imag


def room(width_m, height_m, *boxes, resolution_m=0.05):
    """A walled room with its corner at (0, 0), holding boxes (x0, y0, x1, y1) in metres."""
    occupancy = np.full((round(height_m / resolution_m), round(width_m / resolution_m)), 100)
    occupancy[1:-1, 1:-1] = 0
    for box in boxes:
        left, top, right, bottom = (round(side / resolution_m) for side in box)
        occupancy[top:bottom, left:right] = 100
    return Grid(occupancy, resolution_m)


def cluttered(rng, height, width, boxes, largest=8, values=(100,)):
    """Occupancy with random rectangles of the given values."""
    occupancy = np.zeros((height, width), np.int8)
    for _ in range(boxes):
        row, col = rng.integers(height), rng.integers(width)
        rows, cols = rng.integers(1, largest + 1, 2)
        occupancy[row : row + rows, col : col + cols] = rng.choice(values)
    return occupancy


def open_cells(rng, planner, count):
    """Random known cells that the robot may stand on."""
    cells = np.argwhere(planner.costs < 253)
    return [tuple(cell) for cell in cells[rng.integers(len(cells), size=count)].tolist()]
