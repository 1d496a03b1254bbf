"""Runs a spout or a bolt in this process, with no cluster, through the same code that hosts it in a topology.

def test_split():
    bolt = BoltTester(split, outputs=["word"])
    assert bolt.send({"line": "a b"}) == [{"word": "a"}, {"word": "b"}]
"""

from __future__ import annotations

import io
import marshal
from collections.abc import Callable, Mapping, Sequence
from queue import SimpleQueue
from typing import Any

from . import _channel as records
from ._api import Row, Serving
from ._loader import host_for, traits_of
from ._values import plain

_PATIENCE_SECONDS = 60.0


class _Tester:
    """Plays the worker's part."""

    def __init__(
        self,
        target: Any,
        outputs: Sequence[str] | Mapping[str, Sequence[str]],
        conf: Mapping[str, Any] | None,
        **settings: Any,
    ) -> None:
        streams = outputs if isinstance(outputs, Mapping) else {"default": outputs}
        # Every row emitted so far, by stream.
        self.emitted: dict[str, list[Row]] = {stream: [] for stream in streams}
        task = {"topology": "test", "component": "test", "number": 0, "parallelism": 1, "conf": conf or {}}
        self._settings = settings | {"task": task | {"task_ids": {"test": [1]}}, "streams": streams}
        self._settings |= {"concurrency": 1, "interval": 0, "timeout": 0, "hang_timeout": _PATIENCE_SECONDS}
        self._target = target
        self._traits = traits_of(target, settings["is_spout"])
        self._frames: SimpleQueue[bytes] = SimpleQueue()
        self._reply: Any = None

    def close(self) -> None:
        Serving.host = self._host
        self._host.close()

    def _start(self) -> None:
        self._host = host_for(self._target, self._traits, self._settings, records.Channel(self._frames.put))

    def _ask(self, *command: Any, until: Callable[[], bool] = lambda: True) -> list[Row]:
        """Returns the rows that the command brought on the first stream."""
        first = next(iter(self.emitted.values()), [])
        before = len(first)
        Serving.host = self._host
        self._host.obey(*command)
        while not self._frames.empty() or not until():
            frame = io.BytesIO(self._frames.get(timeout=2 * _PATIENCE_SECONDS))
            while tag := frame.read(1):
                if tag > records.FATAL:
                    frame.seek(-1, io.SEEK_CUR)
                    self._on_rows([marshal.load(frame)])
                elif tag == records.REPLY:
                    self._reply = marshal.load(frame)
                elif tag != records.ALIVE:
                    self._on_record(tag, frame)
        return first[before:]

    def _emit(self, stream: int, row: Any) -> None:
        streams = self._host.streams
        self.emitted[streams.names[stream]].append(dict(zip(streams.fields[stream], streams.values_of(row, stream))))

    def _on_rows(self, rows: list[Any]) -> None:
        for row in rows:
            self._emit(self._host.streams.number_of(None), row)

    def _on_record(self, tag: bytes, frame: io.BytesIO) -> None:
        raise NotImplementedError


class BoltTester(_Tester):
    """Hosts a function, a Bolt or a KeyedBolt. Each input ends up in one of the lists, with the reason if it failed."""

    def __init__(
        self,
        target: Any,
        outputs: Sequence[str] | Mapping[str, Sequence[str]] = (),
        *,
        by: Sequence[str] = (),
        conf: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(target, outputs, conf, is_spout=False, by=list(by), inputs=[("source", "default")])
        self.acked: list[Row] = []
        self.failed: list[tuple[Row, str]] = []
        self.rejected: list[tuple[Row, str]] = []
        self.retried: list[tuple[Row, float]] = []
        self._inputs: list[Row] = []
        self._running: set[int] = set()
        self._held: set[int] = set()
        self._kept: set[int] = set()  # held now or earlier
        self._cursor = 0
        self._keys: dict[bytes, list[Any]] = {}
        self._saved: dict[bytes, bytes] = {}
        self._start()
        self._ask("open")

    @property
    def held(self) -> list[Row]:
        return [self._inputs[number] for number in sorted(self._held)]

    def send(self, *rows: Row) -> list[Row]:
        """Processes the rows as one batch, and returns what was emitted on the first stream meanwhile."""
        first = len(self._inputs)
        self._inputs += rows
        numbers = range(first, len(self._inputs))
        self._running.update(numbers)
        tags = [self._tag(number) for number in numbers]
        return self._ask("rows", first, 0, [plain(row) for row in rows], tags, until=lambda: not self._running)

    def tick(self) -> list[Row]:
        return self._ask("tick")

    def finish(self) -> list[Row]:
        rows = self._ask("finish")
        while not self._reply:
            rows += self._ask("finish")
        return rows

    def restart(self) -> None:
        """Takes a checkpoint and starts again from it, so that only managed state remains."""
        keyed = self._traits.get("keyed")
        if keyed:
            self._ask("collect")
        self._start()
        self._cursor = len(self._inputs)
        if keyed:
            self._ask("restore", [(tag, self._keys[tag], state) for tag, state in self._saved.items() if state])
        self._ask("open")

    def _tag(self, number: int) -> bytes:
        if not self._traits.get("keyed"):
            return number.to_bytes(8, "little")
        key = [plain(self._inputs[number][field]) for field in self._settings["by"]]
        self._keys[repr(key).encode()] = key
        return repr(key).encode()

    def _on_record(self, tag: bytes, frame: io.BytesIO) -> None:
        if tag == records.AT:
            self._cursor = marshal.load(frame)
        elif tag == records.ROWS:
            self._on_rows(marshal.load(frame))
        elif tag == records.EMIT:
            stream, _task, _anchors, values = marshal.load(frame)
            self._emit(stream, values)
        elif tag == records.STATE:
            key, self._saved[key] = marshal.load(frame)
        elif tag == records.HOLD:
            self._held.add(self._cursor)
            self._kept.add(self._cursor)
        elif tag == records.ON_HELD:
            number = int.from_bytes(marshal.load(frame), "little")
            if number not in self._held:
                raise AssertionError(f"the row {self._inputs[number]} was acked or failed already")
            self._settle(number, frame.read(1), frame)
        else:
            # The rows of a batch may get a second verdict, which does not count.
            if self._cursor in self._running and not (tag == records.DONE and self._cursor in self._kept):
                self._settle(self._cursor, tag, frame)
            elif tag != records.DONE:
                self._verdict(tag, frame)
            self._running.discard(self._cursor)
            self._cursor += 1

    def _verdict(self, tag: bytes, frame: io.BytesIO) -> Any:
        """The delay of a retry, or the reason for a failure."""
        after = marshal.load(frame) if tag == records.RETRY else None
        why = marshal.load(frame).decode()
        return why if after is None else after

    def _settle(self, number: int, tag: bytes, frame: io.BytesIO) -> None:
        if tag == records.EXTEND:
            return
        self._held.discard(number)
        if tag == records.DONE:
            self.acked.append(self._inputs[number])
        else:
            lists: dict[bytes, Any] = {records.FAIL: self.failed, records.REJECT: self.rejected}
            lists.get(tag, self.retried).append((self._inputs[number], self._verdict(tag, frame)))


class SpoutTester(_Tester):
    """Hosts a generator function or a Spout."""

    def __init__(
        self,
        target: Any,
        outputs: Sequence[str] | Mapping[str, Sequence[str]],
        *,
        conf: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(target, outputs, conf, is_spout=True)
        self.ids: list[Any] = []
        self._position = b""
        self._count = 0
        self.restart()

    def read(self, messages: int = 1000) -> list[Row]:
        """Reads so many messages, or until the spout is idle or has ended. Returns the rows of the first stream."""
        rows: list[Row] = []
        goal = self._count + messages
        self._reply = "more"
        while self._count < goal and self._reply == "more":
            rows += self._ask("read", goal - self._count)
        return rows

    def ack(self, id: Any) -> None:
        self._ask("decided", [(True, plain(id))])

    def fail(self, id: Any) -> None:
        self._ask("decided", [(False, plain(id))])

    def restart(self) -> None:
        """Starts again from the last position that the spout gave."""
        self._start()
        self._ask("open", self._position)

    def _on_rows(self, rows: list[Any]) -> None:
        self._count += 1
        super()._on_rows(rows)

    def _on_record(self, tag: bytes, frame: io.BytesIO) -> None:
        position, id, rows = marshal.load(frame)
        self._count += 1
        self._position = position or self._position
        self.ids += [] if id is None else [id]
        for stream, row in rows:
            self._emit(stream, row)
