"""Motion primitives (Pivtoraiko, Knepper and Kelly, 2009), made from the vehicle's limits."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.footprint import cross
from astar_planner.geometry.pose import wrap_angle
from astar_planner.lattice.states import DIRECTIONS, HEADINGS, YAWS, LatticeState, layer_of
from astar_planner.lattice.vehicle import PLANNING_MARGIN, Vehicle
from astar_planner.maps import Cell

# In headings. Ending on a cell's centre wastes less of a long arc, so those turn the tightest.
_BENDS = (1, -1, 2, -2, 4, -4)
# In reaches of the body: the lengths over which a drift moves one cell to the side.
_DRIFTS = (1.0, 3.0)
# Whatever the radius, the wedge of cells that an arc can end in holds one of these.
_NEARBY = np.array(list(product(range(-12, 13), repeat=2)))


class Primitive(NamedTuple):
    """A move from the centre of cell (0, 0)."""

    first_layer: int
    end: LatticeState
    effort: float
    poses: Floats
    boxes: list[list[int]]  # the cells that the body touches
    halo: list[list[int]]  # and those that its halo does
    under_origin: list[Cell]  # the cells that the poses lie in
    steps: list[Cell]  # grid moves from (0, 0) to the end: their weights give its cost
    is_drift: bool


def primitives_of(vehicle: Vehicle) -> Iterator[Primitive]:
    for heading, reverse in product(range(HEADINGS), vehicle.gears):
        start = LatticeState(0, 0, layer_of(heading, reverse))
        moves = [(*move, False) for move in _moves(vehicle, start, reverse)]
        moves += [(*move, True) for move in _drifts(vehicle, start, reverse)]
        for end, poses, is_drift in moves:
            effort = vehicle.effort(poses) if len(poses) > 1 else vehicle.gear_effort
            boxes = vehicle.body.boxes_swept(poses, PLANNING_MARGIN)
            halo = vehicle.halo.boxes_swept(poses, PLANNING_MARGIN)
            under, steps = _under(poses), _steps(poses)
            yield Primitive(start.layer, end, effort, poses, boxes, halo, under, steps, is_drift)


def feeler_cells(vehicle: Vehicle) -> list[list[Cell]]:
    """By heading, where the feelers lie when the origin is in cell (0, 0)."""
    points = np.exp(1j * np.array(YAWS))[:, None] * (vehicle.feelers @ [1, 1j])
    return [[(round(point.imag), round(point.real)) for point in row] for row in points.tolist()]


def _moves(
    vehicle: Vehicle, start: LatticeState, reverse: bool
) -> Iterator[tuple[LatticeState, Floats]]:
    heading, sign = start.layer % HEADINGS, -1 if reverse else 1
    for bend in (0, *_BENDS):
        dx, dy = _arc_end(heading, bend, vehicle.radius) if bend else DIRECTIONS[heading]
        end = LatticeState(sign * dy, sign * dx, layer_of(heading + bend, reverse))
        yield end, vehicle.curve(start.spot, end.spot, reverse, vehicle.radius)
    if vehicle.pivots:
        for bend in (1, -1):
            end = LatticeState(0, 0, layer_of(heading + bend, reverse))
            yield end, vehicle.slide(start.spot, end.spot)
    if vehicle.slides:
        for dx, dy in DIRECTIONS[:: HEADINGS // 8]:
            end = LatticeState(dy, dx, start.layer)
            yield end, vehicle.slide(start.spot, end.spot)
    if len(vehicle.gears) > 1:
        yield LatticeState(0, 0, layer_of(heading, not reverse)), np.array([start.spot])


def _drifts(
    vehicle: Vehicle, start: LatticeState, reverse: bool
) -> Iterator[tuple[LatticeState, Floats]]:
    """Gentle S-bends. Beside a wall, turning by a whole heading would swing one end into it."""
    if vehicle.slides:
        return
    course = np.exp(1j * YAWS[start.layer % HEADINGS]) * (-1 if reverse else 1)
    shortest = 2 * math.sqrt(1.8 * vehicle.radius) + 2  # leaves room for both arcs after rounding
    lengths = {max(share * vehicle.body.reach, shortest) for share in _DRIFTS}
    for length, side in product(sorted(lengths), (1j, -1j)):
        point = (length + side) * course
        end = LatticeState(round(point.imag), round(point.real), start.layer)
        yield end, vehicle.curve(start.spot, end.spot, reverse, vehicle.radius)


def _arc_end(heading: int, bend: int, radius: float) -> tuple[int, int]:
    """The nearest cell that can be reached by turning one way only, and no tighter than `radius`.

    The lines along both headings cross. An arc fits if that point is far enough from each end.
    """
    yaws = YAWS[heading], YAWS[(heading + bend) % HEADINGS]
    first, last = (np.array([math.cos(yaw), math.sin(yaw)]) for yaw in yaws)
    tangent = radius * math.tan(abs(wrap_angle(yaws[1] - yaws[0])) / 2) + 1e-3
    cells = np.rint(tangent * (first + last)) + _NEARBY
    before, after = np.array([cross(cells, last), cross(first, cells)]) / cross(first, last)
    dx, dy = cells[np.where(np.minimum(before, after) >= tangent, before + after, np.inf).argmin()]
    return int(dx), int(dy)


def _under(poses: Floats) -> list[Cell]:
    return sorted(
        {
            (math.floor(y + dy), math.floor(x + dx))
            for x, y, _ in poses.tolist()
            for dx, dy in product((-PLANNING_MARGIN, PLANNING_MARGIN), repeat=2)
        }
    )


def _steps(poses: Floats) -> list[Cell]:
    """Through the cells under the poses, cutting each corner with a diagonal."""
    cells = [(0, 0)]
    for x, y, _ in poses.tolist():
        row, col = math.floor(y), math.floor(x)
        while len(cells) > 1 and max(abs(row - cells[-2][0]), abs(col - cells[-2][1])) <= 1:
            cells.pop()
        if (row, col) != cells[-1]:
            cells.append((row, col))
    return [(row, col) for row, col in np.diff(cells, axis=0).tolist()]
