"""How kernels are compiled, and the few primitives that all of them share.

Numba's cache notices a change only in a kernel's own file. After editing a helper that
another file's kernels call, delete the caches.
"""

import threading
import time
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic

from gdb_procedures.arrays import Array, Bytes, Hashes, Longs
from gdb_procedures.progress import log


def _compile[F: Callable[..., Any]](function: F, **options: Any) -> F:
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
    except RuntimeError:  # No folder is writable, so compile in every process.
        return cast(F, numba.njit(nogil=True, error_model="numpy", **options)(function))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, cache on disk, and release the GIL while running."""
    return _compile(function)


def in_place[F: Callable[..., Any]](function: F) -> F:
    """A kernel that allocates nothing, so it can skip the reference counting of its arrays."""
    return _compile(function, _nrt=False)


def inner[F: Callable[..., Any]](function: F) -> F:
    """A helper that allocates nothing and is called only from kernels."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


def inline[F: Callable[..., Any]](function: F) -> F:
    """A helper that returns a slice, which an `inner` one cannot."""
    return cast(F, numba.njit(inline="always")(function))


@inline
def span(start: Longs, items: Array, i: Any) -> Array:
    """List `i` of several that are laid end to end."""
    return items[start[i] : start[i + 1]]


def _atomic_load(_: Any, flag: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        return builder.load_atomic(array.data, "monotonic", 1)

    return numba.uint8(flag), generate


_load_flag: Any = intrinsic(_atomic_load)
#: Casts that type checkers see as plain integers. A helper called with one type is compiled only once.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
unsigned: Callable[[Any], int] = np.uint32  # type: ignore[assignment]


@inner
def halted(flag: Bytes) -> bool:
    """Whether another thread has asked for a stop. The load is atomic, so no loop hoists it."""
    return bool(_load_flag(flag))


@inner
def scramble(value: Any) -> np.uint64:
    """SplitMix64's output function: a bijection on 64-bit integers that looks random."""
    x = np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inner
def below(state: Hashes, bound: Any) -> int:
    """A random integer from 0 to `bound` - 1, advancing the generator in `state[0]`."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return signed((scramble(state[0]) >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


class _CompileClock(event.Listener):
    """Adds up the time spent compiling, which no time limit counts, and tells the user once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._depth = 0
        self._since = 0.0
        self._total = 0.0

    def seconds(self) -> float:
        with self._lock:
            return self._total + (time.monotonic() - self._since if self._depth else 0.0)

    def on_start(self, started: Any) -> None:
        with self._lock:
            if self._depth == 0:
                if not self._since and started.data["dispatcher"].py_func.__module__.startswith("gdb_"):
                    log.warning("Compiling the solver. This happens once, and takes up to half a minute.")
                self._since = time.monotonic()
            self._depth += 1

    def on_end(self, _: Any) -> None:
        with self._lock:
            self._depth -= 1
            if self._depth == 0:
                self._total += time.monotonic() - self._since


compile_clock = _CompileClock()
event.register("numba:compile", compile_clock)
