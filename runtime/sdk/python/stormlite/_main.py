"""The interpreter's life: load the component, obey the worker until it closes the pipe, close the component."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, TypeVar

from ._channel import CRASH, DEFECT, FATAL, REPLY, Channel, Mistake, encode_message, explain
from ._host import Host, Settings
from ._loader import find, host_for, traits_of
from ._values import encode

T = TypeVar("T")

# What a bug raises. An outage raises an OSError, or a library's own exception.
_DEFECTS = (ArithmeticError, AssertionError, AttributeError, ImportError, LookupError, NameError, TypeError, ValueError)


def main(incoming: BinaryIO, outgoing: BinaryIO, sources: dict[str, str]) -> None:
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
    commands = _commands(incoming)
    host = _or_die(channel, lambda: _start(next(commands)[1], channel, sources))

    def obey() -> None:
        for command in commands:
            host.obey(*command)

    def serve() -> None:
        _or_die(channel, obey)
        host.close()

    host.run(serve)


def _or_die(channel: Channel, action: Callable[[], T]) -> T:
    try:
        return action()
    except BaseException as error:
        is_defect = isinstance(error, _DEFECTS) and type(error).__module__ == "builtins"
        tag = FATAL if isinstance(error, Mistake) else DEFECT if is_defect else CRASH
        channel.send(tag + encode_message(explain(error)))
        channel.flush()
        sys.stdout.flush()
        os._exit(1)


def _commands(incoming: BinaryIO) -> Iterator[Any]:
    while size := int.from_bytes(incoming.read(4), "little"):
        frame = incoming.read(size)
        if len(frame) < size:
            return
        yield marshal.loads(frame)


def _start(settings: Settings, channel: Channel, sources: dict[str, str]) -> Host:
    if settings["running"]:
        _lay_out(sources, settings["sdk_folder"])
    host = Host(settings, channel)  # so that task() and extend() work during the import
    target = _load(settings)
    traits = traits_of(target, settings["is_spout"])
    channel.send(REPLY + encode(traits))
    channel.flush()
    _show_logging()
    return host_for(target, traits, settings, channel) if settings["running"] else host


def _lay_out(sources: dict[str, str], folder: str) -> None:
    """A process that multiprocessing spawns inherits our path, but not the package that came down the pipe."""
    os.makedirs(f"{folder}/stormlite", exist_ok=True)
    for module, source in sources.items():
        with open(f"{folder}/stormlite/{module.partition('.')[2] or '__init__'}.py", "w", encoding="utf-8") as file:
            file.write(source)
    sys.path.insert(0, folder)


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
