"""What RViz shows of the planner's work. Nothing is drawn unless someone listens."""

from __future__ import annotations

import math
import textwrap

import numpy as np
from geometry_msgs.msg import Point
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from astar_planner.common.arrays import Indices
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Grid
from astar_planner.navigator import Decision, Navigator, Snapshot
from astar_planner.navigator.snapshot import SearchWork
from astar_planner.ros.common.timing import Every
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import grid_message, pose_message
from astar_planner.settings import Settings

_MARKERS_EVERY_S, _SEARCH_EVERY_S = 0.1, 0.5
_YELLOW = -2  # in RViz's "costmap" colour scheme, where 0 is transparent
_ROBOT = ColorRGBA(r=0.0, g=0.25, b=0.18, a=1.0)
_GOAL = ColorRGBA(r=0.84, g=0.37, b=0.0, a=1.0)
_TEXT = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
_LINE_WIDTH_M, _ABOVE_FLOOR_M = 0.04, 0.2
_TEXT_COLUMNS, _TEXT_LINES = 90, 4


class MarkerOutput:
    """`~/markers` has the robot, the goal and the status. `~/searched` has the cells that the last
    search or repair touched: as a grid, since a marker needs a Python object for each cell."""

    def __init__(self, node: Node, navigator: Navigator) -> None:
        self._navigator, self._every = navigator, Every(_MARKERS_EVERY_S)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)
        self._searched = node.create_publisher(OccupancyGrid, "~/searched", LATCHED)
        self._noted_plan: object = object()
        self._unsent: tuple[Grid, Indices] | None = None
        self._search_rate = Every(_SEARCH_EVERY_S)

    def announce(self, snapshot: Snapshot, frame: str) -> None:
        if snapshot.map_corners and self._searched.get_subscription_count():
            self._show_search(snapshot.searches, frame)
        if self._markers.get_subscription_count() and self._every.is_due():
            markers = _shapes(snapshot)
            for marker in markers:
                marker.header.frame_id = frame
            self._markers.publish(MarkerArray(markers=markers))

    def _show_search(self, searches: SearchWork, frame: str) -> None:
        plan = searches.last_plan
        if plan is not self._noted_plan:
            self._noted_plan = plan
            if plan and plan.expansions:
                self._unsent = self._navigator.searched_cells()
            elif plan is searches.first_plan:  # no goal yet, or one that took no search
                self._unsent = self._navigator.searched_cells()[0], np.empty((0, 2), np.intp)
        if self._unsent and self._search_rate.is_due():
            (grid, cells), self._unsent = self._unsent, None
            # Always the map's size: RViz rebuilds its textures, and logs it, on any other.
            values = np.zeros_like(grid.occupancy)
            values[tuple(cells.T)] = _YELLOW
            self._searched.publish(grid_message(grid, Header(frame_id=frame), values))


def _shapes(snapshot: Snapshot) -> list[Marker]:
    progress = snapshot.progress
    goal = progress.goal if progress and not progress.ending else None
    return [
        _status(snapshot.decision, snapshot.map_corners),
        _body("robot", snapshot.robot, snapshot.settings, _ROBOT),
        _body("goal", Pose(*goal) if goal else None, snapshot.settings, _GOAL),
    ]


def _body(name: str, pose: Pose | None, settings: Settings, colour: ColorRGBA) -> Marker:
    """The robot's outline, and a line from its centre along its heading."""
    if pose is None:
        return Marker(ns=name, action=Marker.DELETE)
    if settings.outline:
        corners = settings.outline.corners
    else:
        angles = np.linspace(0, math.tau, 20, endpoint=False)
        corners = settings.robot_radius_m * np.column_stack([np.cos(angles), np.sin(angles)])
    sides = np.stack([corners, np.roll(corners, -1, axis=0)], axis=1).reshape(-1, 2)
    ends = [*sides.tolist(), (0.0, 0.0), (float(corners[:, 0].max()), 0.0)]
    marker = Marker(ns=name, type=Marker.LINE_LIST, pose=pose_message(pose), color=colour)
    marker.points = [Point(x=x, y=y, z=_ABOVE_FLOOR_M) for x, y in ends]
    marker.scale.x = _LINE_WIDTH_M
    return marker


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
