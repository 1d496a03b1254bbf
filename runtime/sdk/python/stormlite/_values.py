"""Turns what users emit into the values that a tuple can hold, or says why it cannot."""

from __future__ import annotations

import dataclasses
import enum
import marshal
import sys
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._api import Message

# The last version without back-references: the quickest for small values, and the simplest to read.
MARSHAL_VERSION = 2
MAX_NESTING = 64
_AS_THEY_ARE = frozenset((str, float, bool, bytes, type(None)))


def encode(value: Any) -> bytes:
    return marshal.dumps(value, MARSHAL_VERSION)


def encode_any(value: Any) -> bytes:
    # marshal would take numpy's numbers for bytes.
    if "numpy" not in sys.modules:
        try:
            return marshal.dumps(value, MARSHAL_VERSION)
        except ValueError:
            pass
    return encode(plain(value))


def plain(value: Any, field: str | None = None, depth: int = 0) -> Any:
    """A copy made of exact built-in types. `field` is where the value lies, for error messages."""
    kind = type(value)
    if kind in _AS_THEY_ARE or (kind is int and -(2**63) <= value < 2**63):
        return value
    if depth > MAX_NESTING:
        raise _unfit(field, f"values nested more than {MAX_NESTING} levels deep")
    if kind is dict:
        for name in value:
            if not isinstance(name, str):
                raise _unfit(field, f"a dict with the key {name!r}, which is not text")
        return {plain(name): plain(item, field or name, depth + 1) for name, item in value.items()}
    if kind is list or kind is tuple:
        return [plain(item, field, depth + 1) for item in value]
    if kind is int:
        raise _unfit(field, "an integer beyond 64 bits")
    return plain(_simpler(value, field), field, depth)


def _simpler(value: Any, field: str | None) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return dict(value._asdict())
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(memoryview(value))
    if isinstance(value, (list, tuple, deque)):
        return list(value)
    # Times and long doubles are left out: tolist() would drop the unit of the one, and keep the type of the other.
    if type(value).__module__ == "numpy" and value.dtype.kind not in "Mm" and value.dtype.char not in "gG":
        return value.tolist()
    raise _unfit(field, f"a value of type {type(value).__name__}")


def _unfit(field: str | None, what: str) -> TypeError:
    place = "a row" if field is None else f'the field "{field}"'
    return TypeError(f"{place} cannot hold {what}")


def rows_in(result: Any) -> Iterable[Any]:
    """The rows that a call's result stands for."""
    if result is None:
        return ()
    if isinstance(result, (Mapping, tuple)) or dataclasses.is_dataclass(result):
        return (result,)
    if isinstance(result, (str, bytes, Message)) or not isinstance(result, Iterable):
        raise TypeError(f"expected a row (a dict or a tuple), several rows or None, but got {type(result).__name__}")
    return result


class Streams:
    """The streams that a component declares."""

    def __init__(self, declared: Mapping[str, Sequence[str]]) -> None:
        self.names = list(declared)
        self.fields = [list(fields) for fields in declared.values()]

    def number_of(self, stream: str | None) -> int:
        if stream is None and self.names:
            return 0
        if stream in self.names:
            return self.names.index(stream)
        raise ValueError(f'the stream "{stream or "default"}" is not declared in "outputs", which has {self.names}')

    def values_of(self, row: Any, stream: int) -> list[Any]:
        """Checks a row in full, and returns its values in the stream's order."""
        fields = self.fields[stream]
        row = plain(row)
        if type(row) is dict and len(row) == len(fields) and all(field in row for field in fields):
            return [row[field] for field in fields]
        if type(row) is list and len(row) == len(fields):
            return row
        if type(row) not in (dict, list):
            raise TypeError(f"a row is a dict or a tuple, not {type(row).__name__}")
        found = f"the fields {list(row)}" if type(row) is dict else f"{len(row)} values"
        raise ValueError(f'a row has {found}, but "outputs" declares {fields}')
