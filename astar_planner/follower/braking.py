"""The last word on each command: there is always a checked way to stop."""

from __future__ import annotations

from astar_planner.follower.look_ahead import Choice
from astar_planner.follower.rollout import Scene
from astar_planner.follower.steering import Steering
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose

_SPARE_S = 0.05  # for error in the estimate of the delay
_HALVINGS = 4


class SafeStop:
    """Keeps the curve along which the last command could be braked."""

    def __init__(self) -> None:
        self.steering: Steering | None = None
        self._offset_m = 0.0

    def next_velocity(
        self,
        scene: Scene,
        steering: Steering | None,
        choice: Choice,
        pose: Pose,
        coming: Pose,
        velocity: Velocity,
        period_s: float,
    ) -> Velocity | None:
        """As much of the choice as is safe. None if no ordinary stop avoids contact."""
        predicted = pose.apply(coming)
        if any(velocity) and scene.touches_between(
            pose, predicted._replace(yaw=pose.yaw + coming.yaw)
        ):
            return None
        stops = []
        if steering and choice.top_m_s:
            wanted, braking = (
                Velocity(*steering.command(choice.offset_m, top_m_s, period_s))
                for top_m_s in (choice.top_m_s, 0.0)
            )
            safe = _most_of(wanted, braking, scene, steering, choice.offset_m, period_s)
            if safe is not None:
                self.steering, self._offset_m = steering, choice.offset_m
                return safe
            stops.append((steering, choice.offset_m))
        if self.steering:
            self.steering.place(predicted, velocity)
            stops.append((self.steering, self._offset_m))

        best, widest_m = None, 0.0
        for curve, offset_m in stops:
            braking = Velocity(*curve.command(offset_m, 0.0, period_s))
            gap_m = scene.stop_after(curve, offset_m, braking, 0.0)[1]
            if gap_m >= widest_m:
                best, widest_m, self.steering, self._offset_m = braking, gap_m, curve, offset_m
        return best


def _most_of(
    wanted: Velocity,
    braking: Velocity,
    scene: Scene,
    steering: Steering,
    offset_m: float,
    period_s: float,
) -> Velocity | None:
    """The safe velocity between these two that is nearest to `wanted`, if there is one."""

    def is_safe(velocity: Velocity) -> bool:
        return scene.stop_after(steering, offset_m, velocity, period_s + _SPARE_S)[0]

    if is_safe(wanted):
        return wanted
    if not is_safe(braking):
        return None
    for _ in range(_HALVINGS):
        middle = Velocity(*((a + b) / 2 for a, b in zip(wanted, braking, strict=True)))
        wanted, braking = (wanted, middle) if is_safe(middle) else (middle, braking)
    return braking
