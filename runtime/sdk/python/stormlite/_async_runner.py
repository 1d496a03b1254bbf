"""Runs `async def` calls. All of the component's code runs on the one event loop."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any

from ._runners import Call, Runner, current_call

if TYPE_CHECKING:
    from ._bolt_host import BoltHost


class AsyncRunner(Runner):
    def __init__(self, host: BoltHost) -> None:
        super().__init__(host)
        self._loop = asyncio.new_event_loop()
        self._slots: asyncio.Semaphore | None = None
        # The loop keeps only weak references to its tasks.
        self._tasks: dict[Call, asyncio.Task[None]] = {}
        self._timers: dict[Call, asyncio.TimerHandle] = {}
        self._flush_is_due = False
        threading.Thread(target=self._loop.run_forever, name="stormlite-loop", daemon=True).start()

    def submit(self, calls: list[Call]) -> None:
        self._loop.call_soon_threadsafe(self._start, calls)

    def run_hook(self, hook: Callable[[], Any]) -> None:
        async def run() -> None:
            await _drain(hook(), self.host.emit_all)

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


async def _drain(result: Any, deliver: Callable[[Any], None]) -> None:
    if inspect.isawaitable(result):
        result = await result
    if isinstance(result, AsyncIterator):
        async for row in result:
            deliver([row])
    else:
        deliver(result)
