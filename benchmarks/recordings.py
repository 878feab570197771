"""Real robots' recordings through a Pilot, with their maps and without. It draws what the robot
believed into build/recordings."""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from measure import needed_data_folder, publish, table

from astar_planner import Grid, InputError, Pilot
from astar_planner.cli.checkup_picture import draw_walls
from astar_planner.geometry.pose import Pose

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test" / "support"))
from replays import Step, read, replay, with_walkers  # isort: skip

PICTURES = Path(__file__).resolve().parents[1] / "build" / "recordings"


def watched(grid: Grid, steps: list[Step], with_map: bool, axes: Axes) -> Counter[str]:
    marks, movers = [np.empty((0, 2))], [np.empty((0, 2))]

    def note(pilot: Pilot, step: Step, to_map: Pose) -> None:
        movers.append(to_map.apply_to_points(pilot.movers[:, :2]))
        if len(movers) % 10 == 0:
            points = pilot.navigator.world.costmap.obstacles.marks["point"]
            marks.append(to_map.apply_to_points(points))

    counts = replay(grid, steps, with_map, note)
    axes.plot(*np.vstack(marks).T, ".", markersize=1, label="Marks")
    axes.plot(*np.transpose([step.on_map[:2] for step in steps]), "g", label="Robot")
    axes.plot(*np.vstack(movers).T, "r.", markersize=3, label="Movers")
    axes.margins(0.2)
    draw_walls(axes, grid)
    axes.set(title="With the map" if with_map else "With odometry alone", aspect="equal")
    axes.legend()
    return counts


def row(folder: Path) -> list[str]:
    grid, steps = read(folder)
    figure, walked = (
        Figure(figsize=(16, 9), layout="constrained"),
        with_walkers(grid, steps, np.random.default_rng(0)),
    )
    real = [
        watched(grid, steps, *each)
        for each in zip((False, True), figure.subplots(1, 2), strict=True)
    ]
    drawn = [replay(grid, walked, with_map) for with_map in (False, True)]
    figure.savefig(PICTURES / f"{folder.name}.png")

    def shares(runs: list[Counter[str]], part: str, whole: str = "scans") -> str:
        return " / ".join(f"{100 * run[part] / run[whole]:.1f}" for run in runs if run[whole])

    return [
        folder.name,
        *(shares(real, part) for part in ("on_wall", "near", "stopped", "would_not_drive")),
        *(shares(runs, "tracked", "walkers") for runs in (real, drawn)),
    ]


def main() -> None:
    PICTURES.mkdir(parents=True, exist_ok=True)
    folders = sorted(
        file.parent for file in needed_data_folder().glob("recordings/*/metadata.yaml")
    )
    header = [
        "Recording",
        "Mover on a wall",
        "Mover within 4 m",
        "BLIND or LOST",
        "Would not drive ahead",
        "Labelled walkers tracked",
        "Drawn walkers tracked",
    ]
    try:
        publish("benchmarks.md", "recordings", table(header, map(row, folders)))
    except InputError as error:
        sys.exit(str(error))
    print(f"The pictures are in {PICTURES}.")


if __name__ == "__main__":
    main()
