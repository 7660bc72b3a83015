"""What a procedure returns: the answer, and an account of the run. Every interface derives from these."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas as pd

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
        guards = None if self.guards is None else self.guards[numbers]
        return Origin(self.snapshot, self.names[numbers], self.handles[numbers], guards)


@dataclass(frozen=True)
class Stage:
    """A part of a run, and the size of the best solution after it."""

    name: str
    device: str
    seconds: float
    size: int


@dataclass(frozen=True, kw_only=True)
class Result:
    """A checked set of nodes."""

    procedure: ClassVar[str]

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
    origin: Origin | None = field(default=None, repr=False, compare=False)

    @property
    def size(self) -> int:
        return len(self.nodes)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values."""
        values = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        stages = [asdict(stage) for stage in self.stages]
        return {"procedure": self.procedure, "size": self.size, **values, "stages": stages}

    def to_pandas(self) -> pd.DataFrame:
        """A row for each member."""
        import pandas as pd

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

    def to_dict(self) -> dict[str, Any]:
        exact = list(self.density.as_integer_ratio())
        return {**super().to_dict(), "density": float(self.density), "density_fraction": exact}


@dataclass(frozen=True, kw_only=True)
class CoverResult(Result):
    #: No valid answer is smaller.
    lower_bound: int


@dataclass(frozen=True, kw_only=True)
class DominatingSetResult(CoverResult):
    procedure: ClassVar[str] = "dominating-set"


@dataclass(frozen=True, kw_only=True)
class MetricBasisResult(CoverResult):
    procedure: ClassVar[str] = "metric-basis"
