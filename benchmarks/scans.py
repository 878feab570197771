"""From a 1,080-beam scan to the new path, beside SciPy's distance transform of the warehouse."""

import math

import numpy as np
from measure import machine, needed_data_folder, public_map, publish, reachable_pairs, table, timed
from scipy import ndimage

from astar_planner import Grid
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Spot
from astar_planner.navigator import Navigator, State
from astar_planner.sim import Lidar, Obstacle, SimulatedRobot, World

DRIVES, SCANS_A_DRIVE, SCANS_A_BOX = 20, 150, 50
STEP_M, BOX_AHEAD_M = 0.05, 2.0


def drive(grid: Grid, routes: list[tuple[Pose, Pose]]) -> tuple[list[float], list[float], int]:
    """Seconds from each scan to its decision, the costmap's part of them, and the path changes."""
    navigator, lidar, rng = Navigator(), Lidar(1080, noise_m=0.01), np.random.default_rng(0)
    navigator.on_map(grid)
    totals, costmap_shares, changes, time_s = [], [], 0, 1.0
    for start, goal in routes:
        world = World(grid, [robot := SimulatedRobot(start)])
        navigator.start_over(State.IDLE, "")
        navigator.on_goal(goal)
        for tick in range(SCANS_A_DRIVE):
            navigator.planners.usual.prepare()  # the node does this while idle
            world.time_s = time_s = time_s + 0.1
            scan, last = lidar.scan(world, robot), navigator.decision
            navigator.on_pose(robot.pose, time_s, time_s)
            navigator.on_scan("scan", scan, time_s)
            _, costmap_s = timed(navigator.world.take_in_scans, time_s)
            decision, rest_s = timed(navigator.step, time_s)
            if tick:  # the first is the goal's own search
                totals.append(costmap_s + rest_s)
                costmap_shares.append(costmap_s)
                changes += decision.path_id != last.path_id
            step, ahead = (
                math.ceil(metres / grid.resolution_m) for metres in (STEP_M, BOX_AHEAD_M)
            )
            if len(decision.poses) <= 2 * ahead:
                break
            robot.pose = Pose(*decision.poses[step].tolist())
            if tick % SCANS_A_BOX == 10:
                beside_m = rng.choice([0.0, 1.2])
                world.obstacles.append(
                    Obstacle(*Pose(*decision.poses[ahead]).apply(Pose(0, beside_m))[:2])
                )
                world.step(0.0)
    return totals, costmap_shares, changes


def main() -> None:
    needed_data_folder()
    warehouse = public_map("warehouse")
    transform_s = min(
        timed(ndimage.distance_transform_edt, warehouse.occupancy < 65)[1] for _ in range(3)
    )
    navigator = Navigator()
    navigator.on_map(warehouse)
    routes = [
        (warehouse.pose_at(Spot.centre_of(start)), warehouse.pose_at(Spot.centre_of(goal)))
        for start, goal in reachable_pairs(navigator.planners.usual, DRIVES)
    ]
    rows = []
    for name, grid in (("warehouse", warehouse), ("tiled", public_map("tiled"))):
        totals, shares, changes = drive(grid, routes)
        median, p95, worst = np.percentile(totals, [50, 95, 100]) * 1e3
        share = " / ".join(f"{each * 1e3:.2f}" for each in np.percentile(shares, [50, 95]))
        times = [f"{median:.2f}", f"{p95:.2f}", f"{worst:.1f}"]
        ratio = f"**{transform_s * 1e3 / p95:.0f}x**"
        rows.append([name, f"{grid.occupancy.size:,}", len(totals), changes, *times, ratio, share])
    header = [
        "Map", "Cells", "Scans", "Path changes", "Median (ms)", "p95 (ms)", "Worst (ms)",
        "Transform / p95", "Costmap's share, median / p95 (ms)",
    ]  # fmt: skip
    method = (
        "The Navigator under the node's defaults, from a scan's 1,080 ranges (1 cm of noise) to\n"
        "the decision: marking, clearing, inflation, repair, smoothing and the choice of path.\n"
        f"The robot drives {DRIVES} seeded routes, the same on both maps. Every {SCANS_A_BOX} "
        f"scans a 0.5 m box lands\n{BOX_AHEAD_M:g} m ahead, on or beside the path. SciPy's "
        f"distance transform of warehouse took {transform_s * 1e3:.0f} ms\nin the same run, on "
        f"{machine()}."
    )
    publish("benchmarks.md", "scans", f"{method}\n\n{table(header, rows)}")


if __name__ == "__main__":
    main()
