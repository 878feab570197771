"""Replans beside fresh searches: among people and boxes in closed loop, and through the library."""

import os
import pickle
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from measure import (
    DOCS,
    data_folder,
    drop_box,
    machine,
    maps_at_hand,
    reachable_pairs,
    report,
    table,
    timed,
)
from replay import Change, Drive, Timings, replay

from astar_planner import Grid, Pilot, Planner, Settings
from astar_planner.common.arrays import Floats
from astar_planner.costmap.boxes import Box
from astar_planner.costmap.costmap import MARKED, SEEN_FREE
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose
from astar_planner.maps import Spot
from astar_planner.navigator import Navigator, NavigatorSettings
from astar_planner.sim import Lidar, Obstacle, SimulatedRobot, World, strollers
from astar_planner.sim.closed_loop import SCAN_PERIOD_S, ClosedLoop

sys.path.insert(0, str(DOCS.parent / "test" / "support"))
from laser_log import LAB_GOAL, empty_lab, play_laser_log  # isort: skip

MAPS = ("depot", "warehouse", "100by100_20", "willow")
PADDING_M = 0.0  # Nav2's rule, by which every version inflates alike
DRIVES, SCANS_A_DRIVE, SHORTEST_DRIVE_M = 6, 200, 10.0
WALKERS_A_GROUP, GROUP_EVERY_M = 2, 7.0
BOX_M, AHEAD_M, SCANS_A_BOX, BOX_STAYS_S = 0.5, 3.0, 40, (1.0, 8.0)
PLANS, SWAPS_A_PLAN, STEP_M = 40, 8, 0.5


def routes(planner: Planner, count: int) -> list[Floats]:
    """The poses of seeded routes that are long enough to drive for a while."""
    plans = (
        planner.query(*(planner.grid.pose_at(Spot.centre_of(cell))[:2] for cell in pair))
        for pair in reachable_pairs(planner, 4 * count)
    )
    return [plan.poses for plan in plans if plan.length_m > SHORTEST_DRIVE_M][:count]


def ahead(poses: Floats, metres: float) -> Floats | None:
    """The pose so far along a path, unless that is within a box's reach of its end."""
    along_m = np.hypot(*np.diff(poses[:, :2], axis=0).T).cumsum()
    has_room = len(along_m) and along_m[-1] > metres + 3 * BOX_M
    return poses[np.searchsorted(along_m, metres)] if has_room else None


def recorded(navigator: Navigator, goal: tuple[float, ...], scans: Iterable[Pose]) -> Drive:
    """What each scan did to the costmap, and after which ones the Navigator searched."""
    costmap, changes = navigator.planners.usual.costmap, []
    known, revision, last_plan = costmap.overlay.copy(), costmap.cells.revision, None
    for pose in scans:
        flipped, seen_free = [np.empty((0, 2), np.intp)], [np.empty((0, 2), np.intp)]
        for box in (Box(*change) for change in costmap.cells.changes_since(revision)):
            differs = costmap.overlay[box.slices] ^ known[box.slices]
            known[box.slices] ^= differs
            flipped.append(np.argwhere(differs & MARKED) + box[:2])
            seen_free.append(np.argwhere(differs & SEEN_FREE) + box[:2])
        start = None if navigator.searches.last_plan is last_plan else tuple(pose[:2])
        changes.append(Change(np.vstack(flipped), np.vstack(seen_free), start))
        revision, last_plan = costmap.cells.revision, navigator.searches.last_plan
    assert navigator.planners.usual.costmap is costmap
    return Drive(goal[:2], changes)


def drive_among_people(grid: Grid, route: Floats, seed: int, track_movers: bool) -> Drive:
    rng, goal = np.random.default_rng(seed), tuple(route[-1, :2].tolist())
    world = World(grid, [SimulatedRobot(Pose(*route[0].tolist()))])
    for metres in np.arange(0.5, 3) * GROUP_EVERY_M:
        if (place := ahead(route, metres)) is not None:
            with suppress(InputError):  # some corridors leave people no room
                world.people += strollers(world, WALKERS_A_GROUP, rng, place.tolist(), within_m=4.0)
    pilot = Pilot(grid, max_speed_m_s=1.0, padding_m=PADDING_M, track_movers=track_movers)
    loop = ClosedLoop(world, pilot, Lidar(720, noise_m=0.02, dropout=0.01, rng=rng))
    pilot.go_to(goal)

    def scans() -> Iterator[Pose]:
        goes_at_s: dict[Obstacle, float] = {}
        for scan in range(SCANS_A_DRIVE):
            if scan % SCANS_A_BOX == 10 and (place := ahead(pilot.path, AHEAD_M)) is not None:
                box = Obstacle(*place[:2].tolist(), BOX_M)
                goes_at_s[box] = world.time_s + rng.uniform(*BOX_STAYS_S)
            world.obstacles = [box for box, at_s in goes_at_s.items() if world.time_s < at_s]
            pose = loop.robot.pose
            loop.tick()
            yield pose
            if not pilot.is_busy:
                return

    return recorded(pilot.navigator, goal, scans())


def recordings() -> Iterator[tuple[str, str, Grid, list[Drive]]]:
    for name, grid in maps_at_hand(MAPS):
        chosen = routes(Planner(grid, Settings(padding_m=PADDING_M)), DRIVES)
        for walkers, track_movers in (("tracked", True), ("marked", False)):
            drives = [
                drive_among_people(grid, route, seed, track_movers)
                for seed, route in enumerate(chosen)
            ]
            yield name, walkers, grid, drives
    if folder := data_folder():
        navigator = Navigator(NavigatorSettings(padding_m=PADDING_M, give_up_after_s=86400))
        navigator.on_map(empty_lab())
        drive = recorded(navigator, LAB_GOAL, play_laser_log(folder, navigator))
        yield "Intel laser log", "tracked", empty_lab(), [drive]


def replay_by_baseline(arguments: tuple) -> Timings | None:
    """By the built package in the folder that ASTAR_PLANNER_BASELINE names, if it is set."""
    if not (folder := os.environ.get("ASTAR_PLANNER_BASELINE")):
        return None
    if not Path(folder, "astar_planner").is_dir():
        sys.exit(f"ASTAR_PLANNER_BASELINE={folder} has no astar_planner/ folder.")
    answer = subprocess.run(
        [sys.executable, "-c", "import replay; replay.serve()"],
        input=pickle.dumps(arguments),
        stdout=subprocess.PIPE,
        cwd=Path(__file__).parent,
        env={**os.environ, "PYTHONPATH": str(Path(folder).resolve())},
        check=True,
    )
    return pickle.loads(answer.stdout)


def mean_and(worst: float, seconds: Floats) -> str:
    return f"{seconds.mean() * 1e3:.3f} / {np.percentile(seconds, worst) * 1e3:.2f}"


def closed_loop_tables() -> tuple[str, str]:
    rows, idle_rows = [], []
    for name, walkers, grid, drives in recordings():
        arguments = grid.occupancy, grid.resolution_m, tuple(grid.origin), PADDING_M, drives
        ours, baseline = replay(*arguments), replay_by_baseline(arguments)
        costs, replan_s, *directions = ours.replans.T
        fresh_s, against_baseline = min(directions, key=sum), ["", ""]
        if baseline:
            assert np.array_equal(baseline.replans[:, 0], costs)
            # It may keep landmarks where we keep none, and the fresh search is to have them.
            fresh_s = min(fresh_s, *baseline.replans[:, 2:].T, key=sum)
            theirs_s = baseline.replans[:, 1]
            against_baseline = [
                mean_and(100, theirs_s),
                f"**{replan_s.max() / theirs_s.max():.2f}**",
            ]
        times = [mean_and(100, fresh_s), mean_and(100, replan_s)]
        speed_up = f"**{fresh_s.sum() / replan_s.sum():.2f}x**"
        rows.append([name, walkers, len(costs), *times, speed_up, *against_baseline])
        scans = sum(len(drive.changes) for drive in drives)
        idle_s = ours.slices_s.sum()
        idle_rows.append(
            [
                name,
                walkers,
                f"{idle_s / scans * 1e3:.2f}",
                f"{idle_s / scans / SCAN_PERIOD_S:.1%}",
                f"{ours.slices_s.max() * 1e3:.1f}",
                f"{ours.d_star_expansions:,}",
                f"{fresh_s.sum() / (replan_s.sum() + idle_s):.2f}x",
            ]
        )
        print(*rows[-1], *idle_rows[-1][2:], sep=" | ", flush=True)
    header = [
        "Map", "Walkers", "Replans", "Fresh A*, mean / worst ms", "Replan, mean / worst ms",
        "Speed-up", "Baseline, mean / worst ms", "Worst, over the baseline's",
    ]  # fmt: skip
    idle_header = [
        "Map", "Walkers", "Idle work, ms a scan", "Of a core, at 10 scans a second",
        "Longest slice, ms", "D* Lite's expansions", "Speed-up with idle work counted",
    ]  # fmt: skip
    return f"{table(header, rows)}\n\nMeasured on {machine()}.", table(idle_header, idle_rows)


def swaps(planner: Planner, route: Floats, whole_tree: bool) -> Iterator[tuple[float, float]]:
    """Seconds for a whole replan and a whole fresh plan, each time a box lands as the last goes.

    The first box is there from the start, so the tree has to do without one that it counted on.
    """
    costmap, grid, goal = planner.costmap, planner.grid, route[-1, :2].tolist()

    def drop_ahead(poses: Floats) -> np.ndarray | None:
        if (place := ahead(poses, AHEAD_M)) is None:
            return None
        return drop_box(
            costmap, grid.spot_at(place.tolist()).cell, round(BOX_M / grid.resolution_m)
        )

    box, plan = drop_ahead(route), planner.plan(route[0].tolist(), goal)
    if whole_tree:
        planner.prepare()
    for swap in range(SWAPS_A_PLAN):
        if box is None or ahead(plan.poses, AHEAD_M) is None:
            break
        start = ahead(plan.poses, STEP_M).tolist()
        costmap.flip_marks(box)
        box = drop_ahead(plan.poses)
        calls = [(planner.replan, start), (planner.query, start, goal)]
        order = -1 if swap % 2 else 1  # whoever goes first warms the cache
        (plan, replan_s), (fresh, fresh_s) = [timed(*call) for call in calls[::order]][::order]
        assert plan.cost == fresh.cost
        yield replan_s, fresh_s
    costmap.flip_marks(np.argwhere(costmap.overlay & MARKED))


def library_table() -> str:
    rows = defaultdict(list)
    for name, grid in maps_at_hand(MAPS):
        planner = Planner(grid)
        planner.prepare()
        chosen = routes(planner, PLANS)
        for when, whole_tree in (("after `plan`", True), ("only before `plan`", False)):
            runs = [
                [pair for route in chosen for pair in swaps(planner, route, whole_tree)]
                for _ in range(2)
            ]
            replan_s, fresh_s = np.minimum(*runs).T
            at_p99 = np.percentile(fresh_s, 99) / np.percentile(replan_s, 99)
            speed_ups = f"**{fresh_s.sum() / replan_s.sum():.2f}x / {at_p99:.2f}x**"
            times = mean_and(99, fresh_s), mean_and(99, replan_s)
            rows[when].append([name, when, len(fresh_s), *times, speed_ups])
    header = [
        "Map", "`prepare()` was called", "Replans", "Fresh plan, mean / p99 ms",
        "Replan, mean / p99 ms", "Speed-up, mean / p99",
    ]  # fmt: skip
    return table(header, [row for group in rows.values() for row in group])


if __name__ == "__main__":
    for section, text in zip(("repair", "repair-idle"), closed_loop_tables(), strict=True):
        report(section, text)
    report("repair-library", library_table())
