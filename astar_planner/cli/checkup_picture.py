"""A check-up as a picture: where the robot drove, what each lidar returns, and the base's speed."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from astar_planner.bags.checkup import Checkup
from astar_planner.cli import palette
from astar_planner.cli.pictures import placement_of, save
from astar_planner.common.arrays import Floats
from astar_planner.maps import Grid
from astar_planner.perception.sensor.sectors import ANGLES

_ROBOT, _GOAL = np.divide(palette.ROBOT, 255), np.divide(palette.GOAL, 255)
_BELOW: dict[str, Any] = {"loc": "upper center", "ncol": 3, "frameon": False}
_MOST_PROBLEMS, _TEXT_COLUMNS = 4, 120


def save_checkup(file: str, checkup: Checkup, problems: Sequence[str]) -> None:
    figure = Figure(figsize=(11, 7), layout="constrained")
    cells = figure.add_gridspec(2, 2, width_ratios=(3, 2), height_ratios=(3, 2))
    times_s, x, y, _, asked_m_s, driven_m = np.reshape(checkup.track.rows, (-1, 6)).T
    _draw_floor(figure.add_subplot(cells[:, 0]), checkup, x, y)
    _draw_bearings(
        figure.add_subplot(cells[0, 1], projection="polar", theta_offset=np.pi / 2), checkup
    )
    _draw_speeds(figure.add_subplot(cells[1, 1]), times_s - times_s[:1], asked_m_s, driven_m)
    lines = [textwrap.fill(f"Problem: {each}", _TEXT_COLUMNS) for each in problems[:_MOST_PROBLEMS]]
    if len(problems) > _MOST_PROBLEMS:
        lines.append("The report lists more.")
    figure.supxlabel(_plain("\n".join(lines)) or "No problem was found.", fontsize=11)
    save(figure, file)


def _draw_floor(axes: Axes, checkup: Checkup, x: Floats, y: Floats) -> None:
    for at, lidar in enumerate(checkup.lidars.values()):
        points = np.vstack([np.empty((0, 2)), *lidar.points.rows])
        axes.plot(*points.T, f"C{at}.", markersize=1, alpha=0.4, rasterized=True, zorder=1)
        axes.plot([], [], f"C{at}.", label=_plain(f"Returns of {lidar.topic}"))
    axes.plot(x, y, color=_ROBOT, label="Where the robot drove")
    for stop in (each for each in checkup.stops if each["place"]):
        axes.plot(*stop["place"], "x", color=_GOAL)
        axes.annotate(_plain(stop["status"]), stop["place"], fontsize=8)
    title = "Do the scans agree with each other?"
    if checkup.walls:
        title = "Do the scans fall on the map's walls?"
        draw_walls(axes, checkup.walls.grid)
        axes.plot([], [], "s", color="0.3", label="Wall on the map")
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)", aspect="equal")
    axes.legend(bbox_to_anchor=(0.5, -0.09), **_BELOW)


def _draw_bearings(axes: Axes, checkup: Checkup) -> None:
    closed = np.r_[: len(ANGLES), 0]
    for at, lidar in enumerate(checkup.lidars.values()):
        shares = np.where(lidar.sent > 0, lidar.returned / np.maximum(lidar.sent, 1), 0)[closed]
        bearings = np.unwrap(ANGLES[closed]) + lidar.scan.mount.yaw
        axes.fill(bearings, shares, facecolor=to_rgba(f"C{at}", 0.25), edgecolor=f"C{at}")
    axes.set_xticks(np.radians([0, 90, 180, 270]), ["Ahead", "Left", "Behind", "Right"])
    axes.set_yticks([0.5, 1], ["50%", "100%"], fontsize=8)
    axes.set_xlabel("Share of beams that return")
    axes.tick_params("x", pad=6)
    axes.set(title="Does the lidar see all round?", ylim=(0, 1))


def _draw_speeds(axes: Axes, times_s: Floats, asked_m_s: Floats, driven_m: Floats) -> None:
    every = max(1, round(0.2 * len(times_s) / times_s.max(initial=1)))
    made_m_s = np.diff(driven_m[::every]) / np.maximum(np.diff(times_s[::every]), 0.05)
    axes.plot(
        times_s[::every][1:], made_m_s, color=_ROBOT, linewidth=1, label="Driven, by odometry"
    )
    axes.plot(times_s, asked_m_s, color=_GOAL, label="Commanded")
    axes.set(title="Does the base do as it is told?", xlabel="Time (s)", ylabel="Speed (m/s)")
    axes.legend(bbox_to_anchor=(0.5, -0.27), **_BELOW)


def _plain(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def draw_walls(axes: Axes, grid: Grid) -> None:
    """Under what has been drawn, whose extent stays."""
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    shades = np.where(grid.occupancy < 0, 15, grid.occupancy)
    axes.imshow(
        shades, "gray_r", vmin=0, vmax=140, origin="lower", extent=(0, grid.width, 0, grid.height),
        transform=placement_of(grid) + axes.transData, zorder=0,
    )  # fmt: skip
    axes.set(**limits)
