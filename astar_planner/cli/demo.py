"""Drive a simulated robot past unmapped obstacles, with three ROS 2 processes."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from astar_planner.cli import BAD_INPUT
from astar_planner.cli.animation import save_animation
from astar_planner.cli.options import add_point
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.maps import load_map
from astar_planner.navigator import NavigatorSettings
from astar_planner.planner import Planner
from astar_planner.ros.bringup.demo_run import DemoRun
from astar_planner.sim.recording import Recording
from astar_planner.sim.warehouse import GOAL, START, warehouse

_PLANNER = "astar_planner"
_SNAPSHOTS_A_LINE = 10


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--map", metavar="FILE", help="default: a warehouse of our own")
    add_point(parser, "start", required=False)
    add_point(parser, "goal", required=False)
    parser.add_argument("--animation", metavar="GIF", default="demo.gif", help="default: demo.gif")
    options = parser.parse_args()
    if options.map and not (options.start and options.goal):
        parser.error("--map needs --start X Y and --goal X Y")
    try:
        return _run(options)
    except (InputError, OSError) as error:
        print(f"demo: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130


def _run(options: argparse.Namespace) -> int:
    start = Pose(*checked_coordinates("start", options.start or START))
    goal = Pose(*checked_coordinates("goal", options.goal or GOAL))
    planner = Planner(load_map(options.map) if options.map else warehouse(), NavigatorSettings())
    if not (rehearsal := planner.plan(start, goal)).found:
        print(f"{rehearsal.status.name}: {rehearsal.message}")
        return 1

    print("Starting the planner, the follower and the simulator...", flush=True)
    parameters: dict[str, dict[str, object]] = {
        "": {"odom_topic": "odom", "give_up_after_s": 20},
        ".follower.node": {"odom_topic": "odom", "max_speed_m_s": 0.8, "acceleration_m_s2": 1},
        ".simulator.node": {
            "map_file": str(Path(options.map).expanduser().resolve()) if options.map else "",
            "starts": " ".join(map(str, start)),
            "surprises": True,
        },
    }
    recording = DemoRun(parameters, lambda so_far: _show_progress(so_far, goal)).drive_to(goal)
    print(_summary(recording))
    if recording.snapshots:
        save_animation(options.animation, planner.costmap, goal, recording.snapshots)
        print(f"animation:  {options.animation}")
    untouched = recording.value("simulator", "collisions") == "0"
    return 0 if recording.status(_PLANNER) == "ARRIVED" and untouched else 1


def _show_progress(recording: Recording, goal: Pose) -> None:
    now = recording.snapshots[-1]
    if len(recording.snapshots) % _SNAPSHOTS_A_LINE == 0:
        print(
            f"{now.time_s:5.0f} s  {now.status:<9} {now.robot.distance_to(goal):5.1f} m to go, "
            f"{len(now.obstacles)} unmapped obstacles",
            flush=True,
        )


def _summary(recording: Recording) -> str:
    def count(method: str) -> str:
        return recording.value(_PLANNER, f"searches by {method}", "0")

    arrived = f"yes, after {recording.value('simulator', 'driven_m')} m"
    if recording.status(_PLANNER) != "ARRIVED":
        node = "path_follower" if recording.status("path_follower") == "NO_PROGRESS" else _PLANNER
        arrived = (
            f"no. {recording.status(node)}: {recording.value(node, 'message', 'no status came')}"
        )
    return (
        f"\narrived:    {arrived}"
        f"\ncollisions: {recording.value('simulator', 'collisions')}"
        f"\nfirst plan: {recording.value(_PLANNER, 'first plan (ms)')} ms, "
        f"{recording.value(_PLANNER, 'first plan expansions')} expansions"
        f"\nrepairs:    {count('D* Lite')} by D* Lite, {count('guided A*')} by guided A*"
    )


if __name__ == "__main__":
    sys.exit(main())
