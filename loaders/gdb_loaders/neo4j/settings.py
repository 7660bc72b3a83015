"""Connection settings, from the environment or a credentials file."""

import os
from dataclasses import dataclass, field
from io import StringIO

lazy from dotenv import dotenv_values

from gdb_loaders.files.text import read_text
from gdb_procedures.errors import InputError


@dataclass(frozen=True)
class Settings:
    uri: str | None
    auth: tuple[str, str] | None = field(repr=False)
    database: str | None


def read_settings(env_file: str | os.PathLike[str] | None) -> Settings:
    """A file stands alone, so that its address never meets another server's password from the environment."""
    values: dict[str, str | None] = dict(os.environ)
    if env_file is not None:
        found = dotenv_values(stream=StringIO(read_text(env_file)), interpolate=False)
        values = {name.upper(): value for name, value in found.items()}
        if not values.get("NEO4J_URI"):
            raise InputError(f"{env_file} has no line NEO4J_URI=...")
    password = values.get("NEO4J_PASSWORD")
    auth = (values.get("NEO4J_USERNAME") or "neo4j", password) if password else None
    return Settings(values.get("NEO4J_URI") or None, auth, values.get("NEO4J_DATABASE") or None)
