import os
import pickle
import re
import shutil
import subprocess
from html.parser import HTMLParser

import networkx as nx
import pytest
from click.testing import CliRunner

import gdb_ext as gx
from gdb_ext.cli import main

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
NAMES = ["<script>document.title='ran'</script>", '"><img src=x>', "</svg>$x^$", "Zoë & 東京", "007"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data)


def report_of(tmp_path, *arguments):
    (tmp_path / "g.tsv").write_text("".join(f"hub\t{name}\n" for name in NAMES if '"' not in name), encoding="utf-8")
    outcome = CliRunner().invoke(main, [*arguments, "--file", f"{tmp_path}/g.tsv", "--report", f"{tmp_path}/out.html"])
    assert outcome.exit_code == 0, outcome.output
    return (tmp_path / "out.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["dominating-set"], {"member", "Size against its bound", "Progress"}),
        (["max-cut"], {"member", "Objective against its bound"}),
        (["densest", "--reference", "hub", "--anchors", "007"], {"member", "anchor", "reference"}),
        (["locate", "--distances", "007=1"], {"member", "anchor"}),
    ],
)
def test_a_report_is_one_file_that_marks_the_answer(tmp_path, arguments, shown):
    page = Page(report_of(tmp_path, *arguments))
    assert shown <= set(page.texts) and all(link.startswith("#") for link in page.links)


@pytest.mark.skipif(BROWSER is None, reason="no Chromium")
def test_names_stay_text_in_a_browser(tmp_path):
    (tmp_path / "out.html").write_text(gx.metric_basis(nx.star_graph(["hub", *NAMES])).to_html(), encoding="utf-8")
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND", *offline]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [BROWSER, *flags, f"--user-data-dir={tmp_path}/profile", "--dump-dom", (tmp_path / "out.html").as_uri()]
    page = Page(subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout)
    assert set(NAMES) <= set(page.texts) and "gdb-ext metric-basis" in page.texts
    assert not {"script", "img"} & set(page.tags) and page.tags.count("svg") == 2 and page.tags.count("circle") == 6


@pytest.mark.parametrize(
    "graph",
    [nx.star_graph(20_000), nx.path_graph(5000), nx.complete_graph(120), nx.empty_graph(900), nx.Graph()],
    ids=str,
)
def test_a_notebook_shows_a_bounded_part_of_any_graph(graph):
    html = gx.dominating_set(graph)._repr_html_()
    assert len(re.findall("<circle", html)) <= 250 and len(html) < 1_000_000 and "<html" not in html


def test_a_local_answer_is_drawn_from_the_database_while_it_is_open(db):
    db.import_graph(nx.karate_club_graph(), label="Person", relationship_type="KNOWS")
    group = gx.anchored_densest_subgraph(db.graph(["Person"], key="id"), [0, 1, 2])
    assert "34 nodes around the answer" in group.to_html()
    assert pickle.loads(pickle.dumps(group)) == group
