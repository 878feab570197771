"""The work that a robot is given, and how far it has got."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from astar_planner.errors import InputError
from astar_planner.geometry.pose import checked_coordinates
from astar_planner.navigator.decision import Decision, State

Goal = tuple[float, ...]  # (x, y) or (x, y, yaw)

MAX_POSES = 1000
FOR_EVER = -1


class Spin(NamedTuple):
    angle_rad: float  # anticlockwise


class Straight(NamedTuple):
    distance_m: float  # negative in reverse
    speed_m_s: float | None


@dataclass(frozen=True, eq=False)
class Job:
    """One pose to reach, poses to pass through, waypoints to stop at, or a manoeuvre."""

    poses: Sequence[Sequence[float]]
    stops_at_each: bool = False
    # For waypoints: the one to begin with, and how many more rounds follow the first.
    first: int = 0
    loops: int = 0
    stop_on_failure: bool = True
    # A person at RViz may yet edit the map. A program would rather hear at once that it failed.
    waits_for_map: bool = True
    name: str = ""  # the sender's own, such as a message's stamp
    manoeuvre: Spin | Straight | None = None  # in place of any poses

    @classmethod
    def spin(cls, angle_rad: float) -> Job:
        return cls([], waits_for_map=False, manoeuvre=Spin(angle_rad))

    @classmethod
    def drive_on_heading(cls, distance_m: float, speed_m_s: float | None = None) -> Job:
        return cls([], waits_for_map=False, manoeuvre=Straight(distance_m, speed_m_s))

    @classmethod
    def back_up(cls, distance_m: float, speed_m_s: float | None = None) -> Job:
        """As in Nav2, the sign of the distance does not matter."""
        is_number = isinstance(distance_m, Real)  # else the job is refused, as any bad one is
        return cls.drive_on_heading(-abs(distance_m) if is_number else distance_m, speed_m_s)

    def checked_goals(self) -> list[Goal]:
        is_array = isinstance(self.poses, np.ndarray) and self.poses.ndim > 0
        if not (is_array or isinstance(self.poses, Sequence)):
            raise InputError(f"The poses must be a list, not {self.poses!r:.60}.")
        count = len(self.poses)
        if not 0 < count <= MAX_POSES:
            raise InputError(f"A job needs 1 to {MAX_POSES} poses, not {count}.")
        if self.first not in range(count):
            raise InputError(f"There is no waypoint {self.first}: they are 0 to {count - 1}.")
        if not isinstance(self.loops, int) or self.loops < FOR_EVER:
            raise InputError(f"loops must be 0 or more, or -1 for no end, not {self.loops!r}.")
        return [checked_coordinates("goal", pose) for pose in self.poses]


class MissedWaypoint(NamedTuple):
    number: int  # its index in the job's poses
    ending: Decision


@dataclass(frozen=True, eq=False)
class Progress:
    """How far a job has got. Distance and time are to the next stop, and None with no path."""

    job: Job
    job_number: int  # counts from 1
    goal: Goal | None = None  # the next place to stop at
    waypoint: int = 0  # the index of the pose that the robot is heading for
    loops_done: int = 0
    distance_left_m: float | None = None
    time_left_s: float | None = None
    turn_left_rad: float | None = None  # on the spot
    missed: tuple[MissedWaypoint, ...] = ()  # those whose latest visit failed
    ending: Decision | None = None  # None while the job goes on

    def after(self, ending: Decision) -> Progress:
        """At the next waypoint, or at the job's end, once the present goal has ended thus."""
        job, count = self.job, len(self.job.poses)
        if not job.stops_at_each:
            return self.ended(ending)
        missed = [miss for miss in self.missed if miss.number != self.waypoint]
        if ending.status is not State.ARRIVED:
            missed.append(MissedWaypoint(self.waypoint, ending))
        done = dataclasses.replace(self, missed=tuple(missed))
        if missed and job.stop_on_failure:
            message = f"Stopped at waypoint {self.waypoint}. {ending.message}"
            return done.ended(Decision(ending.status, message))
        loops_done, waypoint = divmod(count * self.loops_done + self.waypoint + 1, count)
        if len(missed) < count and (job.loops == FOR_EVER or loops_done <= job.loops):
            return dataclasses.replace(done, waypoint=waypoint, loops_done=loops_done)
        if not done.missed:
            return done.ended(ending)
        causes = (f"Waypoint {miss.number}: {miss.ending.message}" for miss in done.missed)
        summary = f"Finished, but missed {len(done.missed)} of {count} waypoints."
        return done.ended(Decision(State.MISSED_WAYPOINTS, " ".join([summary, *causes])))

    def ended(self, ending: Decision) -> Progress:
        left = 0.0 if ending.status is State.ARRIVED else None
        return dataclasses.replace(
            self, ending=ending, distance_left_m=left, time_left_s=left, turn_left_rad=left
        )
