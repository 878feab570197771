"""Nav2's actions and lifecycle services, for tests with a `Rig`."""

import pytest
from ament_index_python import get_packages_with_prefixes
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav2_msgs.action import ComputePathThroughPoses
from rclpy.action import ActionClient

from astar_planner.ros.common.topics import DEEP_QUEUES


def needs(*packages):
    """A mark that skips a test, with the reason, unless these ROS packages are installed."""
    missing = [name for name in packages if name not in get_packages_with_prefixes()]
    return pytest.mark.skipif(bool(missing), reason=f"Not installed: {', '.join(missing)}.")


class Action:
    def __init__(self, rig, kind, name):
        self._rig, self.kind = rig, kind
        self.client = ActionClient(rig.node, kind, name, **DEEP_QUEUES)

    def send(self, on_feedback=None, **fields):
        """The goal's handle, once it is accepted or rejected."""
        self._rig.wait(self.client.server_is_ready, "the action server")
        return self._await(self.client.send_goal_async(self.kind.Goal(**fields), on_feedback))

    def outcome(self, handle):
        """The status, and the result."""
        response = self._await(handle.get_result_async())
        return response.status, response.result

    def run(self, **fields):
        return self.outcome(self.send(**fields))

    def burst(self, count, **fields):
        """The handles of goals that were all sent before any was acknowledged."""
        self._rig.wait(self.client.server_is_ready, "the action server")
        sent = [self.client.send_goal_async(self.kind.Goal(**fields)) for _ in range(count)]
        return [self._await(each) for each in sent]

    def statuses(self, handles):
        """How each ended, asked for all at once."""
        return [self._await(each).status for each in [at.get_result_async() for at in handles]]

    def _await(self, future):
        self._rig.wait(future.done, "the action's reply")
        return future.result()


def goal_list(*poses):
    """In the shape that this distribution's actions take."""
    goals = ComputePathThroughPoses.Goal().goals
    return list(poses) if isinstance(goals, list) else type(goals)(goals=list(poses))


def change_state(rig, node, *transitions):
    """Whether each of the transitions, such as "configure", succeeded."""
    ids = [getattr(Transition, f"TRANSITION_{name.upper()}") for name in transitions]
    requests = [ChangeState.Request(transition=Transition(id=each)) for each in ids]
    return all(rig.call(ChangeState, f"{node}/change_state", each).success for each in requests)


def await_active(rig, node):
    def is_active():
        rig.spin(0.3)
        state = rig.call(GetState, f"{node}/get_state").current_state
        return state.id == State.PRIMARY_STATE_ACTIVE

    rig.wait(is_active, f"{node} to be active")
