"""The obstacle layer: what scans mark, and what they clear."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from astar_planner.common.arrays import Bytes, Floats, Indices, Mask
from astar_planner.common.tunable import Tunable, setting
from astar_planner.costmap.costmap import SEEN_FREE, Costmap
from astar_planner.costmap.values import NO_INFORMATION
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import cells_under, centres_of
from astar_planner.perception.ray_casting import (
    Verdict,
    cast,
    crossed_unknown,
    judge_marks,
    near_wall,
)
from astar_planner.perception.scan import Scan, outside_body

# A mark keeps the exact point that was hit, so it stays put when the map's cells change.
MARK = np.dtype(
    [
        ("point", float, 2),
        ("heights_m", float, 2),
        ("cell", np.intp),
        ("seen_s", float),
        ("nearest_m", float),  # the least range from which it has been seen
        ("misses", int),
    ]
)
Marks = NDArray[np.void]

# The localisation error that is allowed for: 4 cm, and 2 degrees at the range in question.
_POSITION_ERROR_M, _HEADING_ERROR = 0.04, 0.035
_FARTHER_M = 0.2


@dataclass(frozen=True, kw_only=True)
class SensingSettings(Tunable):
    mark_range_m: float = setting(
        3.0, "Returns farther than this do not mark: heading error would misplace them.", (0, 100)
    )
    clear_range_m: float = setting(
        8.0, "How far a returning beam clears marks and unknown cells.", (0, 100)
    )
    wall_tolerance_m: float = setting(
        0.1, "A return this near a mapped wall is that wall. It widens for far returns.", (0, 1)
    )
    misses_to_clear: int = setting(
        5, "Scans in a row with no return (+inf) that it takes to clear a mark.", (1, 1000)
    )


class ObstacleLayer:
    """Each sensor's marks. Only the sensor that made a mark can clear it."""

    def __init__(self, costmap: Costmap, settings: SensingSettings) -> None:
        self._marks: dict[str, Marks] = {}
        self.move_to(costmap, settings)

    def move_to(self, costmap: Costmap, settings: SensingSettings) -> None:
        """Put the marks on a new costmap, where they were in the world."""
        self._costmap, self.settings = costmap, settings
        self._body = costmap.settings.body_radius_m, costmap.settings.outline
        old, self._marks = self._marks, {}
        for source, marks in old.items():
            self._replace(source, self._in_cells(marks))

    def add(self, source: str, scan: Scan, robot: Pose) -> None:
        """Clear what `scan`, taken from `robot`, sees through; then mark what it hits."""
        hit, points = scan.returns(*self._body)
        beams, sensor = self._beams(scan, hit), robot.apply(scan.mount)
        self._free_unknown(scan, sensor, beams)

        marks = self._judged(self._marks.get(source, np.empty(0, MARK)), scan, sensor, beams)
        # Where the robot is, nothing else is.
        marks = marks[outside_body(robot.inverse().apply_to_points(marks["point"]), *self._body)]
        new = self._new_marks(robot.apply_to_points(points), scan, hit)
        self._replace(source, self._in_cells(np.concatenate([marks, new])))

    def free_under(self, robot: Pose) -> None:
        """Unknown cells that the robot stands on are floor."""
        costmap, grid = self._costmap, self._costmap.grid
        slack_m = 0.75 * grid.resolution_m  # so that the smallest robot frees its own cell
        cells = grid.cells_within(
            grid.spot_at(robot), costmap.settings.enclosing_radius_m + slack_m
        )
        unknown = cells[costmap.costs[tuple(cells.T)] == NO_INFORMATION]
        if len(unknown):
            local = robot.inverse().apply_to_points(grid.to_world(centres_of(unknown)))
            costmap.set_seen_free(unknown[costmap.settings.distances_m(local) <= slack_m])

    def is_blind(self, scan: Scan, robot: Pose) -> bool:
        """Whether nothing returned, although the map has walls well within range."""
        costmap, grid = self._costmap, self._costmap.grid
        if scan.seen_clear is not None or scan.returns(*self._body)[0].any():
            return False
        x, y, yaw = grid.spot_at(robot.apply(scan.mount))
        reach = 0.8 * scan.range_max / grid.resolution_m
        wall = costmap.inflation.wall_threshold
        expected = cast(grid.occupancy, wall, x, y, scan.angles + (yaw or 0), reach)
        in_range = np.isfinite(expected) & (expected * grid.resolution_m > scan.range_min)
        return bool(in_range.mean() > 0.02)

    def cells(
        self, seen_before_s: float = np.inf, beyond_m: float = 0, of: Pose | None = None
    ) -> Indices:
        """The N x 2 marked cells that no sensor has seen since a time, and are far from `of`."""
        marks = np.concatenate([np.empty(0, MARK), *self._marks.values()])
        chosen = marks["seen_s"] < seen_before_s
        if of is not None:
            chosen &= np.hypot(*(marks["point"] - of[:2]).T) > beyond_m
        return self._rows_and_cols(np.setdiff1d(marks["cell"][chosen], marks["cell"][~chosen]))

    def drop(self, cells: Indices) -> None:
        flat = np.ravel_multi_index(tuple(cells.T), self._costmap.costs.shape)
        for source, marks in list(self._marks.items()):
            self._replace(source, marks[~np.isin(marks["cell"], flat)])

    def drop_source(self, source: str) -> None:
        self._replace(source, np.empty(0, MARK))

    def _beams(self, scan: Scan, hit: Mask) -> Floats:
        """The table that `judge_marks` describes, in cells."""
        beams = np.zeros((len(hit), 4))
        beams[:, 0] = np.where(hit, scan.ranges, np.nan)
        if scan.seen_clear is None:
            # Something nearer than range_min would be invisible, not absent.
            beams[:, 1] = scan.range_min
            beams[hit, 2] = scan.ranges[hit]
            beams[scan.ranges >= scan.range_max, 3] = min(
                scan.range_max, self.settings.mark_range_m
            )
        else:
            beams[:, 1:3] = np.nan_to_num(scan.seen_clear)
        beams[:, 2] = np.minimum(beams[:, 2], self.settings.clear_range_m)
        return beams / self._costmap.grid.resolution_m

    def _free_unknown(self, scan: Scan, sensor: Pose, beams: Floats) -> None:
        costmap = self._costmap
        x, y, yaw = costmap.grid.spot_at(sensor)
        # A lidar's return proves its whole beam clear, the part under range_min included.
        starts = beams[:, 1] * (scan.seen_clear is not None)
        crossed = crossed_unknown(
            costmap.grid.occupancy, costmap.inflation.wall_threshold, costmap.overlay, SEEN_FREE,
            x, y, scan.angles + (yaw or 0), starts, beams[:, 2],
        )  # fmt: skip
        if len(crossed):
            costmap.set_seen_free(crossed)

    def _judged(self, marks: Marks, scan: Scan, sensor: Pose, beams: Floats) -> Marks:
        """The marks that survive this scan."""
        verdicts = self._verdicts(marks, scan, sensor, beams, leniency=1)
        ranges_m = np.hypot(*(marks["point"] - sensor[:2]).T)
        # A near view outranks a far one. Otherwise pose error wears a narrow gap open as the
        # robot leaves it, and the robot turns back to it for ever.
        doubted = (verdicts >= Verdict.GONE) & (ranges_m > marks["nearest_m"] + _FARTHER_M)
        if doubted.any():
            lenient = self._verdicts(marks[doubted], scan, sensor, beams, leniency=2.5)
            verdicts[doubted] = np.where(lenient == Verdict.CONFIRMED, Verdict.UNSEEN, lenient)

        gone = verdicts == Verdict.GONE
        about_sensor = sensor.inverse().apply_to_points(marks["point"][gone])
        gone[gone] = scan.looks_through(about_sensor, marks["heights_m"][gone])
        confirmed = verdicts == Verdict.CONFIRMED
        marks["seen_s"][confirmed], marks["misses"][confirmed] = scan.stamp_s, 0
        np.minimum(marks["nearest_m"], ranges_m, out=marks["nearest_m"], where=confirmed)
        marks["misses"] += verdicts == Verdict.MISSED
        return marks[~gone & (marks["misses"] < self.settings.misses_to_clear)]

    def _verdicts(
        self, marks: Marks, scan: Scan, sensor: Pose, beams: Floats, leniency: float
    ) -> Bytes:
        grid = self._costmap.grid
        x, y, yaw = grid.spot_at(sensor)
        reach = max(self.settings.clear_range_m, self.settings.mark_range_m) / grid.resolution_m
        slack = max(_POSITION_ERROR_M / grid.resolution_m, 1.0)
        return judge_marks(
            grid.to_grid(marks["point"]), x, y, scan.angle_min + (yaw or 0), scan.angle_increment,
            beams, reach, leniency * slack, leniency * _HEADING_ERROR,
        )  # fmt: skip

    def _new_marks(self, points: Floats, scan: Scan, hit: Mask) -> Marks:
        grid, settings = self._costmap.grid, self.settings
        marks = np.zeros(len(points), MARK)
        marks["point"], marks["heights_m"] = points, scan.heights_m[hit]
        marks["seen_s"], marks["nearest_m"] = scan.stamp_s, scan.ranges[hit]
        marks = marks[marks["nearest_m"] <= settings.mark_range_m]
        if settings.wall_tolerance_m > 0:
            error_m = _POSITION_ERROR_M + _HEADING_ERROR * np.minimum(marks["nearest_m"], 3)
            within = np.maximum(settings.wall_tolerance_m, error_m) / grid.resolution_m
            wall = self._costmap.inflation.wall_threshold
            marks = marks[~near_wall(grid.occupancy, wall, grid.to_grid(marks["point"]), within)]
        return marks

    def _in_cells(self, marks: Marks) -> Marks:
        """The first of these marks in each cell of the map."""
        grid = self._costmap.grid
        cells = cells_under(grid.to_grid(marks["point"]))
        marks["cell"] = cells[:, 0] * grid.width + cells[:, 1]
        marks = marks[grid.contains_each(cells)]
        return marks[np.unique(marks["cell"], return_index=True)[1]]

    def _replace(self, source: str, marks: Marks) -> None:
        before = self._marks.pop(source, marks[:0])["cell"]
        flipped = np.setxor1d(before, marks["cell"], assume_unique=True)
        for others in self._marks.values():
            flipped = np.setdiff1d(flipped, others["cell"], assume_unique=True)
        self._marks[source] = marks
        if len(flipped):
            self._costmap.flip_marks(self._rows_and_cols(flipped))

    def _rows_and_cols(self, flat: Indices) -> Indices:
        return np.column_stack(np.divmod(flat, self._costmap.grid.width))
