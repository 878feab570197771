"""What RViz shows of the planner's work. Nothing is drawn unless someone listens."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from astar_planner.common.arrays import Floats, Indices
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.navigator import Decision, Navigator, Snapshot
from astar_planner.navigator.snapshot import SearchWork
from astar_planner.ros.common.timing import Every
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import grid_message, pose_message
from astar_planner.settings import Settings

_MARKERS_EVERY_S, _SEARCH_EVERY_S = 0.1, 0.5
_YELLOW, _CYAN = -2, 99  # in RViz's "costmap" colour scheme, where 0 is transparent
_ROBOT = ColorRGBA(r=0.0, g=0.25, b=0.18, a=1.0)
_GOAL = ColorRGBA(r=0.84, g=0.37, b=0.0, a=1.0)
_TRACK = ColorRGBA(r=0.8, g=0.2, b=0.8, a=1.0)
_PREDICTION = ColorRGBA(r=0.8, g=0.2, b=0.8, a=0.4)
_TEXT = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
_LINE_WIDTH_M, _ABOVE_FLOOR_M = 0.04, 0.2
_PREDICTED_S = 2.0
_CIRCLE = np.exp(1j * np.linspace(0, math.tau, 16, endpoint=False)).view(float).reshape(-1, 2)
_TEXT_COLUMNS, _TEXT_LINES = 90, 4


class MarkerOutput:
    """`~/markers` has the robot, the goal and the status, and `~/tracks` has what moves.
    `~/searched` has the cells that the last search touched, and `~/repaired` those of D* Lite's
    last repair: as grids, since a marker needs a Python object for each cell."""

    def __init__(self, node: Node, navigator: Navigator) -> None:
        self._navigator, self._every = navigator, Every(_MARKERS_EVERY_S)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)
        self._tracks = node.create_publisher(MarkerArray, "~/tracks", 1)
        self._searched = node.create_publisher(OccupancyGrid, "~/searched", LATCHED)
        self._repaired = node.create_publisher(OccupancyGrid, "~/repaired", LATCHED)
        self._noted_plan: object = object()
        self._unsent: tuple[Grid, Indices] | None = None
        self._search_rate, self._repair_rate = Every(_SEARCH_EVERY_S), Every(_SEARCH_EVERY_S)
        self._sent_repair = np.empty(0, np.intp)

    def announce(self, snapshot: Snapshot, frame: str) -> None:
        if snapshot.map_corners and self._searched.get_subscription_count():
            self._show_search(snapshot.searches, frame)
        if not self._every.is_due():
            return
        if snapshot.map_corners and self._repaired.get_subscription_count():
            self._show_repair(frame)
        if self._markers.get_subscription_count():
            self._markers.publish(_in_frame(frame, _shapes(snapshot)))
        if self._tracks.get_subscription_count():
            self._tracks.publish(_in_frame(frame, _tracks(self._navigator.surroundings().movers)))

    def _show_search(self, searches: SearchWork, frame: str) -> None:
        plan = searches.last_plan
        if plan is not self._noted_plan:
            self._noted_plan = plan
            if plan and plan.expansions and plan.method != "D* Lite":
                self._unsent = self._navigator.searched_cells()
            elif plan is searches.first_plan:  # no goal yet, or one that took no search
                self._unsent = self._navigator.searched_cells()[0], np.empty((0, 2), np.intp)
        # A goal's first search is its largest, and the next may follow at once.
        if self._unsent and self._search_rate.is_due(at_once=plan is searches.first_plan):
            (grid, cells), self._unsent = self._unsent, None
            self._searched.publish(_coloured(grid, cells, _YELLOW, frame))

    def _show_repair(self, frame: str) -> None:
        """D* Lite works in idle time, so no plan tells of it."""
        if self._repair_rate.is_due():
            grid, cells = self._navigator.searched_cells(by_repair=True)
            if not np.array_equal(cells, self._sent_repair):
                self._sent_repair = cells
                self._repaired.publish(_coloured(grid, cells, _CYAN, frame))


def _coloured(grid: Grid, cells: Indices, colour: int, frame: str) -> OccupancyGrid:
    """Always the map's size: RViz rebuilds its textures, and logs it, on any other."""
    values = np.zeros_like(grid.occupancy)
    values[tuple(cells.T)] = colour
    return grid_message(grid, Header(frame_id=frame), values)


def _shapes(snapshot: Snapshot) -> list[Marker]:
    progress = snapshot.progress
    goal = progress.goal if progress and not progress.ending else None
    return [
        _status(snapshot.decision, snapshot.map_corners),
        _body("robot", snapshot.robot, snapshot.settings, _ROBOT),
        _body("goal", Pose(*goal) if goal else None, snapshot.settings, _GOAL),
    ]


def _tracks(movers: Floats) -> list[Marker]:
    """A circle round each, and a line to where it is expected. The circle there is wider by the
    uncertainty of its velocity."""
    now, later = [], []
    for x, y, vx, vy, radius_m, sigma_m_s in movers:
        ahead = x + _PREDICTED_S * vx, y + _PREDICTED_S * vy
        now += _sides(radius_m * _CIRCLE + (x, y))
        later += [(x, y), ahead, *_sides((radius_m + _PREDICTED_S * sigma_m_s) * _CIRCLE + ahead)]
    return [_lines("tracks", now, _TRACK), _lines("predictions", later, _PREDICTION)]


def _body(name: str, pose: Pose | None, settings: Settings, colour: ColorRGBA) -> Marker:
    """The robot's outline, and a line from its centre along its heading."""
    if pose is None:
        return _lines(name, [], colour)
    corners = settings.outline.corners if settings.outline else settings.robot_radius_m * _CIRCLE
    marker = _lines(name, [*_sides(corners), (0, 0), (corners[:, 0].max(), 0)], colour)
    marker.pose = pose_message(pose)
    return marker


def _sides(corners: Floats) -> list[Sequence[float]]:
    """Both ends of each side of a polygon."""
    return np.stack([corners, np.roll(corners, -1, axis=0)], axis=1).reshape(-1, 2).tolist()


def _lines(name: str, ends: Sequence[Sequence[float]], colour: ColorRGBA) -> Marker:
    if not ends:
        return Marker(ns=name, action=Marker.DELETE)
    marker = Marker(ns=name, type=Marker.LINE_LIST, color=colour)
    marker.points = [Point(x=float(x), y=float(y), z=_ABOVE_FLOOR_M) for x, y in ends]
    marker.scale.x = _LINE_WIDTH_M
    return marker


def _in_frame(frame: str, markers: list[Marker]) -> MarkerArray:
    for marker in markers:
        marker.header.frame_id = frame
    return MarkerArray(markers=markers)


def _status(decision: Decision, map_corners: tuple[Pose, ...]) -> Marker:
    """A caption above the map and as wide as it, or at the origin until there is one."""
    lines = textwrap.wrap(
        f"{decision.status.name}: {decision.message}", _TEXT_COLUMNS, max_lines=_TEXT_LINES
    )
    place, line_m = Pose(0.0, 0.0), 0.3
    if map_corners:
        corners = np.array(map_corners)
        line_m = float(np.ptp(corners[:, 0])) / (0.5 * _TEXT_COLUMNS)
        place = Pose(corners[:, 0].mean(), corners[:, 1].max() + line_m * (len(lines) + 1) / 2)
    marker = Marker(ns="status", type=Marker.TEXT_VIEW_FACING, pose=pose_message(place))
    marker.text, marker.color = "\n".join(lines), _TEXT
    marker.scale.x, marker.scale.z = line_m / 2, line_m  # the width of a space, and a line's height
    return marker
