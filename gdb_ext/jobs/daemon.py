"""Start each job when it is due, in a process of its own, so that no job can harm another."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from gdb_ext.jobs.file import Job, JobFile
from gdb_ext.jobs.history import History
from gdb_procedures.errors import InputError
from gdb_procedures.progress import log

_TICK_SECONDS = 0.2
_STOP_SECONDS = 8


def next_run(job: Job, history: History, now: datetime) -> datetime | None:
    """A time in the past means that runs were missed. A run that was cut short counts as missed."""
    if job.schedule is None:
        return None
    last = next(iter(history.runs(job.name, 1)), None)
    if last is None:
        return job.schedule.after(now)
    started = datetime.fromisoformat(last["started"])
    if last["status"] in ("interrupted", "running"):
        return min(started, now)
    return job.schedule.after(min(started, now))


class Daemon:
    def __init__(
        self,
        file: JobFile,
        arguments: Sequence[str],
        parallel: int,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        """`arguments` are those of `jobs once`, up to the job's name."""
        self._file, self._arguments, self._parallel, self._clock = file, arguments, parallel, clock
        due = {job.name: next_run(job, History(file.history), clock()) for job in file.jobs.values()}
        self.due = {name: moment for name, moment in due.items() if moment is not None}
        if not self.due:
            raise InputError("No job has a schedule. Give one, or use: gdb-ext jobs once")
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def tick(self) -> None:
        """However many times have passed while a job was running or waiting, it runs once for all of them."""
        for name, process in list(self.running.items()):
            if (code := process.poll()) is not None:
                del self.running[name]
                if code < 0:
                    log.error("Job %r was ended by signal %d.", name, -code, extra={"fields": {"job": name}})
        now = self._clock()
        for name in sorted(self.due, key=lambda name: self.due[name].timestamp()):
            idle = name not in self.running and len(self.running) < self._parallel
            if idle and self.due[name].timestamp() <= now.timestamp():
                schedule = self._file.jobs[name].schedule
                assert schedule is not None
                self.due[name] = schedule.after(now)
                command = [sys.executable, "-P", "-m", "gdb_ext", "jobs", "once", *self._arguments, name]
                try:
                    self.running[name] = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
                except OSError as error:
                    log.error("Job %r could not start: %s", name, error, extra={"fields": {"job": name}})

    def serve(self) -> None:
        """Until SIGTERM or Ctrl-C, which stop the jobs that are running too."""
        stopping: list[int] = []
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda number, _: stopping.append(number))
        for name, due in self.due.items():
            log.info("Job %r is next due at %s.", name, due.isoformat(), extra={"fields": {"job": name}})
        while not stopping:
            self.tick()
            time.sleep(_TICK_SECONDS)
        for process in self.running.values():
            process.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        for process in self.running.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(deadline - time.monotonic())
            process.kill()
        log.info("Stopped.")
