"""Will the robot meet a mover? The planner's path, the follower and the fleet all ask this."""

from libc.math cimport exp, sqrt

import numpy as np

from astar_planner.geometry.body cimport corners_of, gap_to_body_m

# A prediction's error spreads with time, and faster for a velocity that is high or uncertain.
# These were fitted to recorded crowds.
cdef double SPREAD_M = 0.07, SPREAD_M_S = 0.01, SPREAD_PER_SIGMA = 0.15, SPREAD_PER_SPEED = 0.05
cdef double EARLY_S = 0.2  # a mover claims the floor just ahead of it too
cdef double WORSE_PER_M_S = 4, TWICE_AS_BAD_M = 0.15  # for driving into it, and for overlap
cdef double FAR_M = 1.5


cdef class Movers:
    """M x 6 movers, as in `Surroundings`, and the body of the robot among them."""

    def __init__(self, const double[:, :] movers, double radius_m, outline=None):
        if movers.shape[1] != 6:
            raise ValueError("Movers need six columns.")
        cdef Py_ssize_t i
        for i in range(movers.shape[0]):
            self.rows.push_back(Mover(
                movers[i, 0], movers[i, 1], movers[i, 2], movers[i, 3], movers[i, 4], movers[i, 5]
            ))
        self.radius_m, self.corners = radius_m, corners_of(outline)

    def __len__(self):
        return self.rows.size()

    def advance(self, double seconds):
        cdef size_t i
        for i in range(self.rows.size()):
            self.rows[i].x += seconds * self.rows[i].vx
            self.rows[i].y += seconds * self.rows[i].vy

    def keep_near(self, double x, double y, double within_m, double for_s):
        """Drop those that will not come this near to a place in that time."""
        cdef vector[Mover] kept
        cdef double dx, dy, seconds
        for mover in self.rows:
            dx, dy = x - mover.x, y - mover.y
            seconds = (dx * mover.vx + dy * mover.vy) / (mover.vx ** 2 + mover.vy ** 2 + 1e-9)
            seconds = min(max(seconds, 0), for_s)
            if (dx - seconds * mover.vx) ** 2 + (dy - seconds * mover.vy) ** 2 < within_m ** 2:
                kept.push_back(mover)
        self.rows = kept

    def cover(self, const double[:, ::1] points, double spare_m):
        """Which of N x 2 points lie on a mover, or this near to one."""
        result = np.zeros(points.shape[0], bool)
        cdef unsigned char[::1] is_covered = result
        cdef double reach_m2
        cdef Py_ssize_t i
        for mover in self.rows:
            reach_m2 = (mover.radius_m + spare_m) ** 2
            for i in range(points.shape[0]):
                is_covered[i] |= (
                    (points[i, 0] - mover.x) ** 2 + (points[i, 1] - mover.y) ** 2 < reach_m2
                )
        return result

    def risks(self, const double[:] times_s, const double complex[:] places):
        """N x M: the risk from each mover to a disc that is at each of N places at its time."""
        result = np.empty((min(times_s.shape[0], places.shape[0]), self.rows.size()))
        cdef double[:, ::1] risks = result
        cdef Passing robot
        cdef Py_ssize_t i, j
        for i in range(risks.shape[0]):
            robot = Passing(times_s[i], places[i].real, places[i].imag, 1, 0, 0, 0)
            for j in range(risks.shape[1]):
                risks[i, j] = self.meeting(&self.rows[j], &robot).risk
        return result

    def risks_along(
        self, const double[:, :] path, double speed_m_s, const double[:] times_s, double late_s
    ):
        """At each of these rising times, the worst risk to a disc that drives along a path at a
        steady speed, whether on time or this late. There is none once it has arrived."""
        result = np.zeros(times_s.shape[0])
        cdef double[::1] risks = result
        cdef double dx, dy, share, step_m, along_m = 0
        cdef Passing robot
        cdef Py_ssize_t i = 0, at
        for at in range(path.shape[0] - 1):
            dx, dy = path[at + 1, 0] - path[at, 0], path[at + 1, 1] - path[at, 1]
            step_m = sqrt(dx * dx + dy * dy)
            while i < times_s.shape[0] and speed_m_s * times_s[i] < along_m + step_m:
                share = (speed_m_s * times_s[i] - along_m) / step_m
                robot = Passing(0, path[at, 0] + share * dx, path[at, 1] + share * dy, 1, 0, 0, 0)
                for mover in self.rows:
                    for robot.time_s in (times_s[i], times_s[i] + late_s):
                        risks[i] = max(risks[i], self.meeting(&mover, &robot).risk)
                i += 1
            along_m += step_m
        return result

    cdef Meeting meeting(self, Mover* mover, Passing* robot) noexcept:
        """The mover keeps its velocity, with a Gaussian error that grows with time."""
        cdef double time_s = robot.time_s
        cdef double x = mover.x + time_s * mover.vx - robot.x
        cdef double y = mover.y + time_s * mover.vy - robot.y
        cdef double apart_m = x * x + y * y, far_m = self.radius_m + mover.radius_m + FAR_M
        if not apart_m < far_m * far_m:
            return Meeting(FAR_M, 0, 0, 0)
        apart_m = sqrt(apart_m) + 1e-9
        cdef Meeting meeting = Meeting(
            gap_m(self, robot, x, y) - mover.radius_m,
            (robot.vx * x + robot.vy * y) / apart_m,
            (mover.vx * x + mover.vy * y) / apart_m,
            0,
        )
        cdef double early_m = gap_m(self, robot, x + EARLY_S * mover.vx, y + EARLY_S * mover.vy)
        cdef double least_m = min(meeting.gap_m, early_m - mover.radius_m)
        cdef double speed_m_s = sqrt(mover.vx * mover.vx + mover.vy * mover.vy)
        cdef double spread_m = SPREAD_M + time_s * (
            SPREAD_M_S + SPREAD_PER_SIGMA * mover.sigma_m_s + SPREAD_PER_SPEED * speed_m_s
        )
        if least_m < 3.5 * spread_m:
            meeting.risk = exp(-(max(least_m, 0) / spread_m) ** 2 / 2)
            meeting.risk *= (1 - min(least_m, 0) / TWICE_AS_BAD_M) * SPREAD_M / spread_m
            meeting.risk *= 1 + WORSE_PER_M_S * max(meeting.towards_m_s, 0)
        return meeting


cdef inline double gap_m(Movers movers, Passing* robot, double x, double y) noexcept:
    cdef double c = robot.cos_yaw, s = robot.sin_yaw
    return gap_to_body_m(movers.corners, movers.radius_m, c * x + s * y, c * y - s * x)
