"""The one way in which hot loops are compiled.

Numba judges a cached kernel fresh by its own file alone, so a kernel's callees and constants
must live in the same file as it does.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import numba
from numba.core import event

# Reordering lets sums vectorise. NaN and infinity keep their meaning, so bad pixels stay visible.
_SETTINGS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first call: serial, without the GIL, and cached where possible."""
    return _compiled(function)


def subkernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that other kernels call, and that is always inlined there.

    Otherwise a fresh caller runs one copy of it and a cached caller another, optimised twice. The
    two round differently, so the first run on a machine would give other boxes than later ones.
    """
    return _compiled(function, forceinline=True)


def _compiled[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **_SETTINGS, **options)(function))
    except RuntimeError:  # no writable folder for the cache
        return cast(Function, numba.njit(**_SETTINGS, **options)(function))


@contextmanager
def on_first_compile(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once if a kernel has to be compiled, rather than loaded from the cache."""
    pending = [notify]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
