"""The Navigator: what the node decides, with no ROS, no clock and no thread."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence

from numpy.typing import ArrayLike

from astar_planner.common.arrays import Bytes, Indices
from astar_planner.common.event_log import EventLog
from astar_planner.costmap.layered import Layer
from astar_planner.costmap.speed_zones import SpeedMask
from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.maps import Grid, Spot
from astar_planner.navigator.decision import ControllerReport, Decision, Phase, State
from astar_planner.navigator.inputs.map_intake import MapIntake
from astar_planner.navigator.inputs.stream_watchdog import TIME_RESET_S
from astar_planner.navigator.inputs.world_model import WorldModel
from astar_planner.navigator.jobs.goal_supervisor import GoalSupervisor, arrival
from astar_planner.navigator.jobs.job import Goal, Job, Progress
from astar_planner.navigator.jobs.mission import Moment
from astar_planner.navigator.route.planners import Planners
from astar_planner.navigator.route.route_keeper import OPTIONAL_LIMIT_S, SEARCHING
from astar_planner.navigator.route.traffic import Traffic
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.navigator.snapshot import SearchWork, Snapshot
from astar_planner.perception.scan import Scan
from astar_planner.perception.surroundings import Surroundings
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search import Search, Stop
from astar_planner.status import Status

_READY = Decision(State.IDLE, "Ready for a goal.")
_NEW_GOAL = Decision(State.PLANNING, "Planning for a new goal.")


class Navigator:
    """Tell it each event as it comes, then call `step` for the decision. Times are in seconds.

    A malformed input does not raise: it becomes a stop that names the cause. With
    `judges_arrival` false, only the controller's report says when a goal has been reached.
    """

    def __init__(
        self, settings: NavigatorSettings | None = None, judges_arrival: bool = True
    ) -> None:
        self.stop = Stop()
        self.world = WorldModel(settings or NavigatorSettings())
        self.planners = Planners(self.world.costmap, self.stop)
        self.phase, self.decision = Phase.IDLE, _READY
        self.progress: Progress | None = None  # of the latest job
        self.searches = SearchWork()
        self.events = EventLog()
        self.has_new_scan = False  # whether the last step took one in

        self._judges_arrival = judges_arrival
        self._maps = MapIntake(self.world.costmap)
        self._supervisor: GoalSupervisor | None = None  # made at a goal's first step
        self._ending, self._ending_is_news = _READY, False
        self._ended_by: Status | State | None = None
        self._now_s = -math.inf
        self._repairs_before = 0

    @property
    def settings(self) -> NavigatorSettings:
        return self.world.costmap.settings

    @property
    def goal(self) -> Goal | None:
        """Where the robot is to stop next."""
        return self.progress.goal if self.progress and self.phase is not Phase.IDLE else None

    # Events

    def on_map(self, grid: Grid) -> None:
        if self._maps.take_map(grid):
            self.world.forget_sensed()
            if self.goal:
                self.end_goal(
                    State.MAP_CHANGED,
                    "The new map does not resemble the last, so the goal has ended and sensed "
                    "obstacles are forgotten. Send a goal on the new map.",
                )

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
            job.checked_goals()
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
        if self._supervisor is None or self.goal is None:
            return
        if not report.ends_goal:
            self._supervisor.controller = report
        elif report.status is Status.CANCELLED:
            self.end_goal(report.status, report.message)
        elif report.status is State.ARRIVED and self.world.robot:
            message = f"{arrival(self.world.robot, self.goal).message} {report.message}"
            self._finish_goal(Decision(State.ARRIVED, message.rstrip()))
        else:
            self._finish_goal(Decision(report.status, report.message))

    def cancel(self) -> None:
        self.end_goal(Status.CANCELLED, "The goal was cancelled.")

    def end_goal(self, status: Status | State, message: str) -> None:
        """End any job, waypoints and all. The status stands until the next."""
        self._ending, self._ending_is_news = Decision(status, message), True
        self._ended_by = self.decision.status if status is State.GAVE_UP else None
        if self.progress and self.progress.ending is None:
            self.progress = self.progress.ended(self._ending)
        self._enter(Phase.IDLE, self._ending)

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
        """What to do now. Call again at once while the phase is PLANNING."""
        if now_s < self._now_s - TIME_RESET_S:
            self.start_over(
                State.TIME_RESET,
                f"Time went back {self._now_s - now_s:.1f} s, as when a bag loops or a simulator "
                "resets. Any goal has ended: send it again.",
            )
        self._now_s = now_s
        self.has_new_scan = self.world.take_in_scans(now_s)
        if self.phase is not Phase.IDLE:
            self._pursue(now_s)
        if self.phase is Phase.IDLE:
            self._enter(Phase.IDLE, self._while_idle(now_s))
        return self.decision

    def problem(self, now_s: float, bearing: float | None = 0.0) -> Decision | None:
        """Why the robot may not drive, naming every input at fault; None if it may. A `bearing`
        from its heading asks too whether it can see that way."""
        inputs = self.world.inputs
        problems = [*self._maps.problems(), *inputs.problems(now_s)]
        if not problems:
            return None if bearing is None else inputs.blindness(bearing)
        return Decision(problems[0].status, " ".join(problem.message for problem in problems))

    def work_while_idle(self, now_s: float, landmarks: bool = True) -> bool:
        """A slice of the goal's tree, or of landmarks. Returns whether more is to do."""
        wanted = landmarks and self.settings.use_map, self.goal is not None
        return self.world.costmap.has_map and not self.planners.prepare_slice(now_s, *wanted)

    def _enter(self, phase: Phase, decision: Decision) -> None:
        """The one place where the phase and the decision change."""
        has_stopped = decision.is_stop and decision.status is not self.decision.status
        # Most searches are over before the robot has slowed.
        is_brief = phase is Phase.PLANNING and decision is not SEARCHING
        if has_stopped and not is_brief and self.phase is not Phase.IDLE:
            self.events.record(
                self._now_s, self.world.robot, decision.status.name, decision.message
            )
        if phase is Phase.IDLE or decision is _NEW_GOAL:
            self._supervisor = None
        if advice := self._advice():
            decision = dataclasses.replace(decision, message=f"{decision.message} {advice}")
        self.phase, self.decision = phase, decision

    def _while_idle(self, now_s: float) -> Decision:
        """How a goal ended is told at least once, and for as long as a fault that ended it lasts.
        Otherwise a fault of the inputs comes first."""
        problem = None if self._ending_is_news else self.problem(now_s)
        self._ending_is_news = False
        return self._ending if problem is None or problem.status is self._ended_by else problem

    def _pursue(self, now_s: float) -> None:
        supervisor, robot = self._supervisor or self._begin_goal(now_s), self.world.robot
        problem = self.problem(now_s, bearing=None)
        if problem is None and robot:
            settings = self.settings
            traffic = Traffic(
                self.world.movers(now_s), settings.max_speed_m_s, settings.enclosing_radius_m
            )
            moment = Moment(robot, now_s, self.phase, traffic, self.world.trail)
            decision = supervisor.mission.decide(moment)
            # The trail needs no view behind, only a lidar that works.
            is_on_trail = decision.status is State.BACKING_OUT
            problem = self.world.inputs.blindness(0.0 if is_on_trail else decision.bearing)
        decision = supervisor.judge(problem or decision, robot, now_s)
        if self._judges_arrival:
            supervisor.judge_arrival(decision, self.world.inputs.history)
        assert self.progress
        self.progress = supervisor.measured(self.progress, decision)
        if supervisor.ending:
            self._finish_goal(supervisor.ending)
        elif problem:
            self._enter(Phase.WAITING, decision)
        elif decision.status is State.PLANNING:
            self._enter(Phase.PLANNING, decision)
        else:
            self._enter(Phase.BLOCKED if decision.is_stop else Phase.DRIVING, decision)

    def _take_job(self, job: Job) -> Progress:
        self.progress = Progress(job, self.progress.job_number + 1 if self.progress else 1)
        self.restart_search_counts()
        return self.progress

    def _head_for(self, progress: Progress) -> None:
        job = progress.job
        goal = checked_coordinates(
            "goal", job.poses[progress.waypoint if job.stops_at_each else -1]
        )
        self.progress = dataclasses.replace(
            progress, goal=goal, distance_left_m=None, time_left_s=None
        )
        self._enter(Phase.PLANNING, _NEW_GOAL)

    def _begin_goal(self, now_s: float) -> GoalSupervisor:
        assert self.progress and self.progress.goal
        job = self.progress.job
        goals = [self.progress.goal] if job.stops_at_each else job.checked_goals()
        self.world.forget_stale_marks(now_s)
        self._supervisor = GoalSupervisor(
            goals, self.world.costmap, self.planners, self.record, now_s, job.waits_for_map
        )
        return self._supervisor

    def _finish_goal(self, ending: Decision) -> None:
        assert self.progress
        reached, self.progress = self.progress.waypoint, self.progress.after(ending)
        if self.progress.ending:
            self.end_goal(self.progress.ending.status, self.progress.ending.message)
        else:
            cause = f"Waypoint {reached}: {ending.message}"
            self.events.record(self._now_s, self.world.robot, ending.status.name, cause)
            self._head_for(self.progress)

    def _advice(self) -> str:
        remarks = [*self._maps.remarks(), *self.world.inputs.remarks()]
        if self.world.costmap.has_map and (lacks := _shortcomings(self.planners.usual.search)):
            remarks.insert(0, f"This search, '{self.settings.algorithm}', {lacks}.")
        return " ".join(remarks)

    # Questions

    def snapshot(self) -> Snapshot:
        costmap, inputs = self.world.costmap, self.world.inputs
        grid, cells = costmap.map, costmap.master.cells
        corners = (Spot(x, y) for x in (0, grid.width) for y in (0, grid.height))
        return Snapshot(
            time_s=self._now_s,
            phase=self.phase,
            decision=self.decision,
            progress=self.progress,
            robot=self.world.robot,
            ages_s=inputs.ages_s(self._now_s),
            has_new_scan=self.has_new_scan,
            awaits_pose=inputs.awaits_pose,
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
        return self.world.surroundings(self._now_s)

    def costs(self) -> tuple[Grid, Bytes]:
        """The grid that the costs lie on, and a copy of them."""
        master = self.world.costmap.master
        return master.grid, master.costs.copy()

    def searched_cells(self) -> tuple[Grid, Indices]:
        """The same grid, and the N x 2 cells that the last search worked on."""
        is_exploring = self.decision.status is State.APPROACHING
        planner = self.planners.optimistic if is_exploring else self.planners.usual
        return planner.grid, planner.search.touched()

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
        with planner.limited_to(OPTIONAL_LIMIT_S if self.phase is Phase.DRIVING else math.inf):
            return planner.query(start, goal)

    def record(self, plan: Plan) -> None:
        self.searches = self.searches.plus(plan)

    def restart_search_counts(self) -> None:
        self.searches, self._repairs_before = SearchWork(), self.planners.tree_repairs


def _shortcomings(search: Search) -> str:
    """What the default search would do better. Nothing, if it cannot do this one's job."""
    traits = {"ignores costs": search.honours_costs, "cannot repair": search.repairs}
    lacking = (trait for trait, has_it in traits.items() if not (has_it or search.checks_body))
    return " and ".join(lacking)
