"""Each procedure's options, declared once. Every interface validates against these models."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo

from gdb_procedures.binary.syntax import mentioned
from gdb_procedures.errors import InputError, suggestion


def _as_list(nodes: Any) -> Any:
    """NumPy arrays and pandas columns become plain values."""
    return nodes.tolist() if hasattr(nodes, "tolist") else nodes


def _as_constraints(given: Any) -> Any:
    """One constraint, any iterable of them, or a mapping from their names."""
    if isinstance(given, Mapping):
        return {str(name): each for name, each in given.items()}
    if isinstance(given, str) or hasattr(given, "sense"):
        return [given]
    return list(given) if isinstance(given, Iterable) else given


def _as_dict(values: Any) -> Any:
    """Any mapping, a pandas series, or a list of pairs."""
    if isinstance(values, list):
        with suppress(TypeError, ValueError):
            return dict(values) if len(dict(values)) == len(values) else values
    return dict(values.items()) if hasattr(values, "items") else values


Kind = Literal["property", "labels", "start", "weight", "rows"]
#: Identifiers of nodes. Interfaces that receive text give it the type of the graph's ids.
Nodes = Annotated[list[Any] | None, BeforeValidator(_as_list), "nodes"]
#: Labels, or one. They and the properties that options name are loaded with the graph.
Labels = Annotated[
    list[str] | None, BeforeValidator(lambda given: [given] if isinstance(given, str) else given), "labels"
]
#: A number for each node: the name of a property, or a mapping.
PerNode = Annotated[str | dict[Any, Any] | None, BeforeValidator(_as_dict), "property"]
#: What each of some nodes observed, or None if it observed nothing.
Observations = Annotated[dict[Any, float | None] | None, BeforeValidator(_as_dict), "nodes", "observations"]
#: Where a rerun starts: the name of a property that is true on the former members, their ids, or a result.
Start = Annotated[
    str | list[Any] | None, BeforeValidator(lambda given: _as_list(getattr(given, "nodes", given))), "start"
]
Radius = Annotated[int, Field(ge=1, lt=2**31, description="How many hops a member reaches.")]
#: The name of a number on each edge.
Weight = Annotated[str | None, "weight"]
#: A formula's text, or in Python an expression in `gx.x`.
Formula = Annotated[Any, "formula"]
#: Terms: read-only Cypher that returns them, or their rows.
_Rows = Annotated[str | list[Any], BeforeValidator(_as_list)]
#: A host and port. Only an interface whose caller owns the machine may accept one.
Address = Annotated[str | None, "address"]
#: A file on this machine. Only an interface whose caller owns the machine may accept one.
LocalFile = Annotated[Path | None, "path"]


def holds_nodes(field: FieldInfo) -> bool:
    return "nodes" in field.metadata


def holds_observations(field: FieldInfo) -> bool:
    return "observations" in field.metadata


class Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Self:
        """The validated options, or an error that names the first wrong one."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
                raise cause from None
            name = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                raise InputError(f"There is no option {name!r}.{suggestion(name, cls.model_fields)}") from None
            if fault["type"] == "missing":
                raise InputError(f"{name} is missing.") from None
            raise InputError(f"{name}: {fault['msg']}, not {repr(fault['input'])[:80]}.") from None


def _only_text(value: Any, *, spread: bool) -> Any:
    """Formulas and queries as they are. What was built in Python, or given as rows, is left out as None."""
    if isinstance(value, dict):
        return {
            name: each if isinstance(each, str) else None
            for name, each in value.items()
            if not spread or isinstance(each, str)
        }
    if isinstance(value, list) and spread:
        return [each for each in value if isinstance(each, str)]
    return value if isinstance(value, str) else None


class Options(Checked):
    time_limit: float | None = Field(None, gt=0, description="Seconds for the solve, not counting the load.")
    random_seed: int = Field(0, ge=0, lt=2**63, description="Seed of every random choice.")

    def named(self, kind: Kind) -> list[str]:
        """What these options name, of one kind, which is to be loaded with the graph."""
        given = [getattr(self, name) for name, field in type(self).model_fields.items() if kind in field.metadata]
        if kind == "labels":
            return sorted({label for labels in given for label in labels or ()})
        if kind == "rows":
            given = [each for value in given for each in (value.values() if isinstance(value, dict) else [value])]
        return [value for value in given if isinstance(value, str)]

    def account(self) -> dict[str, Any]:
        """The options as a result lists them: plain values, and only a count of those that grow with the graph."""
        listed = dict(vars(self))
        for name, field in type(self).model_fields.items():
            value = listed[name]
            if "formula" in field.metadata or "rows" in field.metadata:
                listed[name] = _only_text(value, spread="formula" in field.metadata)
            elif isinstance(value, dict) and holds_observations(field):
                listed[name] = list(map(list, value.items()))
            elif isinstance(value, dict) or (isinstance(value, list) and "start" in field.metadata):
                listed[name] = f"{len(value)} values"
            elif isinstance(value, Path):
                listed[name] = str(value)
            elif value is not None and "address" in field.metadata:
                listed[name] = value.rpartition("@")[2]
        return listed


class DensestOptions(Options):
    reference: Nodes = Field(None, description="Nodes to search around. Grown from the anchors if left out.")
    anchors: Nodes = Field(None, description="Nodes that the answer must contain.")
    max_edges: int = Field(20_000_000, gt=0, lt=2**31, description="Fail rather than read more neighbours.")


class NetworkOptions(Options):
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="Where the network runs.")
    concurrency: int = Field(
        min(os.cpu_count() or 1, 8), ge=1, le=256, description="Threads. By default one a core, up to 8."
    )


class SearchOptions(NetworkOptions):
    method: Literal["auto", "gnn", "search", "exact"] = Field(
        "auto",
        description="gnn starts from a network's proposals, search from greedy; exact runs to a proof.",
    )
    refine: Literal["search", "iterated-greedy", "none"] = Field("search", description="How to improve the start.")
    max_iterations: int | None = Field(None, ge=0, lt=2**62, description="Stop after this many moves a thread.")


class CandidateOptions(SearchOptions):
    cost: PerNode = Field(None, description="The node property that says what choosing a node costs. By default, 1.")
    candidates: Nodes = Field(None, description="Choose only among these nodes.")
    candidate_labels: Labels = Field(None, description="Choose only among nodes with any of these labels.")


class CoverOptions(CandidateOptions):
    branching: Literal["auto", "gnn", "2-fgnn", "simple", "scip"] = Field(
        "auto", description="For the method exact: the rule that picks each branch."
    )
    branching_weights: LocalFile = Field(None, description="Weights from `gdb-ext train --network branching`.")
    required: Nodes = Field(None, description="Nodes that the answer must contain, candidates or not.")
    forbidden: Nodes = Field(None, description="Nodes that the answer must not contain.")
    warm_start: Start = Field(None, description="Repair the answer in this property, and move few of its members.")
    tolerance: float = Field(
        0.004, ge=0, description="With warm_start, members stay unless moving them saves more than this share."
    )
    scheduler: Address = Field(None, description="Spread components and seeds over the Dask cluster at this address.")


class DominationOptions(CoverOptions):
    radius: Radius = 1
    direction: Literal["both", "outgoing", "incoming"] = Field(
        "both", description="Which of its relationships a member reaches along."
    )
    targets: Nodes = Field(None, description="Only these nodes need to be reached.")
    target_labels: Labels = Field(None, description="Only nodes with any of these labels need to be reached.")
    weights: LocalFile = Field(None, description="The network's weights from `gdb-ext train`, not the shipped ones.")


class MetricOptions(CoverOptions):
    method: Literal["auto", "gnn", "mask-gnn", "search", "exact"] = Field(  # type: ignore[assignment]
        "auto",
        description="gnn starts from a network's proposals, mask-gnn from those of Sun's network for small graphs, "
        "search from greedy; exact runs to a proof.",
    )
    doubly: bool = Field(False, description="Tell nodes apart by arrival times, with the start time unknown.")
    max_landmarks: int | None = Field(None, ge=1, description="Choose at most this many, to identify the most nodes.")
    dimensions: int = Field(64, ge=1, le=4096, description="How many landmarks give coordinates.")
    alignment: Literal["none", "distances", "depth", "both"] = Field(
        "none", description="For mask-gnn: pull its output towards the distances, or match its depth to the diameter."
    )


class ProgramOptions(SearchOptions):
    minimize: Formula = Field(None, description="The formula to make small, such as: sum(n.cost * x[n] for n in nodes)")
    maximize: Formula = Field(None, description="The formula to make large.")
    subject_to: Annotated[list[Any] | dict[str, Any] | None, BeforeValidator(_as_constraints), "formula"] = Field(
        None, description="A constraint, such as: x[a] + x[b] <= 1 for a, b in edges"
    )
    terms: Annotated[dict[str, _Rows] | None, "rows"] = Field(
        None, description="A name for the formulas to use, and read-only Cypher that returns nodes and a coefficient."
    )
    weight: Weight = Field(None, description="The property or column that is w in: for a, b, w in edges")

    @model_validator(mode="after")
    def _is_stated(self) -> Self:
        if self.minimize is not None and self.maximize is not None:
            raise InputError("Give minimize or maximize, not both.")
        if self.minimize is None and self.maximize is None and not self.subject_to:
            raise InputError("Give minimize, maximize or subject_to.")
        if odd := [name for name in self.terms or () if not name.isidentifier() or name == "x"]:
            raise InputError(f"{odd[0]!r} cannot name terms. Use letters, digits and _, and not x.")
        self.named("property")  # Parses the formulas.
        return self

    def formulas(self) -> list[Any]:
        constraints = self.subject_to.values() if isinstance(self.subject_to, dict) else self.subject_to or ()
        return [each for each in (self.minimize, self.maximize, *constraints) if each is not None]

    def named(self, kind: Kind) -> list[str]:
        in_formulas = mentioned(each for each in self.formulas() if isinstance(each, str)).get(kind, ())
        return [*super().named(kind), *map(str, in_formulas)]


class CutOptions(SearchOptions):
    weight: Weight = Field(None, description="The property or column that holds each edge's weight. By default, 1.")
    hyperedges: Annotated[_Rows | None, "rows"] = Field(
        None, description="Cut these in place of the edges: read-only Cypher that returns nodes and a coefficient."
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.weight is not None and self.hyperedges is not None:
            raise InputError("weight belongs to edges. Give each hyperedge its weight as its coefficient.")
        return self


class IndependentSetOptions(SearchOptions):
    value: PerNode = Field(None, description="The node property that says what a node is worth. By default, 1.")


class CoverageOptions(CandidateOptions):
    budget: float = Field(ge=0, description="The most that the chosen nodes may cost; without costs, their number.")
    radius: Radius = 1
    demand: PerNode = Field(
        None, description="The node property that says what covering a node is worth. By default, 1."
    )


class LocateOptions(Options):
    distances: Observations = Field(None, description="Hops from the source to each landmark.")
    times: Observations = Field(None, description="When it arrived at each landmark. The start time is unknown.")
    hop_time: float = Field(1.0, gt=0, description="How long a hop takes, in the unit of the times.")
    top: int = Field(10, ge=1, description="How many candidates to list. All that tie for best are listed.")
    tolerance: float = Field(0.0, ge=0, description="Errors within this many hops of the best count as a tie.")


class EmbedOptions(NetworkOptions):
    anchors: Nodes = Field(None, description="By default, the 64 most informative landmarks of a metric basis.")
    dimensions: int = Field(32, ge=2, le=2048, description="The length of each vector.")
    steps: int = Field(300, ge=1, description="Training steps.")
