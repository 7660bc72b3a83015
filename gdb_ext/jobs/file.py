"""A TOML file of jobs, checked against the procedure table before anything runs."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from gdb_ext.jobs.schedule import Schedule
from gdb_ext.table import DENSEST, PROCEDURES, Procedure
from gdb_loaders.files.text import read_text
from gdb_loaders.neo4j.options import SelectionOptions
from gdb_loaders.neo4j.scope import Scope, check_writable
from gdb_procedures.errors import GdbExtError, InputError, suggestion
from gdb_procedures.options import Checked
from gdb_procedures.results import Result

_MAX_BYTES = 20_000_000


class _FileEntries(Checked):
    job: list[dict[str, Any]] = Field(default_factory=list)
    env_file: Path | None = None
    history: Path | None = None


class _JobEntries(Checked):
    name: str = Field(min_length=1)
    procedure: str
    schedule: str | None = None
    timezone: str | None = None
    timeout: float | None = Field(None, gt=0, le=1e7)
    retries: int = Field(3, ge=0, le=20)
    retry_delay: float = Field(5, ge=0, le=3600)
    graph: dict[str, Any] = Field(default_factory=dict)
    options: dict[str, Any] = Field(default_factory=dict)
    reference_query: str | None = None
    warm_start: bool = True
    write: str | None = None
    overwrite: bool = False


@dataclass(frozen=True)
class Job:
    entries: _JobEntries
    procedure: Procedure[Result]
    schedule: Schedule | None
    scope: Scope
    options: dict[str, Any]
    #: The property for each kind of values, and under None for the members.
    writes: dict[str | None, str]

    @property
    def name(self) -> str:
        return self.entries.name


@dataclass(frozen=True)
class JobFile:
    jobs: dict[str, Job]
    env_file: Path | None
    history: Path

    def job(self, name: str) -> Job:
        if name not in self.jobs:
            raise InputError(f"There is no job {name!r}.{suggestion(name, self.jobs)}")
        return self.jobs[name]


def read_jobs(path: Path) -> JobFile:
    """Paths in the file are relative to its folder."""
    try:
        entries = _FileEntries.check(tomllib.loads(read_text(path, limit=_MAX_BYTES)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if not entries.job:
        raise InputError(f"{path} has no [[job]].")
    jobs: dict[str, Job] = {}
    for number, given in enumerate(entries.job, 1):
        try:
            job = _job(given, path.parent)
            if job.name in jobs:
                raise InputError("An earlier job has the same name.")
        except GdbExtError as error:
            raise InputError(f"{path}, job {given.get('name', number)!r}: {error}") from None
        jobs[job.name] = job
    history = path.parent / (entries.history or f"{path.stem}.history.sqlite")
    return JobFile(jobs, entries.env_file and path.parent / entries.env_file, history)


def _job(given: dict[str, Any], folder: Path) -> Job:
    procedures = {procedure.name: procedure for procedure in PROCEDURES}
    name = str(given.get("procedure", ""))
    if name not in procedures:
        raise InputError(f"The procedure must be one of {', '.join(procedures)}.{suggestion(name, procedures)}")
    procedure = procedures[name]
    columns = {f"write_{column}": column for column in procedure.result.COLUMNS}
    entries = _JobEntries.check({key: value for key, value in given.items() if key not in columns})
    writes = {column: given[key] for key, column in {"write": None, **columns}.items() if key in given}
    if not writes:
        raise InputError('Name the property to write, as in: write = "hub"')
    options, scope = dict(entries.options), SelectionOptions.check(entries.graph).scope()
    check_writable(list(writes.values()), [scope.key], procedure.options.check(options).named("property"))
    for key, field in procedure.options.model_fields.items():
        if "path" in field.metadata and key in options:
            options[key] = folder / options[key]
    if entries.reference_query is not None and (procedure is not DENSEST or "reference" in options):
        raise InputError("reference_query takes the place of a densest job's option reference.")
    if procedure is DENSEST and not (entries.reference_query or options.get("reference") or options.get("anchors")):
        raise InputError("Give reference or anchors among the options, or a reference_query.")
    schedule = None if entries.schedule is None else Schedule(entries.schedule, entries.timezone)
    return Job(entries, procedure, schedule, scope, options, writes)
