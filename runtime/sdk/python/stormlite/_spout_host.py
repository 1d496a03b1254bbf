"""Hosts a generator function or a Spout."""

from __future__ import annotations

import pickle
import time
from collections.abc import Iterable, Iterator
from typing import Any

from ._api import Message, Spout
from ._channel import FRAME_BYTES, LINGER_SECONDS, MAX_PIECES, MESSAGE, Mistake
from ._host import PICKLE_PROTOCOL, Host
from ._values import encode_any


class SpoutHost(Host):
    def start(self, target: Any, takes_position: bool) -> None:
        self._target = target
        self._takes_position = takes_position
        self._gives_positions: bool | None = None
        self._spout = Spout()
        self._messages: Iterator[Any] = iter(())

    def on_open(self, saved: bytes) -> None:
        read = self._target
        if isinstance(read, type):
            self._spout = read()
            self._spout.open()
            read = self._spout.read
        messages = read(pickle.loads(saved) if saved else None) if self._takes_position else read()
        if isinstance(messages, (dict, str, bytes)) or not isinstance(messages, Iterable):
            raise Mistake(f"a spout must yield its rows, but this one returned {type(messages).__name__}")
        self._messages = iter(messages)

    def on_read(self, most: int) -> str:
        """Sends up to so many messages, and returns how the input stands. It is brief, so that acks get their turn."""
        pieces, now = self.channel.pieces, time.monotonic
        deadline = now() + LINGER_SECONDS
        for count, message in enumerate(self._messages, 1):
            if message is None:
                return "idle"
            has_position = isinstance(message, Message) and message.position is not None
            if has_position is not self._gives_positions:
                # A message without one, among some with one, would be read again after a kill and count twice.
                if self._gives_positions is not None:
                    raise Mistake("some of its messages have a position and some do not; give each one a position")
                self._gives_positions = has_position
            try:
                pieces.append(self._encode(message) if isinstance(message, Message) else encode_any(message))
            except (TypeError, ValueError) as error:
                raise Mistake(str(error)) from None
            if len(pieces) > MAX_PIECES:
                self.channel.flush(FRAME_BYTES)
            if count == most or now() > deadline:
                return "more"
        return "ended"

    def _encode(self, message: Message) -> bytes:
        position = b""
        if message.position is not None:
            if not self._takes_position:
                raise Mistake("a spout that gives positions needs a parameter for the one to resume from")
            position = pickle.dumps(message.position, PICKLE_PROTOCOL)
        rows = [(self.streams.number_of(stream), row) for stream, row in message.rows]
        return MESSAGE + encode_any((position, message.id, rows))

    def on_decided(self, verdicts: list[tuple[bool, Any]]) -> None:
        for succeeded, id in verdicts:
            (self._spout.ack if succeeded else self._spout.fail)(_hashable(id))
            self.extend()

    def close(self) -> None:
        getattr(self._messages, "close", lambda: None)()
        self._spout.close()


def _hashable(id: Any) -> Any:
    """Tuples cross as lists, and an id is often a key in a dict."""
    return tuple(map(_hashable, id)) if isinstance(id, list) else id
