"""Finds the user's function or class, and the host that suits it."""

from __future__ import annotations

import difflib
import importlib
import importlib.machinery
import importlib.util
import inspect
import os
import sys
from types import ModuleType
from typing import Any

from ._api import Bolt, KeyedBolt, Spout
from ._channel import Channel, Mistake
from ._host import Host, Settings, overrides

_HOOKS = ("open", "close", "process", "process_batch", "tick", "finish", "read", "ack", "fail")


def find(reference: str) -> Any:
    """Imports "path/file.py:name" or "package.module:name"."""
    place, _, name = reference.rpartition(":")
    if not place or not name:
        raise Mistake(f'"{reference}" should be like "enrich.py:lookup" or "package.module:lookup"')
    module = _import_file(place) if place.endswith(".py") or "/" in place else _import_module(place)
    if not hasattr(module, name):
        own = [each for each, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        close = difflib.get_close_matches(name, own, 1)
        hint = f'did you mean "{close[0]}"?' if close else f"it defines {', '.join(own) or 'nothing'}"
        raise Mistake(f'{place} has no "{name}"; {hint}')
    return getattr(module, name)


def _add_to_path(folder: str) -> None:
    """Before installed packages, but after the standard library, so that a file called queue.py breaks nothing."""
    installed = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
    sys.path.insert(next(installed, len(sys.path)), folder)


def _import_module(name: str) -> ModuleType:
    _add_to_path(os.getcwd())
    return importlib.import_module(name)


def _import_file(place: str) -> ModuleType:
    path = os.path.abspath(place)
    folder, filename = os.path.split(path)
    name = filename.removesuffix(".py")
    if name in sys.modules or importlib.machinery.PathFinder.find_spec(name, [os.path.dirname(os.__file__)]):
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    if not os.path.isfile(path) or spec is None or spec.loader is None:
        raise Mistake(f"there is no Python file {path}")
    _add_to_path(folder)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def traits_of(target: Any, is_spout: bool) -> dict[str, bool]:
    """What the worker and the host need to know of a function or a class."""
    name = getattr(target, "__name__", repr(target))
    if isinstance(target, type):
        traits = _spout_traits(target) if is_spout else _bolt_traits(target)
        code = [getattr(target, hook, None) for hook in _HOOKS]
    elif not callable(target):
        raise Mistake(f"expected a function or a class, but found {name}")
    else:
        traits = _function_traits(target, name, is_spout)
        code = [target, type(target).__call__]
    traits["is_async"] = any(inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each) for each in code)
    if traits["is_async"] and (is_spout or traits.get("keyed")):
        raise Mistake(f'{name} cannot use "async def", which is only for functions and Bolts that process rows')
    return traits


def _function_traits(target: Any, name: str, is_spout: bool) -> dict[str, bool]:
    # In `def rows(count=10)`, the parameter is not for a position.
    if is_spout and _accepts(target, 0):
        return {"takes_position": list(inspect.signature(target).parameters)[:1] == ["position"]}
    if not _accepts(target, 1):
        wanted = "no argument, or the position to resume from" if is_spout else "one argument, the row"
        raise Mistake(f"{name} must take {wanted}")
    return {"takes_position": is_spout}


def _bolt_traits(target: type) -> dict[str, bool]:
    if not issubclass(target, (Bolt, KeyedBolt)):
        raise Mistake(f"{target.__name__} must derive from stormlite.Bolt or stormlite.KeyedBolt")
    keyed = issubclass(target, KeyedBolt)
    base = KeyedBolt if keyed else Bolt
    batches = not keyed and overrides(target, Bolt, "process_batch")
    if batches == overrides(target, base, "process"):
        raise Mistake(
            f"{target.__name__} must define {'process()' if keyed else 'either process() or process_batch()'}"
        )
    return {"keyed": keyed, "batches": batches, "ticks": overrides(target, base, "tick")}


def _spout_traits(target: type) -> dict[str, bool]:
    if not issubclass(target, Spout) or not overrides(target, Spout, "read"):
        raise Mistake(f"{target.__name__} must derive from stormlite.Spout and define read(self, position)")
    return {"takes_position": True, "acks": overrides(target, Spout, "ack"), "fails": overrides(target, Spout, "fail")}


def _accepts(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # some built-in functions have no signature
        pass
    return True


def host_for(target: Any, traits: dict[str, bool], settings: Settings, channel: Channel) -> Host:
    # Only the host that is needed is imported: embedded source is compiled at every start.
    if settings["is_spout"]:
        from ._spout_host import SpoutHost

        spout = SpoutHost(settings, channel)
        spout.start(target, traits["takes_position"])
        return spout
    from ._bolt_host import BoltHost

    kind = BoltHost
    if traits.get("keyed"):
        from ._keyed_host import KeyedHost

        kind = KeyedHost
    bolt = kind(settings, channel)
    bolt.start(target, traits.get("batches", False), traits["is_async"])
    return bolt
