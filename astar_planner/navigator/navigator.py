"""The Navigator: what the node decides, with no ROS, no clock and no thread."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from astar_planner.common.arrays import Bytes, Indices
from astar_planner.common.event_log import EventLog
from astar_planner.costmap.layered import Layer
from astar_planner.costmap.speed_zones import SpeedMask
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.maps import Grid, Spot
from astar_planner.navigator.decision import ControllerReport, Decision, State
from astar_planner.navigator.inputs.map_intake import MapIntake
from astar_planner.navigator.inputs.stream_watchdog import TIME_RESET_S
from astar_planner.navigator.inputs.world_model import WorldModel
from astar_planner.navigator.jobs.job import Goal, Job, Progress
from astar_planner.navigator.jobs.manoeuvre import Manoeuvre, check
from astar_planner.navigator.jobs.mission import Mission
from astar_planner.navigator.moment import Moment
from astar_planner.navigator.recovery.recovery import Recovery
from astar_planner.navigator.recovery.remedies import Remedies
from astar_planner.navigator.route.goal_route import GoalRoute
from astar_planner.navigator.route.planners import Planners
from astar_planner.navigator.route.traffic import Traffic
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.navigator.snapshot import SearchWork, Snapshot
from astar_planner.perception.scan import Scan
from astar_planner.perception.surroundings import Surroundings
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search import WorkStop
from astar_planner.search.core.steps import TURN_S
from astar_planner.status import Status

_READY = Decision(State.IDLE, "Ready for a goal.")
_NEW_GOAL = Decision(State.PLANNING, "Planning for a new goal.")
_PAUSED = Decision(State.PAUSED, "The job is paused. Resume it, or send another.")
_QUERY_WHILE_DRIVING_S = 0.5  # it holds up the scans


class Navigator:
    """Tell it each event as it comes, then call `step` for the decision. Times are in seconds.

    A malformed input does not raise: it becomes a stop that names the cause. With
    `judges_arrival` false, only the controller's report says when a goal has been reached.
    """

    def __init__(
        self, settings: NavigatorSettings | None = None, judges_arrival: bool = True
    ) -> None:
        self.stop = WorkStop()
        self.world = WorldModel(settings or NavigatorSettings())
        self.planners = Planners(self.world.costmap, self.stop)
        self.decision = _READY
        self.progress: Progress | None = None  # of the latest job
        self.searches = SearchWork()
        self.events = EventLog()
        self.has_new_scan = False  # whether the last step took one in
        self.has_work = False  # whether another step would get further at once

        self._judges_arrival = judges_arrival
        self._maps = MapIntake(self.world.costmap)
        self._mission: Mission | None = None  # made at a goal's first step
        self._controller, self._is_paused = ControllerReport(), False
        self._ending, self._ending_is_news = _READY, False
        self._ended_by: Status | State | None = None
        self._now_s = -math.inf
        self._repairs_before = 0

    @property
    def settings(self) -> NavigatorSettings:
        return self.world.costmap.settings

    @property
    def is_busy(self) -> bool:
        """Whether a job is under way."""
        return self.progress is not None and self.progress.ending is None

    @property
    def goal(self) -> Goal | None:
        """Where the robot is to stop next."""
        return self.progress.goal if self.progress and self.is_busy else None

    # Events

    def on_map(self, grid: Grid) -> None:
        if self._maps.take_map(grid):
            self.world.forget_sensed()
            if self.is_busy:
                self.end_goal(
                    State.MAP_CHANGED,
                    "The new map does not resemble the last, so the goal has ended and sensed "
                    "obstacles are forgotten. Send a goal on the new map.",
                )
        if self.world.costmap.has_map:
            self.planners.usual.prepare_lattice()  # too long a task for a step

    def on_patch(self, values: ArrayLike, row: int, col: int) -> None:
        self._maps.take_patch(values, row, col)

    def on_mask(self, layer: Layer, mask: Grid | SpeedMask | None) -> None:
        self._maps.take_mask(layer, mask)

    def on_bad_grid(self, layer: Layer, cause: str, state: State = State.BAD_MAP) -> None:
        self._maps.refuse(layer, cause, state)

    def on_pose(self, pose: Sequence[float], stamp_s: float, received_s: float) -> None:
        """A stamp of 0, here and in a scan, means now."""
        try:
            if len(numbers := checked_coordinates("pose", pose)) < 3:
                raise InputError("The pose has no yaw.")
            self.world.add_pose(Pose(*numbers), stamp_s, received_s)
        except InputError as error:
            self.on_bad_pose(State.BAD_POSE, f"{error} Check localisation.")

    def on_bad_pose(self, state: State, message: str) -> None:
        self.world.inputs.reject_pose(Decision(state, message))

    def on_scan(self, sensor: str, scan: Scan, received_s: float) -> None:
        self.world.inputs.add_scan(sensor, scan, received_s)

    def on_bad_scan(self, sensor: str, state: State, message: str) -> None:
        self.world.inputs.reject_scan(sensor, Decision(state, message))

    def on_goal(self, goal: Sequence[float]) -> None:
        self.on_job(Job([goal]))

    def on_job(self, job: Job) -> None:
        """It takes the place of any job under way."""
        try:
            if job.manoeuvre is None:
                job.checked_goals()
            elif self._judges_arrival:
                check(job.manoeuvre, self.settings)
            else:
                raise InputError("Another controller would not keep to a manoeuvre's headings.")
        except InputError as error:
            self.refuse_job(job, State.BAD_GOAL, f"{error} Send another.")
            return
        self._maps.carry_on()
        self._head_for(dataclasses.replace(self._take_job(job), waypoint=job.first))

    def refuse_job(self, job: Job, status: State, message: str) -> None:
        """It is numbered like any other, so that its ending is not taken for the last one's."""
        self._take_job(job)
        self.end_goal(status, message)

    def on_controller(self, report: ControllerReport) -> None:
        if not report.ends_goal:
            self._controller = report
        elif self._mission is None:
            return
        elif report.status is Status.CANCELLED:
            self.end_goal(report.status, report.message)
        elif report.status is State.ARRIVED and self.world.robot:
            self._finish_goal(self._mission.arrival(self.world.robot, report.message))
        else:
            self._finish_goal(Decision(report.status, report.message))

    def pause(self) -> bool:
        """Stop, and keep the job for as long as it takes. Returns whether there is one."""
        self._is_paused = self.has_work = self.is_busy
        return self.is_busy

    def resume(self) -> bool:
        self._is_paused, self.has_work = False, self.is_busy
        return self.is_busy

    def cancel(self) -> None:
        self.end_goal(Status.CANCELLED, "The goal was cancelled.")

    def end_goal(self, status: Status | State, message: str) -> None:
        """End any job, waypoints and all. The status stands until the next."""
        self._ending, self._ending_is_news = Decision(status, message), True
        self._ended_by = self.decision.status if status is State.GAVE_UP else None
        self._end_mission()
        self._decide(self._ending)
        if self.progress and self.is_busy:
            self.progress = self.progress.ended(self._ending)

    def start_over(self, status: State, message: str) -> None:
        """End the goal and forget all that was sensed: it belongs to another time or frame."""
        self.end_goal(status, message)
        self.world.start_over()

    def clear_obstacles(
        self, side_m: float = math.inf, centre: Pose | None = None, inside: bool = True
    ) -> None:
        """Forget every mark, or those inside or outside a square round `centre` or the robot.
        What the latest scans show stays."""
        self.world.forget_square(side_m, centre, inside)

    def configure(self, settings: NavigatorSettings) -> None:
        """Raises, and changes nothing, if the settings cannot work on the present map."""
        self.settings.check_change_to(settings, self.world.costmap.map.resolution_m)
        self.world.configure(settings)

    # Decisions

    def step(self, now_s: float) -> Decision:
        """What to do now. A long search goes on over several steps."""
        if now_s < self._now_s - TIME_RESET_S:
            self.start_over(
                State.TIME_RESET,
                f"Time went back {self._now_s - now_s:.1f} s, as when a bag loops or a simulator "
                "resets. Any goal has ended: send it again.",
            )
        self._now_s = now_s
        self.has_new_scan = self.world.take_in_scans(now_s)
        self.has_work = False
        if self.is_busy:
            self._pursue(now_s)
        if not self.is_busy:
            self._decide(self._while_idle(now_s))
        return self.decision

    def problem(self, now_s: float) -> Decision | None:
        """Why the robot could not drive if it had a goal; None if it could."""
        return self._input_problem(now_s) or self.world.inputs.sight.failure()

    def work_while_idle(self, now_s: float, landmarks: bool = True) -> bool:
        """A slice of the goal's tree, or of landmarks. Returns whether more is to do."""
        wanted = landmarks and self.settings.use_map, self.is_busy
        return self.world.costmap.has_map and not self.planners.prepare_slice(now_s, *wanted)

    def _input_problem(self, now_s: float) -> Decision | None:
        """It names every input at fault."""
        problems = [*self._maps.problems(), *self.world.inputs.problems(now_s)]
        messages = " ".join(problem.message for problem in problems)
        return Decision(problems[0].status, messages) if problems else None

    def _decide(self, decision: Decision) -> None:
        has_stopped = decision.is_stop and decision.status is not self.decision.status
        # Most searches are over before the robot has slowed.
        if has_stopped and self.is_busy and decision.status is not State.PLANNING:
            self.events.record(
                self._now_s, self.world.robot, decision.status.name, decision.message
            )
        remarks = self.planners.shortcomings if self.world.costmap.has_map else []
        if remarks := [*remarks, *self._maps.remarks(), *self.world.inputs.remarks()]:
            decision = dataclasses.replace(decision, message=" ".join([decision.message, *remarks]))
        self.decision = decision

    def _while_idle(self, now_s: float) -> Decision:
        """How a goal ended is told at least once, and for as long as a fault that ended it lasts.
        Otherwise a fault of the inputs comes first."""
        problem = None if self._ending_is_news else self.problem(now_s)
        self._ending_is_news = False
        return self._ending if problem is None or problem.status is self._ended_by else problem

    def _pursue(self, now_s: float) -> None:
        mission, robot = self._mission or self._begin_mission(now_s), self.world.robot
        decision = _PAUSED if self._is_paused else self._input_problem(now_s)
        if decision is None:
            assert robot  # or that would be a problem
            decision = self._take_turn(mission, robot, now_s)
            decision = self.world.inputs.blindness_along(decision) or decision
        decision = mission.judge(decision, self._controller, now_s)
        assert self.progress
        self.progress = mission.measured(self.progress, decision, self._controller)
        if (
            robot
            and self._judges_arrival
            and mission.has_arrived(decision, self._controller, now_s)
        ):
            self._finish_goal(mission.arrival(robot))
        elif mission.ending:
            self._finish_goal(mission.ending)
        else:
            self._decide(decision)

    def _take_turn(self, mission: Mission, robot: Pose, now_s: float) -> Decision:
        """Let the mission decide, with one turn's worth of searching."""
        stop, settings, movers = self.stop, self.settings, self.world.movers(now_s)
        traffic = Traffic(movers, settings.max_speed_m_s, settings.enclosing_radius_m)
        stop.turn_ends_s = stop.now_s + TURN_S
        stop.is_urgent = self._controller.is_moving or not self.decision.is_stop
        try:
            return mission.decide(
                Moment(robot, now_s, traffic, self._controller, self.world.inputs.sight)
            )
        finally:
            self.has_work = stop.now_s >= stop.turn_ends_s
            stop.turn_ends_s, stop.is_urgent = math.inf, False

    def _take_job(self, job: Job) -> Progress:
        self.progress = Progress(job, self.progress.job_number + 1 if self.progress else 1)
        self._is_paused = False
        self.restart_search_counts()
        return self.progress

    def _head_for(self, progress: Progress) -> None:
        job, goal = progress.job, None
        if job.manoeuvre is None:
            pose = job.poses[progress.waypoint if job.stops_at_each else -1]
            goal = checked_coordinates("goal", pose)
        self.progress = dataclasses.replace(
            progress, goal=goal, distance_left_m=None, time_left_s=None
        )
        self._end_mission()
        self._decide(_NEW_GOAL)
        self.has_work = True

    def _begin_mission(self, now_s: float) -> Mission:
        assert self.progress
        world, job, goal = self.world, self.progress.job, self.progress.goal
        world.forget_stale_marks(now_s)
        way: Recovery | Manoeuvre
        if job.manoeuvre:
            way = Manoeuvre(job.manoeuvre, world)
        else:
            goals = [goal] if goal and job.stops_at_each else job.checked_goals()
            route = GoalRoute(goals, world.costmap, self.planners, self.record)
            way = Recovery(route, Remedies(world, self.planners))
        self._mission = Mission(way, world, job.waits_for_map, now_s)
        return self._mission

    def _end_mission(self) -> None:
        self._mission, master = None, self.world.costmap.master
        master.avoid(master.avoided[:0])

    def _finish_goal(self, ending: Decision) -> None:
        assert self.progress
        after = self.progress.after(ending)
        if after.ending:
            self.end_goal(after.ending.status, after.ending.message)
            self.progress = after
        else:
            cause = f"Waypoint {self.progress.waypoint}: {ending.message}"
            self.events.record(self._now_s, self.world.robot, ending.status.name, cause)
            self._head_for(after)

    # Questions

    def snapshot(self) -> Snapshot:
        costmap, inputs = self.world.costmap, self.world.inputs
        grid, cells = costmap.map, costmap.master.cells
        corners = (Spot(x, y) for x in (0, grid.width) for y in (0, grid.height))
        return Snapshot(
            time_s=self._now_s,
            decision=self.decision,
            progress=self.progress,
            robot=self.world.robot,
            ages_s=inputs.ages_s(self._now_s),
            settings=self.settings,
            map_corners=tuple(map(grid.pose_at, corners)) if costmap.has_map else (),
            resolution_m=grid.resolution_m if costmap.has_map else None,
            costs_version=(cells, cells.revision),
            searches=self.searches._replace(
                tree_repairs=self.planners.tree_repairs - self._repairs_before
            ),
            has_landmarks=costmap.has_map and self.planners.usual.space.landmarks is not None,
            events=self.events.recent,
        )

    def surroundings(self) -> Surroundings:
        known, way = self.world.surroundings(self._now_s), self._mission and self._mission.way
        if isinstance(way, Manoeuvre):
            return known._replace(slow_zones=np.vstack([known.slow_zones, way.slow_zones]))
        return known

    def costs(self) -> tuple[Grid, Bytes]:
        """The grid that the costs lie on, and a copy of them."""
        master = self.world.costmap.master
        return master.grid, master.costs.copy()

    def searched_cells(self, by_repair: bool = False) -> tuple[Grid, Indices]:
        """The same grid, and the N x 2 cells that the last search or repair worked on."""
        is_exploring = self.decision.status is State.APPROACHING
        planner = self.planners.optimistic if is_exploring else self.planners.usual
        search = planner.search
        return planner.grid, search.repaired_cells() if by_repair else search.touched()

    def query(
        self, start: Sequence[float] | None, goal: Sequence[float], tolerance_m: float | None = None
    ) -> Plan:
        """A one-off plan, from the robot if there is no `start`. The active goal is untouched."""
        start, has_map = start or self.world.robot, self.world.costmap.has_map
        if not has_map or start is None:
            raise InputError(f"There is no {'pose' if has_map else 'map'} to plan from yet.")
        planner = self.planners.usual
        if tolerance_m is not None:
            settings = dataclasses.replace(self.settings, goal_tolerance_m=tolerance_m)
            planner = Planner(planner.costmap, settings, self.stop)
        with planner.limited_to(math.inf if self.decision.is_stop else _QUERY_WHILE_DRIVING_S):
            return planner.query(start, goal)

    def record(self, plan: Plan) -> None:
        self.searches = self.searches.plus(plan)

    def restart_search_counts(self) -> None:
        self.searches, self._repairs_before = SearchWork(), self.planners.tree_repairs
