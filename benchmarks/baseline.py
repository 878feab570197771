"""Version 0.1.0 behind Pilot's interface, so that the same simulator can drive both.

Its package has the same name as ours, so it runs in a process of its own: this file, with the
built copy that ASTAR_PLANNER_BASELINE names first on its path.
"""

import dataclasses
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

FOLDER = os.environ.get("ASTAR_PLANNER_BASELINE")
_SCAN_FIELDS = "ranges", "angle_min", "angle_increment", "range_min", "range_max", "stamp_s"


class BaselinePilot:
    """Only the latest one that was made can be used. `step_s` is the last step's processor time."""

    _server = None

    def __init__(self, grid, **parameters):
        if BaselinePilot._server is None:
            BaselinePilot._server = subprocess.Popen(
                [sys.executable, "-c", "import baseline; baseline.serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=FOLDER,
                env={**os.environ, "PYTHONPATH": f"{FOLDER}{os.pathsep}{Path(__file__).parent}"},
            )
        self._call("start", (grid.occupancy, grid.resolution_m, tuple(grid.origin)), parameters)

    def go_to(self, goal):
        self._call("go_to", tuple(goal))

    def step(self, time_s, pose, scan=None):
        fields = scan and [getattr(scan, name) for name in _SCAN_FIELDS]
        return self._call("step", time_s, tuple(pose), fields)

    def _call(self, *request):
        pickle.dump(request, self._server.stdin)
        self._server.stdin.flush()
        result, status, self.is_busy, path_id, self.step_s = pickle.load(self._server.stdout)
        self.status = SimpleNamespace(name=status)
        self.navigator = SimpleNamespace(decision=SimpleNamespace(path_id=path_id))
        return result


class _Served:
    """The order of calls is that of its own closed loop."""

    def start(self, grid, parameters):
        from astar_planner import Grid
        from astar_planner.follower import Follower, FollowerSettings
        from astar_planner.navigator import Navigator, NavigatorSettings

        def settings(kind):
            names = {field.name for field in dataclasses.fields(kind)}
            return kind(**{name: value for name, value in parameters.items() if name in names})

        self.navigator = Navigator(settings(NavigatorSettings))
        self.follower = Follower(settings(FollowerSettings))
        self.navigator.on_map(Grid(*grid))
        self._sent_s = 0.0

    def go_to(self, goal):
        self.navigator.on_goal(goal)

    def step(self, time_s, pose, fields):
        from astar_planner.costmap.scan import Scan
        from astar_planner.pose import Pose

        navigator = self.navigator
        if fields:
            scan, last_id = Scan(*fields), navigator.decision.path_id
            navigator.on_pose(pose, time_s, time_s)
            navigator.on_scan("scan", scan, time_s)
            self.follower.guard.see("scan", scan)
            if navigator.step(time_s).status.name == "PLANNING":
                navigator.step(time_s)
            if navigator.decision.path_id != last_id or time_s - self._sent_s >= 1:
                self.follower.follow(navigator.decision.poses)
                self._sent_s = time_s
        return tuple(self.follower.drive(Pose(*pose), 0.05))


def serve():
    served = _Served()
    while sys.stdin.buffer.peek(1):
        name, *arguments = pickle.load(sys.stdin.buffer)
        began_s = time.thread_time()
        result = getattr(served, name)(*arguments)
        took_s, navigator = time.thread_time() - began_s, served.navigator
        decision = navigator.decision
        path_id = 0 if decision.is_stop else decision.path_id
        reply = result, decision.status.name, navigator.goal is not None, path_id, took_s
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()
