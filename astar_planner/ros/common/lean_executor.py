"""An executor that keeps its wait set from one turn to the next.

rclpy's own builds a new one twice for each message, which costs more than most of our plans.
This one makes the same calls to rclpy's C++ layer, which rclpy does not promise to keep. So get it
from `executor_for`, which tries it first. rclpy's EventsExecutor costs a tenth to a fifth more,
cannot put off the reading of poses, and is not in Humble.
"""

from __future__ import annotations

import inspect
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, closing, suppress
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import Executor, await_or_execute
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.task import Future
from rclpy.utilities import timeout_sec_to_nsec
from rclpy.waitable import NumberOfEntities

from astar_planner.ros.common.on_demand import OnDemand
from astar_planner.ros.common.timing import Every

# rclpy waits on QoS events for every topic, only to log them, and each one slows every turn.
_QOS_EVENTS_EVERY_S = 3.0


class LeanExecutor(Executor):
    """Runs one node's callbacks on one thread. Any thread may call `wake` and `create_task`.

    No callback group is exclusive: while a coroutine awaits a future, any callback may run.
    """

    def __init__(self, node: Node) -> None:
        super().__init__(context=node.context)
        self._node, self._thread = node, threading.get_ident()
        self._alarm = GuardCondition(lambda: None, None, node.context)
        self._calls: deque[tuple[Callable[..., Any], tuple[Any, ...]]] = deque()
        self._suspended: list[tuple[Coroutine[Any, None, Any], Future | None]] = []
        self._wait_set: _WaitSet | None = None
        self._may_have_changed = True
        self._qos_events = Every(_QOS_EVENTS_EVERY_S)
        self.add_node(node)

    def wake(self) -> None:
        """The node calls this whenever it gains or loses an entity."""
        self._may_have_changed = True
        self._alarm.trigger()

    def create_task(self, callback: Callable[..., Any], *args: Any) -> None:
        self._calls.append((callback, args))
        if threading.get_ident() != self._thread:
            self._alarm.trigger()

    def spin_once(self, timeout_sec: float | None = None) -> None:
        """Wait until something is ready, and then run all that is."""
        self._run_tasks()
        if self._may_have_changed:
            self._may_have_changed = False
            self._drop_wait_set()
        self._wait_set = self._wait_set or self._new_wait_set()
        for handle, entity in self._wait_set.wait(timeout_sec):
            if self._may_have_changed and entity not in _entities(self._node):
                continue  # an earlier callback has destroyed it
            self._call(handle, entity)
        self._run_tasks()
        if self._qos_events.is_due():
            self._serve_qos_events()

    def read(self, group: OnDemand) -> None:
        """Run its callbacks, on the caller's thread, for the messages that have come."""
        for subscription in list(self._node.subscriptions):
            if subscription.callback_group is group:
                with suppress(InvalidHandle), subscription.handle:  # it may just have gone
                    _receive(subscription)

    def shutdown(self, timeout_sec: float | None = None) -> bool:
        self._drop_wait_set()
        return super().shutdown(timeout_sec)

    def _new_wait_set(self) -> _WaitSet:
        node = self._node
        return _WaitSet(
            node,
            [each for each in node.waitables if not _is_qos_event(each)],
            [each for each in node.subscriptions if not isinstance(each.callback_group, OnDemand)],
            [self._alarm, *node.guards],
            list(node.timers),
            list(node.clients),
            list(node.services),
        )

    def _serve_qos_events(self) -> None:
        if events := list(filter(_is_qos_event, self._node.waitables)):
            with closing(_WaitSet(self._node, events)) as wait_set:
                for handle, event in wait_set.wait(0):
                    self._call(handle, event)

    def _drop_wait_set(self) -> None:
        if self._wait_set:
            self._wait_set.close()
        self._wait_set = None

    def _run_tasks(self) -> None:
        """Until each one that is left awaits something from outside."""
        while True:
            while self._calls:
                callback, args = self._calls.popleft()
                self._call(callback, *args)
            suspended, self._suspended = self._suspended, []
            for coroutine, awaited in suspended:
                if awaited is None or awaited.done():
                    self._resume(coroutine)
                else:
                    self._suspended.append((coroutine, awaited))
            if not self._calls and len(self._suspended) == len(suspended):
                return

    def _call(self, callback: Callable[..., Any], *args: Any) -> None:
        if inspect.iscoroutine(result := callback(*args)):
            self._resume(result)

    def _resume(self, coroutine: Coroutine[Any, None, Any]) -> None:
        """A later rclpy's future yields itself. An earlier one's yields None, and is polled."""
        try:
            self._suspended.append((coroutine, coroutine.send(None)))
        except StopIteration:
            return


class _WaitSet:
    """Waitables, and then a list of each of `_KINDS`. Their handles stay valid until `close`."""

    def __init__(self, node: Node, waitables: list[Any], *lists: list[Any]) -> None:
        self._held, self._waitables = ExitStack(), waitables
        kinds = [(*kind, entities) for kind, entities in zip(_KINDS.items(), lists, strict=False)]
        count = NumberOfEntities(*(len(entities) for *_, entities in kinds))
        for waitable in self._waitables:
            self._held.enter_context(waitable)
            count += waitable.get_num_entities()
        self._set = rclpy_implementation.WaitSet(
            count.num_subscriptions,
            count.num_guard_conditions,
            count.num_timers,
            count.num_clients,
            count.num_services,
            count.num_events,
            node.context.handle,
        )
        self._kinds = [kind for kind in _KINDS if getattr(count, f"num_{kind}s")]
        self._additions, self._by_pointer = [], {}
        for kind, handle, entities in kinds:
            for entity in entities:
                self._held.enter_context(entity.handle)
                self._additions.append((getattr(self._set, f"add_{kind}"), entity.handle))
                self._by_pointer[entity.handle.pointer] = handle, entity

    def wait(self, timeout_s: float | None) -> list[tuple[Callable[[Any], Any], Any]]:
        """Each entity that is ready, after the function that handles it."""
        self._set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        for waitable in self._waitables:
            waitable.add_to_wait_set(self._set)
        self._set.wait(timeout_sec_to_nsec(timeout_s))
        pointers = [at for kind in self._kinds for at in self._set.get_ready_entities(kind)]
        ready = [self._by_pointer[at] for at in pointers if at in self._by_pointer]
        if ready and len(ready) == len(pointers):  # so none is a waitable's, and those are many
            return ready
        return [(_execute, each) for each in self._waitables if each.is_ready(self._set)] + ready

    def close(self) -> None:
        self._held.close()


def _is_qos_event(waitable: Any) -> bool:
    return waitable.get_num_entities().num_events > 0


def _entities(node: Node) -> list[Any]:
    groups = node.subscriptions, node.guards, node.timers, node.clients, node.services
    return [entity for group in (*groups, node.waitables) for entity in group]


def _receive(subscription: Any) -> None:
    """All that waits, or a busy node would fall a whole queue behind a fast topic."""
    for _ in range(subscription.qos_profile.depth or 1):
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if taken is None:
            return
        subscription.callback(taken[0])


def _ring(timer: Any) -> None:
    if timer.is_ready():  # an earlier callback may have cancelled it
        timer.handle.call_timer()
        timer.callback()


def _take_response(client: Any) -> None:
    header, response = client.handle.take_response(client.srv_type.Response)
    if header is not None:
        with suppress(KeyError):  # the request was withdrawn
            future = client.get_pending_request(header.request_id.sequence_number)
            future.set_result(response)


async def _respond(service: Any) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if header is not None:
        response = await await_or_execute(service.callback, request, service.srv_type.Response())
        service.send_response(response, header)


def _execute(waitable: Any) -> Any:
    return waitable.execute(waitable.take_data())


_KINDS: dict[str, Callable[[Any], Any]] = {  # in the order of NumberOfEntities
    "subscription": _receive,
    "guard_condition": lambda guard: guard.callback(),
    "timer": _ring,
    "client": _take_response,
    "service": _respond,
}
