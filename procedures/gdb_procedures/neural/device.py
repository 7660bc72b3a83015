"""Where a network runs, and sparse matrices on that device."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gdb_procedures.arrays import Array
from gdb_procedures.errors import DeviceError

_has_cuda = torch.cuda.is_available


def choose_device(name: str) -> torch.device:
    """The device that an option names: "auto" is CUDA when there is one."""
    if name == "cuda" and not _has_cuda():
        raise DeviceError("No CUDA device is available. Choose the device auto or cpu.")
    return torch.device("cuda" if name != "cpu" and _has_cuda() else "cpu")


@contextmanager
def running(threads: int, seed: int = 0) -> Iterator[None]:
    """Limit torch's threads, seed it apart from the user's code, and turn a lack of device memory into a remedy."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            yield
    except torch.OutOfMemoryError:
        raise DeviceError("The GPU ran out of memory. Choose the device cpu, or the method search.") from None
    finally:
        torch.set_num_threads(before)


def dense(values: Array, device: torch.device) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=device)


def sparse(start: Array, items: Array, values: Array, width: int, device: torch.device) -> Tensor:
    """A matrix from compressed rows."""
    index = np.int32 if len(items) < 2**31 else np.int64
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
        return torch.sparse_csr_tensor(
            torch.from_numpy(start.astype(index)),
            torch.from_numpy(items.astype(index)),
            dense(values, device),
            (len(start) - 1, width),
            device=device,
            check_invariants=False,
        )


class Operator(NamedTuple):
    """A sparse matrix and its transpose."""

    forward: Tensor
    backward: Tensor

    def reversed(self) -> Operator:
        return Operator(self.backward, self.forward)


def operator_of(matrix: Any, device: torch.device) -> Operator:
    """From a SciPy matrix."""
    both = matrix.tocsr().sorted_indices(), matrix.T.tocsr().sorted_indices()
    return Operator(*(sparse(each.indptr, each.indices, each.data, each.shape[1], device) for each in both))


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Tensor, transposed: Tensor, values: Tensor) -> Tensor:
        context.transposed = transposed
        return matrix @ values

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, context.transposed @ gradient.contiguous()


def product(matrix: Tensor, transposed: Tensor, values: Tensor) -> Tensor:
    """`matrix @ values`. Given the transpose, the backward pass need not sort the matrix again at each step."""
    result: Tensor = _SparseProduct.apply(matrix, transposed, values)
    return result
