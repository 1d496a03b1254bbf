"""What users write against."""

from __future__ import annotations

from collections.abc import Awaitable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple, NewType

if TYPE_CHECKING:
    from ._bolt_host import BoltHost
    from ._host import Host

Row = dict[str, Any]
State = dict[Any, Any]
# None, one row, or a list or an iterator of rows; from an `async def`, also an async iterator. A row is a dict,
# a dataclass or a named tuple with the stream's fields, or a tuple of their values.
Rows = Any
# Names an input row that was kept by hold().
Held = NewType("Held", bytes)


class Reject(Exception):
    """The row itself is bad: it goes to the dead letters at once."""


class Retry(Exception):
    """Replay the row after so many seconds, at the cost of no attempt."""

    def __init__(self, after: float | timedelta, why: str = "") -> None:
        self.after = after.total_seconds() if isinstance(after, timedelta) else float(after)
        if not 0 <= self.after < 1e9:
            raise ValueError(f"cannot retry after {after} seconds")
        super().__init__(why or f"asked to be retried after {self.after:g}s")


class Task(NamedTuple):
    """The facts of the task that this interpreter serves."""

    topology: str
    component: str
    number: int  # among the component's tasks, from 0
    parallelism: int
    conf: Mapping[str, Any]  # the component's "conf" option
    task_ids: Mapping[str, Sequence[int]]  # of every component, for direct emits


class Serving:
    """An interpreter serves one task."""

    host: Host | None = None


def _host() -> Host:
    if Serving.host is None:
        raise RuntimeError("no topology is running this code; in a unit test, use stormlite.testing")
    return Serving.host


def task() -> Task:
    return _host().task


def extend() -> None:
    """Within a long call: it is still working, so start its time limit again."""
    _host().extend()


class Component:
    def open(self) -> Awaitable[None] | None:
        """Called first, in each task and after each restart. An exception here fails `submit`."""
        return None

    def close(self) -> Awaitable[None] | None:
        """Called when the topology ends or stops in order, and not after a crash."""
        return None


class BoltBase(Component):
    _host: BoltHost

    @property
    def source(self) -> tuple[str, str]:
        """The component and the stream that the row being processed came from."""
        return self._host.call().batch.source

    def emit(
        self, row: Any, stream: str | None = None, *, anchors: Iterable[Held] | None = None, task: int | None = None
    ) -> None:
        """Emits a row, by default on the first stream and anchored to the row being processed.

        `task` is for subscribers with the direct grouping: one of Task.task_ids.
        """
        self._host.emit(row, stream, anchors, task)


class Bolt(BoltBase):
    """Runs at least once for each row. Define process() or process_batch()."""

    def process(self, row: Row) -> Rows:
        """Returning acks the row, unless it is held, and raising fails it."""
        raise NotImplementedError

    def process_batch(self, rows: list[Row]) -> Rows:
        """Returns None, or one result for each row: what process() would return, or the exception it would raise."""
        raise NotImplementedError

    def tick(self) -> Rows:
        """Called every `tick`. What it returns is emitted unanchored."""

    def finish(self) -> Rows:
        """The input has ended, which a stop is not. What it returns is emitted unanchored."""

    def hold(self) -> Held:
        """Keeps the row being processed, to ack or fail it later from any thread. It times out if left too long."""
        return self._host.hold()

    def ack(self, held: Held) -> None:
        self._host.settle(held, None)

    def fail(self, held: Held, error: str | Exception) -> None:
        """`error` may be a Reject or a Retry."""
        self._host.settle(held, error)

    def extend(self, held: Held) -> None:
        """Starts a held row's timeout again."""
        self._host.extend_held(held)


class KeyedBolt(BoltBase):
    """Has a dict of state for each key of the "by" option. Each row counts exactly once, whatever is killed.

    A state may hold whatever can be pickled. A key whose state is left empty is forgotten.
    """

    def process(self, row: Row, state: State) -> Rows:
        """Raise Reject before changing the state or emitting. Any other exception rolls the topology back."""
        raise NotImplementedError

    def tick(self, key: Row, state: State) -> Rows:
        """Called for each key every `tick`."""

    def finish(self, key: Row, state: State) -> Rows:
        """Called once for each key when the input has ended, which a stop is not."""


class Message:
    """Rows that succeed or fail together, for a spout to yield.

    `position` is where to go on reading after this message: whatever can be pickled. `id` comes back in ack() or
    fail(): any value that a row can hold.
    """

    __slots__ = ("id", "position", "rows")

    def __init__(self, *rows: Any, id: Any = None, position: Any = None, stream: str | None = None) -> None:
        self.rows = [(stream, row) for row in rows]
        self.id = id
        self.position = position

    def add(self, row: Any, stream: str | None = None) -> Message:
        self.rows.append((stream, row))
        return self


class Spout(Component):
    """Only reads forwards: stormlite keeps each message until it is decided, and replays it."""

    def read(self, position: Any) -> Iterable[Any]:
        """Yields Messages, or None whenever there is nothing for now. Returning ends the input.

        `position` is that of the last message in the checkpoint, and None on a fresh start.
        """
        raise NotImplementedError

    def ack(self, id: Any) -> None:
        """The message has succeeded, and a checkpoint has made that durable."""

    def fail(self, id: Any) -> None:
        """The message has become a dead letter."""
