"""Greedy selection for many maps at once, in tensor operations, so that a GPU decodes what it has scored."""

import torch
from torch import Tensor

from gdb_procedures.neural.device import Operator

#: Ties in a long chain resolve one round at a time. The compiled greedy finishes whatever is left.
_ROUNDS = 24


def select_greedily(preference: Tensor, cost: Tensor, rows: Operator) -> Tensor:
    """Preferences (columns, maps), all distinct and positive, give chosen columns (columns, maps).

    A round takes every column whose gain times preference, for its cost, is the best in each uncovered row
    that it has. Such columns share no uncovered row, so greedy would take them all, one after another.
    """
    matrix, maps = rows.forward, preference.shape[1]
    entry_column = matrix.col_indices().long()
    entry_row = torch.repeat_interleave(matrix.crow_indices().diff().long(), output_size=len(entry_column))
    uncovered = preference.new_ones(matrix.shape[0], maps)
    chosen = torch.zeros_like(preference)
    for _ in range(_ROUNDS):
        key = (rows.backward @ uncovered) * preference / cost[:, None]
        offered = key[entry_column] * uncovered[entry_row]
        best = torch.zeros_like(uncovered).scatter_reduce_(0, entry_row[:, None].expand(-1, maps), offered, "amax")
        beaten = torch.zeros_like(key).index_add_(0, entry_column, (offered < best[entry_row]).float())
        chosen += (key > 0) & (beaten == 0)
        uncovered = (matrix @ chosen == 0).float()
    return chosen > 0
