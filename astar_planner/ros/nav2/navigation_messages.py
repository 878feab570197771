"""The goals, feedback and results of Nav2's navigation actions, whose fields vary by release."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav2_msgs import msg
from nav2_msgs.action import ComputePathToPose, FollowPath, FollowWaypoints
from std_msgs.msg import Header

from astar_planner.geometry.pose import step_lengths
from astar_planner.navigator import Decision, Job, Progress, Snapshot, State
from astar_planner.navigator.jobs.job import MAX_POSES
from astar_planner.ros.convert.messages import set_pose, set_time
from astar_planner.ros.nav2.manoeuvre_messages import MANOEUVRES, manoeuvre_feedback, manoeuvre_from
from astar_planner.status import Status

# As under bt_navigator, a failure has the code of the planner's or the controller's action.
_CODES: dict[Status | State, tuple[Any, str]] = {
    Status.CANCELLED: (ComputePathToPose, "NONE"),  # also when a newer goal takes its place
    Status.NO_PATH: (ComputePathToPose, "NO_VALID_PATH"),
    Status.START_BLOCKED: (ComputePathToPose, "START_OCCUPIED"),
    Status.GOAL_BLOCKED: (ComputePathToPose, "GOAL_OCCUPIED"),
    Status.OFF_MAP: (ComputePathToPose, "GOAL_OUTSIDE_MAP"),
    State.UNKNOWN_FRAME: (ComputePathToPose, "TF_ERROR"),
    State.GAVE_UP: (FollowPath, "FAILED_TO_MAKE_PROGRESS"),
    State.CONTROLLER_FAILED: (FollowPath, "UNKNOWN"),
}
# For the actions that have codes of their own. Each takes the first name that it knows.
_OWN_CODES: dict[Status | State, tuple[str, ...]] = {
    Status.CANCELLED: ("NONE",),
    Status.TIMED_OUT: ("TIMEOUT",),
    Status.OFF_MAP: ("COLLISION_AHEAD", "INVALID_PATH"),
    State.BAD_GOAL: ("INVALID_INPUT", "INVALID_PATH"),
    State.GAVE_UP: ("FAILED_TO_MAKE_PROGRESS",),
    **dict.fromkeys((State.UNKNOWN_FRAME, State.NO_POSE), ("TF_ERROR",)),
    **dict.fromkeys(
        (Status.NO_PATH, Status.START_BLOCKED, Status.GOAL_BLOCKED),
        ("COLLISION_AHEAD", "NO_VALID_CONTROL"),
    ),
}
_PATH_SAMPLE_M = 0.5  # a given path is followed as poses this far apart, to pass through


def poses_in(request: Any) -> list[PoseStamped]:
    """Kilted wraps a list of poses to pass through in a nav_msgs/Goals."""
    if hasattr(request, "pose"):
        return [request.pose]
    if hasattr(request, "path"):
        return _samples_of(request.path)
    poses = getattr(request, "poses", ())  # a manoeuvre has none
    return list(getattr(poses, "goals", poses))


def _samples_of(path: Any) -> list[PoseStamped]:
    """Without its first pose, where the robot is expected to be already."""
    places = np.array([(at.pose.position.x, at.pose.position.y, 0.0) for at in path.poses])
    with np.errstate(all="ignore"):  # a pose that is not finite is kept, and then refused
        along_m = np.cumsum(step_lengths(places.reshape(-1, 3)))
        marks = along_m // max(_PATH_SAMPLE_M, along_m.max(initial=0) / (MAX_POSES - 1))
        is_kept = np.diff(marks, prepend=0) != 0
    kept = [*itertools.compress(path.poses[1:-1], is_kept), *path.poses[-1:]]
    return [PoseStamped(header=path.header, pose=at.pose) for at in kept]


def job_from(kind: Any, request: Any) -> Job:
    """Without its poses, which are not yet in the map's frame. Humble has no loops."""
    if kind in MANOEUVRES:
        return manoeuvre_from(kind, request)
    return Job(
        (),
        stops_at_each=kind is FollowWaypoints,
        first=getattr(request, "goal_index", 0),
        loops=getattr(request, "number_of_loops", 0),
        waits_for_map=False,
    )


def feedback_message(
    kind: Any, request: Any, snapshot: Snapshot, header: Header, elapsed_s: float, speed_m_s: float
) -> Any | None:
    """None until the robot has a pose."""
    progress, robot = snapshot.progress, snapshot.robot
    assert progress
    if kind is FollowWaypoints:
        return kind.Feedback(current_waypoint=progress.waypoint)
    if kind in MANOEUVRES:
        return manoeuvre_feedback(kind, request, progress, robot)
    if robot is None or progress.goal is None:
        return None
    # While it is stopped there is no path to measure, and a distance of 0 would read as arrival.
    left_m = progress.distance_left_m or robot.distance_to(progress.goal)
    if kind is FollowPath:
        return kind.Feedback(distance_to_goal=float(left_m), speed=speed_m_s)
    left_s = progress.time_left_s or left_m / snapshot.settings.max_speed_m_s
    feedback = kind.Feedback(distance_remaining=float(left_m))
    here = feedback.current_pose
    here.header = header
    set_pose(here.pose.position, here.pose.orientation, robot)
    set_time(feedback.navigation_time, elapsed_s)
    set_time(feedback.estimated_time_remaining, left_s)
    if hasattr(feedback, "number_of_poses_remaining"):
        feedback.number_of_poses_remaining = len(progress.job.poses) - progress.waypoint
    if hasattr(feedback, "waypoint_statuses"):
        feedback.waypoint_statuses = _waypoint_statuses(poses_in(request), progress)
    return feedback


def has_succeeded(progress: Progress) -> bool:
    """As in Nav2, a round that has skipped waypoints succeeds. One that missed all does not."""
    status = progress.ending and progress.ending.status
    reached_some = len(progress.missed) < len(progress.job.poses)
    return status is State.ARRIVED or (status is State.MISSED_WAYPOINTS and reached_some)


def result_message(kind: Any, request: Any, progress: Progress, elapsed_s: float) -> Any:
    result, ending, poses = kind.Result(), progress.ending, poses_in(request)
    assert ending
    if hasattr(result, "error_code") and not has_succeeded(progress):  # Humble has no codes
        has_own_codes = kind in (FollowPath, *MANOEUVRES)
        result.error_code = _own_code(result, ending) if has_own_codes else _code(ending)
    if hasattr(result, "total_elapsed_time"):
        set_time(result.total_elapsed_time, elapsed_s)
    if hasattr(result, "error_msg") and ending.status is not State.ARRIVED:
        result.error_msg = _words(ending)
    if hasattr(result, "waypoint_statuses"):
        result.waypoint_statuses = _waypoint_statuses(poses, progress)
    if kind is FollowWaypoints:
        result.missed_waypoints = [
            _missed_waypoint(number, poses[number], why) for number, why in progress.missed
        ]
    return result


def _missed_waypoint(number: int, pose: PoseStamped, why: Decision) -> Any:
    listed = FollowWaypoints.Result.get_fields_and_field_types()["missed_waypoints"]
    if "WaypointStatus" in listed:  # Kilted
        missed = _waypoint_status(number, pose, msg.WaypointStatus.FAILED)
        missed.error_code, missed.error_msg = _code(why), _words(why)
        return missed
    if "MissedWaypoint" in listed:  # Jazzy
        return msg.MissedWaypoint(index=number, goal=pose, error_code=_code(why))
    return number


def _waypoint_statuses(poses: list[PoseStamped], progress: Progress) -> list[Any]:
    passed = len(poses) if has_succeeded(progress) else progress.waypoint
    kind = msg.WaypointStatus
    return [
        _waypoint_status(number, pose, kind.COMPLETED if number < passed else kind.PENDING)
        for number, pose in enumerate(poses)
    ]


def _waypoint_status(number: int, pose: PoseStamped, status: int) -> Any:
    return msg.WaypointStatus(waypoint_status=status, waypoint_index=number, waypoint_pose=pose)


def _code(ending: Decision) -> int:
    action, name = _CODES.get(ending.status, (ComputePathToPose, "UNKNOWN"))
    return getattr(action.Result, name)


def _own_code(result: Any, ending: Decision) -> int:
    names = (*_OWN_CODES.get(ending.status, ()), "UNKNOWN")
    return next(getattr(result, name) for name in names if hasattr(result, name))


def _words(ending: Decision) -> str:
    return f"{ending.status.name}: {ending.message}"
