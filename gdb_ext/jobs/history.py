"""The SQLite file that holds a row for each run."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gdb_procedures.errors import InputError

FORMAT_VERSION = 1
_APPLICATION_ID = 0x67646278
_SCHEMA = (
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, job TEXT NOT NULL, started TEXT NOT NULL, finished TEXT, "
    "status TEXT NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, message TEXT, report TEXT)",
    "CREATE INDEX runs_by_job ON runs (job, id)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class History:
    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as connection, connection:
                connection.row_factory = sqlite3.Row
                if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                    connection.execute("BEGIN IMMEDIATE")
                    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                        for statement in _SCHEMA:
                            connection.execute(statement)
                if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                    raise InputError(f"{self._path} is not a gdb-ext history. Name another file as history.")
                if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                    raise InputError(f"{self._path} was written by a newer gdb-ext. Upgrade to open it.")
                yield connection
        except sqlite3.Error as error:
            raise InputError(f"Cannot use {self._path}: {error}. Name another file as history.") from None

    def start(self, job: str) -> int:
        with self._open() as connection:
            insert = "INSERT INTO runs (job, started, status) VALUES (?, ?, 'running')"
            return connection.execute(insert, (job, _now())).lastrowid or 0

    def close_abandoned(self, job: str, before: int) -> None:
        """Call it while holding the job's lock: an earlier run that never finished was killed."""
        with self._open() as connection:
            update = "UPDATE runs SET status = 'killed' WHERE job = ? AND id < ? AND status = 'running'"
            connection.execute(update, (job, before))

    def finish(self, run: int, status: str, attempts: int, message: str, report: dict[str, Any] | None) -> None:
        with self._open() as connection:
            connection.execute(
                "UPDATE runs SET finished = ?, status = ?, attempts = ?, message = ?, report = ? WHERE id = ?",
                (_now(), status, attempts, message, json.dumps(report, default=str), run),
            )

    def runs(self, job: str | None = None, limit: int = -1) -> list[dict[str, Any]]:
        """The latest first."""
        if not self._path.exists():
            return []
        with self._open() as connection:
            query = "SELECT * FROM runs WHERE :job IS NULL OR job = :job ORDER BY id DESC LIMIT :limit"
            rows = connection.execute(query, {"job": job, "limit": limit})
            return [{**row, "report": json.loads(row["report"] or "null")} for row in rows]
