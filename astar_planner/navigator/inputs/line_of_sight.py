"""Whether the robot can see the way that it is to drive, and turning on the spot to find out."""

from __future__ import annotations

import math

import numpy as np

from astar_planner.geometry.pose import Pose, wrap_angle
from astar_planner.navigator.decision import Decision, State
from astar_planner.perception.perception import Perception
from astar_planner.perception.sensor.sectors import Sight

_TURN_RAD = np.linspace(0, 2.5, 26)
# The turn is laid out afresh once the robot has rolled or turned this far.
_ROLLED_M, _TURNED_RAD = 0.05, 1.0
# The farthest that the robot backs with no sensor behind: enough to take a cart out of its bay.
_UNSEEN_REVERSE_M = 2.0
_BEND_M = 1.0  # how far along the path it must be able to see
_CAUSES = {
    Sight.COVERED: "is stopped at the sensor in the direction of travel. Uncover the lidar.",
    Sight.DEAD: "has no returns in the direction of travel, where there are things to see. "
    "Check that the lidar spins, and that nothing covers it.",
    Sight.SUSPECT: "has no returns in the direction of travel, where it should see something.",
}


class LineOfSight:
    def __init__(self, perception: Perception) -> None:
        self._sensors, self._poses = perception.sensors, perception.poses
        self._turn: Decision | None = None
        self._looked_from = Pose(math.inf, math.inf)

    def may_reverse_m(self) -> float:
        """Along the trail."""
        sees = any(m.sees(math.pi) and m.has_worked(math.pi) for m in self._sensors.values())
        return math.inf if sees else _UNSEEN_REVERSE_M

    def refusal_to_reverse(self, length_m: float) -> Decision | None:
        models = self._sensors.values()
        if length_m <= _UNSEEN_REVERSE_M or not models or any(m.faces(math.pi) for m in models):
            return None
        return Decision(
            State.BLIND,
            f"The path reverses for {length_m:.1f} m, but no sensor looks behind. Add one, or "
            "choose a goal that the robot can drive forwards to.",
        )

    def instead_of(self, path: Decision, can_turn: bool) -> Decision | None:
        """A stop or a turn on the spot, if the robot cannot see where this path leads."""
        if path.status is State.BACKING_OUT:  # the trail needs no view behind
            return self.decision(0.0, can_turn)
        return self.decision(path.bearing(), can_turn) or self._look_round_bend(path, can_turn)

    def decision(self, bearing: float, can_turn: bool) -> Decision | None:
        """The same for driving along this bearing."""
        sights = self._impaired(bearing)
        if not sights:
            return None
        sensor = max(sights, key=lambda name: sights[name].value)
        message = f"The scan on '{sensor}' {_CAUSES[sights[sensor]]}"
        if sights[sensor] is not Sight.SUSPECT:
            return Decision(State.BLIND, message)
        if not can_turn:
            return Decision(State.BLIND, f"{message} Check the lidar, and that the map is right.")
        return self._turning(f"{message} Turning to find out whether it works.", side=1)

    def _look_round_bend(self, path: Decision, can_turn: bool) -> Decision | None:
        """The floor on a bend lies to the side until the body reaches it. If the beams there have
        failed, the robot turns those that work towards it, every short way."""
        robot = self._poses.latest
        if path.is_stop or robot is None:
            return None
        bearing = wrap_angle(path.bearing(_BEND_M) + path.poses[0, 2] - robot.yaw)
        failed = [name for name, model in self._sensors.items() if model.has_failed(bearing)]
        if not failed:
            self._looked_from = robot
        if robot.distance_to(self._looked_from) < _BEND_M / 2:
            return None
        side = "left" if bearing > 0 else "right"
        message = f"The scan on '{failed[0]}' has failed on the {side}, where the path bends."
        if not can_turn:
            return Decision(State.BLIND, f"{message} Check the lidar.")
        return self._turning(f"{message} Turning to look there.", math.copysign(1, bearing))

    def _turning(self, message: str, side: float) -> Decision:
        robot, turn = self._poses.latest, self._turn
        assert robot
        if not turn or turn.message != message or _has_left(robot, Pose(*turn.poses[0].tolist())):
            poses = robot + np.outer(_TURN_RAD, (0, 0, side))
            turn = self._turn = Decision(State.LOOKING, message, poses, hash(robot), False)
        return turn

    def failure(self) -> Decision | None:
        """With no way to drive, only a sensor that has surely failed ahead is at fault. A sector
        that has never worked may be how the lidar is mounted."""
        for name, sight in self._impaired(0.0).items():
            model = self._sensors[name]
            has_failed = model.has_worked(0.0) or not model.has_worked()
            if sight is Sight.COVERED or (sight is Sight.DEAD and has_failed):
                return Decision(State.BLIND, f"The scan on '{name}' {_CAUSES[sight]}")
        return None

    def remarks(self) -> list[str]:
        return [
            f"The scan on '{name}' has never had a return ahead, so check its mounting."
            for name, sight in self._impaired(0.0).items()
            if sight is Sight.DEAD and not self._sensors[name].has_worked(0.0)
        ]

    def _impaired(self, bearing: float) -> dict[str, Sight]:
        """Where the robot's own body has always hidden one lidar's view, another may stand in."""
        models = self._sensors.values()
        return {
            name: sight
            for name, model in self._sensors.items()
            if (sight := model.sight(bearing)) is not Sight.CLEAR
            and (model.has_worked(bearing) or not any(m.sees(bearing) for m in models))
        }


def _has_left(robot: Pose, start: Pose) -> bool:
    return (
        robot.distance_to(start) > _ROLLED_M or abs(wrap_angle(robot.yaw - start.yaw)) > _TURNED_RAD
    )
