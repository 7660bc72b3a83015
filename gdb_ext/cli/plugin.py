"""`gdb-ext plugin`."""

from pathlib import Path

import click

from gdb_ext.cli import display
lazy from gdb_ext.plugin import install as installer

_POSITIVE = click.IntRange(1, 10**8)


@click.group()
def plugin() -> None:
    """Call the procedures from Cypher."""


@plugin.command()
@click.option("--neo4j-home", type=click.Path(file_okay=False, path_type=Path), required=True, help="Neo4j's folder.")
@click.option("--workers", type=_POSITIVE, help="The most Python processes. By default one a core, from 2 to 4.")
@click.option("--memory-mb", type=_POSITIVE, help="The memory of each. By default they share half of this machine's.")
@click.option("--queue", type=_POSITIVE, help="The most calls that may wait for one.  [default: 64]")
def install(neo4j_home: Path, **limits: int | None) -> None:
    """Build the plugin and install it. Its workers will run this Python, as Neo4j's user."""
    with display.progress_display() as progress:
        given = {name: value for name, value in limits.items() if value is not None}
        jar = installer.install(installer.plugin_folder(neo4j_home), given, progress)
    click.echo(f"Installed {jar}. Restart Neo4j, then try: CALL gdbext.list()")
