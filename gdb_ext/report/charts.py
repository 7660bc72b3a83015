"""The pictures, as SVG from Matplotlib."""

import warnings
from collections.abc import Collection, Hashable, Mapping, Sequence
from html import escape
from io import StringIO
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import rc_context
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from gdb_ext.text import printable
from gdb_procedures.arrays import Array

MEMBER, ANCHOR, REFERENCE, OTHER, _INK = "#d55e00", "#111111", "#0072b2", "#c3c9d0", "#333333"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
}
_WIDTH, _MOST_LABELS = 9.0, 45


def _svg(figure: Figure) -> str:
    text = StringIO()
    with warnings.catch_warnings(action="ignore"):  # The browser has the glyphs that Matplotlib's font lacks.
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def _spread(hops: Array) -> Array:
    """Points whose distances resemble the hops: classical scaling, then a fixed number of steps that lower the stress.

    NetworkX's own stress layout has no limit on its steps, and takes half a minute on a path.
    """
    count, squares = len(hops), hops**2
    values, vectors = np.linalg.eigh(squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean())
    start = (vectors * np.sqrt(abs(values) / 2))[:, [0, min(count - 1, 1)]]
    points, weight = (
        (start + np.random.default_rng(0).normal(0, 0.1, (count, 2))) @ [1, 1j],
        1 / (squares + np.eye(count)),
    )
    for _ in range(120):
        apart = points[:, None] - points
        points = (weight @ points + (weight * hops * apart / (abs(apart) + 1e-9)).sum(1)) / weight.sum(1)
    return np.stack([points.real, points.imag], 1)


def _layout(graph: Any) -> dict[Hashable, Any]:
    """Each component on its own, packed in rows, the largest first."""
    places: dict[Hashable, Any] = {}
    left = top = row_height = 0.0
    parts = sorted(nx.connected_components(graph), key=len, reverse=True)
    width = 1.25 * sum((len(part) ** 0.5 + 0.6) ** 2 for part in parts) ** 0.5
    for part in parts:
        nodes = [node for node in graph if node in part]
        points = _spread(nx.floyd_warshall_numpy(graph.subgraph(nodes), nodes))
        points = (points - points.min(0)) * (len(part) ** 0.5 - 1) / max(np.ptp(points, axis=0).max(), 1e-9)
        size = points.max(0) + 0.6
        if left and left + size[0] > width:
            left, top, row_height = 0.0, top + row_height, 0.0
        places |= dict(zip(nodes, points + np.array([left, top]), strict=True))
        left, row_height = left + size[0], max(row_height, size[1])
    return places


@rc_context(_STYLE)
def drawing(graph: Any, roles: Mapping[str, Collection[Hashable]]) -> str:
    """Members are filled, reference nodes have a ring, and anchors a square. Pointing at a node shows its name."""
    places, nodes = _layout(graph), list(graph)
    points = np.array([places[node] for node in nodes])
    span = np.ptp(points, axis=0) + 1
    figure = Figure((_WIDTH, float(np.clip(_WIDTH * span[1] / span[0], 2, 5.6))))
    axes = figure.add_axes((0, 0, 1, 1), frame_on=False, xticks=[], yticks=[])
    axes.add_collection(
        LineCollection([(places[a], places[b]) for a, b in graph.edges], color=OTHER, linewidth=0.7, zorder=1)
    )
    size = float(np.clip(7000 / len(nodes), 30, 130))
    member, anchor, reference = (
        np.array([node in roles[role] for node in nodes]) for role in ("member", "anchor", "reference")
    )
    cut = np.array([graph.nodes[node]["cut"] for node in nodes])

    def mark(which: Any, scale: float, fill: Any, **style: Any) -> None:
        axes.scatter(points[which, 0], points[which, 1], size * scale, fill, **style)

    mark(~member, 0.6, np.where(cut[~member], "white", OTHER), edgecolors="#8a939c", linewidths=0.7)
    mark(member, 1.2, MEMBER, edgecolors="white", linewidths=0.7)
    mark(reference & ~anchor, 2.6, "none", edgecolors=REFERENCE, linewidths=1.5)
    mark(anchor, 2.8, "none", marker="s", edgecolors=ANCHOR, linewidths=1.5)
    named = next((each for each in (member | ~member, member | anchor, anchor) if each.sum() <= _MOST_LABELS), None)
    for i in () if named is None else np.flatnonzero(named):
        label = printable(nodes[i])
        box = {"facecolor": "white", "alpha": 0.7, "pad": 0.5, "linewidth": 0}
        axes.annotate(
            label if len(label) <= 24 else f"…{label[-12:]}",
            points[i],
            (0, size**0.5),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            color=_INK,
            bbox=box,
        )
    axes.margins(0.06, 0.08)
    svg = _svg(figure)
    on_page = (axes.transData.transform(points) * [1, -1] + [0, figure.bbox.height]) * 72 / figure.dpi
    tips = "".join(
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="7" fill="transparent"><title>{escape(printable(node))}</title></circle>'
        for node, (x, y) in zip(nodes, on_page, strict=True)
    )
    return f"{svg.rstrip().removesuffix('</svg>')}{tips}</svg>"


@rc_context(_STYLE)
def quality(measure: str, history: Sequence[tuple[float, float]], bound: float) -> str:
    """The answer beside its bound, and how it got there. The last entry of the history is the answer."""
    figure = Figure((_WIDTH, 2.5), layout="constrained")
    bars, line = figure.subplots(1, 2, width_ratios=(2, 3))
    seconds, values = zip(*history, strict=True)
    drawn = bars.barh(["Bound", "Answer"], [bound, values[-1]], 0.55, color=[REFERENCE, MEMBER])
    bars.bar_label(drawn, [f"{each:,.8g}" for each in (bound, values[-1])], padding=4)
    bars.set(title=f"{measure} against its bound", xmargin=0.3)
    line.step(seconds, values, where="post", color=MEMBER, marker=".")
    if abs(bound - values[-1]) <= 2 * np.ptp(values):  # A far bound would flatten the curve.
        line.axhline(bound, color=REFERENCE, linestyle="--", linewidth=1)
    line.set(title="Progress", xlabel="Seconds", ylabel=measure, xlim=(0, None))
    for axes in (bars, line):
        axes.spines[["top", "right"]].set_visible(False)
        axes.locator_params("x", nbins=5)
    line.locator_params("y", nbins=5, integer=all(value % 1 == 0 for value in values), min_n_ticks=1)
    line.ticklabel_format(useOffset=False)
    return _svg(figure)
