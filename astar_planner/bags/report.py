"""What a check-up found, as plain values. None stands for what the bag cannot tell."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from astar_planner.bags.bag import Topic
from astar_planner.bags.checkup import Checkup, LidarCheck
from astar_planner.common.arrays import Floats
from astar_planner.perception.sensor.return_rates import RANGES_M, ReturnRates
from astar_planner.perception.sensor.sectors import ANGLES, SECTOR_RAD, SECTORS, Sight

Report = dict[str, Any]

_KNOWN_WITHIN_S = 0.1
_BLIND_SHARE = 0.01


def report_of(checkup: Checkup) -> Report:
    bag = checkup.bag
    return {
        "duration_s": round(bag.duration_s, 1),
        "topics": [_topic(name, topic) for name, topic in bag.topics.items() if topic.messages],
        "frames": {"map": bag.map_frame or None, "odom": bag.odom_frame, "base": bag.base_frame},
        "odometry": {
            "source": bag.odometry_topic or "TF",
            "rate_hz": round(checkup.odometry_count / max(bag.duration_s, 1e-3), 1),
            "longest_gap_s": round(checkup.longest_odometry_gap_s, 2),
        },
        "lidars": [
            _lidar(each, bag.lidars[each.topic]) for each in checkup.lidars.values() if each.scans
        ],
        "base": {
            "command_topic": bag.command_topic or None,
            "is_stalled": checkup.base.is_stalled,
            **checkup.base.report()._asdict(),
        },
        "stops": checkup.stops,
    }


def _topic(name: str, topic: Topic) -> Report:
    span_s = 0.0 if topic.first_s is None else topic.last_s - topic.first_s
    return {
        "name": name,
        "type": topic.kind,
        "messages": topic.messages,
        "rate_hz": round((topic.messages - 1) / span_s, 1) if span_s > 1 else None,
        "longest_gap_s": round(topic.longest_gap_s, 2) if span_s > 1 else None,
    }


def _lidar(check: LidarCheck, frame: str) -> Report:
    scan, model, mount = check.scan, check.model, check.model.mount
    clock, sweeps, ahead = model.clock, check.map_sweeps, model.sight(0.0)
    # With no turn to test it, the timing is still the first guess.
    is_timed = clock.shift_error_s <= _KNOWN_WITHIN_S
    middle_s = clock.timing.middle_s(scan) - scan.stamp_s
    on_map = check.on_map.perception.sensors["scan"]
    return {
        "topic": check.topic,
        "frame": frame,
        "mount": _rounded(scan.mount, 3),
        "beams": len(scan.ranges),
        "range_max_m": round(scan.range_max, 1) if scan.range_max < math.inf else None,
        "sweep_s": round(scan.sweep_s, 3),
        "middle_after_stamp_s": round(middle_s, 3) if is_timed else None,
        "timing_error_s": round(clock.shift_error_s + 0.01, 2) if is_timed else None,
        "is_reversed": clock.timing.is_reversed if clock.knows_order else None,
        "share_silent": round(1 - check.returned.sum() / check.sent.sum(), 2),
        "lost_again": _losses(model.rates),
        "lost_at_walls": _losses(on_map.wall_rates) if sweeps else None,
        "blind_bearings_deg": _blind_bearings(check),
        "ahead": "UNSEEN" if ahead is Sight.CLEAR and not model.sees(0.0) else ahead.name,
        "mount_yaw_error_deg": mount.yaw_error_rad and round(math.degrees(mount.yaw_error_rad)),
        "turn_ratio": mount.turn_ratio and round(mount.turn_ratio, 2),
        "share_on_walls": round(check.on_walls / sweeps, 2) if sweeps else None,
        "faults": {
            state.name: {
                "share": round(count / check.scans, 3),
                "message": check.first_faults[state],
            }
            for state, count in check.faults.items()
        },
    }


def _losses(rates: ReturnRates) -> list[Report]:
    """The share of beams that are lost, for each band of range that has been seen."""
    bands = zip([0, *RANGES_M.tolist()], [*RANGES_M.tolist(), None], 1 - rates.table, strict=True)
    return [
        {
            "from_m": near,
            "to_m": far,
            **dict(zip(("square_on", "slanted", "grazing"), _rounded(row, 2), strict=True)),
        }
        for near, far, row in bands
        if not np.isnan(row).all()
    ]


def _blind_bearings(check: LidarCheck) -> list[list[int]]:
    """Anticlockwise from one to the other, about the robot's heading."""
    is_blind = (check.returned < _BLIND_SHARE * check.sent) & (check.sent > 0)
    if is_blind.all():
        return [[-180, 180]]
    start = int(is_blind.argmin())
    edges = start + np.flatnonzero(np.diff(np.roll(is_blind, -start), append=False)) + 1
    degrees = np.degrees(ANGLES[edges % SECTORS] - SECTOR_RAD / 2 + check.scan.mount.yaw)
    return sorted(((np.rint(degrees).astype(int) + 180) % 360 - 180).reshape(-1, 2).tolist())


def _rounded(values: Floats | tuple[float, ...], digits: int) -> list[float | None]:
    return [None if math.isnan(value) else round(float(value), digits) for value in values]
