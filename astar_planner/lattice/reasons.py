"""The words for the failures that only a lattice can have: the cause, then the cure."""

from astar_planner.maps import Spot
from astar_planner.settings import Settings

_SOLID = "an obstacle, a keepout zone, unknown space or the map's edge"
NO_WAY_OUT = (
    "The robot stands nearer an obstacle than padding_m allows, and no move that it can make "
    "leads clear. Move it away, or lower padding_m."
)
OUT_OF_MEMORY = (
    "The search filled the memory that it may use; a path may still exist. Choose a nearer goal, "
    "or use a coarser map."
)


def start_blocked(start: Spot) -> str:
    return (
        f"At the start {_facing(start)}, the robot's body overlaps {_SOLID}. Check the robot's "
        "pose and footprint, or move it clear."
    )


def goal_blocked(goal: Spot, settings: Settings) -> str:
    return (
        f"At the goal {_facing(goal)}, the robot's body would overlap {_SOLID}. Choose a goal with "
        f"more room, or raise goal_tolerance_m (now {settings.goal_tolerance_m:.2f}) to stop "
        "nearby."
    )


def near_goal(goal: Spot, offset_m: float, fits: bool) -> str:
    fault = "has no room to get to" if fits else "does not fit at"
    return (
        f"The robot's body {fault} the goal {_facing(goal)}, so the path ends "
        f"{offset_m:.2f} m from it."
    )


def no_path(settings: Settings) -> str:
    limits, cures = "", "Open the way, or choose another goal or heading"
    if settings.motion_model == "car":
        limits = f" at a radius of {settings.min_turning_radius_m:g} m"
    if settings.motion_model != "omnidirectional" and not settings.allow_reversing:
        cures += ", or set allow_reversing"
    return f"No route gives the robot's body room to pass and to turn{limits}. {cures}."


def _facing(spot: Spot) -> str:
    return "on every heading" if spot.yaw is None else "on the heading given"
