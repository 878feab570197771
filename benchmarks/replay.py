"""Times the searches of recorded drives: each replan, and a fresh A* in both directions."""

from typing import NamedTuple

import numpy as np
from measure import timed

from astar_planner import Grid, Planner, Settings
from astar_planner.costmap.costmap import MARKED
from astar_planner.search import Stop
from astar_planner.search.astar import AStar

SLICES_A_SCAN = 10  # idle time for the tree: at most a tenth of the time between scans
COLUMNS = ("cost", "replan_s", "forward_s", "backward_s")


class Change(NamedTuple):
    """What one scan did."""

    flipped: np.ndarray  # N x 2 cells that it marked or cleared
    seen_free: np.ndarray  # N x 2 unknown cells that it showed to be floor
    start: tuple[float, float] | None  # where the Navigator then searched from, if it did


class Drive(NamedTuple):
    goal: tuple[float, float]
    changes: list[Change]


class Timings(NamedTuple):
    replans: np.ndarray  # N x COLUMNS. Each drive's first search is left out.
    slices_s: np.ndarray  # each slice of idle work on the tree


def replay(grid: Grid, settings: Settings, drives: list[Drive]) -> Timings:
    """Each time is the lesser of two runs, so that no interruption passes for a slow search."""
    planner = Planner(grid, settings)
    # As in a node that has seen its first scan, the landmarks allow for unknown cells that clear.
    planner.costmap.set_seen_free(np.argwhere(grid.occupancy < 0)[:1])
    planner.prepare()
    runs = [_run(planner, drives) for _ in range(2)]
    return Timings(*map(np.minimum, *runs))


def _run(prepared: Planner, drives: list[Drive]) -> tuple[list, list]:
    planner = Planner(prepared.costmap)
    planner.space.use_landmarks(prepared.space.landmarks)
    costmap, search, rng = planner.costmap, planner.search, np.random.default_rng(0)
    fresh = AStar(planner.space), AStar(planner.space)  # each with memory of its own
    replans, slices_s = [], []
    for drive in drives:
        costmap.flip_marks(np.argwhere(costmap.overlay & MARKED))
        costmap.forget_seen_free()
        search.forget()
        goal, has_searched = planner.grid.spot_at(drive.goal), False
        for change in drive.changes:
            costmap.flip_marks(change.flipped)
            costmap.set_seen_free(change.seen_free)
            start = change.start and planner.grid.spot_at(change.start)
            if start and all(
                planner.space.is_passable[planner.costs[end.cell]] for end in (start, goal)
            ):
                # A* sets out from its second argument. Whoever goes first warms the cache.
                queries = [(search, start, goal), (fresh[0], goal, start), (fresh[1], start, goal)]
                costs, seconds = np.empty((2, 3))
                for at in rng.permutation(3):
                    route, seconds[at] = timed(queries[at][0].find, *queries[at][1:], Stop())
                    costs[at] = route.cost
                assert (costs == costs[0]).all()
                if has_searched:
                    replans.append([costs[0], *seconds])
                has_searched = True
            for _ in range(SLICES_A_SCAN):
                is_done, slice_s = timed(search.prepare_slice)
                slices_s.append(slice_s)
                if is_done:
                    break
    return replans, slices_s
