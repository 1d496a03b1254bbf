"""Spouts and bolts for stormlite. The simplest bolt is a function from a row to rows, and needs nothing from here."""

from ._api import Bolt, Held, KeyedBolt, Message, Reject, Retry, Row, Rows, Spout, State, Task, extend, task

__all__ = ["Bolt", "Held", "KeyedBolt", "Message", "Reject", "Retry", "Row", "Rows", "Spout", "State", "Task"]
__all__ += ["extend", "task"]
