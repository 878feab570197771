"""Drive a simulated robot past people and unmapped obstacles, with three ROS 2 processes."""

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
_WALKERS, _COMMAND_DELAY_S = 8, 0.1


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
    shared = {"odom_topic": "odom", "max_speed_m_s": 0.8}
    parameters: dict[str, dict[str, object]] = {
        "": {**shared, "give_up_after_s": 20},
        ".follower.node": {**shared, "acceleration_m_s2": 1},
        ".simulator.node": {
            "map_file": str(Path(options.map).expanduser().resolve()) if options.map else "",
            "starts": " ".join(map(str, start)),
            "surprises": True,
            "walkers": _WALKERS,
            "lidar": "rplidar",
            "command_delay_s": _COMMAND_DELAY_S,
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
    repairs = recording.value(_PLANNER, "repairs by D* Lite", "0")
    guided = recording.value(_PLANNER, "searches by guided A*", "0")
    arrived = f"yes, after {recording.value('simulator', 'driven_m')} m"
    if recording.status(_PLANNER) != "ARRIVED":
        reason = recording.value(_PLANNER, "message", "no status came")
        arrived = f"no. {recording.status(_PLANNER)}: {reason}"
    return (
        f"\narrived:    {arrived}"
        f"\ncollisions: {recording.value('simulator', 'collisions')}"
        f"\nfirst plan: {recording.value(_PLANNER, 'first plan (ms)')} ms, "
        f"{recording.value(_PLANNER, 'first plan expansions')} expansions"
        f"\nrepairs:    {repairs} by D* Lite, for changes that lasted"
        f"\nreplans:    {guided} by A* guided by its tree, for changes that had not yet"
    )


if __name__ == "__main__":
    sys.exit(main())
