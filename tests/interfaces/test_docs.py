import doctest
import json
import re
from pathlib import Path

import pytest

from gdb_ext.jobs.file import read_jobs

ROOT = Path(__file__).parents[2]


def pages_with(text):
    pages = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if text in page.read_text("utf-8")]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks(page, language):
    """Each block's code, and the table of its output if one follows it."""
    return re.findall(rf"```{language}\n(.*?)```\n(?:\n```text\n(.*?)```)?", page.read_text("utf-8"), re.DOTALL)


@pages_with(">>>")
def test_the_examples_give_their_output(page, configured, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


@pages_with("```cypher")
def test_the_cypher_examples_give_their_output(page, db):
    for query, shown in [
        *blocks(ROOT / "docs/cypher.md", "cypher")[: page.name != "cypher.md"],
        *blocks(page, "cypher"),
    ]:
        records, _, columns = db.driver.execute_query(query)
        rows = [columns, *([json.dumps(value) for value in record] for record in records)] if columns else []
        assert not shown or rows == [re.split(" {2,}", line) for line in shown.splitlines()], query


@pages_with("```toml")
def test_the_job_files_are_valid(page, tmp_path):
    for text, _ in blocks(page, "toml"):
        (tmp_path / "jobs.toml").write_text(text, encoding="utf-8")
        assert read_jobs(tmp_path / "jobs.toml").jobs
