"""`gdb-ext server`."""

from pathlib import Path

import click

from gdb_ext.cli import display
lazy from gdb_ext.server import launch
lazy from gdb_ext.server.home import Server, default_folder

_folder = click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The server's folder. By default $GDB_EXT_SERVER_DIR, or gdb-ext/server in the user's data folder.",
)


@click.group()
def server() -> None:
    """Run a private Neo4j Community server on this machine."""


@server.command()
@_folder
@click.option("--neo4j", "version", help="The release for a new folder: 5.26 (the default) or 2026.")
@click.option("--port", type=click.IntRange(1, 65535), help="The Bolt port. By default, a free one.")
@click.option("--heap", default="1g", show_default=True, help="The Java heap size.")
@click.option("--plugin", is_flag=True, help="Install the plugin, to call the procedures from Cypher. It then stays.")
def start(folder: Path | None, plugin: bool, version: str | None, port: int | None, heap: str) -> None:
    """Start the server, downloading it the first time. It keeps running until it is stopped."""
    folder = folder or default_folder()
    local = Server.open(folder)
    if (
        local is None
        or not local.running
        or version
        or port
        or (plugin and not (folder / "plugins" / "gdb-ext.jar").exists())
    ):
        with display.progress_display() as progress:
            local = launch.start(folder, plugin=plugin, version=version, port=port, heap=heap, progress=progress)
    click.echo(local.describe())


@server.command()
@_folder
def stop(folder: Path | None) -> None:
    """Stop the server. Its data stays."""
    local = Server.open(folder or default_folder())
    if local is None or not local.running:
        click.echo("No server is running.")
        return
    local.stop()
    click.echo(local.describe())


@server.command()
@_folder
def status(folder: Path | None) -> None:
    """Say whether the server is running. Exits with 3 if it is not."""
    local = Server.open(folder or default_folder())
    click.echo("No server is running." if local is None else local.describe())
    if local is None or not local.running:
        raise click.exceptions.Exit(3)
