"""A selection as options, for the interfaces that take a map: Cypher and job files."""

from typing import Any

from pydantic import Field

from gdb_loaders.neo4j.scope import Scope
from gdb_procedures.options import Checked, Labels


class SelectionOptions(Checked):
    node_labels: Labels = Field(None, description="Select nodes with any of these labels. By default, all.")
    relationship_types: Labels = Field(None, description="Select relationships of any of these types. By default, all.")
    key: str | None = Field(None, description="The property that identifies a node. By default, its element id.")
    query: str | None = Field(None, description="Select what this read-only Cypher returns as source and target.")
    parameters: dict[str, Any] | None = Field(None, description="The parameters of the query.")

    def scope(self) -> Scope:
        return Scope.of(**vars(self))
