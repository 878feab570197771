"""A recorded drive as a GIF: the world, what the planner saw of it, and the work that it did."""

from __future__ import annotations

import math
import textwrap
from itertools import dropwhile
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from astar_planner.cli.palette import (
    COLOUR_BY_COST,
    GOAL,
    OBSTACLE,
    PATH,
    REPAIRED,
    RETURN,
    ROBOT,
    SEARCHED,
    TRACK,
    WALKER,
)
from astar_planner.common.arrays import Bytes, Floats
from astar_planner.costmap import Costmap
from astar_planner.geometry.pose import Pose
from astar_planner.sim.recording import SceneSnapshot

Legend = list[tuple[tuple[int, int, int], str]]

_MAP_SIZE = 720, 560  # the most, in pixels
_CAPTION_HEIGHT, _LINE_HEIGHT, _MARGIN = 28, 20, 8
_LEGEND_ROWS, _LEGEND_LEFTS = 3, (_MARGIN, 270, 540)
_MESSAGE_COLUMNS = 70
_MOST_FRAMES = 100
_FRAME_MS, _HELD_FRAME_MS = 150, 1500
_PREDICTED_S, _REPAIR_SHOWN_S = 1.0, 3.0
_BEAMS_DRAWN = 14  # more would hide the cells, and swell the file
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)
_SEARCHED_EARLIER, _BEAM = (252, 240, 180), (250, 190, 190)
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
# Few colours, and the same in every frame, keep the file small.
_COLOURS = [
    *(GOAL, OBSTACLE, PATH, REPAIRED, RETURN, ROBOT, SEARCHED, TRACK, WALKER),
    *(_SEARCHED_EARLIER, _BEAM),
    *COLOUR_BY_COST[[0, 84, 168, 252, 253, 254, 255]],
    *((grey,) * 3 for grey in (0, 85, 170)),
]


def save_animation(file: str, costmap: Costmap, goal: Pose, snapshots: list[SceneSnapshot]) -> None:
    """It starts at the first search."""
    snapshots = list(dropwhile(lambda each: not len(each.view.searched), snapshots)) or snapshots
    canvas = _Canvas(costmap, goal)
    trail = np.array([snapshot.robot for snapshot in snapshots])
    chosen = np.linspace(0, len(snapshots) - 1, _MOST_FRAMES).round()
    searched_earlier = np.zeros(costmap.costs.shape, bool)
    repaired_s = np.full(costmap.costs.shape, -np.inf, np.float32)
    frames, last_repair = [], None
    for at, snapshot in enumerate(snapshots):
        view = snapshot.view
        searched_earlier[tuple(view.searched.T)] = True
        if view.repaired is not last_repair:
            repaired_s[tuple(view.repaired.T)], last_repair = snapshot.time_s, view.repaired
        if at in chosen:
            repaired = repaired_s > snapshot.time_s - _REPAIR_SHOWN_S
            floor = COLOUR_BY_COST[costmap.costs]
            floor[searched_earlier] = _SEARCHED_EARLIER
            floor[tuple(view.searched.T)] = SEARCHED
            floor[repaired] = REPAIRED
            legend = _legend(len(view.searched), int(repaired.sum()))
            frames.append(canvas.frame(floor, snapshot, trail[: at + 1], legend))
    durations = [_FRAME_MS] * len(frames)
    durations[0] = durations[-1] = _HELD_FRAME_MS
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)


def _legend(searched: int, repaired: int) -> Legend:
    return [
        (SEARCHED, f"A*, last search: {searched:,} cells"),
        (_SEARCHED_EARLIER, "A*, earlier searches"),
        (REPAIRED, f"D* Lite, last {_REPAIR_SHOWN_S:g} s: {repaired:,} cells"),
        (RETURN, "Lidar returns, and some beams"),
        (TRACK, f"Tracked mover, {_PREDICTED_S:g} s ahead"),
        (PATH, "Path to the goal"),
        (ROBOT, "Robot, and its trail"),
        (WALKER, "Person"),
        (OBSTACLE, "Box, not on the map"),
    ]


class _Canvas:
    """The status, then the map, then the legend."""

    def __init__(self, costmap: Costmap, goal: Pose) -> None:
        self._grid, self._radius_m = costmap.grid, costmap.settings.enclosing_radius_m
        self._goal, cells = goal, np.array([self._grid.width, self._grid.height])
        self._scale = float((_MAP_SIZE / cells).min())
        self._width, self._height = (max(round(side * self._scale), 1) for side in cells.tolist())
        self._left = (_MAP_SIZE[0] - self._width) // 2
        font = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
        self._font = ImageFont.truetype(str(font), 13)
        self._palette = Image.new("P", (1, 1))
        self._palette.putpalette(np.array(_COLOURS, np.uint8).tobytes())

    def frame(
        self, floor: Bytes, snapshot: SceneSnapshot, trail: Floats, legend: Legend
    ) -> Image.Image:
        scene = Image.fromarray(floor[::-1]).resize(
            (self._width, self._height), Image.Resampling.BOX
        )
        self._draw_scene(ImageDraw.Draw(scene), snapshot, trail)
        legend_top = _CAPTION_HEIGHT + self._height + _MARGIN
        page = Image.new("RGB", (_MAP_SIZE[0], legend_top + _LEGEND_ROWS * _LINE_HEIGHT), _WHITE)
        page.paste(scene, (self._left, _CAPTION_HEIGHT))
        draw = ImageDraw.Draw(page)
        words = textwrap.shorten(snapshot.message, _MESSAGE_COLUMNS, placeholder="...")
        draw.text((_MARGIN, 6), f"{snapshot.time_s:.1f} s", _BLACK, self._font)
        draw.text((70, 6), f"{snapshot.status}: {words}", _BLACK, self._font)
        for at, (colour, name) in enumerate(legend):
            column, row = divmod(at, _LEGEND_ROWS)
            left, top = _LEGEND_LEFTS[column], legend_top + row * _LINE_HEIGHT
            draw.rectangle((left, top + 2, left + 11, top + 13), colour)
            draw.text((left + 18, top), name, _BLACK, self._font)
        return page.quantize(palette=self._palette, dither=Image.Dither.NONE)

    def _draw_scene(
        self, draw: ImageDraw.ImageDraw, snapshot: SceneSnapshot, trail: Floats
    ) -> None:
        robot, view = snapshot.robot, snapshot.view
        for end in view.returns[:: len(view.returns) // _BEAMS_DRAWN + 1]:
            draw.line(self._pixels(np.array([robot[:2], end])), _BEAM, 1)
        draw.line(self._pixels(trail), ROBOT, 1)
        draw.line(self._pixels(view.path), PATH, 3)
        for pose, width_m in snapshot.obstacles:
            draw.polygon(self._pixels(pose.apply_to_points(_SQUARE * width_m)), OBSTACLE)
        for pose, width_m in snapshot.walkers:
            draw.ellipse(self._disc(pose, width_m / 2), WALKER)
        for x, y in self._pixels(view.returns):
            draw.rectangle((x - 1, y - 1, x, y), RETURN)
        for x, y, vx, vy, radius_m, *_ in view.movers.tolist():
            draw.ellipse(self._disc(Pose(x, y), radius_m), outline=TRACK, width=2)
            ahead = x + _PREDICTED_S * vx, y + _PREDICTED_S * vy
            draw.line(self._pixels(np.array([(x, y), ahead])), TRACK, 2)
        draw.ellipse(self._disc(self._goal, self._radius_m), outline=GOAL, width=2)
        draw.ellipse(self._disc(robot, self._radius_m), ROBOT)
        nose = robot.apply(Pose(self._radius_m, 0.0))
        draw.line(self._pixels(np.array([robot, nose])), _BLACK, 2)

    def _pixels(self, points: Floats) -> list[tuple[float, float]]:
        scaled = self._grid.to_grid(points) * self._scale
        return [(x, self._height - y) for x, y in scaled.tolist()]

    def _disc(self, pose: Pose, radius_m: float) -> tuple[float, float, float, float]:
        ((x, y),) = self._pixels(np.array([pose]))
        radius = max(math.ceil(radius_m / self._grid.resolution_m * self._scale), 3)
        return x - radius, y - radius, x + radius, y + radius
