"""The multi-map GCN of Kothapalli, Shabbir and Koutsoukos, run on the incidence graph of a reduced instance."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from gdb_procedures.arrays import Array, Bytes
from gdb_procedures.covering.bound import Relaxation
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.errors import InputError
from gdb_procedures.neural.decoding import select_greedily
from gdb_procedures.neural.device import Operator, choose_device, dense, running
from gdb_procedures.neural.layers import ResidualGCN, incidence

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "cover_gcn.safetensors"
FORMAT = {"format": "gdb-ext cover-gcn 1"}
LAYERS, WIDTH, MAPS = 20, 32, 32
_NOISE = 2
#: Entries that decoding may visit, on the CPU and on a GPU.
#: A large instance decodes only its first few maps, which bounds memory.
_DECODE_WORK = (1_000_000, 64_000_000)


class CoverGCN(nn.Module):
    """Row features (rows, 2) and column features (columns, 4 + noise) give logits (columns, 32).

    Layers alternate between rows and columns. Each map is a different guess at an optimal cover.
    """

    def __init__(self) -> None:
        super().__init__()
        self.read_rows = nn.Linear(2, WIDTH)
        self.read_columns = nn.Linear(4 + _NOISE, WIDTH)
        self.layers = nn.ModuleList(ResidualGCN(WIDTH) for _ in range(LAYERS))
        self.maps = nn.Linear(WIDTH, MAPS)

    def forward(self, rows: Tensor, columns: Tensor, operator: Operator, halt: Bytes | None = None) -> Tensor | None:
        rows, columns = self.read_rows(rows), self.read_columns(columns)
        for depth in range(0, LAYERS, 2):
            if halt is not None and halt[0]:
                return None
            rows = self.layers[depth](rows, columns, operator)
            columns = self.layers[depth + 1](columns, rows, operator.reversed())
        return self.maps(columns)  # type: ignore[no-any-return]


def features(instance: Instance, lp: Relaxation) -> tuple[Array, Array]:
    """Degrees, costs, and the prices and shares of the linear relaxation."""
    row_degree, column_degree = np.diff(instance.row_start), np.diff(instance.column_start)
    rows = [np.log(row_degree) - 2, np.log1p(lp.price * row_degree)]
    relative_cost = np.log(instance.cost / instance.cost.mean())
    columns = [np.log(column_degree) - 2, relative_cost, 3 * lp.share, np.tanh(3 * lp.reduced_cost)]
    return np.stack(rows, 1, dtype=np.float32), np.stack(columns, 1, dtype=np.float32)


def with_noise(columns: Array, random: np.random.Generator) -> Array:
    """Random features let the network choose between columns that the graph's structure cannot tell apart."""
    return np.hstack([columns, random.standard_normal((len(columns), _NOISE), np.float32)])


def save(network: CoverGCN, path: Path) -> None:
    save_file({name: value.cpu() for name, value in network.state_dict().items()}, path, FORMAT)


@lru_cache(4)
def load(path: Path, device: torch.device, _modified: int = 0) -> CoverGCN:
    with running(1):  # Building layers draws random numbers.
        network = CoverGCN()
    try:
        with safe_open(path, "pt") as file:
            if file.metadata() != FORMAT:
                raise SafetensorError
        network.load_state_dict(load_file(path))
    except SafetensorError, RuntimeError:
        raise InputError(f"{path} does not hold weights in the format {FORMAT['format']!r}.") from None
    return network.to(device).eval()


class Proposer:
    """The network as a scorer for `decimate`."""

    def __init__(self, device: str, threads: int, weights: Path | None = None) -> None:
        self.device, self._threads = choose_device(device), threads
        weights = weights or SHIPPED_WEIGHTS
        self._network = load(weights, self.device, weights.stat().st_mtime_ns)
        #: The maps of the first problem that was scored: probabilities (maps, columns).
        self.first_maps: Array | None = None

    def __call__(self, problem: CoverProblem) -> tuple[Array, Bytes] | None:
        core, device = problem.core, self.device
        rows, columns = features(core, problem.relaxation)
        on_device = device.type != "cpu"
        with running(self._threads), torch.inference_mode():
            inputs = dense(rows, device), dense(with_noise(columns, problem.random), device)
            logits = self._network(*inputs, incidence(core, device, normalised=True), problem.budget.halt)
            if logits is None:
                return None
            count = max(_DECODE_WORK[on_device] // core.entries, 1)
            maps, starts = torch.sigmoid(logits[:, :count].clamp(min=-30)), None
            if on_device:
                distinct = maps * dense(1 + 1e-3 * problem.random.random((core.columns, 1)), device)
                chosen = select_greedily(distinct, dense(core.cost, device), incidence(core, device, normalised=False))
                starts = chosen.T.contiguous().cpu().numpy().view(np.uint8)
            sureness, preferences = torch.sigmoid(logits).mean(1).cpu().numpy(), maps.T.cpu().numpy()
        if self.first_maps is None:
            self.first_maps = preferences
        cover = problem.decode(preferences, starts)
        return None if cover is None else (sureness, cover)
