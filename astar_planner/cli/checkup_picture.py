"""A check-up as a picture: where the robot drove, what each lidar returns, and the base's speed."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from astar_planner.bags.checkup import Checkup
from astar_planner.cli import palette
from astar_planner.cli.pictures import save
from astar_planner.maps import Grid
from astar_planner.perception.sensor.sectors import ANGLES


def save_checkup(file: str, checkup: Checkup) -> None:
    figure = Figure(figsize=(11, 6), layout="constrained")
    cells = figure.add_gridspec(2, 2, width_ratios=(3, 2), height_ratios=(3, 2))
    floor, speeds = figure.add_subplot(cells[:, 0]), figure.add_subplot(cells[1, 1])
    bearings = figure.add_subplot(cells[0, 1], projection="polar", theta_offset=np.pi / 2)
    times_s, x, y, _, asked_m_s, driven_m = np.reshape(checkup.track.rows, (-1, 6)).T
    times_s = times_s - times_s[:1]

    for lidar in checkup.lidars.values():
        label = lidar.topic.replace("$", r"\$")
        points = np.vstack([np.empty((0, 2)), *lidar.points.rows])
        floor.plot(*points.T, ".", markersize=1, alpha=0.4, rasterized=True, zorder=1)
        shares = np.where(lidar.sent > 0, lidar.returned / np.maximum(lidar.sent, 1), np.nan)
        bearings.plot(ANGLES + lidar.scan.mount.yaw, shares, label=label)
    floor.plot(x, y, color=np.divide(palette.ROBOT, 255), label="The robot's track")
    for stop in (each for each in checkup.stops if each["place"]):
        floor.plot(*stop["place"], "x", color=np.divide(palette.GOAL, 255))
        floor.annotate(stop["status"].replace("$", r"\$"), stop["place"], fontsize=8)
    floor.set(title="Returns, as the planner places them", xlabel="x (m)", ylabel="y (m)")
    if checkup.walls:
        draw_walls(floor, checkup.walls.grid)
    floor.set_aspect("equal")
    floor.legend(loc="upper right")
    bearings.set(title="Share of beams that return (ahead is up)", ylim=(0, 1))
    bearings.legend(loc="lower left", bbox_to_anchor=(1, 0))

    every = max(1, round(0.2 * len(times_s) / max(checkup.bag.duration_s, 1)))
    made_m_s = np.diff(driven_m[::every]) / np.maximum(np.diff(times_s[::every]), 0.05)
    speeds.plot(times_s, asked_m_s, color=np.divide(palette.GOAL, 255), label="Asked for")
    speeds.plot(
        times_s[::every][1:], made_m_s, color=np.divide(palette.ROBOT, 255), label="Odometry"
    )
    speeds.set(title="Speed", xlabel="Time (s)", ylabel="m/s")
    speeds.legend()
    save(figure, file)


def draw_walls(axes: Axes, grid: Grid) -> None:
    """Under what has been drawn, whose extent stays."""
    limits = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
    place = Affine2D().scale(grid.resolution_m).rotate(grid.origin.yaw).translate(*grid.origin[:2])
    shades = np.where(grid.occupancy < 0, 15, grid.occupancy)
    axes.imshow(
        shades, "gray_r", vmin=0, vmax=140, origin="lower", extent=(0, grid.width, 0, grid.height),
        transform=place + axes.transData, zorder=0,
    )  # fmt: skip
    axes.set(**limits)
