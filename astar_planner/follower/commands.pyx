"""The latest commands, and the motion that they make on a base that answers late."""

from libc.math cimport cos, exp, sin
from libcpp.vector cimport vector

import numpy as np

cdef double KEPT_S = 3
cdef double FADED_LAGS = 6  # after this many time constants a command has had its whole effect


cdef struct Command:
    double from_s, until_s, forward_m_s, turn_rad_s, left_m_s


cdef class CommandHistory:
    """A base is modelled by a delay, and then a first-order lag."""

    cdef vector[Command] commands

    def add(self, double from_s, double until_s, velocity):
        forward_m_s, turn_rad_s, left_m_s = velocity
        if forward_m_s or turn_rad_s or left_m_s:
            self.commands.push_back(Command(from_s, until_s, forward_m_s, turn_rad_s, left_m_s))
        while self.commands.size() and self.commands[0].until_s < until_s - KEPT_S:
            self.commands.erase(self.commands.begin())

    def motion(self, double from_s, double until_s, double delay_s, double lag_s):
        """(x, y, yaw) in the robot's frame at `from_s`, if no more commands come."""
        return self.integrate(from_s - delay_s, until_s - delay_s, lag_s)

    def motions(self, double from_s, double until_s, const double[:, ::1] models):
        """The same for each of N rows of a delay and a lag: N x 3."""
        result = np.empty((models.shape[0], 3))
        cdef double[:, ::1] rows = result
        cdef Py_ssize_t i
        for i in range(models.shape[0]):
            rows[i, 0], rows[i, 1], rows[i, 2] = self.integrate(
                from_s - models[i, 0], until_s - models[i, 0], models[i, 1]
            )
        return result

    cdef (double, double, double) integrate(
        self, double from_s, double until_s, double lag_s
    ) noexcept:
        cdef double x = 0, y = 0, yaw = 0, seconds, ahead, left, midway
        cdef Command command
        for command in self.commands:
            seconds = still_due_s(command, from_s, lag_s) - still_due_s(command, until_s, lag_s)
            if seconds > 0:
                ahead, left = command.forward_m_s * seconds, command.left_m_s * seconds
                midway = yaw + command.turn_rad_s * seconds / 2
                x += ahead * cos(midway) - left * sin(midway)
                y += ahead * sin(midway) + left * cos(midway)
                yaw += command.turn_rad_s * seconds
        return x, y, yaw


cdef inline double still_due_s(Command command, double time_s, double lag_s) noexcept:
    """How many of a command's seconds have yet to take effect."""
    return (
        faded_s(time_s - command.until_s, lag_s) - faded_s(time_s - command.from_s, lag_s)
        + max(command.until_s - max(command.from_s, time_s), 0)
    )


cdef inline double faded_s(double age_s, double lag_s) noexcept:
    if age_s <= 0:
        return lag_s
    return lag_s * exp(-age_s / lag_s) if age_s < FADED_LAGS * lag_s else 0
