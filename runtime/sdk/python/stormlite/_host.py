"""What the hosts of spouts and bolts have in common. A host has a method on_NAME for each command of the worker's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ._api import Component, Serving, Task
from ._channel import ALIVE, REPLY, Channel
from ._values import Streams, encode

Settings = dict[str, Any]
PICKLE_PROTOCOL = 5


class Host:
    def __init__(self, settings: Settings, channel: Channel) -> None:
        self.settings = settings
        self.channel = channel
        self.task = Task(**settings["task"])
        self.streams = Streams(settings["streams"])
        Serving.host = self

    def run(self, serve: Callable[[], None]) -> None:
        """Is given the main thread, and has `serve` run on that or another."""
        serve()

    def obey(self, command: str, *arguments: Any) -> None:
        self.channel.set_busy(True)
        reply = getattr(self, f"on_{command}")(*arguments)
        if command != "rows":
            self.channel.pieces.append(REPLY + encode(reply))
        self.channel.set_busy(False)
        self.channel.flush()

    def extend(self) -> None:
        self.channel.send(ALIVE)

    def close(self) -> None:
        """The worker has ended in order."""


def overrides(component: type, base: type[Component], method: str) -> bool:
    return getattr(component, method) is not getattr(base, method)
