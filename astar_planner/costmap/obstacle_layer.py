"""The obstacle layer: what scans mark, and what they clear."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from astar_planner.common.arrays import Bytes, Floats, Indices, Mask
from astar_planner.common.tunable import Tunable, setting
from astar_planner.costmap.costmap import SEEN_FREE, Costmap
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import cells_under
from astar_planner.perception.ray_casting import Verdict, crossed_unknown, judge_marks
from astar_planner.perception.scan import outside_body
from astar_planner.perception.sweep import Sweep
from astar_planner.perception.walls import HEADING_ERROR_RAD, POSITION_ERROR_M

# A mark keeps the exact point that was hit, so it stays put when the map's cells change.
MARK = np.dtype(
    [
        ("point", float, 2),
        ("heights_m", float, 2),
        ("cell", np.intp),
        ("first_seen_s", float),
        ("seen_s", float),
        ("nearest_m", float),  # the least range from which it has been seen
        ("lately_m", float),  # the mean range from which it was seen over its last ten scans or so
        ("is_thin", bool),  # a lone return made it, so most beams that pass it miss it
        ("hits", int),
        ("misses", int),
    ],
    align=True,
)
Marks = NDArray[np.void]

_FARTHER_M = 0.2
_UNPROVEN_FOR_S = 10.0  # time enough to drive past
# A lone return is dust unless it comes again, and again, before it has been missed for long.
_THIN_HITS, _THIN_WITHIN_S = 3, 1.0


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
        5, "Scans in a row with no return (+inf, 0 or NaN) that clear a mark.", (1, 1000)
    )

    @property
    def marks_within_m(self) -> float:
        return self.mark_range_m


class ObstacleLayer:
    """Each sensor's marks. Only the sensor that made a mark can clear it."""

    def __init__(self, costmap: Costmap, settings: SensingSettings) -> None:
        self._marks: dict[str, Marks] = {}
        self._latest: dict[str, tuple[Sweep, Mask]] = {}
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
        self._body = costmap.settings.body_radius_m, costmap.settings.outline
        old, self._marks = self._marks, {}
        for sensor, marks in old.items():
            self._replace(sensor, self._in_cells(marks))
        for sweep, _ in self._latest.values():
            self._free_unknown(sweep, self._beams(sweep))

    def add(self, sensor: str, sweep: Sweep, moving: Mask) -> None:
        """Clear what the sweep sees through. Then mark what it hits, but for the beams that are
        on `moving` things."""
        self._latest[sensor] = sweep, moving
        beams = self._beams(sweep)
        self._free_unknown(sweep, beams)
        marks = self._marks.get(sensor, np.empty(0, MARK))
        if len(marks):
            marks = self._judged(marks, sweep, beams)
            # Where the robot is, nothing else is.
            local = sweep.robot.inverse().apply_to_points(marks["point"])
            marks = marks[outside_body(local, *self._body)]
        self._merge(sensor, marks, self._new_marks(sweep, moving))

    def forget(self, chosen: Callable[[Marks], Mask] | None = None) -> None:
        """Drop the chosen marks, or all. What the latest scans show stays."""
        for sensor, marks in list(self._marks.items()):
            kept = marks[~chosen(marks)] if chosen else marks[:0]
            latest = self._latest.get(sensor)
            self._merge(sensor, kept, self._new_marks(*latest) if latest else marks[:0])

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

    def _beams(self, sweep: Sweep) -> Floats:
        """The table that `judge_marks` describes, in cells."""
        scan, hit = sweep.scan, sweep.hit
        beams = np.zeros((len(hit), 5))
        beams[:, 0], beams[:, 4] = np.where(hit, scan.ranges, np.nan), sweep.on_walls
        if scan.seen_clear is None:
            # A return proves its whole beam clear, the part under range_min included.
            beams[:, 1] = sweep.blind_within_m * ~hit
            beams[:, 2] = np.where(hit, scan.ranges, 0)
            beams[:, 3] = min(scan.range_max, self.settings.marks_within_m) * sweep.silent
        else:
            beams[:, 1:3] = np.nan_to_num(scan.seen_clear)
        beams[:, 2] = np.minimum(beams[:, 2], self.settings.clear_range_m)
        return beams / self._costmap.grid.resolution_m

    def _free_unknown(self, sweep: Sweep, beams: Floats) -> None:
        costmap = self._costmap
        if not costmap.has_unknown:
            return
        x, y, yaw = costmap.grid.spot_at(sweep.sensor)
        crossed = crossed_unknown(
            costmap.grid.occupancy, costmap.inflation.wall_threshold, costmap.overlay, SEEN_FREE,
            x, y, sweep.scan.angles + (yaw or 0), beams[:, 1], beams[:, 2],
        )  # fmt: skip
        if len(crossed):
            costmap.set_seen_free(crossed)

    def _judged(self, marks: Marks, sweep: Sweep, beams: Floats) -> Marks:
        """The marks that survive this sweep."""
        scan, sensor, marks = sweep.scan, sweep.sensor, marks.copy()
        verdicts = self._verdicts(marks, sweep, beams, leniency=1)
        ranges_m = sensor.distances_to(marks["point"])
        # A mark made from close by is not lightly cleared from farther away, where pose error is
        # larger. Or a narrow gap would wear open as the robot left it, and call it back for ever.
        doubted = (verdicts >= Verdict.GONE) & (ranges_m > marks["nearest_m"] + _FARTHER_M)
        if doubted.any():
            beams = beams * (1, 1, 1, 1, 0)  # from there, what made the mark may pass for a wall
            lenient = self._verdicts(marks[doubted], sweep, beams, leniency=2.5)
            verdicts[doubted] = np.where(lenient == Verdict.CONFIRMED, Verdict.UNSEEN, lenient)
        if sweep.may_overlook:  # what vanishes as the robot nears it may be under the view
            is_nearer = ranges_m < marks["lately_m"] - POSITION_ERROR_M
            verdicts[(verdicts >= Verdict.GONE) & is_nearer] = Verdict.UNSEEN
        # What the robot's own motion has carried into a silent sector may be hidden by a dead one.
        missed = (verdicts == Verdict.MISSED) & (marks["seen_s"] > scan.stamp_s - _UNPROVEN_FOR_S)
        if missed.any():
            proven_s = sweep.last_return_towards_s(marks["point"][missed])
            missed[missed] = proven_s < marks["seen_s"][missed]
            verdicts[missed] = Verdict.UNSEEN

        gone = verdicts == Verdict.GONE
        about_sensor = sensor.inverse().apply_to_points(marks["point"][gone])
        gone[gone] = scan.looks_through(about_sensor, marks["heights_m"][gone])
        marks["misses"] += (verdicts == Verdict.MISSED) | (gone & marks["is_thin"])
        seen = verdicts == Verdict.CONFIRMED
        marks["seen_s"][seen], marks["misses"][seen] = scan.stamp_s, 0
        marks["hits"] += seen
        marks["lately_m"] += seen * (ranges_m - marks["lately_m"]) / 10
        np.minimum(marks["nearest_m"], ranges_m, out=marks["nearest_m"], where=seen)
        is_dust = (marks["hits"] < _THIN_HITS) & (marks["seen_s"] < scan.stamp_s - _THIN_WITHIN_S)
        is_missing = marks["misses"] >= self.settings.misses_to_clear
        return marks[~((gone & ~marks["is_thin"]) | is_dust | is_missing)]

    def _verdicts(self, marks: Marks, sweep: Sweep, beams: Floats, leniency: float) -> Bytes:
        grid, scan = self._costmap.grid, sweep.scan
        x, y, yaw = grid.spot_at(sweep.sensor)
        reach = max(self.settings.clear_range_m, self.settings.marks_within_m) / grid.resolution_m
        slack = max(POSITION_ERROR_M / grid.resolution_m, 1.0)
        return judge_marks(
            grid.to_grid(marks["point"]), x, y, scan.angle_min + (yaw or 0), scan.angle_increment,
            beams, reach, leniency * slack, leniency * HEADING_ERROR_RAD,
        )  # fmt: skip

    def _new_marks(self, sweep: Sweep, moving: Mask) -> Marks:
        scan = sweep.scan
        beams = (
            sweep.hit & ~sweep.on_walls & ~moving & (scan.ranges <= self.settings.marks_within_m)
        )
        marks = np.zeros(np.count_nonzero(beams), MARK)
        if len(marks):
            marks["point"], marks["heights_m"] = (
                sweep.points[beams[sweep.hit]],
                scan.heights_m[beams],
            )
            marks["first_seen_s"] = marks["seen_s"] = scan.stamp_s
            marks["is_thin"] = sweep.lone[beams]
            marks["nearest_m"] = marks["lately_m"] = scan.ranges[beams]
            marks["hits"] = np.where(marks["is_thin"], 1, _THIN_HITS)
        return marks

    def _merge(self, sensor: str, old: Marks, new: Marks) -> None:
        if len(old) or len(new) or len(self._marks.get(sensor, ())):
            self._replace(sensor, self._in_cells(_joined(old, new)))

    def _in_cells(self, marks: Marks) -> Marks:
        """One of these marks for each cell of the map: the first, but a solid before a thin."""
        grid = self._costmap.grid
        cells = cells_under(grid.to_grid(marks["point"]))
        marks["cell"] = cells[:, 0] * grid.width + cells[:, 1]
        order = np.argsort(marks["is_thin"], kind="stable")
        order = order[grid.contains_each(cells)[order]]
        return marks[order[np.unique(marks["cell"][order], return_index=True)[1]]]

    def _replace(self, sensor: str, marks: Marks) -> None:
        before = _shown(self._marks.pop(sensor, marks[:0]))["cell"]
        flipped = np.setxor1d(before, _shown(marks)["cell"], assume_unique=True)
        for others in self._marks.values():
            flipped = np.setdiff1d(flipped, _shown(others)["cell"], assume_unique=True)
        self._marks[sensor] = marks
        if len(flipped):
            self._costmap.flip_marks(self.cells_of(flipped))


def _shown(marks: Marks) -> Marks:
    return marks[marks["hits"] >= _THIN_HITS]


def _joined(*parts: Marks) -> Marks:
    """As np.concatenate, which would compare the parts' types field by field at every call."""
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), MARK)
