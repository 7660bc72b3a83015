"""The manual's examples give the output that it shows."""

import doctest
import json
import re
import shlex
from pathlib import Path

import networkx as nx
import pytest
from click.testing import CliRunner

import gdb_ext as gx
from gdb_ext.cli import main
from gdb_ext.jobs.file import read_jobs
from gdb_ext.table import PROCEDURES

ROOT = Path(__file__).parents[2]
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if "```" in page.read_text("utf-8")]


def blocks(page, language):
    """Each block's code, and the table of its output if one follows it."""
    return re.findall(rf"```{language}\n(.*?)```\n(?:\n```text\n(.*?)```)?", page.read_text("utf-8"), re.DOTALL)


def without_times(text):
    return re.sub(r"\d+\.\d+ s\b|\d{4}-\S+|Compiling.*\n", "", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_give_their_output(page, db, cypher, configured, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {}
    if page.stem in [procedure.name for procedure in PROCEDURES]:
        for query, _ in blocks(ROOT / "docs/example.md", "cypher"):
            cypher(query)
        names = {"gx": gx, "nx": nx, "people": db.graph(["Person"], ["KNOWS"], key="name")}
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8", globs=names).failed == 0
    for query, shown in blocks(page, "cypher"):
        records, _, columns = db.driver.execute_query(query)
        rows = [columns, *([json.dumps(value) for value in record] for record in records)] if columns else []
        assert not shown or rows == [re.split(" {2,}", line) for line in shown.splitlines()], query
    for text, _ in blocks(page, "toml"):
        Path("jobs.toml").write_text(text, encoding="utf-8")
        assert read_jobs(Path("jobs.toml")).jobs
    for text, _ in blocks(page, "console"):
        command, _, shown = text.replace("\\\n", "").partition("\n")
        outcome = CliRunner().invoke(main, shlex.split(command)[2:])
        assert outcome.exit_code == 0 and without_times(outcome.output) == without_times(shown), command


@pytest.mark.parametrize("procedure", PROCEDURES, ids=lambda procedure: procedure.name)
def test_each_procedure_has_a_page_that_names_its_options(procedure):
    text = (ROOT / f"docs/{procedure.name}.md").read_text("utf-8")
    assert all(f"\n## {heading}\n" in text for heading in ("Example", "Options", "Guarantees", "Limits"))
    text += "".join((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("runs", "exact", "scale-out"))
    assert not [name for name in procedure.options.model_fields if not re.search(rf"`{name}\b", text)]
