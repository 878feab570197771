"""A check-up's report in plain sentences."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from astar_planner.bags.report import Report


def as_text(report: Report) -> str:
    frames, odometry = report["frames"], report["odometry"]
    lines = [f"The bag {report['bag']} lasts {report['duration_s']} s.", "", "Topics"]
    for each in report["topics"]:
        rate = _known(each["rate_hz"], f", {{}} Hz, longest gap {each['longest_gap_s']} s", "")
        lines.append(f"  {each['name']}: {each['messages']:,} of {each['type']}{rate}")
    lines += [
        "",
        "Frames: " + ", ".join(f"{role} {name or 'unknown'}" for role, name in frames.items()),
        f"  The odometry comes from {odometry['source']} at {odometry['rate_hz']} Hz. Its longest "
        f"gap is {odometry['longest_gap_s']} s.",
    ]
    for lidar in report["lidars"]:
        lines += ["", f"Lidar {lidar['topic']}", *(f"  {line}" for line in _lidar(lidar))]
    lines += ["", "Base", *(f"  {line}" for line in _base(report["base"]))]
    if report["stops"]:
        lines += ["", "Stops"]
    for each in report["stops"]:
        place = "at ({}, {})".format(*each["place"]) if each["place"] else "at an unknown place"
        lines.append(f"  {each['time_s']} s, {place}: {each['status']}. {each['reason']}")
    lines += ["", "Problems" if report["problems"] else "No problems were found."]
    for each in report["problems"]:
        lines += [f"  {each['problem']}", f"    Cure: {each['cure']}"]
    return "\n".join(
        textwrap.fill(line, 100, subsequent_indent=" " * 6, break_on_hyphens=False)
        for line in lines
    )


def _known(value: object, text: str, otherwise: str = "unknown") -> str:
    return otherwise if value is None else text.format(value)


def _lidar(lidar: Report) -> Iterator[str]:
    x, y, yaw = lidar["mount"]
    yield f"Its frame, {lidar['frame']}, is at x {x} m, y {y} m and yaw {yaw} rad."
    yield f"Beams: {lidar['beams']}, of which {lidar['share_silent']:.0%} have no return"
    middle = f"{{:+.2f}} s from its stamp, give or take {lidar['timing_error_s']} s"
    middle += f" (a true stamp gives {lidar['sweep_s'] / 2:+.2f} s)"
    yield "Middle of a sweep: " + _known(
        lidar["middle_after_stamp_s"], middle, "unknown. Start and stop a few quick turns"
    )
    order = {
        True: "the reverse of their order in time",
        False: "as they were taken",
        None: "unknown",
    }
    yield "Order of the beams: " + (
        order[lidar["is_reversed"]] if lidar["sweep_s"] else "all at once"
    )
    for name, key in (
        ("at mapped walls", "lost_at_walls"),
        ("on what it had just seen", "lost_again"),
    ):
        bands = [each for each in lidar[key] or () if each["square_on"] is not None]
        losses = ", ".join(f"{each['square_on']:.0%} from {each['from_m']:g} m" for each in bands)
        yield f"Lost square on, {name}: {losses or 'unknown'}"
    blind = ", ".join(f"{start} to {end}" for start, end in lidar["blind_bearings_deg"])
    yield f"Bearings that hardly ever return, in degrees left of ahead: {blind or 'none'}"
    yield "Mount's yaw, by the odometry: " + _known(
        lidar["mount_yaw_error_deg"], "{:+d} degrees out", "unknown. Drive a few metres"
    )
    yield "Turns, beside the odometry's: " + _known(lidar["turn_ratio"], "{} times as far")
    yield "Returns on the map's walls: " + _known(
        lidar["share_on_walls"], "{:.0%}", "unknown. The bag has no map, or no pose on it"
    )


def _base(base: Report) -> Iterator[str]:
    yield "Commands: " + _known(
        base["command_topic"], "{}", "none are in the bag. Record cmd_vel too"
    )
    yield "Response, to 63% of a step: " + _known(base["response_s"], "{} s")
    yield "Speed given for each m/s asked: " + _known(base["speed_gain"], "{}")
    yield "Turn given for each rad/s asked: " + _known(base["turn_gain"], "{}")
    yield "Dead band: " + _known(base["dead_band_m_s"], "{} m/s")
    yield "Top speed held: " + _known(base["top_speed_m_s"], "{} m/s")
