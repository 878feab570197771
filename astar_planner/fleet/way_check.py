"""Holding each robot's way against what the lidars see."""

from __future__ import annotations

from astar_planner.common.arrays import Floats
from astar_planner.fleet.obstacles import Line, first_in_the_way, line_through, mover_in_the_way
from astar_planner.fleet.orders import RobotState
from astar_planner.fleet.perception import FleetPerception
from astar_planner.fleet.robot_record import RobotRecord
from astar_planner.search.reasons import place

# A robot is taken to stop as the follower does by default, once it has heard that it should.
_BRAKING_M_S2, _REACTION_S = 0.5, 0.6


def check_lidars(record: RobotRecord, seen: FleetPerception, now_s: float) -> None:
    """A robot may do without a lidar, but it may not drive on with one that has failed."""
    sensors = seen.sensors[record.name]
    problems = sensors.inputs.sensor_problems(now_s)
    failed = [problems.pop(sensor) for sensor in sorted(sensors.working & problems.keys())]
    failed += filter(None, [sensors.inputs.lost(), sensors.inputs.blindness(0.0)])
    if failed and record.goal and not record.has_arrived:
        state = RobotState.__members__.get(failed[0].status.name, RobotState.BLIND)
        record.pause(state, " ".join(each.message for each in failed), now_s, failed[0].poses)
    record.remark = " ".join(f"Its lidar is not used. {each.message}" for each in problems.values())


def halt_for_obstacles(
    record: RobotRecord, seen: FleetPerception, planned_round: Floats, now_s: float
) -> None:
    """Only a halt takes back a release, so that the robot can be sent another way."""
    if len(seen.standing) and record.has_release:
        radius_m = record.settings.robot_radius_m
        if blocked := first_in_the_way(_held_line(record), radius_m, seen.standing, planned_round):
            record.halt(f"Something stands in its way at {place(blocked[1])}.", now_s)


def yield_to_movers(
    record: RobotRecord, seen: FleetPerception, planned_round: Floats, now_s: float
) -> None:
    """Pause the robot for what moves, and for what is too new to tell."""
    if not (record.has_release and len(seen.undecided) + len(seen.movers)):
        return
    line, radius_m = _held_line(record), record.settings.robot_radius_m
    speed_m_s = record.settings.speed_m_s
    stopping_m = speed_m_s * (_REACTION_S + speed_m_s / (2 * _BRAKING_M_S2))
    mover = mover_in_the_way(line, radius_m, speed_m_s, stopping_m, seen.movers)
    blocked = first_in_the_way(line, radius_m, seen.undecided, planned_round)
    if mover is not None:
        message = f"Waiting for something that moves at {place(mover)} to pass."
        record.pause(RobotState.YIELDING, message, now_s)
    elif blocked and blocked[0] <= stopping_m:
        message = f"Waiting to see whether what has appeared at {place(blocked[1])} stays."
        record.pause(RobotState.YIELDING, message, now_s)


def is_schedule_blocked(record: RobotRecord, discs: Floats, planned_round: Floats) -> bool:
    """Whether any of these discs stands on the part of its way that is yet to be released."""
    progress = record.progress
    if len(discs) == 0 or record.halt_reason or not progress.has_more:
        return False
    line = line_through(progress.points[progress.released :])
    return first_in_the_way(line, record.settings.robot_radius_m, discs, planned_round) is not None


def _held_line(record: RobotRecord) -> Line:
    return line_through([record.pose[:2], *record.progress.held[1:]])
