"""Fleets planned on public maps, and driven among people. It takes about two minutes.

Every plan, and every tick of driving, is checked independently.
"""

import sys
from pathlib import Path

import numpy as np
from measure import machine, needed_data_folder, public_map, publish, table, timed
from scipy import ndimage

from astar_planner import Grid
from astar_planner.fleet import FleetPlanner, FleetSettings, Robot
from astar_planner.maps.grid import centres_of

sys.path.append(str(Path(__file__).resolve().parent.parent / "test" / "support"))
import fleet_checks as checks
from fleet_site import Site, aisle_site

UNIT_GRID = FleetSettings(speed_m_s=1, time_step_s=1, neighbours=4, time_limit_s=60)
SEEDS = range(10)
HEADER = ["Map", "Robots", "Time, ms", "Orders tried", "Sum of costs over solo"]


def grid_row(count: int) -> list[object]:
    name = "warehouse-10-20-10-2-1"
    grid = public_map(name)
    starts, goals = checks.warehouse_agents(needed_data_folder(), count)
    robots = list(map(Robot, range(count), starts + 0.5, goals + 0.5))
    plan, seconds = timed(lambda: FleetPlanner(grid, UNIT_GRID).plan(robots))
    assert plan.found, plan.message
    is_free = grid.occupancy == 0
    costs = checks.unit_grid_costs(list(plan.schedules.values()), is_free, starts, goals)
    excess = costs.sum() / checks.solo_distances(is_free, starts, goals).sum() - 1
    return [name, count, f"{seconds * 1e3:,.0f}", plan.attempts, f"{excess:+.1%}"]


def spread_out(grid: Grid, count: int) -> np.ndarray:
    """Seeded points in the largest region with half a metre of room, at least a metre apart."""
    room_m = ndimage.distance_transform_edt(grid.occupancy == 0) * grid.resolution_m
    regions, _ = ndimage.label(room_m > 0.5)
    cells = np.argwhere(regions == np.bincount(regions.ravel())[1:].argmax() + 1)
    points = np.empty((0, 2))
    for point in grid.to_world(centres_of(np.random.default_rng(0).permutation(cells))):
        if len(points) == count:
            break
        if np.hypot(*(points - point).T).min(initial=np.inf) > 1:
            points = np.vstack([points, point])
    return points


def map_row(name: str, count: int) -> list[object]:
    grid = public_map(name)
    robots = list(map(Robot, range(count), *np.split(spread_out(grid, 2 * count), 2)))
    planner = FleetPlanner(grid)
    plan, seconds = timed(planner.plan, robots)
    assert plan.found, plan.message
    settings = planner.settings
    checks.assert_apart(plan.schedules, [settings.robot_radius_m] * count, settings.clearance_m)
    excess = plan.sum_of_costs_s / sum(planner.plan([one]).makespan_s for one in robots) - 1
    label = f"{name}, {grid.resolution_m * 100:g} cm"
    return [label, count, f"{seconds * 1e3:,.0f}", plan.attempts, f"{excess:+.1%}"]


def driven(site: Site) -> list[float]:
    """Runs it to the end, and gives the processor time of each of the coordinator's steps."""
    step, seconds = site.coordinator.step, []

    def timed_step(now_s: float) -> object:
        orders, took_s = timed(step, now_s)
        seconds.append(took_s)
        return orders

    site.coordinator.step = timed_step
    site.until_arrived(within_m=0.15)
    return seconds


def people_table() -> str:
    """A contact, a robot on another's floor or an unfinished trip fails the benchmark."""
    empty, rows = aisle_site(0), []
    empty.world.people = []
    driven(empty)
    for poses, drifts in (("Exact", False), ("Drift by 3 cm and 0.02 rad", True)):
        sites = [aisle_site(seed, drifts) for seed in SEEDS]
        steps_ms = np.concatenate([driven(site) for site in sites]) * 1e3
        gaps_m = [[site.least_gaps_m[one] for one in site.world.people] for site in sites]
        ratios = [site.world.time_s / empty.world.time_s for site in sites]
        rows.append(
            [
                poses,
                len(sites),
                *(f"{gap_m:.2f}" for gap_m in np.min(gaps_m, axis=0)),
                f"{min(site.floor.least_gap_m for site in sites):.2f}",
                f"{np.mean(ratios):.2f} / {max(ratios):.2f}",
                f"{steps_ms.mean():.1f} / {steps_ms.max():.0f}",
            ]
        )
    gaps = [
        f"Least gap to {what}, m" for what in ("standing feet", "walking feet", "released floor")
    ]
    header = ["Poses", "Runs", *gaps, "Time over no people, mean / worst", "Step, ms, mean / worst"]
    return table(header, rows)


if __name__ == "__main__":
    publish("benchmarks.md", "fleet-people", f"{people_table()}\n\nOn {machine()}.")
    rows = [grid_row(count) for count in (10, 100, 300)]
    rows += [map_row(name, n) for name in ("depot", "hospital", "warehouse") for n in (10, 50)]
    publish("benchmarks.md", "fleet-plans", f"{table(HEADER, rows)}\n\nOn {machine()}.")
