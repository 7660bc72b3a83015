"""Numbers among the user's data."""

from collections.abc import Callable
from decimal import Decimal
from numbers import Real

import numpy as np

from gdb_procedures.arrays import Array, Floats
from gdb_procedures.errors import InputError

_LARGEST = 1e100


def as_numbers(values: Array, what: str, holder: Callable[[int], str], *, negative: bool = True) -> Floats:
    """The values as floats, or an error that names the holder of the first one that is not a number."""
    if values.dtype.kind in "iuf":
        numbers = values.astype(np.float64)
    else:
        given = values.tolist()
        kinds = {kind for kind in set(map(type, given)) if issubclass(kind, Real | Decimal)} - {bool}
        numbers = np.array([value if type(value) in kinds else np.nan for value in given], np.float64)
    if len(wrong := np.flatnonzero(~((abs(numbers) < _LARGEST) & (negative | (numbers >= 0))))):
        found = "none" if (value := values.item(wrong[0])) is None else f"{value!r:.80}"
        others = f", and {len(wrong) - 1:,} more are wrong" if len(wrong) > 1 else ""
        kind = "a number" if negative else "a number from 0 up"
        raise InputError(f"The {what} must be {kind}. {holder(int(wrong[0]))} has {found}{others}.")
    return numbers
