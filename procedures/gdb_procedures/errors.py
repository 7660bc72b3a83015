"""Errors whose message is written for the user: it names the cause and, where there is one, the remedy."""

import difflib
from collections.abc import Iterable, Sequence

lazy from gdb_procedures.results import Result


class GdbExtError(Exception):
    """Base of every error that gdb-ext raises on purpose."""


class InputError(GdbExtError, ValueError):
    """A graph, file, selection or option is wrong."""


class UnknownNodeError(InputError):
    """A node that the user named is not in the graph."""

    def __init__(self, nodes: Sequence[object]) -> None:
        super().__init__(nodes)
        self.nodes = nodes

    def __str__(self) -> str:
        return f"The graph has no node {listed(self.nodes)}."


class InfeasibleError(GdbExtError):
    """No choice was found that meets a program's constraints. With `proven`, there is none."""

    def __init__(self, constraints: Sequence[str], proven: bool) -> None:
        super().__init__(constraints, proven)
        #: Those that the nearest choice fails, up to a thousand.
        self.constraints, self.proven = constraints, proven

    def __str__(self) -> str:
        failing = "".join(f"\n  {name:.300}" for name in self.constraints[:5]) + "\n  and more" * (
            len(self.constraints) > 5
        )
        if self.proven:
            return f"No choice meets the constraints, and that is proven. The nearest one fails:{failing}"
        return (
            "No choice was found that meets the constraints, but it is not proven that there is none. "
            f"Allow more time, or choose the method exact. The nearest one fails:{failing}"
        )


class LimitError(GdbExtError):
    """No valid answer fits within a limit on time, reads or memory."""


class DeviceError(GdbExtError):
    """The device that was asked for is absent or out of memory."""


class DatabaseError(GdbExtError):
    """Neo4j could not be reached, or refused or failed a request."""


class GraphChangedError(DatabaseError):
    """Reads of a changing graph contradict each other."""

    def __str__(self) -> str:
        return "The graph around the reference nodes kept changing while it was read. Try again."


class WriteRefusedError(GdbExtError):
    """Writing could have damaged the user's data."""


class LockError(WriteRefusedError):
    """Another writer holds a lock, or has taken it over."""


class ClusterError(GdbExtError):
    """Dask is absent, its scheduler cannot be reached, or it lost a task."""


class ServerError(GdbExtError):
    """The local server could not be installed, started or stopped."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a solve. `result` is the best checked answer so far."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


def listed(values: Sequence[object], most: int = 5) -> str:
    """The first few values, for a message."""
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(repr(value)[:80] for value in values[:most]) + rest


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""
