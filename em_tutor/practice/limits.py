"""Running a learner's function within limits of time, memory and output.

A trace function, as a debugger uses, looks before each step of the learner's code. That needs no
signal, thread or second process, so it is the same on every system and inside a kernel.
"""

from __future__ import annotations

import builtins
import io
import os
import site
import sys
import sysconfig
import time
import tracemalloc
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn, TextIO

SECONDS = 3.0  # for one call, on a dozen observations
MEGABYTES = 100
CHARACTERS = 5000
FOLDERS = (
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    site.getusersitepackages(),
    Path(__file__).parent,
)
LIBRARIES = ("<frozen", *(f"{folder}{os.sep}" for folder in FOLDERS))


class Stopped(BaseException):
    """The function was not left to finish. `except Exception` does not catch this."""

    if_swallowed: Callable[[FrameType], None] | None = None

    def __del__(self) -> None:
        # Python drops a trace function that raises, so after a bare `except` the loop would go on.
        if self.if_swallowed:
            self.if_swallowed(sys._getframe(1))


def is_learners(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.startswith(LIBRARIES)


class Limits:
    """Calls one function. The caller sees `Stopped` if it passes a limit, or waits for input."""

    def call(self, function: Callable[[], Any]) -> Any:
        with ExitStack() as undo:
            if not tracemalloc.is_tracing():
                tracemalloc.start()
                undo.callback(tracemalloc.stop)
            undo.enter_context(redirect_stdout(_Capped(sys.stdout)))
            undo.callback(setattr, builtins, "input", builtins.input)
            undo.callback(setattr, sys, "stdin", sys.stdin)
            builtins.input, sys.stdin = self._refuse_input, io.StringIO()
            self._start()
            self.running, debugger = True, sys.gettrace()
            sys.settrace(self._on_call)
            try:
                return function()
            except Stopped as stopped:
                stopped.if_swallowed = None
                raise
            finally:
                self.running = False
                sys.settrace(debugger)

    def _start(self) -> None:
        self.modules, self.deadline = len(sys.modules), time.monotonic() + SECONDS
        self.most_bytes = tracemalloc.get_traced_memory()[0] + MEGABYTES * 10**6

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_name == "ask_exit":  # what exit() calls in IPython, to end the kernel
            raise SystemExit
        if not is_learners(frame):
            return None
        frame.f_trace_opcodes = True  # `while True: pass` never comes to a new line
        return self._on_step

    def _on_step(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event not in ("line", "opcode") or not self.running:
            return self._on_step
        if len(sys.modules) != self.modules:  # what an import takes is not the learner's doing
            self._start()
        if tracemalloc.get_traced_memory()[0] > self.most_bytes:
            raise self._stop(f"It was stopped when it had filled {MEGABYTES} MB of memory.")
        if time.monotonic() > self.deadline:
            raise self._stop(f"It was stopped, as it was still running after {SECONDS:g} seconds.")
        return self._on_step

    def _stop(self, reason: str) -> Stopped:
        stopped = Stopped(reason)
        stopped.if_swallowed = self._resume
        return stopped

    def _resume(self, frame: FrameType) -> None:
        if self.running:
            frame.f_trace = self._on_step
            sys.settrace(self._on_call)

    def _refuse_input(self, prompt: object = "") -> NoReturn:
        raise Stopped("It asks for typed input. All that it needs is in its arguments.")


class _Capped(io.TextIOBase):
    """Passes on what the learner prints, until it becomes a flood."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.room = stream, CHARACTERS

    def write(self, text: str) -> int:
        if self.room >= 0:
            self.stream.write(text if len(text) <= self.room else f"{text[: self.room]}…\n")
            self.room -= len(text)
        return len(text)
