"""The last word on each command: there is always a checked way to stop."""

from __future__ import annotations

import math

from astar_planner.follower.look_ahead import Choice
from astar_planner.follower.path_progress import Place
from astar_planner.follower.rollout import Scene
from astar_planner.follower.steering import Steering
from astar_planner.follower.velocity import Velocity

_SPARE_S = 0.05  # for error in the estimate of the delay
_HALVINGS = 4


class SafeStop:
    """Keeps the curve along which the last command could be braked."""

    def __init__(self) -> None:
        self._curve: tuple[Steering, Choice] | None = None

    def next_velocity(
        self,
        scene: Scene,
        steering: Steering | None,
        choice: Choice,
        place: Place,
        period_s: float,
    ) -> Velocity | None:
        """As much of the choice as is safe. None if no ordinary stop avoids contact."""
        curves = []
        if steering and choice.top_m_s:
            if (safe := _most_of(choice, scene, steering, period_s)) is not None:
                self._curve = steering, choice
                return safe
            straight_on = Choice(dodge_yaw=steering.yaw, dodge_s=math.inf)
            curves += [(steering, straight_on), (steering, choice)]
        if self._curve:
            self._curve[0].place(*place)
            curves.append(self._curve)

        best, widest_m = None, 0.0
        for curve, aim in curves:
            braking = Velocity(*curve.command(aim._replace(top_m_s=0.0), period_s))
            gap_m = scene.stop_after(curve, aim, braking, 0.0)[1]
            if gap_m >= widest_m:
                best, widest_m, self._curve = braking, gap_m, (curve, aim)
        return best


def _most_of(choice: Choice, scene: Scene, steering: Steering, period_s: float) -> Velocity | None:
    """The safe velocity that is nearest to the choice."""

    def is_safe(velocity: Velocity) -> bool:
        return scene.stop_after(steering, choice, velocity, period_s + _SPARE_S)[0]

    def command(top_m_s: float) -> Velocity:
        return Velocity(*steering.command(choice._replace(top_m_s=top_m_s), period_s))

    unsafe, safe = command(choice.top_m_s), command(0.0)
    if is_safe(unsafe):
        return unsafe
    if not is_safe(safe):
        return None
    for _ in range(_HALVINGS):
        middle = Velocity(*((a + b) / 2 for a, b in zip(safe, unsafe, strict=True)))
        safe, unsafe = (middle, unsafe) if is_safe(middle) else (safe, middle)
    return safe
