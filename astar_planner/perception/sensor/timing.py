"""When a lidar's beams were really taken, on the clock of the poses.

Drivers stamp a sweep at its start or its end, or on arrival, and many list the beams in reverse
order of time. Two sweeps that are aligned show how far the robot really turned between them. The
right timing is the one at which the poses turned as far.
"""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.geometry.pose import wrap_angle
from astar_planner.perception.localisation.pose_history import PoseHistory
from astar_planner.perception.scan import Scan
from astar_planner.perception.sensor.sweep import Sweep

# The candidates: each of these shifts, with the beams in either order.
_SHIFTS_S, _ORDERS = np.tile(np.arange(-50, 31) / 100, 2), np.repeat([1, -1], 81)
_USUAL_SHIFT_S = 0.05
# Costs are negative log likelihoods. No one sweep is convincing, for a localiser may have stepped.
_CONVINCING, _MOST_COST = 3.0, 100.0
_NOISE_RAD = 0.003  # the least that the right timing leaves
_TELLING_RAD_S = 0.2
_SKEW_S = 0.15  # a stamp so far past its arrival is from a clock that is ahead
_HALVES = np.array([-0.25, 0.25])  # the middle of each half of a sweep, from its own middle
_SHARES = 0.5 + np.outer(_HALVES, _ORDERS)
_WAIT_S = 0.45  # for the poses that the latest candidate needs


class Timing(NamedTuple):
    """How a scan's beams differ in time from what its message says."""

    shift_s: float = 0.0
    is_reversed: bool = False

    def middle_s(self, scan: Scan) -> float:
        return scan.stamp_s + self.shift_s + scan.sweep_s / 2

    def ends_s(self, scan: Scan) -> tuple[float, float]:
        """When the first and the last beam in the list were taken."""
        half_s = scan.sweep_s / (-2 if self.is_reversed else 2)
        return self.middle_s(scan) - half_s, self.middle_s(scan) + half_s


class TimingEstimator:
    def __init__(self) -> None:
        self._costs, self._noise_rad = np.zeros(len(_SHIFTS_S)), 2 * _NOISE_RAD
        self._skew_s = self._overrun_s = 0.0
        self._chosen = 0
        self._turns_rad_s: deque[float] = deque(maxlen=10)
        self.waiting: deque[tuple[Scan, Scan, Floats]] = deque(maxlen=100)  # for later poses
        self._choose(0)

    @property
    def timing(self) -> Timing:
        shift_s, order = _SHIFTS_S[self._chosen], _ORDERS[self._chosen]
        return Timing(float(shift_s) - self._skew_s, bool(order < 0))

    def note_arrival(self, scan: Scan, arrived_s: float) -> None:
        """No sweep ends after it arrives, whatever its stamp says."""
        if abs((skew_s := max(scan.stamp_s - arrived_s, 0)) - self._skew_s) > _SKEW_S:
            self._skew_s = skew_s
        overrun_s = scan.stamp_s + max(scan.sweep_s, 0) - self._skew_s - arrived_s
        if overrun_s > self._overrun_s + 0.005:
            self._overrun_s = overrun_s
            self._choose(0)

    def observe(self, earlier: Sweep, later: Sweep, twist_rad: float, poses: PoseHistory) -> None:
        """The sweeps have been aligned, but for this twist across the later one."""
        turned_rad = _HALVES * (later.turn_rad - earlier.turn_rad - twist_rad)
        turned_rad += wrap_angle(later.sensor.yaw - earlier.sensor.yaw)
        self._turns_rad_s.append(sum(turned_rad) / 2 / max(later.stamp_s - earlier.stamp_s, 1e-3))
        self.waiting.append((earlier.scan, later.scan, turned_rad))
        while (
            self.waiting and self.waiting[0][1].stamp_s - self._skew_s + _WAIT_S <= poses.latest_s
        ):
            earlier_scan, later_scan, turned_rad = self.waiting.popleft()
            # At a steady rate any timing fits, and only the localiser's steps would be weighed.
            if max(self._turns_rad_s) - min(self._turns_rad_s) > _TELLING_RAD_S:
                yaws = poses.yaws_at(
                    np.array([self._times_s(earlier_scan), self._times_s(later_scan)])
                )
                self._weigh(yaws[1] - yaws[0] - turned_rad[:, None])

    def _times_s(self, scan: Scan) -> Floats:
        """By each candidate, when each half of the sweep was taken."""
        return scan.sweep_s * _SHARES + _SHIFTS_S + (scan.stamp_s - self._skew_s)

    def _weigh(self, errors_rad: Floats) -> None:
        costs = np.log1p((errors_rad / self._noise_rad) ** 2)
        costs = self._costs + np.minimum((costs[0] + costs[1]) / 2, _CONVINCING)
        self._costs = np.minimum(costs - costs.min(), _MOST_COST)
        error_rad = max(sum(map(abs, errors_rad[:, costs.argmin()].tolist())) / 2, _NOISE_RAD)
        self._noise_rad += (min(error_rad, 3 * self._noise_rad) - self._noise_rad) / 10
        self._choose(_CONVINCING)

    def _choose(self, margin: float) -> None:
        """At first the message is believed, as far as it can be true."""
        costs = self._costs + np.abs(_SHIFTS_S + self._overrun_s) / _USUAL_SHIFT_S + (_ORDERS < 0)
        best = int(costs.argmin())
        if not margin or costs[self._chosen] > costs[best] + margin:
            self._chosen = best
        is_plausible = costs < costs[best] + _CONVINCING
        self.shift_error_s = float(np.abs(_SHIFTS_S - _SHIFTS_S[self._chosen])[is_plausible].max())
        self.knows_order = len(set(_ORDERS[is_plausible].tolist())) == 1
