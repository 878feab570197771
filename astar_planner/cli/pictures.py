"""Pictures of costmaps and plans."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from astar_planner.arrays import Bytes, Indices
from astar_planner.cli.palette import COLOUR_BY_COST, GOAL, PATH, ROBOT, SEARCHED
from astar_planner.errors import InputError
from astar_planner.plan import Plan
from astar_planner.planner import Planner


def draw_plan(
    axes: Axes, planner: Planner, plan: Plan, start: Sequence[float], goal: Sequence[float]
) -> None:
    """The costmap in metres, the cells that the search touched, and the path."""
    grid = planner.grid
    placement = (
        Affine2D().scale(grid.resolution_m).rotate(grid.origin.yaw).translate(*grid.origin[:2])
    )
    axes.imshow(
        _shaded(planner.costs, planner.search.touched()),
        origin="lower",
        extent=(0, grid.width, 0, grid.height),
        transform=placement + axes.transData,
    )
    x, y = placement.transform(
        [(0, 0), (grid.width, 0), (0, grid.height), (grid.width, grid.height)]
    ).T
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    axes.plot(*plan.poses[:, :2].T, color=np.divide(PATH, 255), linewidth=1.8)
    axes.plot(*start[:2], "o", color=np.divide(ROBOT, 255))
    axes.plot(*goal[:2], "*", color=np.divide(GOAL, 255), markersize=12)


def save_plan(
    file: str, planner: Planner, plan: Plan, start: Sequence[float], goal: Sequence[float]
) -> None:
    figure = Figure(figsize=(9, 7))
    axes = figure.subplots()
    draw_plan(axes, planner, plan, start, goal)
    title = f"{plan.status.name}: {plan.length_m:.2f} m, {plan.expansions:,} expansions"
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)")
    save(figure, file)


def save(figure: Figure, file: str) -> None:
    try:
        figure.savefig(file, dpi=130, bbox_inches="tight", format=Path(file).suffix[1:] or "png")
    except ValueError as error:
        raise InputError(f"Cannot draw {file}: {error}") from None


def _shaded(costs: Bytes, touched: Indices) -> Bytes:
    image = COLOUR_BY_COST[costs]
    index = tuple(touched.T)
    image[index] = (image[index] + np.array(SEARCHED)) // 2
    return image
