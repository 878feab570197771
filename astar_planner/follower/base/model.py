"""One model of the base, learned from commands and the poses that follow them."""

from __future__ import annotations

import math
from itertools import cycle
from typing import NamedTuple

import numpy as np

from astar_planner.follower.base.motor_log import MotorLog
from astar_planner.follower.base.traits import (
    BOUNDS,
    CANDIDATES,
    CAR_BOUNDS,
    WIDEST_DEAD_BAND_M_S,
    Traits,
    fit_gain,
    fit_trait,
)
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose, wrap_angle

_MOVE_S = 0.099  # the shortest move that is logged; one trait is fitted in each such time
_FEW_MOVES = 50  # with fewer, a fit is cheap and there is much to learn, so more are made
_NEARBY_S = np.array([-0.03, -0.01, 0.01, 0.03])
_JUMP_M, _JUMP_M_S, _LONGEST_GAP_S = 0.05, 0.5, 2.0
_NOISE_FADES_S = 1.0
_STEERS_FASTER = 1.5  # at most, from one fit to the next
# The base has stalled if it makes under this share of a motion that lasts and goes far enough.
_STALLED_SHARE, _TRIAL_S, _TRIAL_M, _TRIAL_NOISES = 0.25, 0.6, 0.01, 8


class BaseReport(NamedTuple):
    """Each is None until the motion has shown it."""

    response_s: float | None  # from a step in the command to 63% of the answer
    speed_gain: float | None
    turn_gain: float | None
    dead_band_m_s: float | None
    dead_band_rad_s: float | None
    top_speed_m_s: float | None  # the highest that it has held for over a second
    speed_cap_m_s: float | None  # only if faster commands brought no more
    pivot_m: float | None
    steering_per_m_s: float | None


class BaseModel:
    """Give it commands and poses in order of time, on one clock."""

    def __init__(self, motion_model: str = "differential") -> None:
        self.traits = Traits()
        self.is_stalled = False  # by an emergency stop, dead motors or a frozen pose
        self.noise_m = self.noise_rad = 0.0  # the standard deviation of the pose's jitter
        self.is_differential = motion_model == "differential"
        self._log = MotorLog(self.is_differential)
        names = [name for name in Traits._fields if motion_model == "car" or "steering" not in name]
        self._bounds = CAR_BOUNDS if motion_model == "car" else BOUNDS
        self._next_trait = cycle(names)
        self._known: set[str] = set()
        self._fastest_command_m_s = self._held_m_s = self._stretch_m_s = 0.0
        self._surprise = Pose(0.0, 0.0)
        # The time and pose of the latest observation, and of the start of each span of time.
        self._last = self._move = self._trial = self._stretch = -math.inf, Pose(0.0, 0.0)
        # The time and traits at the start of this trial, and of the last one that was passed.
        self._before = self._trusted = -math.inf, self.traits, frozenset(self._known)

    def __str__(self) -> str:
        return "\n".join(
            f"{name}: {'unknown' if value is None else format(value, '.3g')}"
            for name, value in self.report()._asdict().items()
        )

    def report(self) -> BaseReport:
        traits = self.traits

        def known(name: str, factor: float = 1.0) -> float | None:
            value = factor * getattr(traits, name)
            return round(value, 3) if name in self._known and value < math.inf else None

        return BaseReport(
            known("response_s"),
            known("speed_gain"),
            known("turn_gain"),
            known("dead_band_m_s"),
            known("dead_band_m_s", 1 / traits.half_track_m) if self.is_differential else None,
            round(float(self._held_m_s), 3) if self._held_m_s > _TRIAL_M / _TRIAL_S else None,
            known("cap_m_s", traits.speed_gain),
            known("pivot_m"),
            known("steering_per_m_s"),
        )

    # Predicting

    def motion(self, from_s: float, until_s: float) -> Pose:
        return Pose(*self._log.motion(self.traits, from_s, until_s)[:3])

    def coming(self, now_s: float) -> tuple[Pose, float]:
        """The motion that the commands sent so far have yet to make, and a car's last curvature."""
        x, y, yaw, curvature = self._log.motion(self.traits, now_s, math.inf, now_s)
        return Pose(x, y, yaw), curvature

    @property
    def visible_m(self) -> float:
        """The least motion that shows through the pose's jitter."""
        return _TRIAL_M + _TRIAL_NOISES * self.size_m((self.noise_m, 0, self.noise_rad))

    def size_m(self, motion: tuple[float, float, float]) -> float:
        return math.hypot(motion[0], motion[1], self.traits.half_track_m * motion[2])

    # Learning

    def command(self, time_s: float, velocity: Velocity) -> None:
        if math.isfinite(time_s + sum(velocity)):
            self._log.add_command(time_s, velocity)
            self._fastest_command_m_s = max(self._fastest_command_m_s, abs(velocity[0]))

    def observe(self, time_s: float, pose: Pose, learns: bool = True) -> bool:
        """Returns whether the pose follows on from the last one, with no jump and no long gap."""
        (last_s, last), now = self._last, (time_s, pose)
        if not math.isfinite(time_s + sum(pose)):
            return False
        self._last, elapsed_s = now, time_s - last_s
        if not 0 < elapsed_s < _LONGEST_GAP_S:
            self._move = self._trial = self._stretch = now
            return False
        expected = Pose(0.0, 0.0) if self.is_stalled else self.motion(last_s, time_s)
        surprise = expected.inverse().apply(last.inverse().apply(pose))
        is_jump = math.hypot(*surprise[:2]) > _JUMP_M + _JUMP_M_S * elapsed_s + 6 * self.noise_m
        self._measure_speed(time_s, pose)
        if not is_jump:
            self._measure_noise(surprise, elapsed_s)
        if is_jump or self.is_stalled or not learns:
            self._move = now
        elif (moved_s := time_s - self._move[0]) >= _MOVE_S:
            self._log.add_move(self._move[0], time_s, self._move[1].inverse().apply(pose))
            self._move = now
            for _ in range(
                min(
                    int(moved_s / _MOVE_S) + _FEW_MOVES // (len(self._log) or 999),
                    len(Traits._fields),
                )
            ):
                self._fit(next(self._next_trait))
        if learns:
            self._judge_trial(time_s, pose)
        else:
            self._trial = now
        return not is_jump

    def _measure_speed(self, time_s: float, pose: Pose) -> None:
        """A speed is held if it lasts for two stretches, which no jump of the pose does."""
        if (lasted_s := time_s - self._stretch[0]) >= _TRIAL_S:
            speed_m_s = self._stretch[1].distance_to(pose) / lasted_s
            self._held_m_s = max(self._held_m_s, min(speed_m_s, self._stretch_m_s))
            self._stretch, self._stretch_m_s = (time_s, pose), speed_m_s

    def _measure_noise(self, surprise: Pose, elapsed_s: float) -> None:
        """A wrong model surprises steadily. Jitter makes the surprises differ, by these factors."""
        last, self._surprise = self._surprise, surprise
        share = min(elapsed_s, _MOVE_S) / _NOISE_FADES_S
        self.noise_m += share * (surprise.distance_to(last) / 3 - self.noise_m)
        self.noise_rad += share * (abs(wrap_angle(surprise.yaw - last.yaw)) / 2 - self.noise_rad)

    def _fit(self, name: str) -> None:
        if name in CANDIDATES:
            values = np.array(CANDIDATES[name], float)
            if name == "response_s":
                values = np.append(values, np.abs(self.traits.response_s + _NEARBY_S)).round(2)
            if name == "cap_m_s":
                scale_m_s = min(self.traits.cap_m_s, self._fastest_command_m_s + 1e-9)
                values = np.maximum(values * scale_m_s, 2 * WIDEST_DEAD_BAND_M_S)
            if name == "steering_per_m_s":  # gentle steering would fit any faster rate too
                values = np.minimum(values, _STEERS_FASTER * self.traits.steering_per_m_s)
            self.traits, is_known = fit_trait(self._log, self.traits, name, values, self._bounds)
        else:
            self.traits, is_known = fit_gain(self._log, self.traits, name, self._bounds)
        if is_known:
            self._known.add(name)

    def _judge_trial(self, time_s: float, pose: Pose) -> None:
        """Whether the base moves as it used to. If not, what it has taught since is wrong."""
        began_s, start = self._trial

        def expected_m(**other: float) -> float:
            traits = self._trusted[1]._replace(
                dead_band_m_s=self.traits.dead_band_m_s,
                half_track_m=self.traits.half_track_m,
                **other,
            )
            return self.size_m(self._log.motion(traits, began_s, time_s)[:3])

        # It may answer sooner than the model says, both in setting off and in stopping.
        late_m, soon_m = expected_m(), expected_m(response_s=0, lag_s=0)
        due_m = late_m if self.is_stalled else min(late_m, soon_m)
        made = start.inverse().apply(pose)
        has_moved, lasted_s = self.size_m(made) >= _STALLED_SHARE * due_m, time_s - began_s
        is_long_enough = lasted_s >= _TRIAL_S or (has_moved and self.is_stalled)
        if is_long_enough and due_m >= self.visible_m * (0.9 if self.is_stalled else 2):
            if not (has_moved or self.is_stalled):  # a dead band may yet explain it
                self._fit("dead_band_m_s")
                self._fit("half_track_m")
                if expected_m() < 2 * self.visible_m:
                    return
            self.is_stalled = not has_moved
            self._trusted = self._before if has_moved else self._trusted
            if self.is_stalled:
                self._log.forget_moves_after(self._trusted[0])
                self.traits, self._known = self._trusted[1], set(self._trusted[2])
        elif max(late_m, soon_m) > 1e-4 and lasted_s < 10 * _TRIAL_S:
            return
        self._trial = time_s, pose
        self._before = time_s, self.traits, frozenset(self._known)
