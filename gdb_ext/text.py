"""Results and names as a line of text."""

import re

from gdb_procedures.results import (
    CoverResult,
    DensestResult,
    EmbeddingResult,
    LocateResult,
    MetricBasisResult,
    ProgramResult,
    Result,
)


def printable(value: object) -> str:
    """A name from the user's data cannot steer the terminal, or split into two lines."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], str(value))


def count_of_nodes(count: int) -> str:
    return f"{count:,} node{'s' * (count != 1)}"


def headline(result: Result) -> str:
    if isinstance(result, DensestResult):
        quality = f"density {result.density}, exact; read {result.edges_read:,} neighbours"
    elif isinstance(result, LocateResult):
        quality = f"the first {result.tied:,} cannot be told apart" if result.ambiguous else "the first fits best"
        quality += f", with an error of {result.errors[0]:.3g} hops"
    elif isinstance(result, ProgramResult):
        other = (
            f"at most {result.upper_bound:,.10g}"
            if result.upper_bound > result.objective
            else f"at least {result.lower_bound:,.10g}"
        )
        quality = f"objective {result.objective:,.10g}, {'optimal' if result.optimal else f'and the best is {other}'}"
    elif isinstance(result, EmbeddingResult):
        quality = f"{result.vectors.shape[1]} dimensions, {len(result.anchors)} anchors"
    elif isinstance(result, MetricBasisResult) and result.resolved < 1:
        quality = f"which identify {int(result.resolved * 1000) / 1000:.1%} of the nodes"
    else:
        assert isinstance(result, CoverResult)
        quality = "optimal" if result.optimal else f"at least {result.lower_bound:,} are needed"
        if result.options["cost"] is not None:
            quality = f"cost {result.cost:,.10g}, " + (
                "optimal" if result.optimal else f"at least {result.lower_bound:,.10g}"
            )
    if isinstance(result, CoverResult) and result.joined is not None and result.left is not None:
        quality += f"; {len(result.joined):,} joined, {len(result.left):,} left"
    return f"{result.procedure}: {count_of_nodes(result.size)}, {quality} ({result.seconds:.2f} s)"
