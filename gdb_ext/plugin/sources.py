"""The plugin's Java sources: the fixed ones, and a class of procedures that is generated from the table."""

import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files

from gdb_ext.plugin.signatures import LIST_COLUMNS, SIGNATURES

_CLASS = """package gdbext;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.neo4j.graphdb.Node;
import org.neo4j.procedure.*;

public class Procedures extends Caller {{
    static final String FINGERPRINT = "{fingerprint}";
{procedures}}}
"""
_PROCEDURE = """
    public static class {row} {{
        {fields}

        {row}(List<?> row) {{
            {assignments}
        }}
    }}

    @Procedure(name = "{name}", mode = Mode.{mode}, eager = {eager})
    @Description({description})
    public Stream<{row}> {row}({parameters}) {{
        return call("{name}", {arguments}).map({row}::new);
    }}
"""


def _procedure(
    name: str, description: str, columns: Mapping[str, str], parameters: list[str], arguments: list[str]
) -> str:
    writes = name.endswith(".write")
    return _PROCEDURE.format(
        row=name.replace(".", "_"),
        fields=" ".join(f"public final {kind} {column};" for column, kind in columns.items()),
        assignments=" ".join(f"{column} = ({kind}) row.get({i});" for i, (column, kind) in enumerate(columns.items())),
        name=name,
        mode="WRITE" if writes else "READ",
        eager=json.dumps(writes),
        description=json.dumps(description),
        parameters=", ".join(parameters),
        arguments=", ".join(arguments),
    )


def _procedures() -> str:
    text = _procedure("gdbext.list", "List the gdb-ext procedures.", LIST_COLUMNS, [], ["null", "null"])
    for name, signature in SIGNATURES.items():
        first = signature.procedure.positional
        parameters = [] if first is None else [f'@Name("{first}") List<Object> nodes']
        parameters.append('@Name(value = "configuration", defaultValue = "{}") Map<String, Object> configuration')
        arguments = ["nodes" if first else "null", "configuration", *map(json.dumps, signature.written)]
        text += _procedure(name, signature.description, signature.columns, parameters, arguments)
    return text


def _fixed() -> dict[str, str]:
    return {file.name: file.read_text("utf-8") for file in (files(__package__) / "java").iterdir()}


def fingerprint() -> str:
    """The same for a jar and a package exactly when they agree on the protocol and on every signature."""
    return hashlib.sha256(json.dumps([_fixed(), _CLASS, _procedures()], sort_keys=True).encode()).hexdigest()[:16]


def sources() -> dict[str, str]:
    """The text of each file."""
    return {**_fixed(), "Procedures.java": _CLASS.format(fingerprint=fingerprint(), procedures=_procedures())}
