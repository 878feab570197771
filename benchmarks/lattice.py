"""Lattice plans on public maps: checked for contact by Shapely, and timed beside scikit-image."""

import math
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from measure import DOCS, machine, public_map, publish, table, timed
from skimage.graph import MCP_Geometric

from astar_planner import Planner, Settings, Status
from astar_planner.cli.palette import GOAL, PATH, ROBOT

sys.path.append(str(Path(__file__).resolve().parent.parent / "test" / "support"))
import swept

QUERIES = 500  # on each map, shared out among the robots
COMPARED = 15  # of each robot's: scikit-image takes most of the time


def grid_search_seconds(planner: Planner, start: tuple, goal: tuple) -> float:
    """One search on the same weights for the inscribed disc, without the time to set it up."""
    weights = 1 + planner.settings.cost_weight * planner.costs / 252
    search = MCP_Geometric(np.where(planner.space.is_passable[planner.costs], weights, -1))
    first, last = (planner.grid.spot_at(pose).cell for pose in (start, goal))
    return timed(search.find_costs, [first], [last])[1]


def rows_for(name: str) -> list[list[object]]:
    grid = public_map(name)
    squares, rows = swept.solid_squares(grid), []
    for seed, (robot, kind) in enumerate(swept.ROBOTS.items()):
        planner = Planner(grid, Settings(algorithm="lattice", **kind))
        planner.prepare()
        corners = planner.settings.outline.corners
        count = len(range(seed, QUERIES, len(swept.ROBOTS)))
        ends = swept.clear_poses(np.random.default_rng(seed), grid, squares, corners, 2 * count)
        queries = list(zip(ends[::2], ends[1::2], strict=True))
        statuses, seconds, touching = Counter(), [], 0
        for start, goal in queries:
            plan, took = timed(planner.plan, start, goal)
            statuses["found" if plan.found else plan.status] += 1
            seconds.append(took)
            if plan.found:
                touching += swept.contacts(squares, corners, plan.poses) > 0
                assert not swept.faults(planner.settings, plan.poses, grid.resolution_m)
        peer = np.median([grid_search_seconds(planner, *query) for query in queries[:COMPARED]])
        timed_out = statuses[Status.TIMED_OUT]
        rows.append(
            [
                name,
                robot,
                f"{statuses['found']} / {count - statuses['found'] - timed_out} / {timed_out}",
                touching,
                *(math.ceil(1e3 * took) for took in np.percentile(seconds, [50, 95, 100])),
                f"{1e3 * peer:.0f}",
                f"{np.median(seconds[:COMPARED]) / peer:.2f}",
            ]
        )
    return rows


def draw_examples() -> None:
    figure = Figure(figsize=(8, 2.8), constrained_layout=True)
    examples = [
        (swept.DOOR, "cart", (1, 1, 1.5), (5, 3, 1)),
        (swept.STREET, "car", (0.6, 1.5, 0), (2.4, 0.35, 0)),
    ]
    for axes, (grid, robot, *ends) in zip(figure.subplots(1, 2), examples, strict=True):
        settings = Settings(algorithm="lattice", padding_m=-1, **swept.ROBOTS[robot])
        poses = Planner(grid, settings).plan(*ends).poses
        extent = np.array([0, grid.width, 0, grid.height]) * grid.resolution_m
        axes.imshow(grid.occupancy, cmap="Greys", vmax=130, origin="lower", extent=extent)
        axes.plot(*poses[:, :2].T, color=np.divide(PATH, 255))
        layers = (poses[::6], PATH, 0.3), (poses[:1], ROBOT, 1.5), (poses[-1:], GOAL, 1.5)
        for shown, colour, width in layers:
            for body in swept.bodies(settings.outline.corners, shown, between=0):
                axes.plot(*body.exterior.xy, color=np.divide(colour, 255), linewidth=width)
        axes.set_axis_off()
    figure.savefig(DOCS / "images" / "footprints.png", dpi=90)


if __name__ == "__main__":
    draw_examples()
    header = ["Map", "Robot", "Found / refused / timed out", "Paths with contact"]
    header += ["Median ms", "95% ms", "Worst ms", "scikit-image ms", "Ratio"]
    rows = rows_for("depot") + rows_for("warehouse")
    publish("footprints.md", "lattice", f"{table(header, rows)}\n\nMeasured on {machine()}.")
    sys.exit(any(row[3] for row in rows))
