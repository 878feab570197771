"""Whether to give up the path that the robot is on for another."""

from __future__ import annotations

import dataclasses
import math

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.costmap.boxes import Box
from astar_planner.maps.grid import cells_under
from astar_planner.navigator.jobs.job import Goal
from astar_planner.navigator.route.held_path import HeldPath
from astar_planner.navigator.route.traffic import Traffic
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.status import Status

# A new path must save both of these, or noise would flip the robot from side to side.
_WORTHWHILE_SHARE, _WORTHWHILE_M = 0.05, 0.25
_WORTHWHILE_BEND_M = 1.0
_CLEAR_M = 0.15  # of risk. A bend that only lessens it would be replaced before it was driven.


def replacement_for(old: HeldPath, cheapest: Plan, goal: Goal, traffic: Traffic) -> Plan | None:
    """The plan to change to, or None to hold on."""
    planner = old.planner
    if old.is_left or cheapest.lead_out or old.is_leading_out:
        return cheapest
    same_end = (cheapest.poses[-1, :2] == old.plan.poses[-1, :2]).all()
    if not same_end and (old.is_void or _ends_nearer(cheapest, old, goal)):
        return cheapest
    cost = planner.cost_of(cheapest.poses)
    if not old.is_void:
        risky_cost = cost + max(traffic.risk_m(cheapest.poses) - traffic.risk_m(old.poses), 0)
        if old.is_bent and risky_cost < old.cost - _WORTHWHILE_M / 2:
            return cheapest
        if not _saves_enough(old.cost, risky_cost):
            return None
    keeps_its_form = cheapest.has_headings or old.plan.has_headings or old.vias
    if keeps_its_form or _runs_beside(planner, cheapest.poses, old.poses):
        return cheapest
    # One cell of noise can make the old path dear, yet leave its side as good as the other.
    eased = _plan_beside(planner, old.poses)
    is_as_good = eased.status is old.plan.status is Status.OK and not _saves_enough(
        planner.cost_of(eased.poses, eased.has_headings), cost
    )
    return eased if is_as_good else cheapest


def bent_round_traffic(held: HeldPath, traffic: Traffic) -> Plan | None:
    """The held path, bent clear of where people will be, if that is well worth its length."""
    planner, risk_m = held.planner, traffic.risk_m(held.poses)
    if risk_m < _WORTHWHILE_BEND_M or held.plan.has_headings or held.is_leading_out:
        return None
    best, least = None, planner.cost_of(held.poses) + risk_m - _WORTHWHILE_BEND_M
    for poses in traffic.bends_of(held.poses, planner.grid.resolution_m):
        if traffic.risk_m(poses) > _CLEAR_M:
            continue
        cost = planner.cost_of(poses, has_headings=False)
        if cost < least and held.would_pass_its_vias(poses):
            best, least = poses, cost
    return None if best is None else dataclasses.replace(held.plan, poses=best, lead_out=0)


def _ends_nearer(plan: Plan, old: HeldPath, goal: Goal) -> bool:
    """Whether a goal that was moved off an obstacle can move back, by enough to matter."""
    offset_m, old_offset_m = (
        math.dist(poses[-1, :2], goal[:2]) for poses in (plan.poses, old.poses)
    )
    return plan.status is Status.OK or offset_m < old_offset_m - old.planner.grid.resolution_m


def _saves_enough(cost: float, new_cost: float) -> bool:
    return new_cost < min((1 - _WORTHWHILE_SHARE) * cost, cost - _WORTHWHILE_M)


def _runs_beside(planner: Planner, poses: Floats, others: Floats) -> bool:
    """A quick, sufficient test that two evenly spaced paths pass each obstacle on the same side."""
    matching = np.linspace(0, len(others) - 1, len(poses)).round().astype(int)
    apart_m = np.hypot(*(poses[:, :2] - others[matching, :2]).T)
    return bool(apart_m.max() < planner.costmap.inflation.clear_beyond_m)


def _plan_beside(planner: Planner, poses: Floats) -> Plan:
    """The cheapest plan that strays from `poses` by less than any obstacle is wide, and so passes
    each on the same side."""
    costmap, grid = planner.costmap, planner.grid
    half_width = max(2, math.floor(costmap.inflation.clear_beyond_m / grid.resolution_m))
    cells = cells_under(grid.to_grid(poses))
    cells = cells[grid.contains_each(cells)]
    boxes = (
        Box(row, col, row + 1, col + 1).grown(half_width, costmap.costs.shape)
        for row, col in np.vstack([cells[:: half_width // 2], cells[-1:]]).tolist()
    )
    confined = Planner(costmap.confined_to(boxes), planner.settings, planner.stop)
    return confined.plan(poses[0].tolist(), poses[-1].tolist())
