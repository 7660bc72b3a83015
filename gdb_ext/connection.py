"""Choose the database to connect to."""

import os
from typing import Any

import neo4j

from gdb_loaders.neo4j.database import Database
from gdb_loaders.neo4j.settings import read_settings
from gdb_procedures.errors import InputError
lazy from gdb_ext.server.home import Server, default_folder


def connect(
    uri: str | None = None,
    auth: Any = None,
    database: str | None = None,
    *,
    driver: neo4j.Driver | None = None,
    env_file: str | os.PathLike[str] | None = None,
) -> Database:
    """Connect to Neo4j, and fail at once if that is not possible.

    Without a `uri` or a `driver`, the settings are NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE
    from `env_file` or the environment. With none of those, a running `gdb-ext server` is used.
    """
    if driver is not None:
        if uri is not None or auth is not None or env_file is not None:
            raise InputError("A driver has its own address and password, so give nothing but a database with it.")
        return Database(driver, database=database)
    settings = read_settings(env_file)
    if uri is not None and settings.uri not in (None, uri):
        return Database(uri, auth, database)  # The settings are another server's.
    if uri := uri or settings.uri:
        return Database(uri, auth or settings.auth, database or settings.database)

    server = Server.open(default_folder())
    if server is None or not server.running:
        raise InputError(
            "There is no database to connect to. Set NEO4J_URI and NEO4J_PASSWORD, or run: gdb-ext server start"
        )
    return Database(server.uri, auth or server.auth, database)
