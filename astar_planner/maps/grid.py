"""The occupancy grid: the only place that converts between points and cells.

Points are (x, y) in metres in the map's frame. Cells are (row, col). Between the two lie grid
coordinates: (x, y) in cells from the grid's corner, so cell (row, col) is centred on
(col + 0.5, row + 0.5).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Floats, Indices, Mask, Occupancy
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, checked_coordinates

Cell = tuple[int, int]

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
MAX_CELLS = 100_000_000
RESOLUTION_BOUNDS_M = (1e-4, 1e4)


class Spot(NamedTuple):
    """A place in grid coordinates, with a heading relative to the grid if one matters."""

    x: float
    y: float
    yaw: float | None = None

    @property
    def cell(self) -> Cell:
        return math.floor(self.y), math.floor(self.x)

    @classmethod
    def centre_of(cls, cell: Cell, yaw: float | None = None) -> Spot:
        return cls(cell[1] + 0.5, cell[0] + 0.5, yaw)


def centres_of(cells: Indices) -> Floats:
    """Grid coordinates of the centres of N x 2 cells."""
    return np.add(cells[:, ::-1], 0.5)


def cells_under(points: Floats) -> Indices:
    """The N x 2 cells that contain these grid coordinates."""
    return np.floor(points[:, 1::-1]).astype(np.intp)


def check_size(height: int, width: int) -> None:
    """Refuse a map from its declared size, before anything is allocated for it."""
    if height < 1 or width < 1:
        raise InputError(f"The map is empty: {width} x {height} cells.")
    if height * width > MAX_CELLS:
        raise InputError(
            f"The map has {width} x {height} cells, over the limit of {MAX_CELLS:,}. "
            "Crop it or use a coarser resolution."
        )


def checked_grid(grid: Grid, role: str = "A map or a mask") -> Grid:
    if not isinstance(grid, Grid):
        raise InputError(f"{role} must be a Grid, not {type(grid).__name__}: see load_map.")
    return grid


def checked_occupancy(name: str, values: ArrayLike) -> Occupancy:
    """A private int8 copy of a two-dimensional array of occupancies."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The {name} must be a rectangular array: {error}") from None
    if array.ndim != 2 or array.dtype.kind not in "iu":
        raise InputError(
            f"The {name} must be a two-dimensional array of integers, "
            f"not {array.dtype} of shape {array.shape}."
        )
    check_size(*array.shape)
    if array.min() < UNKNOWN or array.max() > OCCUPIED:
        raise InputError(
            f"The {name} holds values from {array.min()} to {array.max()}, "
            "but occupancy is 0 to 100, or -1 for unknown."
        )
    return np.array(array, dtype=np.int8, order="C")


def checked_patch(values: ArrayLike, row: int, col: int, grid: Grid) -> Occupancy:
    """`values` as occupancy, if they fit on the grid from (row, col)."""
    patch = checked_occupancy("patch", values)
    height, width = patch.shape
    whole_numbers = isinstance(row, Integral) and isinstance(col, Integral)
    if not (whole_numbers and 0 <= row <= grid.height - height and 0 <= col <= grid.width - width):
        raise InputError(
            f"A patch of {width} x {height} cells at row {row}, column {col} does not fit on the "
            f"map of {grid.width} x {grid.height} cells."
        )
    return patch


class Grid:
    """Occupancy by [row, col], as in nav_msgs/OccupancyGrid: 0 free, 100 occupied, -1 unknown.

    `origin` is the pose of the outer corner of cell (0, 0). Columns run along its x axis.
    """

    occupancy: Occupancy
    resolution_m: float
    origin: Pose
    height: int
    width: int
    _cos: float
    _sin: float
    _rotation: Floats

    def __init__(
        self,
        occupancy: ArrayLike,
        resolution_m: float = 0.05,
        origin: Sequence[float] = (0.0, 0.0, 0.0),
    ) -> None:
        low, high = RESOLUTION_BOUNDS_M
        if not (isinstance(resolution_m, Real) and low <= resolution_m <= high):
            raise InputError(
                f"The map's resolution must be {low:g} to {high:g} m a cell, not {resolution_m!r}."
            )
        self.resolution_m = float(resolution_m)
        self.origin = Pose(*checked_coordinates("map's origin", origin))
        self.occupancy = checked_occupancy("map", occupancy)
        self.height, self.width = self.occupancy.shape
        self._cos, self._sin = math.cos(self.origin.yaw), math.sin(self.origin.yaw)
        self._rotation = np.array([[self._cos, self._sin], [-self._sin, self._cos]])

    def __repr__(self) -> str:
        x, y, yaw = self.origin
        size = f"{self.width} x {self.height} cells of {self.resolution_m:g} m"
        return f"<Grid of {size} from ({x:g}, {y:g}, {yaw:g})>"

    def with_occupancy(self, occupancy: ArrayLike) -> Grid:
        return Grid(occupancy, self.resolution_m, self.origin)

    def lies_on(self, other: Grid) -> bool:
        """Whether both grids have the same cells in the same places."""
        return (self.occupancy.shape, self.resolution_m, self.origin) == (
            other.occupancy.shape,
            other.resolution_m,
            other.origin,
        )

    def spot_at(self, point: Sequence[float]) -> Spot:
        """(x, y) or (x, y, yaw) in grid coordinates, whether or not it is on the map."""
        x, y = point[0] - self.origin.x, point[1] - self.origin.y
        return Spot(
            (self._cos * x + self._sin * y) / self.resolution_m,
            (self._cos * y - self._sin * x) / self.resolution_m,
            point[2] - self.origin.yaw if len(point) > 2 else None,
        )

    def pose_at(self, spot: Spot) -> Pose:
        scale = self.resolution_m
        return self.origin.apply(Pose(spot.x * scale, spot.y * scale, spot.yaw or 0.0))

    def to_grid(self, points: Floats) -> Floats:
        """Grid coordinates of N points. Columns past the second are dropped."""
        return (points[:, :2] - self.origin[:2]) @ self._rotation.T / self.resolution_m

    def to_world(self, points: Floats) -> Floats:
        """Points in the map's frame for N grid coordinates."""
        return points[:, :2] @ (self._rotation * self.resolution_m) + self.origin[:2]

    def contains(self, cell: Cell) -> bool:
        return 0 <= cell[0] < self.height and 0 <= cell[1] < self.width

    def contains_each(self, cells: Indices) -> Mask:
        rows, cols = cells.T
        return (rows >= 0) & (rows < self.height) & (cols >= 0) & (cols < self.width)

    def cells_within(self, spot: Spot, radius_m: float) -> Indices:
        """The map's cells whose centres lie within `radius_m` of a spot, nearest first."""
        radius = radius_m / self.resolution_m

        def span(middle: float, size: int) -> Indices:
            return np.arange(
                max(math.floor(middle - radius), 0), min(int(middle + radius) + 1, size)
            )

        rows, cols = span(spot.y, self.height), span(spot.x, self.width)
        distances = np.hypot(rows[:, None] + 0.5 - spot.y, cols + 0.5 - spot.x)
        at_row, at_col = np.nonzero(distances <= radius + 1e-9)
        order = np.argsort(distances[at_row, at_col], kind="stable")
        return np.column_stack([rows[at_row], cols[at_col]])[order]

    def grown(self, margin: int) -> Grid:
        """This map with `margin` unknown cells added on every side."""
        check_size(self.height + 2 * margin, self.width + 2 * margin)
        occupancy = np.pad(self.occupancy, margin, constant_values=UNKNOWN)
        return Grid(occupancy, self.resolution_m, self.pose_at(Spot(-margin, -margin)))
