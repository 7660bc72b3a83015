import json
import signal
import subprocess
import sys

import networkx as nx
import pytest
from click.testing import CliRunner

from gdb_ext.cli import main
from gdb_ext.table import PROCEDURES


def cli(*arguments, code=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def process(*arguments, **options):
    command = [sys.executable, "-X", "importtime", "-m", "gdb_ext", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


@pytest.fixture
def karate(tmp_path):
    nx.write_edgelist(nx.karate_club_graph(), tmp_path / "karate.txt", data=False)
    return tmp_path / "karate.txt"


def test_results_go_to_stdout_and_the_summary_to_stderr(karate):
    result = cli("dominating-set", "--file", karate)
    assert nx.is_dominating_set(nx.karate_club_graph(), map(int, result.stdout.split()))
    assert "4 nodes, optimal" in result.stderr
    basis = json.loads(cli("metric-basis", "--file", karate, "--json", "--seed", 2, "--method", "exact").stdout)
    assert (basis["size"], basis["lower_bound"], basis["optimal"], basis["options"]["random_seed"]) == (11, 11, True, 2)
    group = json.loads(cli("densest", "--file", karate, "--reference", "0,1, 2,3,7", "--anchors", 13, "--json").stdout)
    assert (group["nodes"], group["density_fraction"]) == ([0, 1, 2, 3, 7, 13], [14, 3])


@pytest.mark.parametrize("procedure", PROCEDURES, ids=lambda procedure: procedure.name)
def test_every_option_in_the_table_is_on_the_command_line(procedure):
    text = cli(procedure.name, "--help").stdout
    assert all(f"--{name.replace('_', '-')}" in text for name in procedure.options.model_fields)


def test_names_stay_text_in_a_terminal_and_a_spreadsheet(tmp_path):
    (tmp_path / "g.csv").write_text('source,target\n=1+1,"Doe, J"\n"Doe, J",\x1b[2Jx\n')
    everyone = ["densest", "--file", tmp_path / "g.csv", "--reference", '"Doe, J"']
    assert cli(*everyone).stdout.splitlines() == ["\\x1b[2Jx", "=1+1", "Doe, J"]
    cli(*everyone, "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[2:] == ["'=1+1", '"Doe, J"']
    cli(*everyone, "--output", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["nodes"][1] == "=1+1"


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("dominating-set --file missing.csv", 1, "Cannot read missing.csv"),
        ("dominating-set --file {} --write hub", 2, "gdb-ext import"),
        ("dominating-set --file {} --output {}", 2, "would replace an input"),
        ("dominating-set --file {} --output no/such/folder.csv", 2, "Cannot write"),
        ("dominating-set --file {} --time-limit 0", 1, "greater than 0"),
        ("densest --file {}", 1, "Give reference nodes"),
        ("densest --file {} --reference 1,x,99", 1, "no node 'x', 99"),
        ("metric-basis --label N", 1, "gdb-ext server start"),
        ("metric-basis --env-file {}", 1, "no line NEO4J_URI"),
    ],
)
def test_a_mistake_gives_one_message(karate, arguments, code, message):
    result = cli(*arguments.replace("{}", str(karate)).split(), code=code)
    assert message in result.stderr and result.stdout == ""


def test_import_solve_and_write(configured, cypher, karate):
    selection = ["--label", "Member", "--type", "KNOWS", "--key", "number"]
    assert "34 nodes (34 new) and 78 relationships (78 new)" in cli("import", karate, *selection).stdout
    assert json.loads(cli("import", karate, *selection, "--json").stdout)["relationships_created"] == 0
    for command in (["densest", "--anchors", "0,1"], ["dominating-set"], ["metric-basis"]):
        written = json.loads(cli(*command, *selection, "--write", "chosen", "--json").stdout)
        assert written["nodes"] == json.loads(cli(*command, "--file", karate, "--json").stdout)["nodes"]
        assert written["nodes"] == [
            key for [key] in cypher("MATCH (n) WHERE n.chosen RETURN n.number ORDER BY n.number")
        ]
        assert written["write"]["members"] == written["size"]
    cypher("MATCH (n:Member) SET n.name = 'someone'")
    refused = cli("dominating-set", *selection, "--write", "name", code=1)
    assert "nothing was written" in refused.stderr and len(refused.stdout.split()) == 4


def test_ids_take_the_type_of_the_key(configured, cypher):
    cypher("CREATE (:N {code: '007'})-[:T]->(:N {code: '7'})")
    assert cli("densest", "--label", "N", "--key", "code", "--reference", "007,7").stdout.split() == ["007", "7"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_credentials_file_works_as_downloaded(db, server, cypher, tmp_path, monkeypatch, encoding):
    cypher("CREATE (:N {id: 5})")
    monkeypatch.setenv("NEO4J_DATABASE", "elsewhere")
    lines = ["# Wait 60 seconds before connecting", f"NEO4J_URI={server.uri}", "NEO4J_USERNAME=neo4j"]
    lines += [f"NEO4J_PASSWORD={server.password}", "AURA_INSTANCENAME=My instance", ""]
    (tmp_path / "aura.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert cli("dominating-set", "--env-file", tmp_path / "aura.txt", "--key", "id").stdout == "5\n"


def test_variants_and_their_values(configured, cypher, tmp_path):
    cypher("CREATE (:Shop {id: 1})<-[:T]-(:Depot {id: 2, rent: 2.5})-[:T]->(:Shop {id: 3, rent: 1})")
    shape = ["--key", "id", "--cost", "rent", "--candidate-label", "Depot", "--direction", "outgoing", "--radius", 2]
    result = cli("dominating-set", *shape, "--write", "hub", "--write-dominator", "servedBy", "--values", "dominator")
    assert result.stdout == "1\t2\n2\t2\n3\t2\n" and "cost 2.5, optimal" in result.stderr
    assert cypher("MATCH (n:Shop|Depot) RETURN n.hub, n.servedBy ORDER BY n.id") == [[None, 2], [True, 2], [None, 2]]
    assert "No candidate reaches 1" in cli("dominating-set", "--key", "id", "--forbidden", "1,2", code=1).stderr
    assert "is an input" in cli("dominating-set", *shape, "--write", "rent", "--overwrite", code=1).stderr
    notes = cli("metric-basis", "--key", "id", "--doubly", "--write-rank", "rank", "--write-coordinates", "at").stderr
    assert "use 2 landmarks, and identify 100.0%" in notes
    assert cypher("MATCH (n:Depot) RETURN n.at, n.rank") == [[[1, 1], None]]
    cli("embed", "--key", "id", "--steps", 2, "--dimensions", 4, "--write", "vector", "--output", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("node,embedding")
    assert cypher("MATCH (n:Shop|Depot) RETURN DISTINCT size(n.vector)") == [[4]]


def test_locate_says_when_it_cannot_tell(tmp_path):
    nx.write_edgelist(nx.path_graph(9), path := tmp_path / "pipe.txt", data=False)
    found = json.loads(cli("locate", "--file", path, "--times", "0=106,8=110", "--hop-time", 2, "--json").stdout)
    assert (found["nodes"][0], found["start_time"], found["ambiguous"]) == (3, 100, False)
    assert "first 2 cannot be told apart" in cli("locate", "--file", path, "--distances", "4=1").stderr
    assert "ID=NUMBER" in cli("locate", "--file", path, "--distances", "4", code=2).stderr


def test_train_tunes_on_a_file(tmp_path):
    nx.write_edgelist(nx.random_regular_graph(4, 500, seed=0), path := tmp_path / "graph.txt", data=False)
    assert "Saved" in cli("train", "--file", path, "--graphs", 2, "--steps", 40, "--output", tmp_path / "own").stdout
    arguments = ["--file", path, "--method", "gnn", "--refine", "none", "--weights", tmp_path / "own", "--json"]
    assert json.loads(cli("dominating-set", *arguments).stdout)["stages"][-1]["name"] == "network"


def test_only_what_is_needed_is_imported(configured, karate):
    def imported(*arguments):
        return {line.split("|")[-1].strip() for line in process(*arguments).stderr.splitlines()}

    assert not imported("--help") & {"numpy", "numba", "neo4j", "rich", "torch"}
    cli("import", karate, "--label", "N", "--type", "T")
    local = imported("densest", "--label", "N", "--key", "id", "--anchors", 0, "--write", "group")
    assert "numba" in local and "torch" not in local
    assert not imported("metric-basis", "--file", karate, "--method", "search") & {"torch", "neo4j"}


def test_ctrl_c_shows_the_answer_and_writes_nothing(configured, db, cypher):
    graph = nx.random_regular_graph(6, 400, seed=0)
    db.import_graph(graph, label="N", relationship_type="T")
    announce = (
        "import contextlib, sys; from gdb_ext.cli import display, run;"
        "display.progress_display = lambda: contextlib.nullcontext(lambda step: print(step.task, file=sys.stderr));"
        "run()"
    )
    arguments = ["dominating-set", "--key", "id", "--method", "search", "--time-limit", "600", "--write", "hub"]
    with subprocess.Popen([sys.executable, "-c", announce, *arguments], stdout=-1, stderr=-1, text=True) as child:
        next(line for line in child.stderr if line.startswith("Searching"))
        child.send_signal(signal.SIGINT)
        nodes, notes = child.communicate(timeout=60)
    assert child.returncode == 130 and "Nothing was written" in notes
    assert nx.is_dominating_set(graph, map(int, nodes.split()))
    assert cypher("MATCH (n) WHERE n.hub OR n:GdbExtResult RETURN n") == []


def test_the_local_server_is_the_default_and_keeps_its_data(karate):
    cli("server", "status", code=3)
    try:
        assert "is running at bolt://127.0.0.1" in process("server", "start").stdout
        assert cli("server", "start").stdout == cli("server", "status").stdout
        cli("import", karate, "--label", "N", "--type", "T")
        assert "is stopped" in cli("server", "stop").stdout
        cli("server", "status", code=3)
        assert "holds a Neo4j 5.26" in cli("server", "start", "--neo4j", "2026", code=1).stderr
        process("server", "start")
        assert len(cli("dominating-set", "--key", "id").stdout.split()) == 4
    finally:
        cli("server", "stop")


@pytest.mark.parametrize("own_file", [False, True])
def test_the_demo_runs_everything_and_leaves_the_configured_database_alone(configured, cypher, karate, own_file):
    text = cli("demo", *[karate] * own_file).stdout
    assert text.count("MATCH (n:") == (3 if own_file else 6)
    assert own_file or text.split("sensor mesh")[1].count("network (") == 2
    assert cypher("MATCH (n) RETURN count(n)") == [[0]]


def test_a_command_that_loads_torch_ends_with_its_summary(karate):
    command = [sys.executable, "-m", "gdb_ext", "embed", "--file", karate, "--steps", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert len(done.stdout.splitlines()) == 34 and done.stderr.splitlines()[-1].startswith("embed: 34 nodes")
