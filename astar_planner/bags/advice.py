"""The problems in a check-up's report, each with its cure, and parameters that suit the robot."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from astar_planner.bags.checkup import Checkup
from astar_planner.bags.report import Report

_LONGEST_GAP_S = 0.5  # from here on, the follower slows for want of scans
_LASTING_SHARE = 0.05  # of the scans: a fault in fewer is a moment's


class Problem(NamedTuple):
    problem: str
    cure: str


def problems_in(report: Report, checkup: Checkup) -> Iterator[Problem]:
    for topic, count in checkup.bad_messages.items():
        cause = checkup.first_causes[topic]
        yield Problem(
            f"{count} messages of {topic} cannot be used. {cause}", "Check what publishes it."
        )
    scans = [each for each in report["topics"] if each["type"] == "LaserScan"]
    gaps_s = {each["name"]: each["longest_gap_s"] for each in scans}
    for name, gap_s in {**gaps_s, "The odometry": report["odometry"]["longest_gap_s"]}.items():
        if gap_s and gap_s > _LONGEST_GAP_S:
            yield Problem(
                f"{name} fell silent for {gap_s} s. The robot stops after 1 s.",
                "Run on the robot itself, not over Wi-Fi, and check its processor's load.",
            )
    sees_ahead = any(each["ahead"] == "CLEAR" for each in report["lidars"])
    for lidar in report["lidars"]:
        for problem, cure in _of_lidar(lidar, sees_ahead):
            yield Problem(f"{lidar['topic']} {problem}", cure)
    yield from _of_base(report["base"])


def _of_lidar(lidar: Report, sees_ahead: bool) -> Iterator[Problem]:
    ratio, yaw_deg = lidar["turn_ratio"], lidar["mount_yaw_error_deg"]
    if ratio is not None and ratio < 0:
        yield Problem(
            "turns the opposite way to the odometry, as a lidar does that is upside down.",
            f"Add a roll of 180 degrees to the transform of '{lidar['frame']}', or take one away. "
            "If that is right, the odometry's turns have the wrong sign.",
        )
    elif yaw_deg is not None and abs(yaw_deg) > 8:
        square_deg = 90 * round(yaw_deg / 90)  # the measure falls a little short of large angles
        yaw_deg = square_deg if abs(yaw_deg - square_deg) < 12 and square_deg else yaw_deg
        yield Problem(
            f"sees the robot drive {abs(yaw_deg)} degrees off the way that the odometry says.",
            f"Add {yaw_deg} degrees to the yaw in the transform of '{lidar['frame']}'.",
        )
    elif ratio is not None and abs(ratio - 1) > 0.15:
        yield Problem(
            f"turns {ratio} times as far as the odometry does.",
            f"Divide the base's wheel separation by {ratio}, or fuse a gyro into the odometry.",
        )
    middle_s, error_s = lidar["middle_after_stamp_s"], max(lidar["timing_error_s"] or 0, 0.05)
    if middle_s is not None and abs(shift_s := middle_s - lidar["sweep_s"] / 2) > error_s:
        yield Problem(
            f"is taken {abs(shift_s):.2f} s {'later' if shift_s > 0 else 'earlier'} than its "
            "stamps say, by the odometry's clock.",
            f"The planner corrects this by itself, but AMCL and SLAM do not. Add {shift_s:.2f} s "
            "to the stamps, if the driver has a time offset.",
        )
    if not sees_ahead:
        yield Problem(
            "has no returns straight ahead, so the robot cannot see where it drives.",
            "Clear the lidar's view, check any filter on its scans, and check that its transform "
            "does not face backwards.",
        )
    rates = [band["square_on"] for band in lidar["lost_at_walls"] or () if band["from_m"] < 3]
    if (worst := max(filter(None, rates), default=0)) > 0.5:
        yield Problem(
            f"loses {worst:.0%} of the beams that meet a near mapped wall square on.",
            "If those walls are really there, clean its window, keep to a low speed, and draw "
            "keepout zones round dark things.",
        )
    for name, fault in lidar["faults"].items():
        if fault["share"] > _LASTING_SHARE:
            yield Problem(
                f"would be {name} in {fault['share']:.0%} of its scans.", fault["message"]
            )


def _of_base(base: Report) -> Iterator[Problem]:
    if base["is_stalled"]:
        yield Problem(
            f"The commands on {base['command_topic']} did not move the base.",
            "Check its emergency stop, its motors' power, and the topic that it listens on.",
        )
    if (base["response_s"] or 0) > 0.5:
        yield Problem(
            f"The base takes {base['response_s']} s to answer a command.",
            "The follower allows for it, but the robot stops later. Take out any smoother or "
            "Wi-Fi link between cmd_vel and the motors.",
        )
    if (base["dead_band_m_s"] or 0) > 0.08:
        yield Problem(
            f"The base stands still below {base['dead_band_m_s']} m/s.",
            "Raise arrival_tolerance_m, or give the motor controller a feed-forward term.",
        )
    for name, cure in (("speed", "wheel radius"), ("turn", "wheel separation")):
        if (gain := base[f"{name}_gain"]) is not None and abs(gain - 1) > 0.25:
            yield Problem(
                f"The base gives {gain} times the {name} that it is asked for.",
                f"The follower allows for it, but check the {cure} and the motors' limits.",
            )


def parameter_file(report: Report) -> str:
    """For planner.launch.py. A lidar that is published twice is listed once."""
    by_frame = {each["frame"]: each["topic"] for each in reversed(report["lidars"])}
    planner = {
        "base_frame": report["frames"]["base"],
        "odom_frame": report["frames"]["odom"],
        "scan_topics": " ".join(sorted(by_frame.values())),
    }
    sections: dict[str, Any] = {"/**/astar_planner": {"ros__parameters": planner}}
    if top_m_s := report["base"]["top_speed_m_s"]:
        speed = {"max_speed_m_s": min(max(round(top_m_s, 2), 0.05), 5.0)}
        sections["/**/path_follower"] = {"ros__parameters": speed}
    return (
        "# From a recording of the robot. Pass it to planner.launch.py as params_file:=.\n"
        "# A bag cannot tell the robot's size: add robot_radius_m or footprint to the planner.\n"
    ) + yaml.safe_dump(sections)
