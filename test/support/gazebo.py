"""Gazebo's own account of a run, through its `gz` command and not through ROS."""

import json
import math
import subprocess
from xml.etree import ElementTree

import numpy as np
from shapely.geometry import Point, box

from astar_planner.geometry.pose import Pose

BODY_RADIUS_M = 0.21  # to the wheels' outer edge


class Gazebo:
    def __init__(self, rig, world, folder):
        self._world = ElementTree.parse(world)
        self._prefix = f"/world/{self._world.find('world').get('name')}"
        self._log = folder / "poses.json"
        command = ["gz", "topic", "-e", "--json-output", "-t", f"{self._prefix}/dynamic_pose/info"]
        with self._log.open("w") as log:
            rig.run(command, stdout=log)

    def control(self, request):
        kinds = ["--reqtype", "gz.msgs.WorldControl", "--reptype", "gz.msgs.Boolean"]
        command = ["gz", "service", "-s", f"{self._prefix}/control", *kinds, "--timeout", "60000"]
        assert "true" in subprocess.check_output([*command, "--req", request], text=True)

    def robot(self):
        return _poses(self._moments()[-1])["robot"]

    def least_gaps_m(self):
        """How near the robot's body ever came to each model but the floor."""
        history = [_poses(moment) for moment in self._moments()]
        robot = np.array([moment["robot"][:2] for moment in history])
        gaps_m = {}
        for model in self._world.iter("model"):
            name = model.get("name")
            if name.startswith("walker"):
                walker = np.array([moment[name][:2] for moment in history])
                radius_m = float(model.findtext(".//collision//radius"))
                gaps_m[name] = np.hypot(*(walker - robot).T).min() - radius_m
            elif name != "floor":
                middle, size = (
                    np.array(model.findtext(tag).split()[:2], float) for tag in ("pose", ".//size")
                )
                outline = box(*(middle - size / 2), *(middle + size / 2))
                gaps_m[name] = min(outline.distance(Point(point)) for point in robot)
        return {name: gap_m - BODY_RADIUS_M for name, gap_m in gaps_m.items()}

    def _moments(self):
        """Up to 60 a second. The last line may be half written."""
        return self._log.read_text().split("\n")[:-1]


def _poses(moment):
    return {pose["name"]: _pose(pose) for pose in json.loads(moment)["pose"]}


def _pose(message):
    """Protobuf leaves out what is zero."""
    position, turn = message["position"], message["orientation"]
    yaw = 2 * math.atan2(turn.get("z", 0), turn.get("w", 0))
    return Pose(position.get("x", 0), position.get("y", 0), yaw)
