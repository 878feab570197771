"""The obstacle layer: what scans mark, and what they clear."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from astar_planner.common.arrays import Floats, Indices, Mask
from astar_planner.common.tunable import Tunable, setting
from astar_planner.costmap.costmap import SEEN_FREE, Costmap
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import cells_under
from astar_planner.perception.localisation.agreement import USUAL, PoseError
from astar_planner.perception.localisation.ray_casting import crossed_unknown
from astar_planner.perception.sensor.sweep import Sweep

# A mark keeps the exact point that was hit, so it stays put when the map's cells change.
MARK = np.dtype(
    [
        ("point", float, 2),
        ("heights_m", float, 2),
        ("cell", np.intp),
        ("first_seen_s", float),
        ("seen_s", float),
        ("last_m", float),  # the range from which it was last seen
        ("width_m", float),  # the least that the surface can have
        ("hits", float),  # less the times that it should have been hit, until it is believed
        ("misses", float),  # silent scans in a row, each by the chance that it would have shown
    ],
    align=True,
)
Marks = NDArray[np.void]

_SMEAR_M = 0.15
# A thin return is dust unless it comes again, and again. Even a wire is this wide.
_THIN_HITS, _THIN_WITHIN_S, _THINNEST_M = 3, 1.0, 0.005
_RELIABLE = 0.85  # silence counts in full from a lidar that returns this share of its beams


@dataclass(frozen=True, kw_only=True)
class SensingSettings(Tunable):
    mark_range_m: float = setting(
        3.0,
        "Returns farther than this do not mark: heading error would misplace them. With no map, "
        "it is at least three seconds at top speed, up to clear_range_m.",
        (0, 100),
    )
    clear_range_m: float = setting(
        8.0, "How far a returning beam clears marks and unknown cells.", (0, 100)
    )
    wall_tolerance_m: float = setting(
        0.1, "A return this near a mapped wall is that wall. It widens for far returns.", (0, 1)
    )
    misses_to_clear: int = setting(
        5,
        "Scans in a row with no return that clear a mark. A lidar that loses beams takes more.",
        (1, 1000),
    )

    @property
    def marks_within_m(self) -> float:
        return self.mark_range_m


class ObstacleLayer:
    """Each sensor's marks. Only the sensor that made a mark can clear it."""

    def __init__(self, costmap: Costmap, settings: SensingSettings) -> None:
        self._marks: dict[str, Marks] = {}
        self._latest: dict[str, Sweep] = {}
        self.settings = settings
        self.move_to(costmap)

    @property
    def marks(self) -> Marks:
        """A copy of all that are in the costmap."""
        return _shown(_joined(*self._marks.values()))

    def cells(self) -> Indices:
        """The N x 2 marked cells."""
        return self.cells_of(np.unique(self.marks["cell"]))

    def cells_of(self, flat: Indices) -> Indices:
        return np.column_stack(np.divmod(flat, self._costmap.grid.width))

    def move_to(self, costmap: Costmap) -> None:
        """Put the marks on a new costmap, where they were in the world."""
        self._costmap = costmap
        old, self._marks = self._marks, {}
        for sensor, marks in old.items():
            self._replace(sensor, self._in_cells(marks))
        for sweep in self._latest.values():
            self._free_unknown(sweep)

    def add(self, sensor: str, sweep: Sweep, error: PoseError = USUAL) -> None:
        """Clear what the sweep sees through. Then mark what it hits, unless that moves."""
        self._latest[sensor] = sweep
        self._free_unknown(sweep)
        marks = self._marks.get(sensor, np.empty(0, MARK))
        if len(marks):
            marks = self._judged(marks.copy(), sweep, error)
        self._merge(sensor, marks, self._new_marks(sweep))

    def forget(self, chosen: Callable[[Marks], Mask] | None = None) -> None:
        """Drop the chosen marks, or all. What the latest scans show stays."""
        for sensor, marks in list(self._marks.items()):
            kept = marks[~chosen(marks)] if chosen else marks[:0]
            latest = self._latest.get(sensor)
            self._merge(sensor, kept, self._new_marks(latest) if latest else marks[:0])

    def forget_sensors(self, but: Collection[str] = ()) -> None:
        """Drop all that sensors have shown, the latest scans included."""
        for sensor in set(self._marks) - set(but):
            self._latest.pop(sensor, None)
            self._replace(sensor, np.empty(0, MARK))

    def shift(self, correction: Pose, robot: Pose) -> None:
        """Localisation has jumped to `robot`. The marks near it were placed by the old pose, so
        they jump too, but count as old. Of those farther off nothing is known."""
        self._latest.clear()
        for sensor, marks in list(self._marks.items()):
            moved = marks.copy()
            moved["point"] = correction.apply_to_points(marks["point"])
            moved["seen_s"] = -math.inf
            is_near = robot.distances_to(moved["point"]) <= self.settings.marks_within_m
            self._replace(sensor, self._in_cells(moved[is_near]))

    def _free_unknown(self, sweep: Sweep) -> None:
        costmap, grid, scan = self._costmap, self._costmap.grid, sweep.scan
        if not costmap.has_unknown:
            return
        clear_m = scan.seen_clear
        if clear_m is None:
            clear_m = np.where(sweep.hit, scan.ranges, 0)
        x, y, _ = grid.spot_at(sweep.sensor)
        crossed = crossed_unknown(
            grid.occupancy, costmap.inflation.wall_threshold, costmap.overlay, SEEN_FREE,
            x, y, sweep.directions - grid.origin.yaw,
            np.minimum(clear_m, self.settings.clear_range_m) / grid.resolution_m,
        )  # fmt: skip
        if len(crossed):
            costmap.set_seen_free(crossed)

    def _judged(self, marks: Marks, sweep: Sweep, error: PoseError) -> Marks:
        """The marks that survive this sweep."""
        ranges_m, now_s = sweep.sensor.distances_to(marks["point"]), sweep.stamp_s
        emptiness = self._emptiness(marks, ranges_m, sweep, error)
        seen, is_believed = emptiness < 0, marks["hits"] >= _THIN_HITS
        marks["hits"] -= emptiness * ~is_believed
        marks["misses"] += np.minimum(emptiness / _RELIABLE, 1)
        marks["seen_s"][seen], marks["misses"][seen] = now_s, 0
        marks["last_m"][seen] = ranges_m[seen]
        is_dust = (marks["hits"] < 0.5) | (
            ~is_believed & (marks["seen_s"] < now_s - _THIN_WITHIN_S)
        )
        is_gone = (emptiness == 1) | (marks["misses"] >= self.settings.misses_to_clear)
        # Where the robot is, nothing else is.
        robot = sweep.sensor.apply(sweep.scan.mount.inverse())
        gaps_m = self._costmap.settings.distances_m(robot.inverse().apply_to_points(marks["point"]))
        return marks.compress(~(is_dust | is_gone) & (gaps_m > 0))

    def _emptiness(self, marks: Marks, ranges_m: Floats, sweep: Sweep, error: PoseError) -> Floats:
        """The sweep's answer for each mark, where it may be acted on."""
        # The pose slips little in the few scans that dust is given.
        errors_m = error.at(ranges_m) * np.where(marks["hits"] < _THIN_HITS, 0.3, 1)
        facts = marks["point"], errors_m, marks["width_m"], marks["seen_s"]
        emptiness = sweep.emptiness_at(*facts, is_lenient=True)
        settings = self.settings
        within_m = np.where(emptiness == 1, settings.clear_range_m, settings.marks_within_m)
        may_clear = (ranges_m <= within_m) & _is_placed(sweep, ranges_m)
        if sweep.may_overlook:  # what vanishes as the robot nears it may be under the view
            may_clear &= ranges_m > marks["last_m"] - error.position_m
        if sweep.scan.seen_clear is not None:
            passed = np.flatnonzero(may_clear & (emptiness > 0))
            about_sensor = sweep.sensor.inverse().apply_to_points(marks["point"][passed])
            may_clear[passed] = sweep.scan.looks_through(about_sensor, marks["heights_m"][passed])
        return np.minimum(emptiness, may_clear)

    def _new_marks(self, sweep: Sweep) -> Marks:
        scan = sweep.scan
        is_near = (scan.ranges <= self.settings.marks_within_m) & _is_placed(sweep, scan.ranges)
        beams = np.flatnonzero(sweep.hit & ~(sweep.on_walls | sweep.is_moving) & is_near)
        marks = np.zeros(len(beams), MARK)
        if len(marks):
            marks["point"], marks["heights_m"] = sweep.points[beams], scan.heights_m[beams]
            marks["first_seen_s"] = marks["seen_s"] = sweep.stamp_s
            marks["last_m"] = scan.ranges[beams]
            marks["width_m"] = np.maximum(sweep.surface_widths_m[beams], _THINNEST_M)
            marks["hits"] = np.where(sweep.is_thin[beams], 1, _THIN_HITS)
        return _joined(marks, self._marks_on_bodies(sweep)) if sweep.bodies else marks

    def _marks_on_bodies(self, sweep: Sweep) -> Marks:
        """Beams pass through these, so they last only while each sweep makes them again."""
        points = np.concatenate(sweep.bodies)
        marks = np.zeros(len(points), MARK)
        marks["point"], marks["last_m"] = points, sweep.sensor.distances_to(points)
        marks["first_seen_s"] = marks["seen_s"] = sweep.stamp_s
        marks["width_m"], marks["hits"] = math.inf, _THIN_HITS
        return marks.compress(marks["last_m"] <= self.settings.marks_within_m)

    def _merge(self, sensor: str, old: Marks, new: Marks) -> None:
        if len(old) or len(new) or len(self._marks.get(sensor, ())):
            self._replace(sensor, self._in_cells(_joined(old, new)))

    def _in_cells(self, marks: Marks) -> Marks:
        """One of these marks for each cell of the map: the first, but one that is believed."""
        grid = self._costmap.grid
        cells = cells_under(grid.to_grid(marks["point"]))
        marks["cell"] = np.where(grid.contains_each(cells), cells @ (grid.width, 1), -1)
        order = (2 * marks["cell"] + (marks["hits"] < _THIN_HITS)).argsort(kind="stable")
        in_order = np.append(-1, marks["cell"][order])
        return marks.take(order[in_order[1:] > in_order[:-1]])

    def _replace(self, sensor: str, marks: Marks) -> None:
        before = _shown_cells(self._marks.pop(sensor, marks[:0]))
        flipped = (before ^ _shown_cells(marks)).difference(
            *map(_shown_cells, self._marks.values())
        )
        self._marks[sensor] = marks
        if flipped:
            self._costmap.flip_marks(self.cells_of(np.array(sorted(flipped))))


def _is_placed(sweep: Sweep, ranges_m: Floats) -> Mask:
    """Until a lidar's timing has been learned, a quick turn smears all but the nearest returns."""
    return ranges_m <= _SMEAR_M / max(sweep.timing_error_rad, 1e-9)


def _shown(marks: Marks) -> Marks:
    return marks.compress(marks["hits"] >= _THIN_HITS)


def _shown_cells(marks: Marks) -> set[int]:
    return set(marks["cell"][marks["hits"] >= _THIN_HITS].tolist())


def _joined(*parts: Marks) -> Marks:
    """As np.concatenate, which would compare the parts' types field by field at every call."""
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), MARK)
