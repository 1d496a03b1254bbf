"""The way to the worker: frames of records. runtime/components/python/interpreter.hpp describes them."""

from __future__ import annotations

import os
import threading
import time
import traceback
from collections.abc import Callable

from ._api import Reject, Retry
from ._values import encode

AT, DONE, FAIL, REJECT, RETRY, EXTEND, HOLD, ON_HELD, ROWS, EMIT, MESSAGE, STATE, REPLY, ALIVE = (
    bytes([tag]) for tag in range(1, 15)
)
CRASH, DEFECT, FATAL = (bytes([tag]) for tag in range(15, 18))

LINGER_SECONDS = 0.01
FRAME_BYTES = 64 << 10
MAX_PIECES = 256
MAX_ERROR_CHARACTERS = 8000


class CallTimeout(BaseException):
    """Ends a call that has outlasted its limit. It is no Exception, so that a retry loop does not swallow it."""


class Mistake(Exception):
    """One that no restart will mend. It is reported without a traceback."""


class Channel:
    """Any thread may append whole records to `pieces`. A thread of its own sends what a slow call leaves waiting."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self.pieces: list[bytes] = []
        self.lock = threading.Lock()
        self._write = write
        self._busy = False
        self._wanted = threading.Event()
        # Seconds spent waiting for the worker, and when the present wait began.
        self._stalled: tuple[float, float | None] = (0.0, None)

    def start_flusher(self) -> None:
        threading.Thread(target=self._flush_forever, name="stormlite-flusher", daemon=True).start()

    def set_busy(self, busy: bool) -> None:
        """While busy, pieces are sent without anyone asking."""
        self._busy = busy
        if busy and not self._wanted.is_set():
            self._wanted.set()

    def send(self, record: bytes) -> None:
        self.pieces.append(record)
        if len(self.pieces) > MAX_PIECES:
            self.flush(FRAME_BYTES)
        if not self._wanted.is_set():
            self._wanted.set()

    def flush(self, at_least: int = 1) -> None:
        """Blocks under back-pressure. Fewer than `at_least` bytes stay behind, as one piece."""
        with self.lock:
            taken = self.pieces[:]
            frame = b"".join(taken)
            if len(frame) < at_least:
                self.pieces[: len(taken)] = [frame] if frame else []
                return
            del self.pieces[: len(taken)]
            before, began = self._stalled[0], time.monotonic()
            self._stalled = (before, began)
            self._write(frame)
            self._stalled = (before + time.monotonic() - began, None)

    def clock(self) -> float:
        """Stands still under back-pressure, which must not make calls time out."""
        stalled, since = self._stalled
        return (time.monotonic() if since is None else since) - stalled

    def _flush_forever(self) -> None:
        while self._wanted.wait():
            time.sleep(LINGER_SECONDS)
            self._wanted.clear()
            if self._busy:
                self._wanted.set()
            if self.pieces:
                self.flush()


def encode_message(text: str) -> bytes:
    if len(text) > MAX_ERROR_CHARACTERS:
        text = f"{text[: MAX_ERROR_CHARACTERS // 2]}\n...\n{text[-MAX_ERROR_CHARACTERS // 2 :]}"
    return encode(text.encode(errors="backslashreplace"))


def explain(error: BaseException) -> str:
    """One line that names the error, then the traceback through the user's code."""
    if isinstance(error, Mistake):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not is_plumbing(frame.filename)]
    summary = "".join(traceback.format_exception_only(type(error), error)).strip()
    if isinstance(error, SyntaxError):
        summary = f"{type(error).__name__}: {error.msg}\n{summary}"
    if isinstance(error, CallTimeout):
        summary = f"timeout: {error}"
    return f"{summary}\n{''.join(report.format()).rstrip()}" if report.stack else summary


def is_plumbing(filename: str) -> bool:
    return filename.startswith("<frozen importlib") or os.path.dirname(filename) == os.path.dirname(__file__)


def verdict_for(error: BaseException | str | None) -> bytes:
    if error is None:
        return DONE
    if isinstance(error, Reject):
        return REJECT + encode_message(str(error) or "rejected")
    if isinstance(error, Retry):
        return RETRY + encode(error.after) + encode_message(str(error))
    return FAIL + encode_message(error if isinstance(error, str) else explain(error))
