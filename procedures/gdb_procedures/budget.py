"""One mechanism for time limits, Ctrl-C, progress and the account of what ran.

A solver runs on a thread of its own while the caller's thread watches the clock and takes signals.
Either one raises the `halt` flag, which every long kernel polls.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from gdb_procedures.compiled import compile_clock
from gdb_procedures.errors import Interrupted
from gdb_procedures.progress import Progress, Step, silent
from gdb_procedures.results import Branching, Result, Stage

_POLL_SECONDS = 0.01
_WRAP_UP_SECONDS = 0.8


def in_background[T](work: Callable[[], T]) -> Future[T]:
    """Start `work` on a new thread."""
    pool = ThreadPoolExecutor(1, "gdb-ext")
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future


class Budget:
    """What one run may still spend, and what it has done."""

    def __init__(
        self, time_limit: float | None = None, max_iterations: int | None = None, progress: Progress = silent
    ) -> None:
        self.time_limit = time_limit
        self.iterations_left = 2**62 if max_iterations is None else max_iterations
        self.progress = progress
        self.halt = np.zeros(1, np.uint8)
        self.stages: list[Stage] = []
        self.branching: Branching | None = None
        self.history: list[tuple[float, float]] = []
        self._interrupters: set[Callable[[], None]] = set()
        self._interrupted = False
        self._start = time.monotonic() - compile_clock.seconds()

    @property
    def halted(self) -> bool:
        return bool(self.halt[0])

    @property
    def spent(self) -> bool:
        return self.halted or self.iterations_left <= 0

    def elapsed(self) -> float:
        """Seconds since the start, less the time spent compiling."""
        return time.monotonic() - compile_clock.seconds() - self._start

    def stop_reason(self, optimal: bool) -> str:
        if self._interrupted:
            return "interrupted"
        if optimal:
            return "optimal"
        if self.halted:
            return "time_limit"
        return "max_iterations" if self.spent else "finished"

    def report(self, best: float) -> None:
        """The cost or objective of the best answer so far."""
        if not self.history or best != self.history[-1][1]:
            self.history.append((self.elapsed(), float(best)))
        self.progress(Step(f"Searching: best {best:,.10g}"))

    @contextmanager
    def stage(self, name: str, size: Callable[[], int], device: str = "cpu") -> Iterator[None]:
        """Account for a stage. One that runs several times is listed once, with its total time."""
        self.progress(Step(f"Solving: {name}"))
        start = self.elapsed()
        yield
        stage = Stage(name, device, self.elapsed() - start, size())
        for earlier in self.stages:
            if earlier.name == name:
                self.stages.remove(earlier)
                stage = replace(stage, seconds=stage.seconds + earlier.seconds)
                break
        self.stages.append(stage)

    @contextmanager
    def interrupting(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """For work that cannot poll the flag: after a halt, `interrupt` is called until the work ends."""
        self._interrupters.add(interrupt)
        try:
            yield
        finally:
            self._interrupters.remove(interrupt)

    def await_result[T](self, future: Future[T]) -> T | None:
        """The future's result, or None if the run is halted first."""
        while not self.halted:
            if wait([future], _POLL_SECONDS).done:
                return future.result()
        return None

    def supervise[T](self, solve: Callable[[], T]) -> T:
        """Run `solve`, halting it at the time limit. On Ctrl-C, raise `Interrupted` with its answer."""
        future = in_background(solve)
        try:
            while not wait([future], _POLL_SECONDS).done:
                if self.time_limit is not None and self.elapsed() >= self.time_limit:
                    self._raise_halt()
        except BaseException as error:
            self._interrupted = True
            deadline = time.monotonic() + _WRAP_UP_SECONDS
            while not future.done() and time.monotonic() < deadline:
                self._raise_halt()
                wait([future], _POLL_SECONDS)
            answer = future.result() if future.done() and not future.exception() else None
            if isinstance(error, KeyboardInterrupt) and isinstance(answer, Result):
                raise Interrupted(answer) from None
            raise
        return future.result()

    def _raise_halt(self) -> None:
        self.halt[0] = 1
        for interrupt in tuple(self._interrupters):
            interrupt()


def run_all[T](tasks: Sequence[Callable[[], T]], threads: int) -> list[T]:
    """The results of some tasks, in order."""
    if threads == 1 or len(tasks) < 2:
        return [task() for task in tasks]
    with ThreadPoolExecutor(threads, "gdb-ext") as pool:
        return list(pool.map(lambda task: task(), tasks))
