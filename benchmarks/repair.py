"""Replans beside fresh searches, on drives among people and boxes."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
from measure import DOCS, data_folder, machine, maps_at_hand, reachable_pairs, report, table
from replay import Change, Drive, replay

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
PADDING_M = 0.0  # Nav2's rule
DRIVES, SCANS_A_DRIVE, SHORTEST_DRIVE_M = 6, 200, 10.0
WALKERS_A_GROUP, GROUP_EVERY_M = 2, 7.0
BOX_M, AHEAD_M, SCANS_A_BOX, BOX_STAYS_S = 0.5, 3.0, 40, (1.0, 8.0)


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


def mean_and_worst(seconds: Floats) -> str:
    return f"{seconds.mean() * 1e3:.3f} / {seconds.max() * 1e3:.2f}"


def row(name: str, walkers: str, grid: Grid, drives: list[Drive]) -> list[str]:
    timings = replay(grid, Settings(padding_m=PADDING_M), drives)
    _, replan_s, *directions = timings.replans.T
    fresh_s, idle_s = min(directions, key=sum), timings.slices_s.sum()
    driven_s = SCAN_PERIOD_S * sum(len(drive.changes) for drive in drives)
    return [
        name,
        walkers,
        mean_and_worst(fresh_s),
        mean_and_worst(replan_s),
        f"**{fresh_s.sum() / replan_s.sum():.2f}x**",
        f"{idle_s / driven_s:.1%}",
    ]


def main() -> None:
    header = [
        "Map", "Walkers", "Fresh A*, mean / worst ms", "Replan, mean / worst ms", "Speed-up",
        "Idle work, of a core",
    ]  # fmt: skip
    rows = [row(*recording) for recording in recordings()]
    report("repair", f"{table(header, rows)}\n\nMeasured on {machine()}.")


if __name__ == "__main__":
    main()
