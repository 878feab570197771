"""Pictures of costmaps and plans."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from matplotlib.transforms import Affine2D
from PIL import Image

from astar_planner.cli.palette import COLOUR_BY_COST, GOAL, PATH, ROBOT, SEARCHED
from astar_planner.common.arrays import Bytes, Indices
from astar_planner.errors import InputError
from astar_planner.maps import Grid
from astar_planner.maps.grid import centres_of
from astar_planner.plan import Plan
from astar_planner.planner import Planner

_WIDEST_IMAGE = 1500  # in pixels; a larger map is averaged down
_SPARSE = 0.02  # a search that touched less of the map than this is drawn as dots
_PANEL_INCHES = 2.6


def draw_plan(
    axes: Axes, planner: Planner, plan: Plan, start: Sequence[float], goal: Sequence[float]
) -> None:
    """The costmap in metres, the cells that the search touched, and the path."""
    grid, touched = planner.grid, planner.search.touched()
    placement = placement_of(grid)
    axes.imshow(
        _shaded(planner.costs, touched),
        origin="lower",
        extent=(0, grid.width, 0, grid.height),
        transform=placement + axes.transData,
    )
    x, y = placement.transform(
        [(0, 0), (grid.width, 0), (0, grid.height), (grid.width, grid.height)]
    ).T
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    if 0 < len(touched) < _SPARSE * planner.costs.size:
        dots = grid.to_world(centres_of(touched))
        axes.plot(*dots.T, ".", color=np.divide(SEARCHED, 255), markersize=2, rasterized=True)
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


class Sheet:
    """Panels side by side, filled one after another."""

    def __init__(self, file: str, panels: int, grid: Grid) -> None:
        columns = math.ceil(math.sqrt(panels))
        rows = math.ceil(panels / columns)
        height = _PANEL_INCHES * min(max(grid.height / grid.width, 0.6), 1.6) + 0.4
        size = columns * _PANEL_INCHES, rows * height
        self._file, self._figure = file, Figure(figsize=size, constrained_layout=True)
        _format_of(self._figure, file)  # refuse a bad name before the searches, not after them
        self._panels = (self._figure.add_subplot(rows, columns, at + 1) for at in range(panels))

    def add_search(
        self, name: str, planner: Planner, plan: Plan, start: Sequence[float], goal: Sequence[float]
    ) -> None:
        axes = next(self._panels)
        draw_plan(axes, planner, plan, start, goal)
        outcome = f"cost {plan.cost:.2f}" if plan.found else plan.status.name
        axes.set_title(f"{name}\n{outcome}, {plan.expansions:,} expansions", fontsize=9)
        axes.set(xticks=[], yticks=[])

    def add_weights(self, plans: Mapping[float, Plan]) -> None:
        """Cost against expansions, with a point for each heuristic weight that found a path."""
        axes = next(self._panels)
        colours = colormaps["viridis"](np.linspace(0, 0.9, len(plans)))
        for (weight, plan), colour in zip(plans.items(), colours, strict=True):
            axes.plot(plan.expansions, plan.cost, "o", color=colour, label=f"{weight:g}")
        axes.legend(fontsize=7, ncol=2, handletextpad=0, columnspacing=0.5)
        axes.set_title("astar by heuristic_weight", fontsize=9)
        axes.set_xlabel("expansions", fontsize=8)
        axes.set_ylabel("cost", fontsize=8)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.tick_params(labelsize=7)
        axes.margins(0.12)

    def save(self) -> None:
        save(self._figure, self._file)


def placement_of(grid: Grid) -> Affine2D:
    """From grid coordinates to metres on the map."""
    return Affine2D().scale(grid.resolution_m).rotate(grid.origin.yaw).translate(*grid.origin[:2])


def save(figure: Figure, file: str) -> None:
    figure.savefig(file, dpi=130, bbox_inches="tight", format=_format_of(figure, file))


def _format_of(figure: Figure, file: str) -> str:
    kind = Path(file).suffix[1:].lower() or "png"
    if kind not in figure.canvas.get_supported_filetypes():
        raise InputError(f"Cannot draw {file}: end its name in .png, .svg or .pdf.")
    if not Path(file).parent.is_dir():
        raise InputError(f"Cannot draw {file}: its folder does not exist.")
    return kind


def _shaded(costs: Bytes, touched: Indices) -> Bytes:
    image = COLOUR_BY_COST[costs]
    index = tuple(touched.T)
    image[index] = (image[index] + np.array(SEARCHED)) // 2
    return np.asarray(Image.fromarray(image).reduce(math.ceil(max(costs.shape) / _WIDEST_IMAGE)))
