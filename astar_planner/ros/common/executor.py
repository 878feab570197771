"""The choice of an executor: our lean one if it proves to work with this rclpy, else rclpy's."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack

from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Empty
from std_srvs.srv import Trigger

from astar_planner.ros.common.topics import LATCHED

_TRIAL_LIMIT_S = 5.0  # a trial that succeeds takes a few hundredths of a second
_TRIAL_TICK_S = 0.01


def executor_for(node: Node) -> Executor:
    try:
        from astar_planner.ros.common.lean_executor import LeanExecutor

        try_out(LeanExecutor, node)
        return LeanExecutor(node)
    except Exception as error:  # whatever rclpy has changed
        node.get_logger().warning(
            f"Our executor does not work with this rclpy ({error!r}). Using rclpy's own, which "
            "takes more processor time. Please report this, with your ROS distribution."
        )
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    return executor


def try_out(kind: Callable[[Node], Executor], beside: Node) -> None:
    """Raises unless such an executor serves one of each sort of callback, on a hidden node."""
    name, waiting = f"_trial_{uuid.uuid4().hex}", {"subscription", "guard", "timer", "client"}
    with ExitStack() as cleanup:
        node = Node(
            name,
            context=beside.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        cleanup.callback(node.destroy_node)
        executor = kind(node)
        cleanup.callback(executor.shutdown)

        async def respond(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            later = Future(executor=executor)
            executor.create_task(later.set_result, "client")
            response.message = await later
            return response

        def ring() -> None:
            waiting.discard("timer")
            if client.service_is_ready():
                reply = client.call_async(Trigger.Request())
                reply.add_done_callback(lambda _: waiting.discard(reply.result().message))

        node.create_subscription(Empty, name, lambda _: waiting.discard("subscription"), LATCHED)
        node.create_publisher(Empty, name, LATCHED).publish(Empty())
        node.create_guard_condition(lambda: waiting.discard("guard")).trigger()
        node.create_service(Trigger, name, respond)
        client = node.create_client(Trigger, name)
        node.create_timer(_TRIAL_TICK_S, ring)
        until = time.monotonic() + _TRIAL_LIMIT_S
        while waiting:
            if time.monotonic() > until:
                raise TimeoutError(f"it never served the {' or the '.join(sorted(waiting))}")
            executor.spin_once(timeout_sec=_TRIAL_TICK_S)
