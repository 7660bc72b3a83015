import gzip

import networkx as nx
import pandas as pd
import pytest

import gdb_ext as gx
from gdb_loaders.files import text

NUMBERS = gx.Graph.from_edges([(1, 2), (2, 30), (30, 4)])
BANNER = "%%MatrixMarket matrix coordinate"
NAMES = gx.Graph.from_edges([("Zoë", "007"), ("007", "NA"), ("NA", "1e5")])


@pytest.fixture
def read(tmp_path):
    def read(content, name="graph.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return gx.read_graph(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n2 30\n30 4",
        "1,2\n2,30\n30,4\n",
        "  1 \t 2  \r\n\r\n2   30\r\n30\t4\r\n",
        "1\t2\r2\t30\r30\t4\r",
        "# Directed graph, with commas\n# FromNodeId\tToNodeId\n1\t2\n2\t30\n30\t4\n",
        "% sym unweighted\n%comment\n1 2 1 99\n2 30 1 98\n#5 6\n30 4\n",
        "person,friend\n1,2\n2,30\n30,4\n",
        "person,friend,weight\n1,2,0.5\n2,30,\n30,4,1\n",
        "My export, January 2027, final\n\nSOURCE;Target\n1;2\n2;30\n;\n30;4\n",
        "My export,,\nFrom,To,Note\n1,2,a b\n2,30,\n30,4,c\n",
        "sep=;\nsource;target;weight\n1;2;0,5\n2;30;1,5\n30;4;2,5\n",
        "1;2;0,5\n2;30;1,5\n30;4;2,5\n",
        "edge,weight,Target_ID,Source_ID\n7,1,2,1\n8,1,30,2\n9,1,4,30\n",
        '"source","target","note"\n"1","2","two\nlines, and ""quotes"""\n"2","30",""\n"30","4",""\n',
        "source, target\n1, 2\n2 ,30\n30,4\n",
        "#source,target\n1,2\n2,30\n30,4\n",
        ":START_ID(Person)|:END_ID(Person)\n1|2\n2|30\n30|4\n",
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content) == NUMBERS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("header", ["", "source,target\n", "Title\nnode1,node2\n"])
def test_ids_stay_as_typed(read, encoding, header):
    content = f"{header}Zoë,007\n007,NA\nNA,1e5\n".encode(encoding)
    assert read(content) == read(gzip.compress(content), "graph.csv.gz") == NAMES


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("007 7\n", ["007", "7"]),
        ("-1 0\n", [-1, 0]),
        ("1 99999999999999999999\n", ["1", "99999999999999999999"]),
        ("a,b\nb,c\n", ["a", "b", "c"]),
        ("a,1\n2,3\n", ["1", "2", "3", "a"]),
        ("Exported by,Ann\nsource,target\n1,2\n", [1, 2]),
        ("New York,Los Angeles\nO'Hare,New York\n", ["Los Angeles", "New York", "O'Hare"]),
        ('"Doe, J",Ann\n"Roe, R",Ann\n', ["Ann", "Doe, J", "Roe, R"]),
        ('"Doe, J"\tAnn\nRoe, R\tAnn\n', ["Ann", "Doe, J", "Roe, R"]),
        ('"a b" c\nc d\n', ["a b", "c", "d"]),
        ("Zoë,Al\n007,Zoë\n", ["007", "Al", "Zoë"]),
        ("a,b\n1,c\nd,2\n", ["1", "2", "a", "b", "c", "d"]),
        ("", []),
        ("source,target\n", []),
    ],
)
def test_no_row_is_lost_and_no_id_changed(read, content, ids):
    assert read(content).ids.tolist() == ids


@pytest.mark.parametrize(
    ("content", "message", "remedy", "ids"),
    [
        ("Zoë,Al\n".encode("cp1252"), "line 1: this is not utf-8", {"encoding": "cp1252"}, ["Al", "Zoë"]),
        ("a,b\n#c,#d\n", "line 2: this could be a comment", {"comments": "no"}, ["#c", "#d", "a", "b"]),
        ("a,b\n#c,#d\n", "comments=yes", {"comments": "yes"}, ["a", "b"]),
        ("a b\nc d\n1 2\n", "several rows of text", {"header": "no"}, ["1", "2", "a", "b", "c", "d"]),
        ("id,u,v\n0,5,6\n", "Give source and target", {"source": "U", "target": "v"}, [5, 6]),
        (",u,v\n0,5,6\n", "Give source and target", {"source": "u", "target": "v"}, [5, 6]),
        ("my little graph\na b\nb c\n", "line 1: this row has 3 fields", {"skip_lines": 1}, ["a", "b", "c"]),
        ("x,y\nstart,end\n", "line 2: this looks like a header", {"header": "no"}, ["end", "start", "x", "y"]),
        ("1:2\n2:3\n", "line 1: an edge needs two nodes", {"delimiter": ":"}, [1, 2, 3]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, content, message, remedy, ids):
    with pytest.raises(gx.InputError, match=message):
        read(content)
    assert read(content, **remedy).ids.tolist() == ids


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("1,2\n\n3,\n", "g.csv", "line 3: an edge needs two nodes"),
        ("1 2\n3\n4 5\n", "g.txt", "line 2: an edge needs two nodes"),
        ("source,target\nDoe, J,Ann\nBo,Al\n", "g.csv", "line 2: this row has 3 fields"),
        ('1,2\n"3,4\n5,6\n', "g.csv", "line 2: the quotes are not closed"),
        ("p ds 3 2\n1 2\n", "g.gr", "promises 2 edges, but the file has 1"),
        ("p ds 3 1\n1 4\n", "g.gr", "line 2: expected two nodes from 1 to 3"),
        ("p ds 3 1\n1 x\n", "g.gr", "line 2: expected two nodes"),
        ("p ds 9000000000 1\n1 2\n", "g.gr", "the limit is 100,000,000"),
        (gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], "g.gz", "Cannot read"),
        (b"1 2\n3 4\x00\x01", "g.bin", "not a text file"),
        ("<graphml><graph>", "g.graphml", "cannot read this as GraphML"),
        ("graph []", "g.gml", "gml files are not read"),
        ("1,2\n", "g.parquet", "cannot read this as Parquet"),
        ("3 3 1\n1 2 1\n", "g.mtx", "starts with %%MatrixMarket"),
        (f"{BANNER} real general\n9000000000 9000000000 1\n1 2 1\n", "g.mtx", "the limit is 100,000,000"),
        (f"{BANNER} real general\n3 3 2\n1 2 1\n", "g.mtx", "promises 2 edges"),
        (f"{BANNER} real general\n% note\n3 3 1\n1 4 1\n", "g.mtx", "line 4: expected two nodes"),
        ("%%MatrixMarket matrix array real general\n1 1\n5\n", "g.mtx", "coordinate format"),
        ("11 10\n" + "1 2\n" * 10, "g.txt", "skip_lines=1"),
    ],
)
def test_a_broken_file_names_the_cause(read, content, name, message):
    with pytest.raises(gx.GdbExtError, match=message):
        read(content, name)


def test_pace_keeps_isolated_nodes(read):
    expected = gx.Graph.from_edges([(1, 2), (2, 4)], [3, 5])
    assert read("c a comment, here\r\n\r\np ds 5 2\r\n1 2\r\nc another\r\n4\t2\r\n", "g.gr") == expected
    assert read("p edge 5 2\ne 1 2\ne 2 4\n", "g.col") == expected
    assert read("p ds 2 0", "g.gr").node_count == 2


def test_a_small_archive_cannot_expand_past_the_limit(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_BYTES", 1000)
    with pytest.raises(gx.LimitError, match="more than 1,000 bytes"):
        read(gzip.compress(b"1 2\n" * 10_000), "g.gz")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("1 2 1.5\n2 3 4\n2 1 1\n3 3 9\n", "g.txt"),
        ("Weight;To;From\n1,5;2;1\n4;3;2\n1;1;2\n", "g.csv"),
        ("3 2 \n1 2 2.5\n2 3 4\n", "gset.txt"),
        ("% sym posweighted\n% 2 3 3\n1 2 2.5 1199\n2 3 4e0 1200\n", "out.konect"),
        (f"{BANNER} real symmetric\r\n%\r\n\r\n3 3 2\r\n2 1 2.5\r\n3 2 +4\r\n", "g.mtx"),
    ],
)
def test_weights_add_up_over_parallel_edges(read, content, name):
    graph = read(content, name)
    assert graph == gx.Graph.from_edges([(1, 2), (2, 3)]) and graph.weights("weight").tolist() == [2.5, 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,3\nb,c,\n", r"edge \('b', 'c'\) has none"),
        ("a,b,3\nb,c,n/a\n", "has 'n/a'"),
        ("a;b;1,5\nb;c;1.000\n", "has '1.000'"),
        ("from,to,km\na,b,3\n", "They have 'km'"),
    ],
)
def test_a_weight_that_is_not_a_number_is_named(read, content, message):
    with pytest.raises(gx.InputError, match=message):
        gx.max_cut(read(content), weight="weight")


def test_the_sides_of_a_bipartite_file_stay_apart(read):
    expected = gx.Graph.from_edges([("L1", "R1"), ("L1", "R2"), ("L2", "R3")])
    assert read("% bip unweighted\n1 1\n1 2\n2 3\n", "out.x") == expected
    assert read(f"{BANNER} pattern general\n2 3 3\n1 1\n1 2\n2 3\n", "g.mtx") == expected


def test_parquet(read):
    table = pd.DataFrame({"km": [1, 2, 3], "Target": [2.0, 30, 4], "Source": [1, 2, 30]}, index=[7, 9, 8])
    assert read(table.to_parquet(), "g.parquet") == read(gzip.compress(table.to_parquet()), "g.parquet.gz") == NUMBERS
    assert read(table.to_parquet(), "g.parquet").weights("km").tolist() == [1, 2, 3]
    names = pd.DataFrame({"u": pd.Categorical(["Zoë", "007", "NA"]), "v": ["007", "NA", "1e5"]})
    assert read(names.to_parquet(), "g.parquet") == NAMES
    with pytest.raises(gx.InputError, match="row 2: an edge needs two nodes"):
        read(table.assign(Source=[1, None, 3]).to_parquet(), "g.parquet")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_graphml_keeps_attributes_and_isolated_nodes(read, encoding):
    graph = nx.MultiDiGraph([(1, 2, {"km": 2}), (1, 2, {"km": 3}), (3, 2, {"km": 1})])
    graph.add_nodes_from(
        (n, {"rent": 9 if n == 2 else 1, "labels": ":Site:Old" if n < 4 else ":Site"}) for n in range(1, 5)
    )
    found = read("\n".join(nx.generate_graphml(graph)).encode(encoding), "g.graphml")
    assert found.weights("km").tolist() == [5, 1] and gx.dominating_set(found, cost="rent").nodes == [1, 3, 4]
    assert gx.dominating_set(found, target_labels="Old").nodes == [2]


def test_graphml_with_a_second_graph_is_refused(read):
    one = '<graph edgedefault="undirected"><edge source="a" target="b"/></graph>'
    with pytest.raises(gx.InputError, match="it has 2 edges, but NetworkX reads 1"):
        read(f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{one}{one}</graphml>', "g.graphml")
