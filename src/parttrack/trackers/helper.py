"""A process that holds some trackers and updates them on frames in shared memory.

Threads would not do: an update is many short kernels with Python between them, so threads spend
their time passing the interpreter's lock back and forth.
"""

import mmap
import os
import subprocess
import sys
import tempfile
import weakref
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parttrack.trackers.contract import Tracker

AVAILABLE = os.name == "posix" and bool(sys.executable) and not getattr(sys, "frozen", False)
_PROGRAM = "import sys; sys.path[:] = sys.argv[3:]; import {0}; {0}.serve(*sys.argv[1:3])"


class _Placed(NamedTuple):
    """How to view the shared memory as the caller's frame."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    axes: list[int]
    flips: tuple[slice, ...]

    def stored(self, memory: mmap.mmap) -> NDArray[Any]:
        return np.ndarray(self.shape, self.dtype, memory)

    def frame(self, memory: mmap.mmap) -> NDArray[Any]:
        return self.stored(memory).transpose(self.axes)[self.flips]


class SharedFrame:
    """Memory for one frame at a time. It has no name, so it cannot outlive its processes."""

    def __init__(self) -> None:
        if hasattr(os, "memfd_create"):
            self.descriptor = os.memfd_create("parttrack")
        else:
            with tempfile.TemporaryFile() as file:
                self.descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self.descriptor)
        self._memory: mmap.mmap | None = None

    def put(self, frame: object) -> object:
        """What to send to a helper in place of `frame`."""
        if not isinstance(frame, np.ndarray) or frame.dtype.kind not in "buif" or not frame.size:
            return frame
        if self._memory is None or len(self._memory) < frame.nbytes:
            os.ftruncate(self.descriptor, frame.nbytes)
            self._memory = mmap.mmap(self.descriptor, 0)
        # Copying in the order of memory is many times quicker for a turned or mirrored view.
        flips = tuple(slice(None, None, -1 if stride < 0 else 1) for stride in frame.strides)
        order = np.argsort([-abs(stride) for stride in frame.strides], kind="stable")
        stored = frame[flips].transpose(order)
        placed = _Placed(stored.shape, frame.dtype, np.argsort(order).tolist(), flips)
        placed.stored(self._memory)[...] = stored
        return placed


class Helper:
    """Starts in the background, rehearsing with `blank`. Ends with this object or its owner."""

    def __init__(self, shared: SharedFrame, blank: Tracker) -> None:
        self._line, far_end = Pipe()
        descriptors = far_end.fileno(), shared.descriptor
        with far_end:
            process = subprocess.Popen(
                [
                    sys.executable,
                    "-c",
                    _PROGRAM.format(__name__),
                    *map(str, descriptors),
                    *sys.path,
                ],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=descriptors,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C is for the owner to answer
            )
        self._owner = os.getpid()
        self.close = weakref.finalize(self, _dismiss, process, self._line, self._owner)
        self._ready = False
        self._unanswered = 0
        self.ask("rehearse", blank)

    def is_ready(self) -> bool:
        """Whether it can work without a wait. One that fails to start is never ready."""
        if (
            not self._ready
            and self.close.alive
            and os.getpid() == self._owner
            and self._line.poll()
        ):
            try:
                self.answer()
                self._ready = True
            except Exception:  # the owner can do all the work itself
                self.close()
        return self._ready

    def ask(self, *request: object) -> None:
        if os.getpid() != self._owner:
            raise RuntimeError("A MultiTracker must be closed before a fork, or made with cores=1.")
        try:
            while self._unanswered:  # left by an exception in the owner
                self._receive()
            self._line.send(request)
        except (EOFError, OSError):
            raise _died() from None
        self._unanswered += 1

    def answer(self) -> Any:
        try:
            reply = self._receive()
        except (EOFError, OSError):
            raise _died() from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _receive(self) -> Any:
        reply = self._line.recv()
        self._unanswered -= 1
        return reply


def rehearse(blank: Tracker) -> None:
    """Load or compile every kernel that this kind of tracker uses."""
    texture = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    blank.init(texture, (60, 40, 40, 40))
    for frame in (texture, texture, *[np.zeros_like(texture)] * 3, texture, texture):
        blank.update(frame)


def serve(line_descriptor: str, memory_descriptor: str) -> None:
    """The helper's side: answer requests until the line is closed."""
    line = Connection(int(line_descriptor))
    trackers: dict[int, Tracker] = {}
    memory: mmap.mmap | None = None

    def update(frame: Any, avoiding: dict[int, Any]) -> object:
        nonlocal memory
        if isinstance(frame, _Placed):
            if memory is None or len(memory) < memory.size():
                memory = mmap.mmap(int(memory_descriptor), 0)
            frame = frame.frame(memory)
        return [trackers[slot].update(frame, avoid=boxes) for slot, boxes in avoiding.items()]

    actions: dict[str, Any] = {
        "rehearse": rehearse,
        "adopt": trackers.__setitem__,
        "release": trackers.pop,
        "update": update,
    }
    while True:
        action, *arguments = line.recv()
        try:
            reply = actions[action](*arguments)
        except Exception as error:
            reply = error
        line.send(reply)


def _dismiss(process: subprocess.Popen[bytes], line: Connection, owner: int) -> None:
    line.close()
    if os.getpid() == owner:
        process.kill()
        process.wait()


def _died() -> OSError:
    return OSError("A process that tracked some of the objects has died, perhaps short of memory.")
