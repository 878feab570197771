"""The chart of the search benchmark."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from astar_planner.cli.palette import PATH

OURS, OTHERS = tuple(np.divide(PATH, 255)), "#a9b0b8"


def draw_chart(mean_ms: dict[str, dict[str, float]], file: Path) -> None:
    """One panel a map, with a bar for each planner. Bars too long to compare are cut off."""
    figure = Figure(figsize=(10, 5.2), dpi=100, constrained_layout=True)
    figure.suptitle("Mean milliseconds a query (shorter is better)")
    panels = figure.subplots(2, (len(mean_ms) + 1) // 2, sharey=True).ravel()
    for panel, (name, times) in zip(panels, mean_ms.items(), strict=False):
        limit = 3 * sorted(times.values())[4]
        colours = [OURS if planner.startswith("ours") else OTHERS for planner in times]
        bars = panel.barh(list(times), np.minimum(list(times.values()), limit), color=colours)
        labels = [
            "\N{RIGHTWARDS ARROW} " * (time > limit) + f"{float(f'{time:.3g}'):g}"
            for time in times.values()
        ]
        panel.bar_label(bars, labels, padding=3, fontsize=9)
        panel.set(title=name, xlim=(0, 1.3 * limit), xticks=[], ylim=(len(times) - 0.5, -0.5))
        panel.tick_params(left=False)
        for spine in panel.spines.values():
            spine.set_visible(False)
    file.parent.mkdir(exist_ok=True)
    figure.savefig(file)
