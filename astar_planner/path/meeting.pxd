from libcpp.vector cimport vector

from astar_planner.geometry.body cimport Point


cdef struct Mover:  # a row of Surroundings.movers
    double x, y, vx, vy, radius_m, sigma_m_s


cdef struct Passing:  # the robot at one moment of a path in time
    double time_s, x, y, cos_yaw, sin_yaw, vx, vy


cdef struct Meeting:
    double gap_m  # to where the mover is expected then
    double towards_m_s, away_m_s  # the robot's speed towards it, and its own speed away
    double risk  # 1 for a certain touch of a standing robot


cdef class Movers:
    cdef vector[Mover] rows
    cdef vector[Point] corners
    cdef double radius_m
    cdef Meeting meeting(self, Mover* mover, Passing* robot) noexcept
