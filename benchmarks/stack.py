"""Our two nodes beside Nav2's stack, over ROS topics and in real time. Needs a sourced Nav2.

The two drive side by side in worlds of their own, for about 15 minutes. For more trips, or to see
their tracks: `python benchmarks/stack.py --crossings 40 --legs 20 --plot tracks.png`.
"""

import argparse
import multiprocessing
import os
import sys
from importlib.util import find_spec

import numpy as np
from measure import DOCS, NEEDS_DATA, machine, needed_data_folder, publish, table

if not find_spec("nav2_msgs"):
    print("The stack's benchmark needs ROS 2 with Nav2: source one first.", file=sys.stderr)
    sys.exit(NEEDS_DATA)

sys.path.append(str(DOCS.parent / "test" / "support"))  # for the tests' rig
import rclpy
from matplotlib.figure import Figure
from people import OUTCOMES, outcomes
from stack_courses import CROWDS, TOUR, Course, course
from stack_drivers import Nav2, Ours
from stack_trips import Trip, drive

STACKS = {"**Ours**": Ours, "Nav2": Nav2}
HEADER = ["Course", "Stack", *OUTCOMES, "Median time, s", "Processor s a metre", "Memory, MB"]
Results = dict[str, dict[str, list[Trip]]]  # by course, and then by stack


def raced(course: Course) -> dict[str, list[Trip]]:
    """At the same time, so that whatever else the machine does slows both alike."""
    with multiprocessing.get_context("spawn").Pool(len(STACKS), maxtasksperchild=1) as pool:
        trips = pool.starmap(drive, [(kind, course) for kind in STACKS.values()], chunksize=1)
    return dict(zip(STACKS, trips, strict=True))


def summary(trips: list[Trip]) -> list[object]:
    return [
        *outcomes(trips),
        f"{np.median([trip.time_s if trip.arrived else np.inf for trip in trips]):.1f}",
        f"{sum(trip.processor_s for trip in trips) / sum(trip.driven_m for trip in trips):.3f}",
        f"{max(trip.memory_mb for trip in trips):.0f}",
    ]


def plot(courses: dict[str, Course], results: Results, file: str) -> None:
    figure = Figure((6 * len(courses), 12), layout="constrained")
    columns = figure.subplots(3, len(courses), squeeze=False, height_ratios=[3, 1, 1]).T
    for (name, (grid, *_, boxes)), (floor, *speeds) in zip(courses.items(), columns, strict=True):
        left, bottom, _ = grid.origin
        width_m, height_m = grid.width * grid.resolution_m, grid.height * grid.resolution_m
        extent = left, left + width_m, bottom, bottom + height_m
        floor.imshow(grid.occupancy != 0, "Greys", origin="lower", extent=extent)
        floor.plot([box.x for box in boxes], [box.y for box in boxes], "rs")
        floor.set_title(name)
        for colour, axes, (stack, trips) in zip(
            ("C0", "C1"), speeds, results[name].items(), strict=True
        ):
            axes.set(xlabel="s", ylabel=f"{stack.strip('*')}, m/s", ylim=(-0.5, 1.1))
            for time_s, x, y, speed_m_s in (trip.track.T for trip in trips):
                floor.plot(x, y, colour, linewidth=1)
                axes.plot(time_s, speed_m_s, colour, linewidth=0.7)
    figure.savefig(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crossings", type=int, default=8, help="of each recorded crowd")
    parser.add_argument("--legs", type=int, default=6, help="of the warehouse tour")
    parser.add_argument("--plot", metavar="FILE", help="draw the tracks and the speeds")
    options = parser.parse_args()
    needed_data_folder()
    counts = dict.fromkeys(CROWDS, options.crossings) | {TOUR: options.legs}
    courses = {name: course(name, count) for name, count in counts.items() if count}
    results, rows = {}, []
    for name, each in courses.items():
        results[name] = raced(each)
        for stack, trips in results[name].items():
            rows.append([name, stack, *summary(trips)])
            print(*rows[-1], file=sys.stderr)
    for stack in STACKS:
        rows.append(["All", stack, *summary([t for each in results.values() for t in each[stack]])])
    if options.plot:
        plot(courses, results, options.plot)
    text = (
        f"On ROS 2 {os.environ.get('ROS_DISTRO')} with {rclpy.get_rmw_implementation_identifier()} "
        f"over loopback, timed on {machine()}.\n\n{table(HEADER, rows)}"
    )
    publish("benchmarks.md", "stack", text)


if __name__ == "__main__":
    main()
