"""The Navigator: what the node decides, with no ROS, no clock and no thread."""

from __future__ import annotations

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Sequence

from numpy.typing import ArrayLike

from astar_planner.errors import InputError
from astar_planner.geometry.pose import Pose, checked_coordinates
from astar_planner.maps import Grid
from astar_planner.navigator.decision import Decision, State
from astar_planner.navigator.input_monitor import InputMonitor
from astar_planner.navigator.mission import Mission
from astar_planner.navigator.route_keeper import OPTIONAL_LIMIT_S
from astar_planner.navigator.settings import NavigatorSettings
from astar_planner.navigator.stream_watchdog import TIME_RESET_S
from astar_planner.navigator.world import World
from astar_planner.perception.scan import Scan
from astar_planner.plan import Plan
from astar_planner.planner import Planner
from astar_planner.search import Stop, reasons
from astar_planner.status import Status

MAP = "map"
_IDLE = Decision(State.IDLE, "Ready for a goal.")
_NO_MAP = Decision(State.NO_MAP, "No map has arrived. Start a map server or SLAM, or pass map:=.")
_SETTLED_AFTER_S = 2.0


class Navigator:
    """Tell it each event as it comes, then call `step` for the decision. Times are in seconds.

    A malformed input does not raise: it becomes a stop that names the cause.
    """

    def __init__(self, settings: NavigatorSettings | None = None) -> None:
        self.settings = settings or NavigatorSettings()
        self.stop = Stop()
        self.world: World | None = None
        self.inputs = InputMonitor(self.settings)
        self.decision = _IDLE
        # False when a controller's own result ends the goal, through `end_goal`.
        self.judges_arrival = True
        self.last_plan: Plan | None = None
        self.first_plan: Plan | None = None  # of the latest goal, as is the count below
        self.searches: Counter[str] = Counter()  # by method

        self._mission: Mission | None = None
        self._ending = _IDLE  # how the last goal ended
        self._ending_is_news = False
        self._masks: dict[str, Grid] = {}
        self._bad_grids: dict[str, Decision] = {}
        self._now_s = -math.inf
        self._stopped_since_s: float | None = None
        self._map_seen: object = None
        self._map_changed_s = 0.0

    @property
    def goal(self) -> tuple[float, ...] | None:
        return self._mission.goal if self._mission else None

    def on_map(self, grid: Grid) -> None:
        self._edit(MAP, lambda: self._take_map(grid))

    def on_patch(self, values: ArrayLike, row: int, col: int) -> None:
        """Before the first map a patch is ignored: that map will hold it."""
        if (world := self.world) and MAP not in self._bad_grids:
            self._edit(MAP, lambda: world.patch(values, row, col))

    def on_mask(self, layer: str, mask: Grid) -> None:
        """`layer` is KEEPOUT or TERRAIN."""
        self._masks[layer] = mask
        self._bad_grids.pop(layer, None)
        if self.world:
            self.world.apply_mask(layer)

    def on_bad_grid(self, layer: str, cause: str, state: State = State.BAD_MAP) -> None:
        cure = f"Send a whole, valid {layer}."
        if layer == MAP and self.world:
            cure += " Or send a new goal, to go on with the last good one."
        self._bad_grids[layer] = Decision(state, f"Refused the {layer}. {cause} {cure}")

    def on_pose(self, pose: Sequence[float], stamp_s: float, received_s: float) -> None:
        """A stamp of 0, here and in a scan, means now."""
        try:
            self.inputs.add_pose(Pose(*checked_coordinates("pose", pose)), stamp_s, received_s)
        except InputError as error:
            self.inputs.reject_pose(Decision(State.BAD_POSE, f"{error} Check localisation."))

    def on_scan(self, sensor: str, scan: Scan, received_s: float) -> None:
        self.inputs.add_scan(sensor, scan, received_s)

    def on_goal(self, goal: Sequence[float]) -> None:
        try:
            self._mission = Mission(checked_coordinates("goal", goal), self.record)
        except InputError as error:
            self.end_goal(State.BAD_GOAL, f"{error} Send another.")
            return
        self._stopped_since_s = self.first_plan = None
        self.searches.clear()
        if self.world:
            self._bad_grids.pop(MAP, None)  # the user carries on with the last good map

    def cancel(self) -> None:
        self.end_goal(Status.CANCELLED, "The goal was cancelled.")

    def end_goal(self, status: Status | State, message: str) -> None:
        self._mission, self._ending, self._ending_is_news = None, Decision(status, message), True

    def start_over(self, status: State, message: str) -> None:
        """End the goal and forget all that was sensed: it belongs to another time or frame."""
        self.inputs = InputMonitor(self.settings)
        if self.world:
            self.world.forget_sensed()
        self.end_goal(status, message)

    def query(
        self, start: Sequence[float] | None, goal: Sequence[float], tolerance_m: float | None = None
    ) -> Plan:
        """A one-off plan, from the robot if there is no `start`. The active goal is untouched."""
        start = start or self.inputs.history.latest
        if self.world is None or start is None:
            raise InputError(f"There is no {'pose' if self.world else 'map'} to plan from yet.")
        planner = self.world.planner
        if tolerance_m is not None:
            settings = dataclasses.replace(self.settings, goal_tolerance_m=tolerance_m)
            planner = Planner(planner.costmap, settings, self.stop)
        with planner.limited_to(math.inf if self.decision.is_stop else OPTIONAL_LIMIT_S):
            return planner.query(start, goal)

    def clear_obstacles(self) -> None:
        """Forget every mark but those that the latest scans show."""
        if self.world:
            self.world.sensed.drop(self.world.sensed.cells())
            self.world.replay_scans()

    def configure(self, settings: NavigatorSettings) -> None:
        """Raises, and changes nothing, if the settings cannot work on the present map."""
        if self.world:
            self.world.configure(settings)
        self.settings = settings
        self.inputs.configure(settings)

    def step(self, now_s: float) -> Decision:
        """What to do now. Call again at once while the status is PLANNING."""
        if now_s < self._now_s - TIME_RESET_S:
            self.start_over(
                State.TIME_RESET,
                f"Time went back {self._now_s - now_s:.1f} s, as when a bag loops or a simulator "
                "resets. Any goal has ended: send it again.",
            )
        self._now_s = now_s
        if self.world:
            self.inputs.place_scans(self.world, now_s)
        decision = self._pursue(self._mission, now_s) if self._mission else None
        if decision is None:
            # How a goal ended is told at least once, even while an input is missing.
            decision = (not self._ending_is_news and self.problem(now_s)) or self._ending
            self._ending_is_news = False
        self.decision = dataclasses.replace(decision, message=decision.message + self._advice())
        return self.decision

    def problem(self, now_s: float) -> Decision | None:
        """Why the robot may not drive, naming every input at fault; None if it may."""
        problems = [*self._bad_grids.values()]
        if self.world is None and MAP not in self._bad_grids:
            problems.append(_NO_MAP)
        problems += self.inputs.problems(now_s)
        if not problems:
            return None
        return Decision(problems[0].status, " ".join(problem.message for problem in problems))

    def work_while_idle(self, now_s: float) -> bool:
        """Build a slice of landmarks if the map has settled. Returns whether more is to do."""
        if self.world is None:
            return False
        seen = id(self.world.costmap), self.world.costmap.map_revision
        if seen != self._map_seen:
            self._map_seen, self._map_changed_s = seen, now_s
        settled = abs(now_s - self._map_changed_s) >= _SETTLED_AFTER_S
        return settled and not self.world.planner.prepare_slice()

    def record(self, plan: Plan) -> None:
        self.last_plan, self.first_plan = plan, self.first_plan or plan
        if plan.method:
            self.searches[plan.method] += 1

    def _pursue(self, mission: Mission, now_s: float) -> Decision | None:
        """None if the goal has just ended."""
        decision, robot = self.problem(now_s), self.inputs.history.latest
        if decision is None:
            assert self.world and robot  # or there would be a problem
            decision = mission.decide(self.world, robot, now_s, not self.decision.is_stop)
            if self.judges_arrival and mission.has_arrived(decision, robot, self.world):
                offset_m = robot.distance_to(mission.goal)
                place = reasons.place(mission.goal)
                self.end_goal(State.ARRIVED, f"Arrived, {offset_m:.2f} m from {place}.")
                return None

        # Checked even when a path has just appeared: time may have passed with no step.
        since_s = now_s if self._stopped_since_s is None else self._stopped_since_s
        self._stopped_since_s = since_s if decision.is_stop else None
        if now_s - since_s >= self.settings.give_up_after_s:
            cause = decision if decision.is_stop else self.decision
            self.end_goal(
                State.GAVE_UP,
                f"Gave up after being stopped for {self.settings.give_up_after_s:g} s. "
                f"Send the goal again to retry. It was {cause.status.name}: {cause.message}",
            )
            return None
        return decision

    def _edit(self, layer: str, change: Callable[[], None]) -> None:
        try:
            change()
            self._bad_grids.pop(layer, None)
        except InputError as error:
            self.on_bad_grid(layer, str(error))

    def _take_map(self, grid: Grid) -> None:
        if self.world:
            self.world.set_map(grid)
        else:
            self.world = World(grid, self._masks, self.settings, self.stop)

    def _advice(self) -> str:
        if self.world is None:
            return ""
        search = self.world.planner.search
        traits = {"ignores costs": search.honours_costs, "cannot repair": search.repairs}
        advice = ""
        if lacking := " and ".join(trait for trait, has_it in traits.items() if not has_it):
            advice += f" This search, '{self.settings.algorithm}', {lacking}."
        if self.world.looks_inflated:
            advice += " The map looks inflated already: set map_is_costmap."
        return advice
