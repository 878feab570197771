"""Independent checks of a fleet's schedules. Nothing here calls into the package."""

from itertools import combinations

import numpy as np
import shapely
from scipy import sparse, spatial
from scipy.sparse import csgraph


def positions(schedule, times):
    """Where the robot is at each time, from the schedule's three arrays alone."""
    knots = np.column_stack([schedule.arrivals_s, schedule.departures_s]).ravel()[:-1]
    assert knots[0] == 0 and (np.diff(knots) >= 0).all()
    corners = schedule.points.repeat(2, axis=0)[:-1]
    return np.column_stack([np.interp(times, knots, axis) for axis in corners.T])


def least_distance(first, second):
    """Exact: between two robots' changes of speed, their offset moves in a straight line."""
    knots = [knot for one in (first, second) for knot in (one.arrivals_s, one.departures_s[:-1])]
    times = np.unique(np.concatenate(knots))
    times = np.append(times, times[-1] + 1)
    offsets = positions(first, times) - positions(second, times)
    starts, steps = offsets[:-1], np.diff(offsets, axis=0)
    shares = -(starts * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-30)
    return np.hypot(*(starts + shares.clip(0, 1)[:, None] * steps).T).min()


def assert_apart(schedules, radii_m, clearance_m):
    for a, b in combinations(schedules, 2):
        gap_m = least_distance(schedules[a], schedules[b]) - radii_m[a] - radii_m[b]
        assert gap_m > clearance_m - 1e-6, f"{a} and {b} come within {gap_m} m"


def unit_grid_costs(schedules, is_free, starts, goals):
    """Each agent's cost under the rules of Stern and others (2019), after checking them all:
    unit-time moves to four neighbours, no shared cell, no swap, and staying at the goal."""
    times = np.arange(max(schedule.arrivals_s[-1] for schedule in schedules) + 2)
    points = np.array([positions(schedule, times) for schedule in schedules]) - 0.5
    assert np.allclose(points, np.rint(points)), "an agent is between cells at a whole time"
    cells = np.rint(points).astype(int)  # by agent, time, then x and y
    assert (cells[:, 0] == starts).all() and (cells[:, -1] == goals).all()
    assert (cells >= 0).all() and is_free[cells[..., 1], cells[..., 0]].all()
    assert np.abs(np.diff(cells, axis=1)).sum(axis=2).max() <= 1
    numbers = cells[..., 1] * is_free.shape[1] + cells[..., 0]
    for now, then in zip(numbers.T.tolist(), numbers.T[1:].tolist(), strict=False):
        assert len(set(now)) == len(now), "two agents share a cell"
        moves = {(a, b) for a, b in zip(now, then, strict=True) if a != b}
        assert not any((b, a) in moves for a, b in moves), "two agents swap cells"
    is_away = numbers != numbers[:, -1:]
    return (is_away * np.arange(1, len(times) + 1)).max(axis=1)


def solo_distances(is_free, starts, goals):
    number = np.arange(is_free.size, dtype=np.int32).reshape(is_free.shape)
    across, down = is_free[:, :-1] & is_free[:, 1:], is_free[:-1] & is_free[1:]
    tails = np.append(number[:, :-1][across], number[:-1][down])
    heads = np.append(number[:, 1:][across], number[1:][down])
    steps = sparse.csr_matrix((np.ones(len(tails)), (tails, heads)), shape=(is_free.size,) * 2)
    found = csgraph.dijkstra(steps, directed=False, indices=number[starts[:, 1], starts[:, 0]])
    return found[np.arange(len(goals)), number[goals[:, 1], goals[:, 0]]]


def warehouse_agents(folder, count):
    """The (x, y) starts and goals in the first rows of Moving AI's warehouse scenario."""
    file = folder / "movingai" / "warehouse-10-20-10-2-1-even-1.scen"
    rows = [line.split()[4:8] for line in file.read_text().splitlines() if "\t" in line]
    return np.hsplit(np.array(rows[:count], int), 2)


class ReleasedFloor:
    """Judges true positions by the paths that were sent. A robot that is told to stop keeps the
    rest of its last path until it is sent another, or is no longer just pausing or halting."""

    def __init__(self, radius_m):
        self._radius_m, self._lines = radius_m, {}
        self.least_gap_m = np.inf  # between a body and the floor that another may sweep

    def send(self, name, poses, state):
        if len(poses):
            self._lines[name] = np.array(poses)[:, :2]
        elif state not in ("YIELDING", "BLIND", "HALTING"):
            self._lines.pop(name, None)

    def check(self, places):
        for name, line in self._lines.items():
            line = self._lines[name] = line[np.hypot(*(line - places[name]).T).argmin() :]
            for other in places.keys() - {name}:
                gap_m = np.hypot(*(line - places[other]).T).min() - 2 * self._radius_m
                self.least_gap_m = min(self.least_gap_m, gap_m)
                assert gap_m > 0, f"{other} is on floor that is released to {name}"


def least_wall_distance(points, grid):
    """From a line to the squares of a map's occupied cells. The map must not be turned."""
    corners = np.argwhere(grid.occupancy >= 65)[:, ::-1] * grid.resolution_m + grid.origin[:2]
    distances = spatial.KDTree(points).query(corners)[0]
    longest_step = np.hypot(*np.diff(points, axis=0).T).max()
    near = corners[distances < distances.min() + longest_step + 3 * grid.resolution_m]
    walls = shapely.box(*near.T, *(near + grid.resolution_m).T)
    return shapely.distance(shapely.linestrings(points), walls).min()
