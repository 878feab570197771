"""Recent commands and moves, and what a base with given traits would make of those commands.

A command is delayed, cut by the wheels' dead band and speed cap, and then passes through a
first-order lag. A car's curvature follows at the rate at which it steers.
"""

from libc.math cimport INFINITY, cos, exp, fabs, hypot, sin
from libcpp.deque cimport deque

import numpy as np

cdef double SETTLES_S = 2.5  # after this long, a command has had its whole effect
cdef double STEP_S = 0.05, FADES_S = 0.5, STANDS_M_S = 1e-3
cdef size_t MOVES_KEPT = 150, COMMANDS_KEPT = 3000


cdef struct Traits:  # as in traits.Traits
    double response_s, lag_s, lasts_s, dead_band_m_s, half_track_m, cap_m_s, steering_per_m_s
    double speed_gain, turn_gain, pivot_m


cdef struct Stretch:  # of time, with a command's velocity or a move's displacement
    double from_s, until_s, ahead, turn, left


cdef struct Motors:
    double time_s, ahead, turn, left, curvature
    size_t next_command


cdef class MotorLog:
    cdef deque[Stretch] commands, moves
    cdef bint is_differential

    def __init__(self, bint is_differential):
        self.is_differential = is_differential

    def __len__(self):
        return self.moves.size()

    def add_command(self, double time_s, velocity):
        if any(velocity) or (self.commands.size() and is_motion(self.commands.back())):
            self.commands.push_back(Stretch(time_s, time_s, velocity[0], velocity[1], velocity[2]))
        if self.commands.size() > COMMANDS_KEPT:
            self.commands.pop_front()
            while self.moves.size() and self.moves[0].from_s < self.commands[0].from_s + SETTLES_S:
                self.moves.pop_front()

    def add_move(self, double from_s, double until_s, moved):
        """Standing for want of commands is left out, or it would push out all that was learned."""
        if self.commands.empty():
            return
        if not is_motion(self.commands.back()) and self.commands.back().from_s < from_s - 1:
            return
        cdef double x = moved[0], y = moved[1], c = cos(moved[2] / 2), s = sin(moved[2] / 2)
        self.moves.push_back(Stretch(from_s, until_s, c * x + s * y, moved[2], c * y - s * x))
        if self.moves.size() > MOVES_KEPT:
            self.moves.pop_front()

    def forget_moves_after(self, double time_s):
        while self.moves.size() and self.moves.back().until_s > time_s:
            self.moves.pop_back()

    def motion(self, traits, double from_s, double until_s, double stop_s=INFINITY):
        """x, y and yaw in the robot's frame at `from_s`, if commands cease at `stop_s`, and a
        car's curvature by then."""
        cdef Traits base = traits_of(traits)
        cdef Motors motors = self.motors_at(&base, from_s)
        cdef double x = 0, y = 0, yaw = 0, c, s
        cdef Stretch step
        until_s = min(until_s, stop_s + SETTLES_S, from_s + 60)
        while from_s < until_s:
            from_s = min(from_s + 2 * STEP_S, until_s)
            step = self.run(&base, &motors, from_s, stop_s)
            step.ahead, step.turn = base.speed_gain * step.ahead, base.turn_gain * step.turn
            step.left = base.speed_gain * step.left - base.pivot_m * step.turn
            c, s, yaw = cos(yaw + step.turn / 2), sin(yaw + step.turn / 2), yaw + step.turn
            x, y = x + c * step.ahead - s * step.left, y + s * step.ahead + c * step.left
        return x, y, yaw, base.turn_gain / base.speed_gain * motors.curvature

    def products(self, candidates):
        """For each of N traits, the 6 x 6 sums of products that a least-squares fit of the gains
        needs: of ahead, turn and left as modelled with no gains, and then as observed.

        Each is first summed over the last moment, so that the pose's jitter cancels.
        """
        result = np.zeros((len(candidates), 6, 6))
        cdef double[:, :, ::1] sums = result
        cdef double[6] recent
        cdef double fade, last_s
        cdef Py_ssize_t n, i, j
        cdef Traits base
        cdef Motors motors
        cdef Stretch move, step
        for n in range(sums.shape[0]):
            base, last_s = traits_of(candidates[n]), -INFINITY
            for move in self.moves:
                if move.from_s != last_s:
                    motors, recent = self.motors_at(&base, move.from_s), [0, 0, 0, 0, 0, 0]
                step, last_s = self.run(&base, &motors, move.until_s, INFINITY), move.until_s
                fade = FADES_S / (FADES_S + move.until_s - move.from_s)
                recent = [
                    fade * recent[0] + step.ahead, fade * recent[1] + step.turn,
                    fade * recent[2] + step.left, fade * recent[3] + move.ahead,
                    fade * recent[4] + move.turn, fade * recent[5] + move.left,
                ]
                for i in range(6):
                    for j in range(6):
                        sums[n, i, j] += recent[i] * recent[j]
        return result

    cdef Motors motors_at(self, Traits* base, double time_s) noexcept:
        """It begins before the last stop, since a car's wheels stay as they were left."""
        cdef size_t low = 0, high = self.commands.size(), middle
        while low < high:
            middle = (low + high) // 2
            if self.commands[middle].from_s < time_s - SETTLES_S:
                low = middle + 1
            else:
                high = middle
        cdef Motors motors = Motors(-INFINITY, 0, 0, 0, 0, low - min(low, <size_t> 2))
        self.run(base, &motors, time_s, INFINITY)
        return motors

    cdef Stretch run(self, Traits* base, Motors* motors, double until_s, double stop_s) noexcept:
        """Advance the motors to a time, and return their travel. Their clock runs a delay late."""
        cdef double lag_s = min(base.lag_s, base.response_s), end_s, seconds, kept, ahead, bend
        cdef Stretch wanted, travel = Stretch(0, 0, 0, 0, 0)
        cdef size_t count = self.commands.size()
        cdef bint steers = base.steering_per_m_s < INFINITY
        until_s -= base.response_s - lag_s
        while motors.time_s < until_s:
            end_s, wanted = until_s, Stretch(0, 0, 0, 0, 0)
            while motors.next_command < count:
                if self.commands[motors.next_command].from_s > motors.time_s:
                    end_s = min(end_s, self.commands[motors.next_command].from_s)
                    break
                motors.next_command += 1
            if motors.next_command:
                wanted = self.answer(base, self.commands[motors.next_command - 1])
                wanted.until_s = min(wanted.from_s + base.lasts_s, stop_s)
                if motors.time_s < wanted.until_s:
                    end_s = min(end_s, wanted.until_s)
                else:
                    wanted = Stretch(0, 0, 0, 0, 0)
            if steers and fabs(wanted.ahead) > STANDS_M_S:
                bend = wanted.turn / wanted.ahead - motors.curvature
                if fabs(bend) > 1e-9 and motors.time_s + STEP_S > motors.time_s:
                    end_s = min(end_s, motors.time_s + STEP_S)
                kept = base.steering_per_m_s * (end_s - motors.time_s)
                motors.curvature += min(max(bend, -kept), kept)
            seconds, motors.time_s = min(end_s - motors.time_s, 1e9), end_s
            kept = exp(-seconds / lag_s) if seconds < 20 * lag_s else 0
            ahead = lagged(&motors.ahead, wanted.ahead, seconds, lag_s, kept)
            bend = lagged(&motors.turn, wanted.turn, seconds, lag_s, kept)
            travel.left += lagged(&motors.left, wanted.left, seconds, lag_s, kept)
            travel.turn += ahead * motors.curvature if steers else bend
            travel.ahead += ahead
        return travel

    cdef Stretch answer(self, Traits* base, Stretch command) noexcept:
        """The velocity at which a command would settle."""
        cdef double rim = command.turn * base.half_track_m, right, left
        if self.is_differential and base.dead_band_m_s:
            right, left = command.ahead + rim, command.ahead - rim
            right *= fabs(right) >= base.dead_band_m_s
            left *= fabs(left) >= base.dead_band_m_s
            command.ahead, command.turn = (right + left) / 2, (right - left) / 2 / base.half_track_m
        elif base.dead_band_m_s:
            if hypot(command.ahead, command.left) + fabs(rim) < base.dead_band_m_s:
                command.ahead = command.turn = command.left = 0
        rim = fabs(command.ahead) + fabs(command.turn) * base.half_track_m
        if rim > base.cap_m_s:
            command.ahead *= base.cap_m_s / rim
            command.turn *= base.cap_m_s / rim
        return command


cdef inline double lagged(
    double* speed, double wanted, double seconds, double lag_s, double kept
) noexcept:
    """Bring a speed nearer to the wanted one, and return the travel meanwhile."""
    cdef double excess = speed[0] - wanted
    speed[0] = wanted + kept * excess
    return wanted * seconds + excess * lag_s * (1 - kept)


cdef inline bint is_motion(Stretch command) noexcept:
    return command.ahead != 0 or command.turn != 0 or command.left != 0


cdef Traits traits_of(row) except *:
    return Traits(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8], row[9])
