"""A recorded drive as a GIF."""

from __future__ import annotations

import math

import numpy as np
from PIL import Image, ImageDraw

from astar_planner.cli.palette import COLOUR_BY_COST, GOAL, OBSTACLE, PATH, ROBOT, WALKER
from astar_planner.common.arrays import Floats
from astar_planner.costmap import Costmap
from astar_planner.geometry.pose import Pose
from astar_planner.sim.recording import SceneSnapshot

_LONGER_SIDE = 640
_MOST_FRAMES = 180
_FRAME_MS, _LAST_FRAME_MS = 70, 1500
_CAPTION_HEIGHT, _CAPTION_WIDTH, _LEGEND_SPACING = 20, 160, 100
_LEGEND = (ROBOT, "robot"), (PATH, "path"), (WALKER, "person"), (OBSTACLE, "not on the map")
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def save_animation(file: str, costmap: Costmap, goal: Pose, snapshots: list[SceneSnapshot]) -> None:
    canvas = _Canvas(costmap)
    trail = np.array([snapshot.robot for snapshot in snapshots])
    chosen = np.unique(np.linspace(0, len(snapshots) - 1, _MOST_FRAMES).round().astype(int))
    frames = [canvas.frame(snapshots[at], trail[: at + 1], goal) for at in chosen]
    durations = [_FRAME_MS] * (len(frames) - 1) + [_LAST_FRAME_MS]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)


class _Canvas:
    def __init__(self, costmap: Costmap) -> None:
        self._grid, self._radius_m = costmap.grid, costmap.settings.enclosing_radius_m
        self._scale = _LONGER_SIDE / max(costmap.costs.shape)
        height, width = (max(round(side * self._scale), 1) for side in costmap.costs.shape)
        picture = Image.fromarray(COLOUR_BY_COST[costmap.costs[::-1]])
        page = Image.new("RGB", (width, height + _CAPTION_HEIGHT), "white")
        page.paste(picture.resize((width, height), Image.BOX))  # type: ignore[attr-defined]
        self._background, self._height = page.quantize(32), height
        draw = ImageDraw.Draw(self._background)
        for at, (colour, name) in enumerate(reversed(_LEGEND), 1):
            left, top = width - at * _LEGEND_SPACING, height + 5
            if left >= _CAPTION_WIDTH:
                draw.rectangle((left, top, left + 9, top + 9), colour)
                draw.text((left + 14, top - 1), name, (0, 0, 0))

    def frame(self, snapshot: SceneSnapshot, trail: Floats, goal: Pose) -> Image.Image:
        image = self._background.copy()
        draw = ImageDraw.Draw(image)
        draw.line(self._pixels(trail), ROBOT, 1)
        draw.line(self._pixels(snapshot.path), PATH, 3)
        for pose, width_m in snapshot.obstacles:
            draw.polygon(self._pixels(pose.apply_to_points(_SQUARE * width_m)), OBSTACLE)
        for pose, width_m in snapshot.walkers:
            draw.ellipse(self._disc(pose, width_m / 2), WALKER)
        draw.ellipse(self._disc(goal, self._radius_m), outline=GOAL, width=2)
        draw.ellipse(self._disc(snapshot.robot, self._radius_m), ROBOT)
        nose = snapshot.robot.apply(Pose(self._radius_m, 0.0))
        draw.line(self._pixels(np.array([snapshot.robot, nose])), (0, 0, 0), 2)
        draw.text((6, self._height + 4), f"{snapshot.time_s:5.1f} s   {snapshot.status}", (0, 0, 0))
        return image

    def _pixels(self, points: Floats) -> list[tuple[float, float]]:
        scaled = self._grid.to_grid(points) * self._scale
        return [(x, self._height - y) for x, y in scaled.tolist()]

    def _disc(self, pose: Pose, radius_m: float) -> tuple[float, float, float, float]:
        ((x, y),) = self._pixels(np.array([pose]))
        radius = max(math.ceil(radius_m / self._grid.resolution_m * self._scale), 3)
        return x - radius, y - radius, x + radius, y + radius
