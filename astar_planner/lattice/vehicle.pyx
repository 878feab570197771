"""What a robot can drive, and at what cost. Poses are in grid coordinates, lengths in cells."""

import numpy as np

from libc.math cimport INFINITY, NAN, cos, fabs, hypot, isfinite, isnan, sin
from libcpp.vector cimport vector

from astar_planner.costmap.cost_grid cimport LETHAL
from astar_planner.lattice.body cimport Body, weight_of
from astar_planner.lattice.curves cimport Curve, fit, sample, sample_slide, steps_for
from astar_planner.lattice.poses cimport Pose, blend, bytes_of, poses_from, wrapped
from astar_planner.search.core.line_of_sight cimport Point
from astar_planner.search.core.moves cimport passable
from astar_planner.search.core.space cimport SearchSpace

from astar_planner.lattice.shapes import convex_pieces, feelers

# How near, in cells, counts as touching. A recheck allows more than a plan, so that rounding on
# the way to metres and back never fails a path.
PLANNING_MARGIN = 1e-4
cdef double RECHECK_MARGIN = 1e-5
cdef double HALO_M = 0.04
cdef double STANDING = 1e-7  # a shorter step has no direction
# The effort added for each cell driven backwards and sideways.
cdef double BACKWARDS = 1.0, SIDEWAYS = 0.75

cdef enum Measure:
    EFFORT
    ROUGH_COST  # without crowding, which takes a sweep: a lower bound
    COST


cdef class Vehicle:
    """A body and its motion model on one costmap.

    Effort is distance, plus charges for turning, for not facing the way and for changing gear.
    Cost is effort times the weight of the worst cell under the origin and the feelers. Those
    miss a corner that grazes a wall, so `crowding` adds to the weight while the halo touches one.
    """

    cdef SearchSpace space
    cdef readonly Body body  # with its padding
    cdef readonly Body halo
    cdef Body bare
    cdef readonly object feelers
    cdef vector[Point] _feelers
    cdef readonly bint pivots, slides
    cdef readonly tuple gears  # for each that it has, whether that is reverse
    cdef readonly double radius  # of every arc
    cdef readonly double gear_effort, lead_out_length, crowding
    cdef double turn_effort, planning_margin

    def __init__(self, SearchSpace space not None):
        settings, scale = space.settings, 1 / space.resolution_m
        margin_m = settings.margin_m(space.resolution_m)
        self.space, self.planning_margin = space, PLANNING_MARGIN
        self.bare, self.body, self.halo = [
            Body(space, [piece * scale for piece in convex_pieces(settings, grown_m)])
            for grown_m in (0, margin_m, margin_m + HALO_M)
        ]
        self.crowding = settings.cost_weight
        self.feelers = feelers(settings) * scale
        for x, y in self.feelers:
            self._feelers.push_back(Point(x, y))
        self.pivots = settings.motion_model != "car"
        self.slides = settings.motion_model == "omnidirectional"
        self.gears = (False,)
        if settings.allow_reversing and not self.slides:
            self.gears = (False, True)
        size = max(self.bare.reach, 2.0)
        # Wider than a car's limit, so that a follower has some steering left to correct with.
        self.radius = size if self.pivots else settings.min_turning_radius_m * scale * 1.05
        self.turn_effort, self.gear_effort = size / 4, max(size, self.radius)
        self.lead_out_length = 2 * (self.body.reach + self.radius)

    def effort(self, poses):
        return self._total(poses_from(poses), EFFORT)

    def cost(self, poses):
        """Of driving through any N x 3 poses; infinite if the body would touch something."""
        cdef vector[Pose] given = poses_from(poses), steps
        cdef Pose a, b
        cdef int step, count
        cdef double cost = INFINITY
        with nogil:
            for b in given:
                if not self._is_on_map(b):
                    break
                a = b if steps.empty() else steps.back()
                count = steps_for(
                    hypot(b.x - a.x, b.y - a.y) - 1e-5, wrapped(b.yaw - a.yaw), self.body.max_turn
                )
                for step in range(1, count):
                    steps.push_back(blend(a, b, step / <double>count))
                steps.push_back(b)
            else:
                if self._is_clear(steps, RECHECK_MARGIN, True):
                    cost = self._total(steps, COST)
        return cost

    def running_cost(self, poses):
        """The cost of poses that are known to be clear."""
        return self._total(poses_from(poses), COST)

    def fits(self, spot, bint padded=True):
        """Whether the robot may stand at (x, y, yaw)."""
        cdef Pose pose = _pose_of(spot)
        if not self._is_on_map(pose):
            return False
        if padded:
            return self._step_is_clear(pose, pose, self.planning_margin)
        return self.bare.step_is_clear(pose, pose, self.planning_margin)

    def room_to_turn(self, poses):
        """For each of N x 3 poses, whether the robot could face any way there, and all along the
        step that leads there."""
        cdef vector[Pose] given = poses_from(poses)
        cdef vector[char] is_roomy
        cdef size_t at
        with nogil:
            for at in range(given.size()):
                is_roomy.push_back(self._can_turn_between(given[at - (at > 0)], given[at]))
        return np.frombuffer(is_roomy.data()[:is_roomy.size()], bool)

    def curve(self, start, end, bint reverse, double radius):
        """The poses of the curve that turns least, whatever is in its way."""
        cdef vector[Curve] curves = _curves(_pose_of(start), _pose_of(end), radius, reverse)
        cdef Curve best = curves.at(0)
        for curve in curves:
            if _turning(curve) < _turning(best):
                best = curve
        cdef vector[Pose] poses
        sample(&best, self.body.max_turn, poses)
        return _array_of(poses)

    def slide(self, start, end):
        """The poses of a straight line along which the heading changes evenly."""
        return _array_of(self._slide(_pose_of(start), _pose_of(end)))

    def link(
        self, start, end, bint reverse, double max_cost=INFINITY, double max_turning=INFINITY,
        bint leads_out=False,
    ):
        """(cost, poses) of the cheapest clear curve in one gear between two spots, or None.

        With `leads_out` it may begin within the padding of an obstacle.
        """
        cdef Pose a = _pose_of(start), b = _pose_of(end)
        cdef vector[Pose] poses, best
        cdef vector[Curve] curves
        cdef double cost
        cdef size_t at
        with nogil:
            curves = _curves(a, b, self.radius, reverse)
            if self.pivots:
                curves.push_back(_curves(a, b, 0, reverse)[0])
            for at in range(curves.size() + self.slides):
                if at == curves.size():
                    poses = self._slide(a, b)
                elif _turning(curves[at]) <= max_turning and curves[at].straight <= max_cost:
                    sample(&curves[at], self.body.max_turn, poses)
                else:
                    continue
                if self._total(poses, ROUGH_COST) >= max_cost:
                    continue
                if not self._is_clear(poses, self.planning_margin, leads_out):
                    continue
                cost = self._total(poses, COST)
                if cost < max_cost:
                    max_cost = cost
                    best.swap(poses)
        return None if best.empty() else (max_cost, _array_of(best))

    cdef vector[Pose] _slide(self, Pose a, Pose b) noexcept nogil:
        if isnan(a.yaw):
            a.yaw = 0 if isnan(b.yaw) else b.yaw
        if isnan(b.yaw):
            b.yaw = a.yaw
        cdef vector[Pose] poses = vector[Pose](1, a)
        sample_slide(b, self.body.max_turn, poses)
        return poses

    cdef double _total(self, const vector[Pose]& poses, Measure measure) noexcept nogil:
        cdef double total = 0, gear = 0, dx, dy, length, turn, c, s, ahead, effort
        cdef double before = self._weight(poses[0]) if measure != EFFORT else 1, after = 1
        cdef size_t at
        for at in range(1, poses.size()):
            dx, dy = poses[at].x - poses[at - 1].x, poses[at].y - poses[at - 1].y
            length, turn = hypot(dx, dy), wrapped(poses[at].yaw - poses[at - 1].yaw)
            if length < STANDING:
                effort = 3 * self.turn_effort * fabs(turn)  # the robot has to stop for it
            else:
                c, s = cos(poses[at].yaw - turn / 2), sin(poses[at].yaw - turn / 2)
                ahead = c * dx + s * dy
                effort = length + BACKWARDS * max(-ahead, 0.0) + SIDEWAYS * fabs(c * dy - s * dx)
                effort += self.turn_effort * fabs(turn)
                if gear * ahead < 0 and not self.slides:
                    effort += self.gear_effort
                gear = ahead
            if measure != EFFORT:
                after = self._weight(poses[at])
            total += effort * (before + after) / 2
            before = after
            if measure == COST and not self.halo.step_is_clear(
                poses[at - 1], poses[at], RECHECK_MARGIN
            ):
                total += effort * self.crowding
        return total

    cdef double _weight(self, Pose pose) noexcept nogil:
        cdef double c = cos(pose.yaw), s = sin(pose.yaw)
        cdef int worst = self._cost_at(pose.x, pose.y)
        for point in self._feelers:
            worst = max(
                worst,
                self._cost_at(
                    pose.x + c * point.x - s * point.y, pose.y + s * point.x + c * point.y
                ),
            )
        return weight_of(&self.space.moves, worst)

    cdef int _cost_at(self, double x, double y) noexcept nogil:
        if not self._is_on_map(Pose(x, y, 0)):
            return LETHAL
        # Nudged, so that rounding does not choose the cell for a point on an edge.
        return self.space.moves.costs[self.space.index(<int>(y + 1e-6), <int>(x + 1e-6))]

    cdef bint _is_clear(
        self, const vector[Pose]& poses, double margin, bint leads_out
    ) noexcept nogil:
        """A path that leads out may begin with steps that only the bare body can take."""
        cdef double allowance = self.lead_out_length if leads_out else -1
        cdef Pose a = poses[0], b
        cdef size_t at
        if not self._is_on_map(a):
            return False
        for at in range(poses.size() > 1, poses.size()):
            b = poses[at]
            if not self._is_on_map(b):
                return False
            allowance -= hypot(b.x - a.x, b.y - a.y)
            if self._step_is_clear(a, b, margin):
                allowance = -1
            elif allowance < 0 or not self.bare.step_is_clear(a, b, margin):
                return False
            elif self._step_is_clear(b, b, margin):
                allowance = -1
            a = b
        return True

    cdef bint _step_is_clear(self, Pose a, Pose b, double margin) noexcept nogil:
        """The origin keeps to passable cells too: a map that is a costmap may block no others."""
        cdef int row, col
        # Adding 1 gives padded indices, and `b` is on the map.
        for row in range(<int>(b.y + 1 - margin), <int>(b.y + 1 + margin) + 1):
            for col in range(<int>(b.x + 1 - margin), <int>(b.x + 1 + margin) + 1):
                if not passable(&self.space.moves, row * self.space.moves.stride + col):
                    return False
        return self.body.step_is_clear(a, b, margin)

    cdef bint _can_turn_between(self, Pose a, Pose b) noexcept nogil:
        """Tested at `b`, and about every cell on the way there."""
        if not (self._is_on_map(a) and self._is_on_map(b)):
            return False
        cdef int step, count = <int>(hypot(b.x - a.x, b.y - a.y) / 1.1) + 1
        for step in range(1, count + 1):
            if not self.body.can_turn_at(blend(a, b, step / <double>count)):
                return False
        return True

    cdef bint _is_on_map(self, Pose pose) noexcept nogil:
        return (
            0 <= pose.x < self.space.grid.width
            and 0 <= pose.y < self.space.grid.height
            and isfinite(pose.yaw)
        )


cdef vector[Curve] _curves(Pose a, Pose b, double radius, bint reverse) noexcept nogil:
    """Left or right at each end that has a heading. Turns on the spot give exactly one."""
    cdef vector[Curve] curves
    cdef Curve curve
    cdef int first, last
    for first in range(1 if radius == 0 or isnan(a.yaw) else 2):
        for last in range(1 if radius == 0 or isnan(b.yaw) else 2):
            if fit(&curve, a, b, radius * (1 - 2 * first), radius * (1 - 2 * last), reverse):
                curves.push_back(curve)
    return curves


cdef inline double _turning(Curve curve) noexcept nogil:
    return fabs(curve.first.angle) + fabs(curve.last.angle)


cdef Pose _pose_of(spot) except *:
    x, y, yaw = spot
    return Pose(x, y, NAN if yaw is None else yaw)


cdef _array_of(const vector[Pose]& poses):
    return np.frombuffer(bytes_of(poses)).reshape(-1, 3)
