"""What a procedure returns: the answer, and an account of the run. Every interface derives from these."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypedDict

lazy import pandas as pd

from gdb_procedures.errors import InputError

if TYPE_CHECKING:  # A dataclass would resolve a lazy import, and load NumPy for `--help`.
    from gdb_procedures.arrays import Array, Longs


@dataclass(frozen=True)
class Origin:
    """Where some nodes live in a database. Solvers carry it along for write-back, and never read it."""

    snapshot: object
    names: Array
    handles: Longs
    #: Values that show whether each handle still means the same node.
    guards: Array | None

    def take(self, numbers: Array) -> Origin:
        names = self.names[numbers]
        guards = None if self.guards is None else names if self.guards is self.names else self.guards[numbers]
        return Origin(self.snapshot, names, self.handles[numbers], guards)


class Column(NamedTuple):
    """Some nodes in canonical order, where they live, and a value for each; or None if they are only members."""

    nodes: list[Any]
    origin: Origin | None
    values: list[Any] | None
    #: What a reader needs to make sense of the values.
    facts: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Stage:
    """A part of a run, and the size of the best solution after it."""

    name: str
    device: str
    seconds: float
    size: int


class Branching(TypedDict):
    """Which rule chose the branches of an exact solve, why, and how many nodes its trees had."""

    rule: str
    reason: str
    tree_nodes: int


@dataclass(frozen=True, kw_only=True)
class Result:
    """A checked set of nodes."""

    procedure: ClassVar[str]
    #: The values for each node that this kind of result can work out on request, with what they mean.
    COLUMNS: ClassVar[Mapping[str, str]] = {}

    #: The user's identifiers, in ascending order.
    nodes: list[Any]
    #: True only with a proof.
    optimal: bool
    #: "optimal", "finished", "time_limit", "max_iterations" or "interrupted".
    stop_reason: str
    seconds: float
    stages: tuple[Stage, ...]
    parallel_edges: int
    self_loops: int
    options: dict[str, Any]
    #: The seconds at which a search's best cost or objective changed, and what it became.
    history: tuple[tuple[float, float], ...] = field(default=(), repr=False, compare=False)
    origin: Origin | None = field(default=None, repr=False, compare=False)
    derive: Callable[[str], Column] | None = field(default=None, repr=False, compare=False)

    #: Makes HTML of the result with its graph: a whole page, or a part of one.
    render: Callable[[Result, bool], str] | None = field(default=None, repr=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "render": None}  # It may hold a connection.

    def _repr_html_(self) -> str | None:
        return self.render(self, False) if self.render else None

    def to_html(self) -> str:
        """A page that needs no other file: the answer in its graph, its bound, and the run's progress."""
        if self.render is None:
            raise InputError("This result was copied or came from a batch, so it has no graph to draw.")
        return self.render(self, True)

    @property
    def size(self) -> int:
        return len(self.nodes)

    def column(self, name: str | None = None) -> Column:
        """One of `COLUMNS`, or without a name the members."""
        if name is None:
            return Column(self.nodes, self.origin, None)
        if name not in self.COLUMNS or self.derive is None:
            raise InputError(
                f"A {self.procedure} result has no values {name!r}. It has: {', '.join(self.COLUMNS) or 'none'}."
            )
        return self.derive(name)

    def values(self, name: str) -> dict[Any, Any]:
        """One of `COLUMNS`, by node."""
        nodes, _, values, _ = self.column(name)
        return dict(zip(nodes, values or (), strict=True))

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values."""
        return self.summary()

    def summary(self) -> dict[str, Any]:
        """The fields, without converting the large ones."""
        values = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        stages = [asdict(stage) for stage in self.stages]
        return {"procedure": self.procedure, "size": self.size, **values, "stages": stages}

    def to_pandas(self) -> pd.DataFrame:
        """A row for each member."""
        return pd.DataFrame({"node": self.nodes})


@dataclass(frozen=True, kw_only=True)
class DensestResult(Result):
    procedure: ClassVar[str] = "densest"

    density: Fraction
    #: The reference set that was used, with the anchors and any nodes grown from them.
    reference: list[Any]
    #: How many times neighbours were fetched, and how many neighbours were read.
    rounds: int
    edges_read: int

    def summary(self) -> dict[str, Any]:
        exact = list(self.density.as_integer_ratio())
        return {**super().summary(), "density": float(self.density), "density_fraction": exact}


@dataclass(frozen=True, kw_only=True)
class CoverResult(Result):
    #: The members' total cost, which without costs is their number. No valid answer costs less than the bound.
    cost: float
    lower_bound: float
    #: After a warm start, the members that are new, and the former ones that are members no longer.
    joined: list[Any] | None = None
    left: list[Any] | None = None
    #: None unless the method exact came to branch and bound.
    branching: Branching | None = None
    #: The share of the cost that a better answer could save at most.
    gap: float = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "gap", _gap(self.lower_bound, self.cost))


def _gap(low: float, high: float) -> float:
    return (high - low) / max(abs(low), abs(high)) if high > low else 0.0


@dataclass(frozen=True, kw_only=True)
class DominatingSetResult(CoverResult):
    procedure: ClassVar[str] = "dominating-set"
    COLUMNS: ClassVar[Mapping[str, str]] = {"dominator": "the id of each target's nearest member"}


@dataclass(frozen=True, kw_only=True)
class MetricBasisResult(CoverResult):
    procedure: ClassVar[str] = "metric-basis"
    COLUMNS: ClassVar[Mapping[str, str]] = {
        "rank": "each landmark's rank, from 1 for the most informative",
        "coordinates": "each node's hops to the first landmarks by rank, -1 where there is no path",
    }

    #: The share of nodes that the landmarks identify. It is below 1 only under `max_landmarks`.
    resolved: float


@dataclass(frozen=True, kw_only=True)
class ProgramResult(Result):
    """The chosen nodes, which meet every constraint."""

    procedure: ClassVar[str] = "optimize"

    objective: float
    #: The best possible objective lies between these. One of them is `objective`.
    lower_bound: float
    upper_bound: float
    gap: float = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "gap", _gap(self.lower_bound, self.upper_bound))


class CutResult(ProgramResult):
    """Here `nodes` are one side of the cut."""

    procedure = "max-cut"


class IndependentSetResult(ProgramResult):
    procedure = "independent-set"


class CoverageResult(ProgramResult):
    procedure = "max-coverage"


@dataclass(frozen=True, kw_only=True)
class LocateResult(Result):
    """Here `nodes` are the candidate sources, the best first."""

    procedure: ClassVar[str] = "locate"

    #: For each candidate, the root mean square difference from the observations, in hops.
    errors: list[float]
    #: How many of the first candidates fit equally well, and whether that is more than one.
    tied: int
    ambiguous: bool
    #: When the best candidate would have started, if arrival times were given.
    start_time: float | None

    def to_pandas(self) -> pd.DataFrame:
        return super().to_pandas().assign(error=self.errors)


@dataclass(frozen=True, kw_only=True)
class EmbeddingResult(Result):
    """Here `nodes` are all the nodes, and writing the result writes their vectors."""

    procedure: ClassVar[str] = "embed"

    anchors: list[Any]
    #: A row of length 1 for each node.
    vectors: Array = field(compare=False)

    def column(self, name: str | None = None) -> Column:
        if name not in (None, "embedding"):
            raise InputError(f"An embed result has no values {name!r}. It has: embedding.")
        return Column(self.nodes, self.origin, self.vectors.tolist())

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "vectors": self.vectors.tolist()}

    def to_pandas(self) -> pd.DataFrame:
        return super().to_pandas().assign(embedding=self.vectors.tolist())
