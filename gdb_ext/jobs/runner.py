"""One run of one job: under its lock, within its timeout, retried, and put on record."""

import logging
import os
import random
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from typing import Any

from neo4j.graph import Node

from gdb_ext.connection import connect
from gdb_ext.jobs.file import Job, JobFile
from gdb_ext.jobs.history import History
from gdb_ext.text import count_of_nodes
from gdb_loaders.neo4j import lease
from gdb_loaders.neo4j.bolt import ConnectionLostError, RequestError, TransactionTooLargeError
from gdb_loaders.neo4j.query import read_only
from gdb_loaders.neo4j.selection import PinnedSelection, Selection
from gdb_loaders.neo4j.stored import stored_by
from gdb_procedures.errors import ClusterError, DatabaseError, GdbExtError, GraphChangedError, InputError, LockError
from gdb_procedures.progress import Progress, log, silent
from gdb_procedures.results import CoverResult
from gdb_procedures.warm import moves

#: A run's status, and its exit code. 2 is for a wrong file or command.
EXIT_CODES = {"succeeded": 0, "failed": 1, "unavailable": 69, "skipped": 75, "timeout": 124, "interrupted": 130}
_GRACE_SECONDS = 10
_LONGEST_DELAY = 600


class _Skipped(Exception):
    pass


def _transient(error: Exception) -> bool:
    if isinstance(error, RequestError) and not isinstance(error, TransactionTooLargeError):
        return error.code.startswith("Neo.TransientError") or error.code.endswith(("NotALeader", "EntityNotFound"))
    return isinstance(error, ConnectionLostError | GraphChangedError | LockError | ClusterError)


class Run:
    """It must be on the main thread, which its watchers stop by a signal."""

    def __init__(self, file: JobFile, job: Job, progress: Progress = silent) -> None:
        self._file, self._job, self._progress = file, job, progress
        self._history, self._owner = History(file.history), uuid.uuid4().hex
        self._id, self._attempts = self._history.start(job.name), 0
        self._ended = threading.Event()
        self._cause = "interrupted", "It was told to stop."

    def complete(self) -> str:
        """Run the job, and return its status."""
        report = None
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            self._log(logging.INFO, "started")
            if self._job.entries.timeout is not None:
                threading.Thread(target=self._watch_clock, daemon=True).start()
            report = self._retried()
            moved = (
                "" if report["joined"] is None else f"; {len(report['joined']):,} joined, {len(report['left']):,} left"
            )
            status, message = "succeeded", f"{count_of_nodes(report['size'])}{moved}"
        except _Skipped:
            status, message = "skipped", "Another run of this job is under way."
        except KeyboardInterrupt:
            status, message = self._cause
        except GdbExtError as error:
            status, message = "unavailable" if _transient(error) else "failed", str(error)
        except Exception as error:
            log.exception("Job %r met an unexpected error.", self._job.name)
            status, message = "failed", repr(error)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            self._ended.set()
        self._finish(status, message, report)
        signal.signal(signal.SIGTERM, before)
        return status

    def _finish(self, status: str, message: str, report: dict[str, Any] | None) -> None:
        self._history.finish(self._id, status, self._attempts, message, report)
        self._log(logging.INFO if report else logging.ERROR, status, message, report=report)

    def _log(self, level: int, event: str, message: str = "", **fields: Any) -> None:
        fields = {"job": self._job.name, "event": event, **fields}
        log.log(level, "Job %r %s%s", self._job.name, event, message and f": {message}", extra={"fields": fields})

    def _watch_clock(self) -> None:
        if not self._ended.wait(self._job.entries.timeout):
            self._stop("timeout", f"It took over {self._job.entries.timeout:g} s.")

    def _stop(self, status: str, message: str) -> None:
        """Interrupt the main thread. If it cannot unwind, leave: the database rolls back, and the lock expires."""
        self._cause = status, message
        os.kill(os.getpid(), signal.SIGTERM)
        if not self._ended.wait(_GRACE_SECONDS):
            self._finish(status, message, None)
            os._exit(EXIT_CODES[status])

    def _retried(self) -> dict[str, Any]:
        entries = self._job.entries
        while True:
            self._attempts += 1
            try:
                return self._attempt()
            except GdbExtError as error:
                if not _transient(error) or self._attempts > entries.retries:
                    raise
                delay = min(entries.retry_delay * 2 ** (self._attempts - 1), _LONGEST_DELAY) * random.uniform(1, 1.25)
                self._log(logging.WARNING, "retrying", f"{error} The next attempt is in {delay:.1f} s.")
                time.sleep(delay)

    def _attempt(self) -> dict[str, Any]:
        with ExitStack() as stack:
            bolt = stack.enter_context(connect(env_file=self._file.env_file)).bolt
            lock = stack.enter_context(lease.Lease(bolt, f"job {self._job.name}", silent, self._owner))
            if not lock.take_unless_in_use():
                raise _Skipped
            stack.enter_context(self._renewing(lock))
            self._history.close_abandoned(self._job.name, self._id)
            selection = Selection(bolt, self._job.scope)
            if selection.scope.key is None:  # The lock's own commits would otherwise refuse the write.
                selection = PinnedSelection(selection, stack.enter_context(bolt.ids_pinned(write=True)))
            return _solve_and_write(self._job, selection, lock.renew, self._progress)

    @contextmanager
    def _renewing(self, lock: lease.Lease) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(lease.LEASE_SECONDS / 15):
                try:
                    with suppress(DatabaseError):  # The main thread meets that too.
                        lock.renew()
                except LockError as error:
                    if not done.is_set():
                        self._stop("unavailable", str(error))
                    return

        thread = threading.Thread(target=renew, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join(1)


def _solve_and_write(job: Job, selection: Selection, fence: Callable[[], None], progress: Progress) -> dict[str, Any]:
    options, flag = dict(job.options), job.writes.get(None)
    stored = None if flag is None else stored_by(selection, flag)
    former = [] if stored is None else stored.members()
    if former and job.entries.warm_start and issubclass(job.procedure.result, CoverResult):
        options.setdefault("warm_start", former)
    if job.entries.reference_query is not None:
        options["reference"] = _returned_ids(selection, job.entries.reference_query)
    job.procedure.check_writes(selection, job.writes.values(), options)
    result = job.procedure.run(selection, options, progress)
    written = []
    for values, name in job.writes.items():
        fence()
        summary = selection.write(result, name, values=values, overwrite=job.entries.overwrite, progress=progress)
        written.append(asdict(summary))
    kept = (
        "size",
        "optimal",
        "cost",
        "objective",
        "lower_bound",
        "upper_bound",
        "gap",
        "density",
        "stop_reason",
        "seconds",
    )
    return {
        **{name: value for name, value in result.summary().items() if name in kept},
        **({"joined": None, "left": None} if flag is None else moves(former, result.nodes)),
        "written": written,
    }


def _returned_ids(selection: Selection, query: str) -> list[Any]:
    if len(read_only(selection.access, query, {})) != 1:
        raise InputError("reference_query must return one column, of nodes or of their keys.")
    key = selection.scope.key
    cells = [each for [cell] in selection.access.read(query) for each in (cell if isinstance(cell, list) else [cell])]
    if not cells:
        raise InputError("reference_query returned no nodes, so the stored result stays as it is.")
    return [(cell.element_id if key is None else cell.get(key)) if isinstance(cell, Node) else cell for cell in cells]
