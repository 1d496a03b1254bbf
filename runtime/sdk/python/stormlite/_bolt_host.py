"""Hosts a function or a Bolt."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable
from marshal import dumps
from types import GeneratorType
from typing import Any

from ._api import Bolt, Held, Reject, Row
from ._channel import AT, DONE, EMIT, EXTEND, FRAME_BYTES, HOLD, MAX_PIECES, ON_HELD, ROWS, verdict_for
from ._host import Host
from ._runners import Batch, Call, InlineRunner, Runner, ThreadRunner, current_call
from ._values import MARSHAL_VERSION, encode, encode_any, plain, rows_in


class BoltHost(Host):
    bolt: Any
    process: Callable[[Any], Any]
    runner: Runner

    def start(self, target: Any, batches: bool, is_async: bool) -> None:
        self.target = target
        self.batches = batches
        self.sources = [(component, stream) for component, stream in self.settings["inputs"]]
        self.bolt = Bolt()
        if is_async:
            from ._async_runner import AsyncRunner  # importing asyncio takes longer than all the rest

            self.runner = AsyncRunner(self)
        else:
            self.runner = ThreadRunner(self) if self.settings["concurrency"] > 1 else InlineRunner(self)
        self.in_order = not (batches or self.runner.concurrent or self.runner.limit or self.settings["interval"])

    def run(self, serve: Callable[[], None]) -> None:
        self.runner.run(serve)

    def on_open(self) -> None:
        self.runner.run_hook(self._construct)
        self.runner.run_hook(self.bolt.open)

    def _construct(self) -> None:
        if isinstance(self.target, type):
            self.bolt = self.target()
            self.bolt._host = self
            self.process = self.bolt.process_batch if self.batches else self.bolt.process
        else:
            self.process = self.target

    def on_tick(self) -> None:
        self.runner.run_hook(self.bolt.tick)

    def on_finish(self) -> bool:
        self.runner.run_hook(self.bolt.finish)
        return True

    def close(self) -> None:
        self.runner.run_hook(self.bolt.close)

    def on_rows(self, first: int, source: int, rows: list[Row], tags: list[bytes]) -> None:
        batch = Batch(first, self.sources[source], rows, tags)
        if self.in_order:
            self._run_in_order(batch)
        elif self.batches:
            self.runner.submit([Call(batch, 0, len(rows))])
        else:
            self.runner.submit([Call(batch, index) for index in range(len(rows))])

    def _run_in_order(self, batch: Batch) -> None:
        """The quick way: each verdict moves the worker on to the next row, so records need not name theirs."""
        process, write_rows, add = self.process, self._write_rows, self.channel.pieces.append
        call = Call(batch, 0)
        current_call.set(call)
        for call.index, row in enumerate(batch.rows):
            try:
                result = process(row)
                if result is not None:
                    write_rows(result, add)
            except BaseException as error:
                add(verdict_for(error))
            else:
                add(DONE)
        current_call.set(None)

    def _write_rows(self, result: Any, add: Callable[[bytes], None]) -> None:
        kind, pieces = type(result), self.channel.pieces
        if len(pieces) > MAX_PIECES:
            self.channel.flush(FRAME_BYTES)
        if kind is dict:
            return add(encode_any(result))
        if kind is list:
            return add(ROWS + encode_any(result))
        # Each row is encoded as it is yielded, since the generator may go on to change it. encode_any() is spelt out
        # here to save a call for each row.
        modules = sys.modules
        for row in result if kind is GeneratorType else rows_in(result):
            try:
                add(dumps(plain(row) if "numpy" in modules else row, MARSHAL_VERSION))
            except ValueError:
                add(encode(plain(row)))
            if len(pieces) > MAX_PIECES:
                self.channel.flush(FRAME_BYTES)

    # The general way, for runners: invoke, deliver, conclude.

    def perform(self, call: Call) -> None:
        error = None
        try:
            current_call.set(call)
            try:
                self.deliver(call, self.invoke(call))
            finally:
                call.deadline = math.inf
        except BaseException as raised:
            error = raised
        current_call.set(None)
        self.conclude(call, error)

    def invoke(self, call: Call) -> Any:
        rows = call.batch.rows
        return self.process(rows[call.index : call.index + call.count] if self.batches else rows[call.index])

    def deliver(self, call: Call, result: Any) -> None:
        if result is None:
            return
        if not self.batches:
            return self._write_rows(result, self._adder(call))
        # Taken one at a time, since a generator may go on to change a row that it has yielded.
        results = [each if isinstance(each, BaseException) else self._encoded(each) for each in result]
        if len(results) != call.count:
            raise ValueError(f"process_batch() got {call.count} rows, and must return as many results or None")
        for offset, each in enumerate(results):
            self._adder(call, offset)(verdict_for(each) if isinstance(each, BaseException) else each)

    def _encoded(self, result: Any) -> bytes | Exception:
        pieces: list[bytes] = []
        try:
            self._write_rows(result, pieces.append)
        except Exception as error:
            return error
        return b"".join(pieces)

    def conclude(self, call: Call, error: BaseException | None) -> None:
        """Gives each of the call's rows the verdict, unless it has one."""
        if call.over:
            return
        call.over = True
        if isinstance(error, Reject) and call.count > 1:
            # It does not say which row is bad, and the others must not become dead letters.
            return self.runner.submit([Call(call.batch, call.index + offset) for offset in range(call.count)])
        verdict, first = verdict_for(error), call.batch.first + call.index
        self.channel.pieces += [AT + encode(number) + verdict for number in range(first, first + call.count)]

    def _adder(self, call: Call, offset: int = 0) -> Callable[[bytes], None]:
        if self.in_order:
            return self.channel.pieces.append
        place = AT + encode(call.batch.first + call.index + offset)

        def add(record: bytes) -> None:
            if call.timed_out:
                raise self.runner.timeout()
            self.channel.pieces.append(place + record)

        return add

    # What the user's code calls.

    def _call_if_any(self) -> Call | None:
        call = current_call.get()
        if call is not None and call.timed_out:
            raise self.runner.timeout()
        # An asyncio task inherits the call in which it was made, and may outlive it.
        return None if call is None or call.over else call

    def call(self) -> Call:
        if call := self._call_if_any():
            return call
        raise RuntimeError("no row is being processed on this thread")

    def emit(self, row: Any, stream: str | None, anchors: Iterable[Held] | None, task: int | None) -> None:
        call = self._call_if_any()
        number = self.streams.number_of(stream)
        values = self.streams.values_of(row, number)
        if anchors is None:
            tags = b"".join(call.batch.tags[call.index : call.index + call.count]) if call else b""
        else:
            tags = b"".join(map(_checked, anchors))
        if task is not None and not any(task in ids for ids in self.task.task_ids.values()):
            raise ValueError(f"there is no task with the id {task!r}; see stormlite.task().task_ids")
        self.channel.send(EMIT + encode((number, int(task or 0), tags, values)))

    def emit_all(self, result: Any) -> None:
        for row in rows_in(result):
            self.emit(row, None, (), None)

    def hold(self) -> Held:
        if self.batches:
            raise RuntimeError("hold() is for process(), not process_batch()")
        call = self.call()
        self._adder(call)(HOLD)
        return Held(call.batch.tags[call.index])

    def settle(self, held: Held, error: str | Exception | None) -> None:
        self.channel.send(ON_HELD + encode(_checked(held)) + verdict_for(error))

    def extend_held(self, held: Held) -> None:
        self.channel.send(ON_HELD + encode(_checked(held)) + EXTEND)

    def extend(self) -> None:
        if call := self._call_if_any():
            self.runner.start_clock(call)
        super().extend()


def _checked(held: Held) -> Held:
    if type(held) is not bytes or len(held) != 8:
        raise TypeError(f"expected what hold() returned, but got {type(held).__name__}")
    return held
