# Poses in grid coordinates, and their passage to and from N x 3 arrays.

from libc.math cimport M_PI, remainder
from libc.string cimport memcpy
from libcpp.vector cimport vector


cdef struct Pose:
    double x, y, yaw


cdef inline double wrapped(double angle) noexcept nogil:
    return angle if -M_PI <= angle <= M_PI else remainder(angle, 2 * M_PI)


cdef inline Pose blend(Pose a, Pose b, double fraction) noexcept nogil:
    return Pose(
        a.x + fraction * (b.x - a.x),
        a.y + fraction * (b.y - a.y),
        a.yaw + fraction * wrapped(b.yaw - a.yaw),
    )


cdef inline vector[Pose] poses_from(array) except *:
    if array.ndim != 2 or array.shape[1] != 3 or len(array) == 0:
        raise ValueError("Poses are one or more rows of x, y and yaw.")
    cdef bytes raw = array.astype(float, copy=False).tobytes()
    cdef vector[Pose] poses = vector[Pose](len(array))
    memcpy(poses.data(), <const char*>raw, len(raw))
    return poses


cdef inline bytes bytes_of(const vector[Pose]& poses):
    return (<const char*>poses.const_data())[:poses.size() * sizeof(Pose)]
