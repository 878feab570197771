"""Short curves between the exact ends of a query and the lattice's states near them."""

import math
from collections.abc import Iterator
from itertools import islice, product

from astar_planner.geometry.pose import wrap_angle
from astar_planner.lattice.states import HEADINGS, YAWS, LatticeState, Leg, layer_of
from astar_planner.lattice.vehicle import Vehicle
from astar_planner.maps import Cell, Spot
from astar_planner.search import Steps, Stop

_WIDEST_BEND = 2.6 * math.tau / HEADINGS
_WEAVE = 1.0  # radians of turning that a join may spend on moving sideways
_VEERS = [0.0, 0.02, -0.02, 0.06, -0.06]  # radians, for leaving a wall that lies alongside
_KEPT = 3  # for each heading and gear
LINK_S = 2e-5  # the work of trying one curve, measured on a Cortex-A78


def joins(vehicle: Vehicle, end: Spot, stop: Stop, leaving: bool) -> Steps[dict[LatticeState, Leg]]:
    """The legs from `end` to nearby states if `leaving`, else from them to it."""
    found: dict[LatticeState, Leg] = {}
    may_lead_out = leaving and end.yaw is not None
    if not may_lead_out or vehicle.fits(end):
        found = yield from _joins(vehicle, end, stop, leaving)
        found = found or (yield from _joins(vehicle, end, stop, leaving, gentle=True))
    if may_lead_out and not found:
        found = yield from _joins(vehicle, end, stop, leaving, gentle=True, leads_out=True)
    return found


def _joins(
    vehicle: Vehicle,
    end: Spot,
    stop: Stop,
    leaving: bool,
    gentle: bool = False,
    leads_out: bool = False,
) -> Steps[dict[LatticeState, Leg]]:
    """Gentle ones are longer, for a body that has no room to swing."""

    def links(
        cells: Iterator[Cell], layer: int, turning: float
    ) -> Iterator[tuple[LatticeState, Leg]]:
        reverse = layer >= HEADINGS
        for state in (LatticeState(*cell, layer) for cell in cells):
            if stop.status:
                return
            stop.charge(LINK_S)
            first, last = (end, state.spot) if leaving else (state.spot, end)
            link = vehicle.link(first, last, reverse, math.inf, turning, leads_out)
            if link and (not leads_out or vehicle.fits(state.spot)):
                yield state, Leg(*link, reverse)

    # An S-bend of this length moves a cell to one side.
    reach = vehicle.lead_out_length if gentle else 2 * math.sqrt(vehicle.radius) + 2
    found: dict[LatticeState, Leg] = {}
    for (heading, yaw), reverse in product(enumerate(YAWS), vehicle.gears):
        bend = 0.0 if end.yaw is None else wrap_angle(end.yaw - yaw)
        if abs(bend) > _WIDEST_BEND and not (leads_out and vehicle.pivots):
            continue
        layer = layer_of(heading, reverse)
        course = yaw + bend / 2 + (math.pi if leaving == reverse else 0)
        nearest = abs(bend) * vehicle.radius
        if leads_out and vehicle.pivots:  # it may have to turn away first
            course, nearest = course - bend / 2, 0
        for veer in _VEERS if gentle and abs(bend) <= _WIDEST_BEND else [0.0]:
            ahead = _cells_along(end, course + veer, nearest, reach)
            found.update(islice(links(ahead, layer, abs(bend) + _WEAVE), _KEPT))
            yield
        if vehicle.pivots:  # there may be no room ahead
            found.update(islice(links(_cells_along(end, 0, 0, 0), layer, math.inf), 1))
    return found


def _cells_along(spot: Spot, course: float, nearest: float, reach: float) -> Iterator[Cell]:
    """The cells whose centres lie round a ray, from `nearest` along it for `reach` more."""
    seen, step = set(), 0.0
    while step < reach + 1:
        x = spot.x + (nearest + step) * math.cos(course)
        y = spot.y + (nearest + step) * math.sin(course)
        for dy, dx in ((0, 0), *product((-0.5, 0.5), repeat=2)):
            if (cell := (math.floor(y + dy), math.floor(x + dx))) not in seen:
                seen.add(cell)
                yield cell
        step = max(step + 1, step * 1.15)
