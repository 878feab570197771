"""Our executor, on a real node."""

import threading
import time

import pytest

pytest.importorskip("rclpy")

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future
from std_msgs.msg import Int32
from std_srvs.srv import Trigger

from astar_planner.ros.common import executor as choice
from astar_planner.ros.common import lean_executor
from astar_planner.ros.common.lean_executor import LeanExecutor
from astar_planner.ros.common.on_demand import OnDemand
from astar_planner.ros.common.topics import LATCHED, subscribe, subscribe_latched_or_not


@pytest.fixture
def node(rig):
    node = rclpy.create_node("lean", namespace=rig.namespace)
    executor = LeanExecutor(node)
    yield node
    node.destroy_node()
    executor.shutdown()


def spin_until(node, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        node.executor.spin_once(timeout_sec=0.05)


def test_a_subscription_made_late_hears_all_in_order_and_lets_go_when_destroyed(node):
    heard, publisher = [], node.create_publisher(Int32, "numbers", 20)
    node.executor.spin_once(timeout_sec=0)
    subscription = node.create_subscription(Int32, "numbers", lambda m: heard.append(m.data), 20)
    spin_until(node, publisher.get_subscription_count)
    for number in range(20):
        publisher.publish(Int32(data=number))
    spin_until(node, lambda: len(heard) == 20)
    assert heard == list(range(20))
    node.destroy_subscription(subscription)
    spin_until(node, lambda: not publisher.get_subscription_count())


def test_a_subscription_on_demand_is_read_only_when_asked_and_then_in_full(node):
    heard, prompt, group = [], [], OnDemand(node)
    publisher = node.create_publisher(Int32, "numbers", 20)
    node.create_subscription(Int32, "numbers", heard.append, 20, callback_group=group)
    node.create_subscription(Int32, "numbers", prompt.append, 20)
    spin_until(node, lambda: publisher.get_subscription_count() == 2)
    for number in range(20):
        publisher.publish(Int32(data=number))
    spin_until(node, lambda: len(prompt) == 20)
    assert not heard
    spin_until(node, lambda: group.catch_up() or heard == prompt)


@pytest.mark.parametrize("end", ["cancel", "destroy"])
def test_a_timer_that_is_due_does_not_ring_once_another_has_ended_it(node, end):
    rung = []

    def ring():
        rung.append(True)
        for timer in timers:
            timer.cancel() if end == "cancel" else node.destroy_timer(timer)

    timers = [node.create_timer(0.01, ring) for _ in range(2)]
    time.sleep(0.02)
    spin_until(node, lambda: rung)
    node.executor.spin_once(timeout_sec=0.03)
    assert len(rung) == 1


class YieldsItself(Future):
    """As rclpy's own does in its latest releases, where it must not be resumed early."""

    def __await__(self):
        yield self
        assert self.done()
        return self.result()


@pytest.mark.parametrize("kind", [Future, YieldsItself])
def test_a_service_awaits_another_thread_and_holds_nothing_up(node, kind):
    answer, asked = kind(), []

    async def respond(_, response):
        asked.append(True)
        response.message = await answer if len(asked) == 1 else "at once"
        return response

    node.create_service(Trigger, "ask", respond)
    client = node.create_client(Trigger, "ask")
    spin_until(node, client.service_is_ready)
    slow, quick = (client.call_async(Trigger.Request()) for _ in range(2))
    spin_until(node, quick.done)
    assert quick.result().message == "at once" and not slow.done()

    threading.Timer(0.05, node.executor.create_task, (answer.set_result, "later")).start()
    while not answer.done():
        node.executor.spin_once()  # with no timeout, so only the other thread can end it
    spin_until(node, slow.done)
    assert slow.result().message == "later"


def test_a_mismatch_of_qos_is_logged_unless_another_subscription_covers_it(node, capfd):
    log = []
    subscribe_latched_or_not(node, Int32, "either", print)
    subscribe(node, Int32, "latched", print, LATCHED)
    for topic in ("either", "latched"):
        node.create_publisher(Int32, topic, 1)
    spin_until(node, lambda: log.append(capfd.readouterr().err) or "offering" in "".join(log))
    (warning,) = (line for line in "".join(log).splitlines() if "offering" in line)
    assert "latched" in warning and "DURABILITY" in warning


@pytest.fixture
def bare_node(rig):
    node = rclpy.create_node("bare", namespace=rig.namespace)
    yield node
    node.destroy_node()


def test_the_lean_executor_passes_its_trial_with_this_rclpy(bare_node):
    executor = choice.executor_for(bare_node)
    assert type(executor) is LeanExecutor and bare_node.executor is executor
    executor.shutdown()


@pytest.mark.parametrize(
    ("handler", "cause"), [(lambda timer: timer.handle.gone(), "gone"), (id, "never served")]
)
def test_an_executor_that_fails_its_trial_gives_way_to_rclpys(
    bare_node, monkeypatch, capfd, handler, cause
):
    monkeypatch.setitem(lean_executor._KINDS, "timer", handler)
    monkeypatch.setattr(choice, "_TRIAL_LIMIT_S", 0.5)
    executor = choice.executor_for(bare_node)
    assert type(executor) is SingleThreadedExecutor and cause in capfd.readouterr().err

    heard, group = [], OnDemand(bare_node)
    bare_node.create_subscription(Int32, "numbers", heard.append, LATCHED, callback_group=group)
    bare_node.create_publisher(Int32, "numbers", LATCHED).publish(Int32(data=7))
    spin_until(bare_node, lambda: group.catch_up() or heard == [Int32(data=7)])
    executor.shutdown()
