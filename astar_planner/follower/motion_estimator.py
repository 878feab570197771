"""How late the base answers, learned from commands and poses, and so where the robot will be.

Steering from that predicted pose hides the delay from the steering law, as in a Smith predictor.
"""

from __future__ import annotations

import math
from itertools import product

import numpy as np

from astar_planner.common.arrays import Floats
from astar_planner.follower.commands import CommandHistory
from astar_planner.follower.velocity import Velocity
from astar_planner.geometry.pose import Pose, wrap_angle

# Each model is a delay and a lag, in seconds.
_MODELS = np.array([*product(np.arange(0, 0.51, 0.05), (0, 0.1, 0.2, 0.35))])
_FIRST_GUESS_S = 0.3, 0.1
# The evidence against a model is in square metres times seconds. Its cap lets a model recover.
_WEIGHT_OF_GUESS, _MOST_EVIDENCE = 1e-5, 2e-3
_ERROR_FADES_S, _NOISE_FADES_S, _SMOOTHING_S = 0.5, 1.0, 0.8
_GRIP_BOUNDS, _WEIGHT_OF_FULL_GRIP, _MOST_WEIGHT_OF_GRIP = (0.7, 1.15), 0.01, 5.0
_METRES_PER_RADIAN = 0.5
_JUMP_M, _JUMP_M_S = 0.05, 0.5
_OLDEST_STAMP_S = 2.0


class MotionEstimator:
    """Call `advance` and then `observe` before each command."""

    def __init__(self) -> None:
        self.unlearn()
        self.noise_m = self.noise_rad = 0.0  # the standard deviation of the pose's jitter
        # Dead reckoning from the commands alone, which no fault of localisation can disturb.
        self.odometry = Pose(0.0, 0.0)
        self._history = CommandHistory()
        self._now_s = self._stamp_s = -math.inf
        self._measured = self._smoothed = self._surprise = Pose(0.0, 0.0)

    @property
    def response_s(self) -> float:
        return self.delay_s + self.lag_s

    @property
    def pose(self) -> Pose:
        """Where the robot is now, without the jitter."""
        return self._smoothed.apply(self._motion(self._stamp_s, self._now_s))

    @property
    def coming(self) -> Pose:
        """The motion that the commands already sent have yet to make."""
        return self._motion(self._now_s, math.inf)

    def odometry_at(self, time_s: float) -> Pose:
        return self.odometry.apply(self._motion(time_s, self._now_s).inverse())

    def unlearn(self) -> None:
        """Go back to the cautious first guess."""
        self.delay_s, self.lag_s = _FIRST_GUESS_S
        self._evidence = _WEIGHT_OF_GUESS * np.abs(_MODELS - _FIRST_GUESS_S).sum(axis=1)
        # The recent motion by each model, and as observed. Then the sums that fit one to the other.
        self._modelled, self._observed = np.zeros((len(_MODELS), 3)), np.zeros(3)
        self._products, self._squares = np.full((2, len(_MODELS), 3), _WEIGHT_OF_FULL_GRIP)

    def advance(self, velocity: Velocity, elapsed_s: float, now_s: float) -> None:
        """`velocity` has been asked of the base for the last `elapsed_s`."""
        self._history.add(now_s - elapsed_s, now_s, velocity)
        self.odometry = self.odometry.apply(self._motion(self._now_s, now_s))
        self._now_s = now_s

    def observe(self, robot: Pose, stamp_s: float, learns: bool) -> None:
        since_s, elapsed_s = self._stamp_s, stamp_s - self._stamp_s
        if elapsed_s == 0 and robot == self._measured:
            return
        moved, self._measured, self._stamp_s = self._measured.inverse().apply(robot), robot, stamp_s
        expected = self._motion(since_s, stamp_s)
        surprise = expected.inverse().apply(moved)
        is_jump = surprise.distance_to((0, 0)) > _JUMP_M + _JUMP_M_S * elapsed_s + 6 * self.noise_m
        if is_jump or not 0 < elapsed_s < _OLDEST_STAMP_S:
            self._smoothed, self._modelled[:], self._observed[:] = robot, 0, 0
            return
        self._smooth(self._smoothed.apply(expected), surprise, elapsed_s)
        if learns:
            self._learn(self._history.motions(since_s, stamp_s, _MODELS), moved, elapsed_s)

    def _motion(self, from_s: float, until_s: float) -> Pose:
        return Pose(*self._history.motion(from_s, until_s, self.delay_s, self.lag_s))

    def _learn(self, motions: Floats, moved: Pose, elapsed_s: float) -> None:
        """Motions are summed before they are compared, so that the pose's jitter cancels."""
        fade = math.exp(-elapsed_s / _ERROR_FADES_S)
        self._modelled = fade * self._modelled + motions
        self._observed = fade * self._observed + moved
        # Wheels slip. Unless each model allows for that, it passes for a quick answer to braking.
        self._products += elapsed_s * self._modelled * self._observed
        self._squares += elapsed_s * self._modelled**2
        kept = np.minimum(_MOST_WEIGHT_OF_GRIP / self._squares, 1)  # the floor may change
        self._products, self._squares = kept * self._products, kept * self._squares
        errors = (self._products / self._squares).clip(
            *_GRIP_BOUNDS
        ) * self._modelled - self._observed
        evidence = self._evidence + elapsed_s * (errors**2 @ (1, 1, _METRES_PER_RADIAN**2))
        best = evidence.argmin()
        self._evidence = np.minimum(evidence - evidence[best], _MOST_EVIDENCE)
        self.delay_s, self.lag_s = _MODELS[best].tolist()

    def _smooth(self, expected: Pose, surprise: Pose, elapsed_s: float) -> None:
        """Believe at once what is too large to be jitter, and the rest only slowly."""
        last, self._surprise = self._surprise, surprise
        # A wrong model surprises steadily. Jitter makes the surprises differ, by these factors.
        share = min(elapsed_s / _NOISE_FADES_S, 1)
        self.noise_m += share * (surprise.distance_to(last) / 3 - self.noise_m)
        self.noise_rad += share * (abs(wrap_angle(surprise.yaw - last.yaw)) / 2 - self.noise_rad)

        slowly = min(elapsed_s / _SMOOTHING_S, 1)
        x, y, yaw = expected.inverse().apply(self._measured)
        shift = max(slowly, 1 - 4 * self.noise_m / (math.hypot(x, y) + 1e-12))
        turn = max(slowly, 1 - 3 * self.noise_rad / (abs(yaw) + 1e-12))
        self._smoothed = expected.apply(Pose(shift * x, shift * y, turn * yaw))
