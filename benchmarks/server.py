"""Our planner_server beside Nav2's with NavFn, each as a process over DDS. Needs a sourced Nav2."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import yaml
from measure import (
    DOCS,
    NEEDS_DATA,
    machine,
    memory_bytes,
    needed_data_folder,
    processor_s,
    public_map,
    publish,
    reachable_pairs,
    table,
)

from astar_planner import Grid, Planner, Settings
from astar_planner.geometry.pose import Pose, step_lengths
from astar_planner.maps import Spot

if not find_spec("nav2_msgs"):
    print("The server's benchmark needs ROS 2 with Nav2: source one first.", file=sys.stderr)
    sys.exit(NEEDS_DATA)

sys.path.insert(0, str(DOCS.parent / "test" / "support"))  # for the tests' rig
import rclpy
from action_msgs.msg import GoalStatus
from ament_index_python import get_package_prefix
from dds import Rig, poses_of, stamped
from geometry_msgs.msg import TransformStamped
from nav2_msgs.action import ComputePathToPose
from nav2_rig import change_state
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from astar_planner.ros.bringup.processes import keep_dds_on_loopback, node_command
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import grid_message

PAIRS = 50
MAPS = ("depot", "warehouse", "100by100_20")
TURNING_STEP_M = 0.25  # so that a path's turning does not depend on how close its poses are
DISC = Settings()
OURS = "Ours"
# Each with Nav2's defaults, but for keeping out of unknown space as we do.
PLUGINS = {
    "NavFn A*": {"plugin": "nav2_navfn_planner::NavfnPlanner", "use_astar": True},
    "NavFn": {"plugin": "nav2_navfn_planner::NavfnPlanner"},
}

Trip = tuple[Pose, Pose]


@dataclass
class Figures:
    """The lists have an entry for each trip, and `paths` has None for a failure."""

    processor_s: list[float] = field(default_factory=list)
    round_trip_s: list[float] = field(default_factory=list)
    paths: list[np.ndarray | None] = field(default_factory=list)
    total_s: float = 0.0
    memory_mb: tuple[float, ...] = ()  # at the end, and at the peak


class TimingClient(ActionClient):
    """Notes when a reply arrives, before Python spends time on each of its poses."""

    def take_data(self):
        arrived_s, data = time.perf_counter(), super().take_data()
        if "result" in data:
            self.result_arrived_s = arrived_s
        return data


def nav2_command(rig: Rig, folder: Path, plugin: dict) -> list[str]:
    """With the rates of Nav2's own bringup, and our default robot and inflation."""
    if os.environ.get("ROS_DISTRO") == "humble":
        plugin = plugin | {"plugin": plugin["plugin"].replace("::", "/")}
    parameters = {
        "GridBased": plugin | {"allow_unknown": DISC.allow_unknown},
        "update_frequency": 1.0,
        "publish_frequency": 1.0,
        "robot_radius": DISC.robot_radius_m,
        "track_unknown_space": True,
        "plugins": ["static_layer", "inflation_layer"],
        "static_layer": {
            "plugin": "nav2_costmap_2d::StaticLayer",
            "map_topic": f"{rig.namespace}/map",
        },
        "inflation_layer": {
            "plugin": "nav2_costmap_2d::InflationLayer",
            "inflation_radius": DISC.inflation_radius_m,
            "cost_scaling_factor": DISC.cost_scaling,
        },
    }
    file = folder / "nav2.yaml"
    file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    program = f"{get_package_prefix('nav2_planner')}/lib/nav2_planner/planner_server"
    rules = [f"__ns:={rig.namespace}", f"/tf_static:={rig.namespace}/tf_static"]
    remaps = [word for rule in rules for word in ("-r", rule)]
    return [program, "--ros-args", "--params-file", str(file), *remaps]


def command_for(name: str, rig: Rig, folder: Path) -> list[str]:
    if name == OURS:
        return node_command(".nav2.planner_server", {"scan_topics": ""}, rig.namespace)
    return nav2_command(rig, folder, PLUGINS[name])


def await_quiet(rig: Rig, pid: int, for_s: float) -> None:
    """Until the server has used under 5% of a core for that long."""
    used_s = -np.inf
    while -used_s + (used_s := processor_s(pid)) > 0.05 * for_s:
        rig.spin(for_s)


def ask(rig: Rig, client: TimingClient, pid: int, trip: Trip, figures: Figures) -> None:
    goal = ComputePathToPose.Goal(start=stamped(*trip[0]), goal=stamped(*trip[1]), use_start=True)
    used_s, sent_s = processor_s(pid), time.perf_counter()
    accepted = client.send_goal_async(goal)
    rig.wait(accepted.done, "the goal to be accepted")
    ended = accepted.result().get_result_async()
    rig.wait(ended.done, "the result")
    figures.processor_s.append(processor_s(pid) - used_s)
    figures.round_trip_s.append(client.result_arrived_s - sent_s)
    is_found = ended.result().status == GoalStatus.STATUS_SUCCEEDED
    figures.paths.append(poses_of(ended.result().result.path) if is_found else None)


def measured(name: str, grid: Grid, trips: list[Trip]) -> Figures:
    rig, figures = Rig(), Figures()
    robot = TransformStamped(header=Header(frame_id="map"), child_frame_id="base_link")
    robot.transform.translation.x, robot.transform.translation.y, _ = trips[0][0]
    rig.publisher(TFMessage, "tf_static", LATCHED).publish(TFMessage(transforms=[robot]))
    rig.publisher(OccupancyGrid, "map", LATCHED).publish(grid_message(grid, robot.header))
    client = TimingClient(rig.node, ComputePathToPose, "compute_path_to_pose")
    with tempfile.TemporaryDirectory() as folder:
        command = command_for(name, rig, Path(folder))
        pid = rig.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid
        try:
            assert change_state(rig, "planner_server", "configure", "activate")
            rig.wait(client.server_is_ready, "the action")
            rig.spin(2.5 if name == OURS else 1.0)  # ours builds landmarks once a map has settled
            await_quiet(rig, pid, 0.3)
            ask(rig, client, pid, trips[-1][::-1], Figures())
            await_quiet(rig, pid, 0.1)
            began_s = processor_s(pid)
            for trip in trips:
                ask(rig, client, pid, trip, figures)
                await_quiet(rig, pid, 0.02)
            figures.total_s = processor_s(pid) - began_s
            figures.memory_mb = tuple(memory_bytes(at, pid) / 1e6 for at in ("VmRSS", "VmHWM"))
        finally:
            client.destroy()
            rig.close()
    return figures


def trips_on(grid: Grid, count: int) -> list[Trip]:
    planner = Planner(grid, DISC)
    yaws = np.random.default_rng(0).uniform(-np.pi, np.pi, (count, 2))
    return [
        tuple(grid.pose_at(Spot.centre_of(*end)) for end in zip(cells, headings, strict=True))
        for cells, headings in zip(reachable_pairs(planner, count), yaws.tolist(), strict=True)
    ]


def turning_rad(path: np.ndarray) -> float:
    along_m = np.cumsum([0, *step_lengths(path)])
    places = np.arange(0, along_m[-1], TURNING_STEP_M)
    x, y = (np.diff(np.interp(places, along_m, column)) for column in path[:, :2].T)
    return float(np.abs(np.diff(np.unwrap(np.arctan2(y, x)))).sum())


def rows_for(map_name: str) -> list[list[object]]:
    grid = public_map(map_name)
    trips = trips_on(grid, PAIRS)
    results = {name: measured(name, grid, trips) for name in (OURS, *PLUGINS)}
    common = [at for at in range(PAIRS) if all(f.paths[at] is not None for f in results.values())]
    rows = []
    for name, figures in results.items():
        paths = [figures.paths[at] for at in common]
        median_ms, p95_ms = np.percentile(figures.round_trip_s, [50, 95]) * 1e3
        rows.append([
            map_name, f"**{name}**" if name == OURS else name,
            f"{np.median(figures.processor_s) * 1e3:.1f}",
            f"{figures.total_s / len(trips) * 1e3:.1f}",
            f"{median_ms:.1f} / {p95_ms:.1f}", "{:.0f} / {:.0f}".format(*figures.memory_mb),
            f"{sum(path is not None for path in figures.paths)}/{len(trips)}",
            f"{np.mean([step_lengths(path).sum() for path in paths]):.2f}",
            f"{np.degrees(np.mean([turning_rad(path) for path in paths])):.0f}",
        ])  # fmt: skip
    return rows


def main() -> None:
    needed_data_folder()
    keep_dds_on_loopback()
    rclpy.init()
    header = [
        "Map", "Server", "CPU a request, median ms", "All CPU, mean ms",
        "Round trip, median / p95 ms", "Memory, held / peak MB",
        "Found", "Length, m", "Turning, degrees",
    ]  # fmt: skip
    rows = [row for name in MAPS for row in rows_for(name)]
    text = (
        f"{table(header, rows)}\n\nMeasured on {machine()}, with ROS 2 "
        f"{os.environ.get('ROS_DISTRO')} and {rclpy.get_rmw_implementation_identifier()}."
    )
    rclpy.shutdown()
    publish("benchmarks.md", "server", text)


if __name__ == "__main__":
    main()
