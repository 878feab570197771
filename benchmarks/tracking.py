"""The tracker alone: false movers among still things, and predictions in recorded crowds."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from measure import machine, needed_data_folder, public_map, reachable_pairs, report, table, timed

from astar_planner import Grid, Planner, Settings
from astar_planner.common.arrays import Floats, Mask
from astar_planner.geometry.pose import Pose
from astar_planner.maps.grid import OCCUPIED, Spot, cells_under
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor.sweep import Sweep
from astar_planner.sim import Lidar, Localiser, RecordedCrowd, SimulatedRobot, World, strollers
from astar_planner.sim.people import RecordedPerson

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test" / "support"))
from watching import BODY, Watcher, along, drifting, jumping, scans, standing  # isort: skip

TRIPS = 12
BUILDINGS, CROWDS = ("depot", "hospital", "willow"), ("biwi_hotel", "crowds_zara01", "students001")
LOOKS = (False, 360), (True, 360), (True, 1080)  # whether people have legs, and the lidar's beams
NEAR_M, FAR_M = 3.0, 8.0
WALKING_M_S, SAME_PERSON_M, SCANS_IN_VIEW = 0.4, 0.5, 3
AHEAD_S = np.arange(3.0)


def open_floor() -> Grid:
    return Grid(np.zeros((80, 80), np.int8), 1.0, (-40, -40, 0))


def routes(name: str) -> Iterator[tuple[World, Floats]]:
    if name == "BARN":
        for number in range(0, 300, 24)[:TRIPS]:
            posts = np.loadtxt(needed_data_folder() / f"barn/world_{number}.txt", skiprows=1)
            grid = Grid(np.zeros((320, 140), np.int8), 0.05, (-6, -1, 0))
            grid.occupancy[tuple(cells_under(grid.to_grid(posts)).T)] = OCCUPIED
            route = Planner(grid, Settings(robot_radius_m=0.3)).plan((-2.25, 3), (-2.25, 13)).poses
            posts = np.column_stack([posts, np.full(len(posts), 0.075)])
            yield World(open_floor(), [SimulatedRobot(Pose(0, 0))], posts=posts), route
        return
    planner = Planner(grid := public_map(name))
    for ends in reachable_pairs(planner, TRIPS):
        route = planner.plan(*(grid.pose_at(Spot.centre_of(cell))[:2] for cell in ends)).poses
        yield World(grid, [SimulatedRobot(Pose(0, 0))]), route


def still_counts(name: str, error: Callable[..., Localiser], walkers: int = 0) -> Counter[str]:
    """Of scans, those with a mover; of near returns from still things, those given to movers."""
    rng, counts = np.random.default_rng(0), Counter[str]()
    for trip, (world, route) in enumerate(routes(name)):
        beams, view = (360, 720, 1080)[trip % 3], (math.tau, 4.71)[trip % 2]
        lidar = Lidar(beams, view, noise_m=0.01, dropout=0.02, rng=rng)
        poses = along(route, (2.0, 2.0, 1.0, 0.5)[trip % 4], turn_rad_s=trip % 5 // 4)[:200]
        world.robots[0].pose, watcher = poses[0], Watcher()
        world.people = strollers(world, walkers, rng, has_legs=trip < 6) if walkers else []
        for scan, pose in scans(world, lidar, poses, error(world, rng)):
            sweep = watcher.see(scan, pose)
            on_movers, is_near = sweep.is_moving, sweep.hit & (scan.ranges < NEAR_M)
            is_still = is_near & ~hits_on_people(world, scan).any(axis=0)
            counts.update(scans=1, with_mover=len(watcher.tracker.movers(world.time_s)) > 0)
            counts.update(still=is_still.sum(), taken=(is_still & on_movers).sum())
    return counts


def still_row(name: str) -> list[str]:
    empty = [still_counts(name, error) for error in (drifting, jumping)]
    row = [name, *(f"{counts['with_mover']:d} of {counts['scans']:,}" for counts in empty)]
    if name not in BUILDINGS:
        return [*row, ""]
    busy = still_counts(name, drifting, walkers=15)
    return [*row, f"{busy['taken'] / busy['still']:.2%}"]


def hits_on_people(world: World, scan: Scan) -> Mask:
    """By [person, beam]."""
    robot = world.robots[0]
    returns = scan.returns(BODY)
    x, y = Sweep(scan, returns, robot.pose, robot.pose).points[returns].T
    hits = np.zeros((len(world.people), len(returns)), bool)
    for row, person in zip(hits, world.people, strict=True):
        for disc in person.discs() if person.is_present else ():
            row[returns] |= np.hypot(x - disc[0], y - disc[1]) < disc[2] + 0.04
    return hits


def sightings(world: World, lidar: Lidar, ends: Floats) -> Iterator[tuple[RecordedPerson, Floats]]:
    """At each scan, each walker who has been in view, with [mover, 0 to 2 s ahead, x and y]."""
    robot, watcher, in_view = world.robots[0], Watcher(), np.zeros(len(world.people), int)
    for scan, pose in scans(world, lidar, along(ends, 1.0), drifting(world, lidar.rng)):
        watcher.see(scan, pose)
        movers = watcher.tracker.movers(world.time_s)[:, None]
        # What counts is where a mover is from the robot, so the pose's error is taken out.
        to_true = robot.pose.apply(pose.inverse())
        guesses = to_true.apply_to_points(movers[..., :2] + AHEAD_S[:, None] * movers[..., 2:4])
        in_view = (in_view + 1) * (hits_on_people(world, scan).sum(axis=1) > 1)
        for person, scan_count in zip(world.people, in_view, strict=True):
            range_m = robot.pose.distance_to((person.x, person.y))
            if person.is_present and range_m < robot.radius_m + person.radius_m:
                person.is_left_out = True  # the robot is carried, and does not give way
            if scan_count >= SCANS_IN_VIEW and range_m < FAR_M and person.speed_m_s > WALKING_M_S:
                yield person, guesses


def crowd_row(name: str, has_legs: bool, beams: int) -> list[str]:
    crowd = RecordedCrowd(needed_data_folder() / f"people/{name}.txt")
    rng, (low, high) = np.random.default_rng(0), np.percentile(crowd.places, (5, 95), axis=0)
    errors_m, near, far = [], [], []
    for trip in range(TRIPS):
        ends = rng.uniform(low, high, (2, 2))
        ends[:, trip % 2] = low[trip % 2] - 1, high[trip % 2] + 1
        people = crowd.people(rng.uniform(0, crowd.lasts_s - 20), 20, has_legs)
        world = World(open_floor(), [robot := SimulatedRobot(Pose(*ends[0]))], people=people)
        for person, guesses in sightings(world, Lidar(beams, noise_m=0.01, rng=rng), ends):
            place = person.x, person.y
            apart_m = np.hypot(*(guesses[:, 0] - place).T)
            is_found = apart_m.min(initial=math.inf) < SAME_PERSON_M
            (near if robot.pose.distance_to(place) < NEAR_M else far).append(is_found)
            if is_found and (times_s := world.time_s + AHEAD_S)[-1] < person.times_s[-1]:
                axes = np.transpose(person.places)
                truth = np.transpose([np.interp(times_s, person.times_s, axis) for axis in axes])
                ideal = place + np.outer(AHEAD_S, (person.vx_m_s, person.vy_m_s))
                errors_m.append(np.linalg.norm([guesses[apart_m.argmin()], ideal] - truth, axis=2))
    tracked, ideal = np.mean(errors_m, axis=0)
    shares = [f"{np.mean(found):.1%}" for found in (near, far)]
    errors = [f"{tracked[ahead]:.2f} ({ideal[ahead]:.2f})" for ahead in range(len(AHEAD_S))]
    return [name, "legs" if has_legs else "discs", f"{beams:,}", *shares, *errors]


def update_times() -> str:
    rng, grid = np.random.default_rng(0), public_map("depot")
    start = grid.origin.apply(Pose(8, 7))
    world, watcher = World(grid, [SimulatedRobot(start)]), Watcher()
    world.people = strollers(world, 30, rng)
    inputs = scans(world, Lidar(1080, noise_m=0.01), standing(start, 60), drifting(world, rng))
    times_ms = [1e3 * timed(watcher.see, *arguments)[1] for arguments in inputs]
    median, high = np.percentile(times_ms, (50, 95))
    return (
        f"A 1,080-beam scan among 30 people on depot takes {median:.2f} ms at the median and "
        f"{high:.2f} ms at p95,\non {machine()}."
    )


def main() -> None:
    header = "Unmapped world", "False movers: drifting pose", "Stepping pose", "Returns mistaken"
    still = table(header, [still_row(name) for name in ("BARN", *BUILDINGS)])
    crowds = table(
        [
            "Recording",
            "Seen as",
            "Beams",
            "Known to 3 m",
            "3 to 8 m",
            "Error, m",
            "In 1 s",
            "In 2 s",
        ],
        [crowd_row(name, *look) for name in CROWDS for look in LOOKS],
    )
    report("tracking", f"{still}\n\n{crowds}\n\n{update_times()}")


if __name__ == "__main__":
    main()
