"""Where calls run, and how `rate` and `timeout` limit them: on the main thread, or on a pool of threads."""

from __future__ import annotations

import math
import signal
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple

from ._api import Row
from ._channel import CRASH, CallTimeout, encode_message

if TYPE_CHECKING:
    from ._bolt_host import BoltHost

# Threads whose calls have timed out cannot be ended. Beyond so many, the interpreter is started again.
MAX_STUCK_THREADS = 100


class Batch(NamedTuple):
    first: int  # the number of its first row; the worker counts the rows that it sends
    source: tuple[str, str]
    rows: list[Row]
    tags: list[bytes]  # each row's Held, or its key


class Call:
    """A call of the user's code on `count` rows of a batch."""

    __slots__ = ("batch", "count", "deadline", "index", "over", "timed_out")

    def __init__(self, batch: Batch, index: int, count: int = 1) -> None:
        self.batch = batch
        self.index = index
        self.count = count
        self.deadline = math.inf
        self.over = False
        self.timed_out = False


current_call: ContextVar[Call | None] = ContextVar("current_call", default=None)


class Pacer:
    """Spaces out the starts of calls."""

    # Oversleeping by up to this is made up for, or a high rate could not be reached.
    SLACK_SECONDS = 0.005

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._next = -math.inf
        self._lock = threading.Lock()

    def delay(self) -> float:
        """Reserves a start, and returns how long to wait for it."""
        if not self._interval:
            return 0
        with self._lock:
            now = time.monotonic()
            start = max(self._next, now - self.SLACK_SECONDS)
            self._next = start + self._interval
        return max(0, start - now)


class Runner:
    # Concurrent calls always have a limit, since the others' progress would hide one that hangs.
    concurrent = True

    def __init__(self, host: BoltHost) -> None:
        self.host = host
        self.pacer = Pacer(host.settings["interval"])
        self.concurrency: int = host.settings["concurrency"]
        self.limit: float = host.settings["timeout"] or (host.settings["hang_timeout"] if self.concurrent else 0)

    def submit(self, calls: list[Call]) -> None:
        raise NotImplementedError

    def run(self, serve: Callable[[], None]) -> None:
        serve()

    def run_hook(self, hook: Callable[[], Any]) -> None:
        """Runs open(), tick() and the like to their end."""
        self.host.emit_all(hook())

    def start_clock(self, call: Call) -> None:
        if self.limit:
            call.deadline = self.host.channel.clock() + self.limit

    def time_left(self, call: Call) -> float:
        return call.deadline - self.host.channel.clock()

    def timeout(self) -> CallTimeout:
        return CallTimeout(f"the call took longer than {self.limit:g}s")

    def give_up_on(self, call: Call) -> None:
        call.timed_out = True
        self.host.conclude(call, self.timeout())
        self.host.channel.flush()

    def _wait_for_turn(self) -> None:
        if delay := self.pacer.delay():
            time.sleep(delay)


class InlineRunner(Runner):
    """One call at a time. A signal interrupts one that takes too long."""

    concurrent = False

    def __init__(self, host: BoltHost) -> None:
        super().__init__(host)
        if self.limit:
            signal.signal(signal.SIGALRM, self._on_alarm)

    def submit(self, calls: list[Call]) -> None:
        for call in calls:
            self._wait_for_turn()
            self.start_clock(call)
            if self.limit:
                signal.setitimer(signal.ITIMER_REAL, self.limit)
            self.host.perform(call)
        if self.limit:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _on_alarm(self, _signal: int, _frame: object) -> None:
        call = current_call.get()
        if call is None or call.deadline == math.inf:
            return
        left = self.time_left(call)
        # An exception in the middle of a write would tear the frame.
        if left > 0 or self.host.channel.lock.locked():
            signal.setitimer(signal.ITIMER_REAL, max(left, 0.01))
        else:
            raise self.timeout()


class ThreadRunner(Runner):
    """A call that takes too long is failed and left behind, and a new thread takes its place."""

    def __init__(self, host: BoltHost) -> None:
        super().__init__(host)
        self._waiting: SimpleQueue[Call] = SimpleQueue()
        self._running: set[Call] = set()
        self._stuck: set[Call] = set()
        self._lock = threading.Lock()
        for _ in range(self.concurrency):
            self._start(self._work)
        self._start(self._watch)

    def submit(self, calls: list[Call]) -> None:
        for call in calls:
            self._waiting.put(call)

    @staticmethod
    def _start(loop: Callable[[], None]) -> None:
        threading.Thread(target=loop, daemon=True).start()

    def _work(self) -> None:
        while True:
            call = self._waiting.get()
            self._wait_for_turn()
            self.start_clock(call)
            with self._lock:
                self._running.add(call)
            self.host.perform(call)
            with self._lock:
                self._running.discard(call)
                if call in self._stuck:
                    return self._stuck.remove(call)
            self.host.channel.flush()

    def _watch(self) -> None:
        while True:
            with self._lock:
                late = [call for call in self._running if self.time_left(call) <= 0]
                self._running.difference_update(late)
                self._stuck.update(late)
                pause = min([self.limit, *map(self.time_left, self._running)])
            for call in late:
                self.give_up_on(call)
                self._start(self._work)
            if len(self._stuck) > self.concurrency + MAX_STUCK_THREADS:
                why = f"{len(self._stuck)} calls that timed out have still not returned"
                return self.host.channel.send(CRASH + encode_message(why))
            time.sleep(max(pause, 0.01))
