"""Each procedure of the table as Cypher sees it: its name in each mode, its keys and its columns."""

from dataclasses import dataclass, fields
from functools import cached_property

from pydantic.alias_generators import to_camel

from gdb_ext.table import PROCEDURES, Procedure
from gdb_loaders.neo4j.options import SelectionOptions
from gdb_procedures.results import Result

#: Columns have Java's types. These are by the annotation of a result's field; other fields are `Object`.
_FIELD_TYPES = {"bool": "Boolean", "int": "Long", "str": "String", "float": "Number", "Fraction": "Double"}
_VALUE_TYPES = {"dominator": "Node", "rank": "Long", "coordinates": "List<Long>"}
_STREAMED = {"locate": {"error": "Double"}, "embed": {"embedding": "List<Double>"}}
_NOT_IN_STATS = ("nodes", "vectors", "options")
_WRITTEN = ("nodePropertiesWritten", "nodePropertiesRemoved", "nodesSkipped", "writeMillis")
_ESTIMATED = dict.fromkeys(("nodeCount", "relationshipCount", "bytesMin", "bytesMax"), "Long")
LIST_COLUMNS = {"name": "String", "description": "String", "configuration": "Map<String, Object>", "columns": "Object"}
_MODES = {
    "stream": "Yields a row for each node.",
    "stats": "Yields a summary.",
    "write": "Writes node properties, and yields a summary.",
    "estimate": "Yields the memory that this would take.",
}


@dataclass(frozen=True)
class Signature:
    procedure: Procedure[Result]
    mode: str

    @property
    def name(self) -> str:
        return f"gdbext.{to_camel(self.procedure.name.replace('-', '_'))}.{self.mode}"

    @property
    def description(self) -> str:
        return f"{self.procedure.summary} {_MODES[self.mode]}"

    @cached_property
    def written(self) -> dict[str, str | None]:
        """The keys that name a property to write, and which values go there; None stands for the members."""
        named = {to_camel(f"write_{name}"): name for name in self.procedure.result.COLUMNS}
        return {"writeProperty": None, **named} if self.mode == "write" else {}

    @cached_property
    def options(self) -> dict[str, str]:
        """Python's name for each of the procedure's own keys. No query may choose a path or an address."""
        known = self.procedure.options.model_fields
        return {
            to_camel(name): name
            for name, field in known.items()
            if not {"path", "address"} & {*map(str, field.metadata)}
        }

    @cached_property
    def keys(self) -> dict[str, str | None]:
        """Every key of the configuration, with its meaning."""
        result, known = self.procedure.result, self.procedure.options.model_fields
        keys = {to_camel(name): field.description for name, field in SelectionOptions.model_fields.items()}
        keys |= {key: known[name].description for key, name in self.options.items()}
        for key, values in self.written.items():
            keys[key] = f"The property for {'the answer' if values is None else result.COLUMNS[values]}."
        if self.mode == "write":
            keys["overwrite"] = "Replace values that this selection did not write."
        if self.mode == "stream" and result.COLUMNS:
            keys["values"] = f"Yield the column of this name too: {' or '.join(result.COLUMNS)}."
        return keys

    @cached_property
    def columns(self) -> dict[str, str]:
        result = self.procedure.result
        if self.mode == "estimate":
            return {**_ESTIMATED, "requiredMemory": "String"}
        if self.mode == "stream":
            values = {name: _VALUE_TYPES[name] for name in result.COLUMNS}
            return {"node": "Node", **_STREAMED.get(self.procedure.name, {}), **values}
        own = {
            to_camel(item.name): _FIELD_TYPES.get(str(item.type), "Object")
            for item in fields(result)
            if item.repr and item.name not in _NOT_IN_STATS
        }
        exact = {"densityFraction": "List<Long>"} if "density" in own else {}
        written = dict.fromkeys(_WRITTEN, "Long") if self.mode == "write" else {}
        timings = dict.fromkeys(("preProcessingMillis", "computeMillis"), "Long")
        return {"size": "Long", **own, **exact, **timings, **written, "configuration": "Map<String, Object>"}


SIGNATURES = {
    signature.name: signature for procedure in PROCEDURES for signature in (Signature(procedure, m) for m in _MODES)
}
