"""Whether a stream of stamped messages can be trusted, and if not, why."""

from __future__ import annotations

from dataclasses import dataclass

from astar_planner.navigator.decision import Decision, State

# AMCL dates its transform up to a second ahead.
FUTURE_TOLERANCE_S = 2.0
# A clock that goes back by more than this has been reset.
TIME_RESET_S = 0.1
# Simulated time starts at 0 and the wall clock in 1970. No skew comes near this.
_ANOTHER_CLOCK_S = 1e7


@dataclass
class StreamWatchdog:
    name: str  # as in "no <name> has arrived"
    missing: State
    stale: State
    cure: str
    fault: Decision | None = None  # what was wrong with the latest message
    _stamp_s: float | None = None
    _offset_s = 0.0
    _received_s = 0.0
    _advances = False

    def receive(self, stamp_s: float, received_s: float, timeout_s: float) -> bool:
        """Returns whether the message is recent enough to use."""
        self._advances = stamp_s != self._stamp_s
        self._stamp_s, self._received_s = stamp_s, received_s
        self._offset_s, self.fault = stamp_s - received_s, None
        return -timeout_s <= self._offset_s <= FUTURE_TOLERANCE_S

    def age_s(self, now_s: float) -> float | None:
        return None if self._stamp_s is None else now_s - min(self._stamp_s, self._received_s)

    @property
    def lead_s(self) -> float:
        """How far its clock is ahead of this node's, at least."""
        return max(self._offset_s, 0.0)

    @property
    def has_heard(self) -> bool:
        """Whether any message has come, good or bad."""
        return self._stamp_s is not None or self.fault is not None

    @property
    def shares_the_clock(self) -> bool:
        return self._stamp_s is not None and abs(self._offset_s) < _ANOTHER_CLOCK_S

    def problem(self, now_s: float, timeout_s: float, clock_is_right: bool) -> Decision | None:
        """`clock_is_right` says that some other stream is stamped by this node's clock."""
        age_s = self.age_s(now_s)
        if self.fault:
            return self.fault
        if age_s is None:
            return Decision(self.missing, f"No {self.name} has arrived. {self.cure}")
        still_arriving = self._advances and now_s - self._received_s <= timeout_s
        if self._offset_s > FUTURE_TOLERANCE_S or (still_arriving and self._offset_s < -timeout_s):
            return Decision(State.CLOCK_FAULT, self._clock_fault(clock_is_right))
        if age_s > timeout_s:
            return Decision(self.stale, f"The last {self.name} is {age_s:.1f} s old. {self.cure}")
        return None

    def _clock_fault(self, clock_is_right: bool) -> str:
        side = "ahead of" if self._offset_s > 0 else "behind"
        cause = f"The {self.name} is stamped {abs(self._offset_s):.1f} s {side} this node's clock"
        if abs(self._offset_s) < _ANOTHER_CLOCK_S:
            return f"{cause}: skew between machines, or a long delay. Synchronise them with chrony."
        if clock_is_right:
            return (
                f"{cause}, which other inputs agree with. Its source keeps its own time, such as "
                "a sensor's uptime. Set its driver to stamp messages with ROS time."
            )
        if self._offset_s < 0:
            return f"{cause}: it runs on simulated or recorded time. Set use_sim_time to true."
        return f"{cause}: it runs on the wall clock. Set use_sim_time to false, or true everywhere."
