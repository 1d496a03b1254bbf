"""Runs `async def` calls. All of the component's code runs on the one event loop."""

from __future__ import annotations

import asyncio
import inspect
import math
import os
import signal
import threading
import time
from collections.abc import AsyncIterator, Callable
from types import FrameType
from typing import TYPE_CHECKING, Any

from ._channel import is_plumbing
from ._runners import Call, Runner, current_call

if TYPE_CHECKING:
    from ._bolt_host import BoltHost

# A call that is this late was not cancelled, so something is blocking the loop.
BLOCKED_SECONDS = 0.02


class AsyncRunner(Runner):
    def __init__(self, host: BoltHost) -> None:
        super().__init__(host)
        self._loop = asyncio.new_event_loop()
        self._slots: asyncio.Semaphore | None = None
        # The loop keeps only weak references to its tasks.
        self._tasks: dict[Call, asyncio.Task[None]] = {}
        self._timers: dict[Call, asyncio.TimerHandle] = {}
        self._flush_is_due = False
        self._has_thread = False

    def run(self, serve: Callable[[], None]) -> None:
        """The loop takes the main thread, since only there can a signal interrupt a call that blocks."""

        def serve_and_stop() -> None:
            try:
                serve()
            finally:
                self._loop.call_soon_threadsafe(self._loop.stop)

        self._has_thread = True
        signal.signal(signal.SIGALRM, self._on_alarm)
        threading.Thread(target=self._sound_alarms, name="stormlite-alarm", daemon=True).start()
        threading.Thread(target=serve_and_stop, name="stormlite-commands").start()
        self._loop.run_forever()

    def submit(self, calls: list[Call]) -> None:
        self._loop.call_soon_threadsafe(self._start, calls)

    def run_hook(self, hook: Callable[[], Any]) -> None:
        async def run() -> None:
            await _drain(hook(), self.host.emit_all)

        if not self._has_thread:  # in a unit test
            self._has_thread = True
            threading.Thread(target=self._loop.run_forever, name="stormlite-loop", daemon=True).start()
        asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    def _start(self, calls: list[Call]) -> None:
        for call in calls:
            self._tasks[call] = self._loop.create_task(self._perform(call))

    async def _perform(self, call: Call) -> None:
        self._slots = self._slots or asyncio.Semaphore(self.concurrency)
        async with self._slots:
            if delay := self.pacer.delay():
                await asyncio.sleep(delay)
            self.start_clock(call)
            self._watch(call)
            current_call.set(call)
            error = None
            try:
                await _drain(self.host.invoke(call), lambda result: self.host.deliver(call, result))
            except BaseException as raised:
                error = raised
            self.host.conclude(call, error)
        del self._tasks[call]
        if timer := self._timers.pop(call, None):
            timer.cancel()
        if not self._flush_is_due:
            self._flush_is_due = True
            self._loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._flush_is_due = False
        self.host.channel.flush()

    def _watch(self, call: Call) -> None:
        if (left := self.time_left(call)) > 0:
            self._timers[call] = self._loop.call_later(left, self._watch, call)
        else:
            self.give_up_on(call)
            self._tasks[call].cancel()

    def _sound_alarms(self) -> None:
        main_thread = threading.main_thread().ident or 0
        while True:
            left = min(map(self.time_left, list(self._timers)), default=math.inf) + BLOCKED_SECONDS
            if left <= 0:
                signal.pthread_kill(main_thread, signal.SIGALRM)
            time.sleep(max(BLOCKED_SECONDS, min(left, self.limit)))

    def _on_alarm(self, _signal: int, frame: FrameType | None) -> None:
        call = current_call.get()
        if frame is None or call is None or call not in self._tasks or self.time_left(call) > 0:
            return
        # An exception in the middle of the loop's work, or of ours, would tear it.
        place = frame.f_code.co_filename
        is_ours = is_plumbing(place) or os.path.dirname(place) == os.path.dirname(asyncio.__file__)
        if not is_ours and not self.host.channel.lock.locked():
            raise self.timeout()


async def _drain(result: Any, deliver: Callable[[Any], None]) -> None:
    if inspect.isawaitable(result):
        result = await result
    if isinstance(result, AsyncIterator):
        async for row in result:
            deliver([row])
    else:
        deliver(result)
