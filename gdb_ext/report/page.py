"""The page's HTML. It has no script, and loads nothing."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import accumulate
from typing import Any

from gdb_ext.report import charts
from gdb_ext.report.excerpt import MOST_NODES, excerpt
from gdb_ext.text import headline, printable
from gdb_loaders.memory import as_source
from gdb_procedures.errors import GdbExtError
from gdb_procedures.graph import Graph
from gdb_procedures.progress import silent
from gdb_procedures.results import CoverResult, EmbeddingResult, LocateResult, ProgramResult, Result

_LISTED = 1000
_STYLE = """<style>
.gdb-ext { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff }
.gdb-ext { max-width: 900px; margin: auto; padding: 1em }
.gdb-ext h1 { font-size: 1.3em } .gdb-ext h2 { font-size: 1.05em; margin-top: 1.6em }
.gdb-ext svg { width: 100%; height: auto } .gdb-ext summary { cursor: pointer; margin-top: .6em }
.gdb-ext table { border-collapse: collapse } .gdb-ext p, .gdb-ext td { overflow-wrap: anywhere }
.gdb-ext th, .gdb-ext td { text-align: left; padding: .15em 1.5em .15em 0; border-bottom: 1px solid #e3e6e9 }
.gdb-ext i { display: inline-block; width: .7em; height: .7em; margin: 0 .35em 0 1em }
.gdb-ext i { border: 2px solid; border-radius: 50% }
</style>"""
_KEYS = {
    "member": f"color:{charts.MEMBER};background:{charts.MEMBER}",
    "anchor": f"color:{charts.ANCHOR};border-radius:0",
    "reference": f"color:{charts.REFERENCE}",
    "other": f"color:#8a939c;background:{charts.OTHER}",
    "has neighbours that are not shown": "color:#8a939c",
}


def _text(value: object) -> str:
    return escape(printable(value))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [("th", header), *(("td", row) for row in rows)]
    cells = ("".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in line) for tag, line in lines)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in cells)}</table>"


def _roles(result: Result) -> dict[str, list[Any]]:
    options = result.options
    if isinstance(result, EmbeddingResult):
        return {"member": [], "anchor": result.anchors, "reference": []}
    if isinstance(result, LocateResult):
        landmarks = [node for node, _ in options["distances"] or options["times"]]
        return {"member": result.nodes[: result.tied], "anchor": landmarks, "reference": []}
    anchors = options.get("anchors") or options.get("required") or []
    return {"member": result.nodes, "anchor": anchors, "reference": getattr(result, "reference", [])}


def _picture(result: Result, graph: Any) -> str:
    roles, source = _roles(result), as_source(graph).neighbour_source(progress=silent)
    first = [*roles["anchor"], *roles["reference"], *(roles["member"] if result.size <= MOST_NODES // 10 else ())]
    part = excerpt(
        source,
        first,
        [*roles["member"][:MOST_NODES], *(graph.ids[:MOST_NODES].tolist() if isinstance(graph, Graph) else ())],
    )
    if not len(part):
        return ""
    marked = {role: set(nodes) & set(part) for role, nodes in roles.items()}
    shown = {**marked, "other": True, "has neighbours that are not shown": any(cut for _, cut in part.nodes("cut"))}
    legend = "".join(f'<i style="{style}"></i>{name}' for name, style in _KEYS.items() if shown[name])
    whole = isinstance(graph, Graph) and len(part) == graph.node_count
    extent = "The whole graph" if whole else f"{len(part):,} nodes around the answer"
    extent += ", with a sample of the edges" * part.graph.get("thinned", False)
    return f"{charts.drawing(part, marked)}<p>{extent}.{legend}</p>"


def _quality(result: Result) -> str:
    if isinstance(result, CoverResult):
        measure, value, bound = "Size" if result.options["cost"] is None else "Cost", result.cost, result.lower_bound
    elif isinstance(result, ProgramResult):
        measure, value = "Objective", result.objective
        bound = result.upper_bound if result.upper_bound > value else result.lower_bound
    else:
        return ""
    return charts.quality(measure, [*result.history, (result.seconds, value)], bound)


def fragment(result: Result, graph: Any) -> str:
    """For a notebook. `graph` is what the result was found in."""
    try:
        picture = _picture(result, graph)
    except GdbExtError as error:  # The database may have changed or closed since.
        picture = f"<p>The graph cannot be drawn. {_text(error)}</p>"
    ends = accumulate(stage.seconds for stage in result.stages)
    stages = [
        (s.name, s.device, f"{s.seconds:.3f}", f"{end:.3f}", f"{s.size:,}")
        for s, end in zip(result.stages, ends, strict=True)
    ]
    options = [(name, f"{value!s:.500}") for name, value in result.options.items() if value is not None]
    more = f", and {result.size - _LISTED:,} more" * (result.size > _LISTED)
    return (
        f'{_STYLE}<div class="gdb-ext"><h1>{_text(headline(result))}</h1>{picture}{_quality(result)}'
        f"<h2>Stages</h2>{_table(('Stage', 'Device', 'Seconds', 'In all', 'Nodes after it'), stages)}"
        f"<details><summary>Nodes</summary><p>{', '.join(map(_text, result.nodes[:_LISTED]))}{more}</p></details>"
        f"<details><summary>Options</summary>{_table(('Option', 'Value'), options)}</details></div>"
    )


def page(result: Result, graph: Any) -> str:
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>gdb-ext {result.procedure}</title>{fragment(result, graph)}</html>\n"
    )
