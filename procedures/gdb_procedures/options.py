"""Each procedure's options, declared once. Every interface validates against these models."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from gdb_procedures.errors import InputError, suggestion


def _as_list(nodes: Any) -> Any:
    """NumPy arrays and pandas columns become plain values."""
    return nodes.tolist() if hasattr(nodes, "tolist") else nodes


#: Identifiers of nodes. Interfaces that receive text give it the type of the graph's ids.
Nodes = Annotated[list[Any] | None, BeforeValidator(_as_list), "nodes"]


def holds_nodes(field: FieldInfo) -> bool:
    return "nodes" in field.metadata


class Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Self:
        """The validated options, or an error that names the first wrong one."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                raise InputError(f"There is no option {name!r}.{suggestion(name, cls.model_fields)}") from None
            raise InputError(f"{name}: {fault['msg']}, not {repr(fault['input'])[:80]}.") from None


class Options(Checked):
    time_limit: float | None = Field(None, gt=0, description="Seconds for the solve, not counting the load.")
    random_seed: int = Field(0, ge=0, lt=2**63, description="Seed of every random choice.")


class DensestOptions(Options):
    reference: Nodes = Field(None, description="Nodes to search around. Grown from the anchors if left out.")
    anchors: Nodes = Field(None, description="Nodes that the answer must contain.")
    max_edges: int = Field(20_000_000, gt=0, lt=2**31, description="Fail rather than read more neighbours.")


class CoverOptions(Options):
    method: Literal["auto", "gnn", "search", "exact"] = Field(
        "auto",
        description="gnn starts from a network's proposals, search from greedy; exact runs to a proof.",
    )
    refine: Literal["search", "iterated-greedy", "none"] = Field("search", description="How to improve the start.")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="Where the network runs.")
    max_iterations: int | None = Field(None, ge=0, lt=2**62, description="Stop after this many moves a thread.")
    concurrency: int = Field(
        min(os.cpu_count() or 1, 8),
        ge=1,
        le=256,
        description="Search threads. By default one a core, up to 8.",
    )
