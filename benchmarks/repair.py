"""Repairs against a fresh search, while the robot drives and boxes land ahead of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from measure import drop_box, maps_at_hand, reachable_pairs, report, table, timed

from astar_planner import Planner
from astar_planner.common.arrays import Floats, Indices
from astar_planner.maps import Cell, Spot
from astar_planner.search import Route, Stop
from astar_planner.search.astar import AStar
from astar_planner.search.replanner import Replanner

MAPS = ("depot", "warehouse", "100by100_20", "willow", "maze512-32-0")
DRIVES = 200
SEEDS = range(6)
BOXES_A_DRIVE = 10
# In cells, for maps of 1 m cells, where the distances below would be a cell or two.
COARSEST_M = 0.1
DRIVE_M, AHEAD_M, BESIDE_M, BOX_M = 1.0, 2.0, 1.5, 0.5
ON, BESIDE, GONE = "lands on the path", "lands beside it", "is taken away"


class Event(NamedTuple):
    kind: str
    method: str
    repair_s: float
    d_star_s: float
    forward_s: float
    backward_s: float


class Drive:
    """Journeys, each followed by the planner's search, by D* Lite alone and by fresh searches."""

    def __init__(self, planner: Planner) -> None:
        self.planner, self.stop = planner, Stop()
        self.rng = np.random.default_rng(0)
        # Each has its own memory, so that neither finds it in the cache thanks to the other.
        self.forward, self.backward = AStar(planner.space), AStar(planner.space)
        self.d_star = Replanner(planner.space)
        self.d_star.shortcuts = self.d_star.fallback = False
        self.cell_m = min(planner.grid.resolution_m, COARSEST_M)

    def journeys(self, pairs: list[tuple[Cell, Cell]]) -> list[Event]:
        return [event for at, pair in enumerate(pairs) for event in self.events(*pair, at % 2 == 1)]

    def events(self, start: Cell, goal: Cell, beside_first: bool) -> Iterator[Event]:
        costmap, target = self.planner.costmap, Spot.centre_of(goal)
        for search in (self.d_star, self.planner.search):
            search.forget()
            route = search.find(Spot.centre_of(start), target, self.stop)
        boxes = []
        for count in range(BOXES_A_DRIVE):
            if len(route.cells) * self.cell_m < DRIVE_M + AHEAD_M + 1:
                break
            kind = BESIDE if (count + beside_first) % 2 else ON
            here, middle = self._places(route.cells, kind, side=(-1) ** (count // 2))
            before = costmap.costs[tuple(route.cells.T)]
            boxes.append(drop_box(costmap, middle, round(BOX_M / self.cell_m)))
            if (costmap.costs[tuple(route.cells.T)] != before).any():
                kind = ON  # the path bends to meet it
            route, event = self._answer(kind, here, target)
            yield event
        if boxes:
            costmap.flip_marks(boxes.pop())
            yield self._answer(GONE, here, target)[1]
        for cells in boxes:
            costmap.flip_marks(cells)

    def _places(self, cells: Indices, kind: str, side: int) -> tuple[Spot, Cell]:
        """Where the robot has driven to, and where the box lands."""
        along_m = np.hypot(*np.diff(cells, axis=0).T).cumsum() * self.cell_m
        here, there = cells[np.searchsorted(along_m, [DRIVE_M, DRIVE_M + AHEAD_M]) + 1]
        if kind == BESIDE:
            across = (there - here)[::-1] * (side, -side) / np.hypot(*(there - here))
            there = there + np.rint(across * BESIDE_M / self.cell_m).astype(int)
        return Spot.centre_of(tuple(here.tolist())), tuple(there.tolist())

    def _answer(self, kind: str, here: Spot, goal: Spot) -> tuple[Route, Event]:
        queries = [
            (self.planner.search, here, goal),
            (self.d_star, here, goal),
            (self.forward, goal, here),  # A* sets out from its second argument
            (self.backward, here, goal),
        ]
        answers = {}
        for at in self.rng.permutation(len(queries)):  # the first warms the cache for the others
            search, *ends = queries[at]
            answers[at] = timed(search.find, *ends, self.stop)
        routes, seconds = zip(*(answers[at] for at in range(len(queries))), strict=True)
        assert len({route.cost for route in routes}) == 1
        return routes[0], Event(kind, routes[0].method, *seconds)


def timings(events: list[Event]) -> tuple[Floats, Floats, Floats]:
    """Each event's seconds: repaired, by D* Lite alone, and afresh in the faster direction."""
    repair, d_star, forward, backward = np.array([event[2:] for event in events]).T
    return repair, d_star, min(forward, backward, key=sum)


def summary(events: list[Event]) -> list[object]:
    repair, d_star, fresh = timings(events)
    methods = Counter(event.method for event in events)
    return [
        ", ".join(f"{method} {count}" for method, count in methods.most_common()),
        f"{fresh.mean() * 1e3:.3f}",
        f"{repair.mean() * 1e3:.3f}",
        f"**{fresh.sum() / repair.sum():.3g}x**",
        f"{np.mean(repair > fresh):.0%}",
        f"{fresh.sum() / d_star.sum():.2f}x",
    ]


def by_seed(drive: Drive, first_events: list[Event]) -> str:
    """A few long detours make up much of the total, so it varies with the journeys drawn."""
    sets = [first_events]
    sets += [drive.journeys(reachable_pairs(drive.planner, DRIVES, seed)) for seed in SEEDS[1:]]
    sets = [[event for event in events if event.kind == ON] for events in sets]
    sets.append([event for events in sets for event in events])
    speed_ups = [f"{fresh.sum() / repair.sum():.2f}x" for repair, _, fresh in map(timings, sets)]
    return table(["Seed", *map(str, SEEDS), "All"], [["Speed-up", *speed_ups]])


def main() -> None:
    rows = defaultdict(list)
    for name, grid in maps_at_hand(MAPS):
        planner = Planner(grid)
        pairs, drive = reachable_pairs(planner, DRIVES), Drive(planner)
        for section in ("repair", "repair-prepared"):
            if section == "repair-prepared":
                planner.prepare()
            events = drive.journeys(pairs)
            for kind in (ON, BESIDE, GONE):
                chosen = [event for event in events if event.kind == kind]
                rows[section].append([name, kind, *summary(chosen)])
        if name == "warehouse":
            report("repair-seeds", by_seed(drive, events))
    header = ["Map", "A box", "Answered by", "Fresh ms", "Repair ms", "Speed-up", "Slower in"]
    for section, lines in rows.items():
        report(section, table([*header, "D* Lite alone"], lines))


if __name__ == "__main__":
    main()
