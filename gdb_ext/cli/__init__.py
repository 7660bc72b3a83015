"""The `gdb-ext` command. Commands import what they need when they run, so that help appears at once."""

import atexit
import gc
import os
import signal
import sys
import threading
from typing import Any

import click

from gdb_ext.cli.admin import doctor, results
from gdb_ext.cli.data import import_command
from gdb_ext.cli.demo import demo
from gdb_ext.cli.jobs import jobs
from gdb_ext.cli.plugin import plugin
from gdb_ext.cli.procedures import procedure_command
from gdb_ext.cli.server import server
from gdb_ext.cli.train import train
from gdb_ext.table import PROCEDURES
from gdb_procedures.errors import GdbExtError


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        """A user's mistake gives one message, and no traceback."""
        try:
            return super().invoke(context)
        except BrokenPipeError:
            raise
        except (GdbExtError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("This machine ran out of memory. Select a smaller graph.") from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            context.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="gdb-ext")
def main() -> None:
    """Graph optimisation for Neo4j.

    The database comes from --env-file, or from NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE.
    With neither, a running `gdb-ext server` is used.
    """


for command in (
    demo,
    *map(procedure_command, PROCEDURES),
    import_command,
    jobs,
    results,
    doctor,
    server,
    plugin,
    train,
):
    main.add_command(command)


def run() -> None:
    """The console script."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a demo's server is stopped too.
    gc.set_threshold(200_000)  # Numba's import makes many objects that live to the end.
    code = None

    @atexit.register  # Before the libraries register theirs, so it runs after them.
    def leave() -> None:
        """Python would go on to take every module apart, which is a quarter of a small run."""
        if code is not None:
            sys.stdout.flush()
            os._exit(code)

    try:
        main()
    except SystemExit as leaving:
        code = int(leaving.code or 0)
        if any(thread.name.startswith("gdb-ext") for thread in threading.enumerate()):
            leave()  # A halted run can leave torch loading or a kernel compiling, which Python would wait for.
        raise
