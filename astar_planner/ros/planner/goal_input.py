"""Goals as messages, and the topics that they arrive on."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from functools import partial

from geometry_msgs.msg import PoseArray, PoseStamped
from rclpy.node import Node

from astar_planner.navigator import Job, Navigator, State
from astar_planner.ros.common.frames import UnknownFrameError
from astar_planner.ros.common.topics import subscribe
from astar_planner.ros.convert.messages import goal_id_of
from astar_planner.ros.planner.inputs import Inputs
from astar_planner.ros.planner.settings import PlainNodeSettings
from astar_planner.ros.planner.worker import Worker


class GoalInput:
    """A goal from a topic is named by its stamp, so that its sender knows it in the status."""

    def __init__(self, node: Node, worker: Worker, inputs: Inputs) -> None:
        self._worker, self._inputs = worker, inputs
        subscribe(node, PoseStamped, "goal_pose", self._on_pose, 10)
        subscribe(node, PoseArray, "~/through_poses", partial(self._on_poses, False), 10)
        subscribe(node, PoseArray, "~/waypoints", partial(self._on_poses, True), 10)

    def start(self, job: Job, poses: Sequence[PoseStamped], navigator: Navigator) -> None:
        """Begin `job` with these poses. Call it on the worker's thread."""
        frame, settings = self._inputs.map_frame, navigator.settings
        assert isinstance(settings, PlainNodeSettings)
        try:
            in_map = [self._inputs.frames.pose_in(frame, pose) for pose in poses]
        except UnknownFrameError as error:
            cure = f"Send it in '{frame}': in RViz, that is the Fixed Frame."
            navigator.refuse_job(job, State.UNKNOWN_FRAME, f"Refused the goal. {error} {cure}")
            return
        navigator.on_job(
            dataclasses.replace(job, poses=in_map, stop_on_failure=settings.stop_on_failure)
        )

    def _on_pose(self, message: PoseStamped) -> None:
        job = Job((), name=goal_id_of(message.header))
        self._worker.post(partial(self.start, job, [message]), interrupts=True)

    def _on_poses(self, stops_at_each: bool, message: PoseArray) -> None:
        job = Job((), stops_at_each, waits_for_map=False, name=goal_id_of(message.header))
        poses = [PoseStamped(header=message.header, pose=pose) for pose in message.poses]
        self._worker.post(partial(self.start, job, poses), interrupts=True)
