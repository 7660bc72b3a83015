"""The multi-map GCN of Kothapalli, Shabbir and Koutsoukos, run on the incidence graph of a reduced instance."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from gdb_procedures.arrays import Array, Bytes
from gdb_procedures.covering.bound import Relaxation
from gdb_procedures.covering.instance import Instance
from gdb_procedures.covering.problem import CoverProblem
from gdb_procedures.errors import InputError
from gdb_procedures.neural.device import choose_device, dense, running
from gdb_procedures.neural.layers import Operator, ResidualGCN, incidence

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "cover_gcn.safetensors"
FORMAT = {"format": "gdb-ext cover-gcn 1"}
LAYERS, WIDTH, MAPS = 20, 32, 32
_NOISE = 2
#: Entries that decoding may visit. A large instance decodes only its first few maps.
_DECODE_WORK = 4_000_000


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


@cache
def load(path: Path, device: torch.device) -> CoverGCN:
    with safe_open(path, "pt") as file:
        if file.metadata() != FORMAT:
            raise InputError(f"{path} does not hold weights in the format {FORMAT['format']!r}.")
    with torch.random.fork_rng([]):  # Building layers draws from the generator that the user's own code uses.
        network = CoverGCN()
    network.load_state_dict(load_file(path))
    return network.to(device).eval()


class Proposer:
    def __init__(self, device: str, threads: int, weights: Path = SHIPPED_WEIGHTS) -> None:
        self.device, self._threads, self._weights = choose_device(device), threads, weights

    def maps(self, problem: CoverProblem) -> Array | None:
        """Probabilities (maps, columns) that each column is in a good cover, or None if the run is halted."""
        core = problem.core
        rows, columns = features(core, problem.relaxation)
        with running(self._threads), torch.inference_mode():
            logits = load(self._weights, self.device)(
                dense(rows, self.device),
                dense(with_noise(columns, problem.random), self.device),
                incidence(core, self.device, normalised=True),
                problem.budget.halt,
            )
            if logits is None:
                return None
            count = max(_DECODE_WORK // core.entries, 2)
            return torch.sigmoid(logits[:, :count].T.clamp(min=-30)).cpu().numpy()
