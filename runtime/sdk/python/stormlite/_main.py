"""The interpreter's life: load the component, obey the worker until it closes the pipe, close the component."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

from ._channel import CRASH, FATAL, REPLY, Channel, Mistake, encode_message, explain
from ._host import Host, Settings
from ._loader import find, host_for, traits_of
from ._values import encode


def main(incoming: BinaryIO, outgoing: BinaryIO) -> None:
    def write(frame: bytes) -> None:
        try:
            outgoing.write(len(frame).to_bytes(4, "little") + frame)
            outgoing.flush()
        except BrokenPipeError:
            os._exit(1)

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(line_buffering=True, encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    channel = Channel(write)
    channel.start_flusher()
    try:
        host = _serve(_commands(incoming), channel)
    except BaseException as error:
        channel.send((FATAL if isinstance(error, Mistake) else CRASH) + encode_message(explain(error)))
        channel.flush()
        sys.stdout.flush()
        os._exit(1)
    host.close()


def _commands(incoming: BinaryIO) -> Iterator[Any]:
    while size := int.from_bytes(incoming.read(4), "little"):
        frame = incoming.read(size)
        if len(frame) < size:
            return
        yield marshal.loads(frame)


def _serve(commands: Iterator[Any], channel: Channel) -> Host:
    _, settings = next(commands)
    host = Host(settings, channel)  # so that task() and extend() work during the import
    target = _load(settings)
    traits = traits_of(target, settings["is_spout"])
    channel.send(REPLY + encode(traits))
    channel.flush()
    _show_logging()
    if settings["running"]:
        host = host_for(target, traits, settings, channel)
    for command in commands:
        host.obey(*command)
    return host


def _load(settings: Settings) -> Any:
    target = find(settings["target"])
    if callable(target) and isinstance(target, type) != settings["is_class"]:
        kind = "function" if settings["is_class"] else "class"
        raise Mistake(f'{settings["target"]} is a {kind}; name it with the option "{kind}"')
    return target


def _show_logging() -> None:
    """Left alone, the logging module drops all below a warning. This does nothing if the user has set it up."""
    if logging := sys.modules.get("logging"):
        logging.basicConfig(level=logging.INFO, format="%(levelname)s %(name)s: %(message)s")
