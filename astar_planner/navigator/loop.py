"""One tick of the planner, which a Pilot and the planner node both run."""

from __future__ import annotations

import math
from collections.abc import Callable

from astar_planner.common.arrays import Floats
from astar_planner.navigator.navigator import Navigator
from astar_planner.perception.surroundings import Surroundings
from astar_planner.status import Status

_PERIOD_S = 0.099  # with no scan. It is just under 0.1 s, so that a caller at 10 Hz is never early.
_PERIOD_WHILE_A_SCAN_WAITS_S = 0.019
_PATH_EVERY_S = 1.0


class Loop:
    """Decides, and tells a controller: the path to `follow`, and the surroundings to `expect`.

    The controller answers through `Navigator.on_controller`.
    """

    def __init__(
        self,
        navigator: Navigator,
        follow: Callable[[Floats], None] = lambda poses: None,
        expect: Callable[[Surroundings], None] | None = None,
    ) -> None:
        self.navigator, self._follow, self._expect = navigator, follow, expect
        self._ticked_s = self._sent_s = -math.inf
        # So that the first stop is sent too: a controller may be on a dead planner's path.
        self._sent_id: int | None = None

    @property
    def period_s(self) -> float:
        """How soon the next tick is due, unless a scan or an order comes first."""
        navigator = self.navigator
        if navigator.has_work or navigator.decision.path_id != self._sent_id:
            return 0.0
        return _PERIOD_WHILE_A_SCAN_WAITS_S if navigator.world.inputs.awaits_pose else _PERIOD_S

    def is_due(self, now_s: float) -> bool:
        return abs(now_s - self._ticked_s) >= self.period_s

    def tick(self, now_s: float, is_answer: bool = False) -> None:
        """The answer to a goal or a cancel is sent even if it is the same as the last."""
        navigator, self._ticked_s = self.navigator, now_s
        navigator.step(now_s)
        if navigator.stop.status is not Status.CANCELLED:  # else a newer order is waiting
            self.hand_over(now_s, is_answer)

    def hand_over(self, now_s: float, is_answer: bool) -> None:
        navigator, decision = self.navigator, self.navigator.decision
        is_new = is_answer or decision.path_id != self._sent_id
        if self._expect and (is_new or navigator.has_new_scan or not navigator.settings.sensors):
            self._expect(navigator.surroundings())
        if is_new or (abs(now_s - self._sent_s) >= _PATH_EVERY_S and not decision.is_stop):
            self._sent_id, self._sent_s = decision.path_id, now_s
            self._follow(decision.poses)
