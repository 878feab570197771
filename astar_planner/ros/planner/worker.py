"""The one thread that owns the Navigator. Callbacks only post calls to it."""

from __future__ import annotations

import threading
import time
import traceback
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.task import Future

from astar_planner.navigator import Decision, Loop, Navigator, Snapshot, State
from astar_planner.ros.common.timing import now_s

NavigatorCall = Callable[[Navigator], Any]

_REST_AFTER_A_FAULT_S = 0.1
_NO_CLOCK = Decision(
    State.NO_CLOCK,
    "use_sim_time is true, but simulated time has not started. Start or unpause the simulator, "
    "bridge /clock, or set use_sim_time to false.",
)


class Worker:
    """Runs the posted calls in order, ticks the loop, and hands each snapshot to `announce`.

    `before_step` is for inputs that are polled. `announce` also learns whether the snapshot
    answers a goal or a cancel, and is skipped while a newer one of those waits. `after_step` is
    never skipped. None of them holds up a callback, and any thread may read `snapshot`.

    Set `builds_landmarks` where fresh plans are asked for. Driving has the goal's tree instead.
    """

    def __init__(
        self,
        node: Node,
        loop: Loop,
        before_step: Callable[[], None],
        announce: Callable[[Snapshot, bool], None],
        after_step: Callable[[Snapshot], None] = lambda _: None,
    ) -> None:
        self._node, self._loop, self._navigator = node, loop, loop.navigator
        self._before_step, self._announce, self._after_step = before_step, announce, after_step
        self.snapshot = self._navigator.snapshot()
        self.builds_landmarks = False
        self._inbox: OrderedDict[Hashable, tuple[NavigatorCall, bool]] = OrderedDict()
        self._changed = threading.Condition()
        self._interrupts = 0  # calls in the inbox that void whatever is being worked out
        self._owes_answer = self._closing = False
        self._replies_after_announcing: list[Callable[[], None]] = []
        self._thread = threading.Thread(target=self._run, name="navigator", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def post(
        self, call: NavigatorCall, replaces: Hashable = None, interrupts: bool = False
    ) -> None:
        """Queue a call, in place of any that still waits under the key `replaces`."""
        with self._changed:
            key = object() if replaces is None else replaces
            self._inbox.pop(key, None)
            self._inbox[key] = call, interrupts
            if interrupts:
                self._interrupts += 1
                self._navigator.stop.cancel()
            self._changed.notify()

    def interrupt(self) -> None:
        """End the search under way."""
        self.post(lambda _: None, interrupts=True)

    def ask(self, question: NavigatorCall, interrupts: bool = False) -> Future:
        """For a callback to await: what `question` returns, or None if it raised. The answer to
        one that interrupts comes only once its decision has been announced."""
        executor = self._node.executor
        future = Future(executor=executor)
        reply = partial(executor.create_task, future.set_result)

        def call(navigator: Navigator) -> None:
            answer = None
            try:
                answer = question(navigator)
            finally:
                if interrupts:
                    self._replies_after_announcing.append(partial(reply, answer))
                else:
                    reply(answer)

        self.post(call, interrupts=interrupts)
        return future

    def close(self) -> None:
        self._closing = True
        self.interrupt()
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self._closing:
            try:
                self._run_calls()
                self._step()
                self._after_step(self.snapshot)
                self._idle()
            except Exception as error:  # whatever it was, the robot must stop and the user know
                self._fail(error)

    def _run_calls(self) -> None:
        for _ in range(len(self._inbox)):  # a flood of inputs must not put off the decision
            with self._changed:
                _, (call, interrupts) = self._inbox.popitem(last=False)
                self._interrupts -= interrupts
                if self._interrupts == 0:
                    self._navigator.stop.reset()
            self._owes_answer |= interrupts
            call(self._navigator)

    def _step(self) -> None:
        self._before_step()
        time_s = now_s(self._node)
        self._loop.tick(time_s, self._owes_answer)
        decision = self._navigator.decision
        if time_s == 0 and decision.is_stop and not self._owes_answer:
            decision = _NO_CLOCK
        self.snapshot = self._navigator.snapshot()._replace(decision=decision)
        if self._interrupts == 0:
            self._tell()

    def _tell(self) -> None:
        owed, self._owes_answer = self._owes_answer, False
        try:
            self._announce(self.snapshot, owed)
        finally:
            while self._replies_after_announcing:
                self._replies_after_announcing.pop(0)()

    def _idle(self) -> None:
        until = time.monotonic() + self._loop.period_s
        while not self._inbox and time.monotonic() < until:
            if not self._navigator.work_while_idle(now_s(self._node), self.builds_landmarks):
                with self._changed:
                    self._changed.wait_for(lambda: self._inbox, until - time.monotonic())

    def _fail(self, error: Exception) -> None:
        message = f"Stopped by a fault in the planner: {error!r}. Please report it, with the log."
        self._log_traceback()
        try:
            self._navigator.end_goal(State.INTERNAL_ERROR, message)
            self.snapshot, self._owes_answer = self._navigator.snapshot(), True
            self._loop.hand_over(now_s(self._node), is_answer=True)
            self._tell()
        except Exception:  # the heartbeat is then silent too, and that halts the follower
            self._log_traceback()
        time.sleep(_REST_AFTER_A_FAULT_S)

    def _log_traceback(self) -> None:
        self._node.get_logger().error(traceback.format_exc(), throttle_duration_sec=5.0)
