"""Hosts a KeyedBolt. States live here as objects; the worker collects the changed ones, pickled, for a checkpoint."""

from __future__ import annotations

import json
import pickle
import reprlib
from collections.abc import Iterator
from typing import Any

from ._api import KeyedBolt, Row, State
from ._bolt_host import BoltHost
from ._channel import ALIVE, STATE, Mistake
from ._host import PICKLE_PROTOCOL, overrides
from ._values import encode, plain

KEYS_A_STEP = 1000

_BRIEF = reprlib.Repr()
_BRIEF.maxother = _BRIEF.maxstring = 200
_BRIEF.maxset = _BRIEF.maxfrozenset = _BRIEF.maxdict = _BRIEF.maxlist = _BRIEF.maxtuple = _BRIEF.maxdeque = 50


class Entry:
    __slots__ = ("finished", "key", "state")

    def __init__(self, key: list[Any], state: State, finished: bool) -> None:
        self.key = key
        self.state = state
        self.finished = finished


class KeyedHost(BoltHost):
    """A tag is a key as the worker encodes it, so that 1, 1.0 and True differ and a list can be a key."""

    def start(self, target: Any, batches: bool, is_async: bool) -> None:
        super().start(target, batches, is_async)
        self._by: list[str] = self.settings["by"]
        self._entries: dict[bytes, Entry] = {}
        self._changed: dict[bytes, Entry] = {}
        self._tags: Iterator[bytes] = iter(())
        self._unfinished: list[bytes] = []

    def on_open(self) -> None:
        super().on_open()
        self.process = self._process

    def on_restore(self, saved: list[tuple[bytes, list[Any], bytes]]) -> None:
        for tag, key, pickled in saved:
            self._entries[tag] = Entry(key, *pickle.loads(pickled))

    def on_rows(self, first: int, source: int, rows: list[Row], tags: list[bytes]) -> None:
        self._tags = iter(tags)
        super().on_rows(first, source, rows, tags)

    def _process(self, row: Row) -> Any:
        tag = next(self._tags)
        entry = self._changed.get(tag)
        if entry is None:
            entry = self._entries.get(tag) or Entry([plain(row[field]) for field in self._by], {}, False)
            self._entries[tag] = self._changed[tag] = entry
        entry.finished = False
        return self.bolt.process(row, entry.state)

    def _visit(self, hook: Any, tag: bytes) -> None:
        entry = self._entries.get(tag)
        if entry is not None and entry.state:
            self._changed[tag] = entry
            self._write_rows(hook(dict(zip(self._by, entry.key)), entry.state), self.channel.pieces.append)
            self.channel.pieces.append(ALIVE)

    def on_tick(self) -> None:
        for tag in self._entries:
            self._visit(self.bolt.tick, tag)

    def on_finish(self) -> bool:
        """Finishes some keys, and returns whether that was all."""
        if not overrides(self.target, KeyedBolt, "finish"):
            return True
        if not self._unfinished:
            self._unfinished = [tag for tag, entry in reversed(self._entries.items()) if not entry.finished]
        if not self._unfinished:
            return True
        for _ in range(min(KEYS_A_STEP, len(self._unfinished))):
            tag = self._unfinished.pop()
            self._visit(self.bolt.finish, tag)
            if entry := self._entries.get(tag):
                entry.finished = True
        return False

    def on_show(self, tag: bytes) -> Row:
        entry = self._entries.get(tag)
        return {_printable(str(name)): _shown(value) for name, value in (entry.state if entry else {}).items()}

    def on_collect(self) -> None:
        for tag, entry in self._changed.items():
            if not entry.state:
                del self._entries[tag]
            self.channel.send(STATE + encode((tag, self._pickled(entry) if entry.state else b"")))
        self._changed.clear()

    def _pickled(self, entry: Entry) -> bytes:
        try:
            return pickle.dumps((entry.state, entry.finished), PICKLE_PROTOCOL)
        except Exception as error:
            raise Mistake(f"the state of the key {entry.key!r} cannot be pickled: {error}") from None


def _shown(value: Any) -> Any:
    """The value if a row could hold it, and otherwise its repr. Looking at a state must not end the task."""
    try:
        shown = plain(value, depth=2)
        json.dumps(shown, ensure_ascii=False, default=repr).encode(errors="surrogateescape")
    except (TypeError, ValueError):
        return _printable(_BRIEF.repr(value))
    return shown


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
