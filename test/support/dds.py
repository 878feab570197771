"""Runs nodes as real processes, and talks to them over real DDS on loopback."""

import itertools
import os
import signal
import subprocess
import sys
import time

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from astar_planner.geometry.pose import Pose
from astar_planner.ros.bringup.processes import node_command
from astar_planner.ros.common.topics import LATCHED
from astar_planner.ros.convert.messages import pose_from, pose_message

PATIENCE_S = 120  # only ever spent on a failure; emulated nodes are slow to start
_namespaces = itertools.count()


class Rig:
    """A test's own node, in a namespace that it shares with the processes it starts."""

    def __init__(self, namespace=None):
        self.namespace = namespace or f"/test_{os.getpid()}_{next(_namespaces)}"
        self.node = rclpy.create_node("rig", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.processes = []
        self._publishers = {}

    def start(self, module, namespace="", **parameters):
        """Run `python -m astar_planner.ros<module>` with these parameters."""
        return self.run(node_command(module, parameters, self.namespace + namespace))

    def run(self, command, **options):
        self.processes.append(subprocess.Popen(command, start_new_session=True, **options))
        return self.processes[-1]

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                process.send_signal(signal.SIGINT)
        for process in self.processes:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        self.executor.shutdown()
        self.node.destroy_node()

    def record(self, kind, topic, qos=LATCHED):
        """A list that fills with the topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def statuses(self, node_name):
        return Statuses(self, self.record(DiagnosticStatus, f"{node_name}/status"))

    def publisher(self, kind, topic, qos=10):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self._publishers[topic]

    def send(self, topic, message, qos=10, listeners=1):
        """Publish once somebody listens."""
        publisher = self.publisher(type(message), topic, qos)
        self.wait(lambda: publisher.get_subscription_count() >= listeners, f"a listener on {topic}")
        publisher.publish(message)

    def send_goal(self, x, y, yaw=0.0, frame="map", topic="goal_pose", listeners=1):
        """As RViz's 2D Goal Pose does."""
        self.send(topic, stamped(x, y, yaw, frame), qos=5, listeners=listeners)

    def call(self, kind, name, request=None):
        client = self.node.create_client(kind, name)
        self.wait(client.service_is_ready, f"the service {name}")
        future = client.call_async(request or kind.Request())
        self.wait(future.done, f"a reply from {name}")
        self.node.destroy_client(client)
        return future.result()

    def set_parameters(self, node_name, **values):
        """The result for the first of them."""
        each = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        request = SetParameters.Request(parameters=each)
        return self.call(SetParameters, f"{node_name}/set_parameters", request).results[0]

    def wait(self, condition, what="a condition", within_s=PATIENCE_S):
        """Spin until `condition` gives something true, and return that."""
        deadline = time.monotonic() + within_s
        while not (result := condition()):
            assert time.monotonic() < deadline, f"Timed out waiting for {what}."
            self.executor.spin_once(timeout_sec=0.05)
        return result

    def spin(self, seconds):
        until = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > until, within_s=seconds + 5)


class Statuses:
    """The DiagnosticStatus messages of one node."""

    def __init__(self, rig, messages):
        self._rig, self.messages = rig, messages

    @property
    def values(self):
        return {pair.key: pair.value for pair in self.messages[-1].values} if self.messages else {}

    def names(self):
        return [next(p.value for p in each.values if p.key == "status") for each in self.messages]

    def expect(self, name, containing="", within_s=PATIENCE_S):
        """Wait for the latest status to be `name`, and return its message."""

        def is_there():
            return self.values.get("status") == name and containing in self.messages[-1].message

        try:
            self._rig.wait(is_there, f"the status {name} ({containing})", within_s)
        except AssertionError:
            print("The last status was", self.messages[-1:], file=sys.stderr)
            raise
        return self.messages[-1].message


def stamped(x, y, yaw=0.0, frame="map"):
    message = PoseStamped(pose=pose_message(Pose(x, y, yaw)))
    message.header.frame_id = frame
    return message


def poses_of(path):
    """N x 3 from a Path message."""
    poses = [pose_from(each.pose.position, each.pose.orientation) for each in path.poses]
    return np.reshape(poses, (-1, 3))
