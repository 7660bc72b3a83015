"""The two networks of Chen, Liu, Chen, Wang and Yin, which score a program's variables.

Each is a function of its weights, in the operations that NumPy and torch share: torch trains it on padded batches,
and SCIP's callback runs it in NumPy, without loading torch. The arguments are row features (..., m, f), column
features (..., n, g) and the matrix (..., m, n). The result is a score for each column (..., n). In a batch, a row or
column whose features are all 0 is padding.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

Weights = Mapping[str, Any]
Shapes = dict[str, tuple[int, int]]
FORMAT = {"format": "gdb-ext branching 1"}
#: The most columns of an instance that the 2-FGNN takes.
SMALL = 120
_WIDTH, _ROUNDS = 32, 3
_PAIR_WIDTH, _PAIR_ROUNDS = 16, 2
#: Sums over neighbours are scaled by a constant. A mean would hide the degrees.
_SUM = 0.25


def _layer(weights: Weights, name: str, inputs: Any, *others: Any) -> Any:
    total = sum(others, inputs @ weights[name] + weights[f"{name} bias"])
    return np.maximum(total, 0, out=total) if isinstance(total, np.ndarray) else total.relu()


def _with_biases(layers: Shapes, plain: Shapes) -> Shapes:
    return layers | {f"{name} bias": (1, width) for name, (_, width) in layers.items()} | plain


def message_passing(weights: Weights, rows: Any, columns: Any, matrix: Any) -> Any:
    """Rows and columns take turns to sum what their neighbours hold."""
    rows, columns, matrix = _layer(weights, "rows", rows), _layer(weights, "columns", columns), _SUM * matrix
    for i in range(_ROUNDS):
        rows = _layer(weights, f"rows {i}", rows, matrix @ (columns @ weights[f"to rows {i}"]))
        columns = columns + _layer(weights, f"columns {i}", columns, matrix.mT @ rows @ weights[f"to columns {i}"])
    return (_layer(weights, "head", columns) @ weights["score"])[..., 0]


def _message_passing_shapes(row_features: int, column_features: int) -> Shapes:
    inner = {f"{side} {i}": (_WIDTH, _WIDTH) for side in ("rows", "columns") for i in range(_ROUNDS)}
    ends = {"rows": (row_features, _WIDTH), "columns": (column_features, _WIDTH), "head": (_WIDTH, _WIDTH)}
    return _with_biases(inner | ends, {f"to {name}": shape for name, shape in inner.items()} | {"score": (_WIDTH, 1)})


def folklore(weights: Weights, rows: Any, columns: Any, matrix: Any) -> Any:
    """The second-order folklore network: a state for each row and column, s, and for each pair of columns, t.

    s[i, j] gathers from s[i, k] and t[k, j] over all k, and t[j, k] from s[i, j] and s[i, k] over all i. Each
    message is a product of two learnt functions, so that gathering is a matrix product for each channel.
    """

    def by_channel(name: str, state: Any, real: Any) -> Any:
        return (_layer(weights, name, state) * real).swapaxes(-1, -3)

    def mixed(name: str, state: Any, gathered: Any) -> Any:
        gathered = (gathered.swapaxes(-1, -3) + 1) ** 0.5  # Tames sums whose length grows with the program.
        return state + _layer(weights, name, state, gathered @ weights[f"to {name}"])

    real_row, real_column = (rows != 0).any(-1)[..., :, None, None], (columns != 0).any(-1)[..., None, :, None]
    real_s, real_t = real_row * real_column, real_column * real_column.swapaxes(-2, -3)
    order, own = real_column.cumsum(-2), (columns @ weights["columns"])[..., None, :, :]
    same = (order == order.swapaxes(-2, -3)) * (own * 0 + 1)[..., :1]
    s = _layer(weights, "s", matrix[..., None], (rows @ weights["rows"])[..., :, None, :], own)
    t = _layer(weights, "t", same, (columns @ weights["left"])[..., :, None, :], own)
    for i in range(_PAIR_ROUNDS):
        t = mixed(f"t {i}", t, by_channel(f"t left {i}", s, real_s) @ by_channel(f"t right {i}", s, real_s).mT)
        s = mixed(f"s {i}", s, by_channel(f"s left {i}", t, real_t) @ by_channel(f"s right {i}", s, real_s))
    from_s, from_t = (
        (_layer(weights, f"{name} out", state) * real).sum(-3) / 32
        for name, state, real in (("s", s, real_s), ("t", t, real_t))
    )
    head = _layer(weights, "head", columns, from_s @ weights["from s"], from_t @ weights["from t"])
    return (head @ weights["score"])[..., 0]


def _folklore_shapes(row_features: int, column_features: int) -> Shapes:
    square, rounds = (_PAIR_WIDTH, _PAIR_WIDTH), range(_PAIR_ROUNDS)
    layers = {f"{state}{role} {i}": square for state in "st" for role in ("", " left", " right") for i in rounds}
    layers |= dict.fromkeys("st", (1, _PAIR_WIDTH)) | dict.fromkeys(("s out", "t out"), square)
    plain = {f"to {state} {i}": square for state in "st" for i in rounds}
    plain |= {"rows": (row_features, _PAIR_WIDTH)} | dict.fromkeys(("columns", "left"), (column_features, _PAIR_WIDTH))
    plain |= dict.fromkeys(("from s", "from t"), (_PAIR_WIDTH, _WIDTH)) | {"score": (_WIDTH, 1)}
    return _with_biases(layers | {"head": (column_features, _WIDTH)}, plain)


class Network(NamedTuple):
    score: Callable[[Weights, Any, Any, Any], Any]
    #: The weights' shapes, for so many row and column features.
    shapes: Callable[[int, int], Shapes]


NETWORKS = {"gnn": Network(message_passing, _message_passing_shapes), "2-fgnn": Network(folklore, _folklore_shapes)}
