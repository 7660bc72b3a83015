import functools
import http.server
import ipaddress
import stat
import threading

import psutil
import pytest

import gdb_ext as gx
from gdb_ext.server import jars
from gdb_ext.server.home import STATE_FILE
from gdb_procedures.progress import silent


def test_it_has_one_socket_on_loopback_and_reports_to_nobody(server, cypher):
    sockets = [s for s in psutil.Process(server.pid).net_connections("inet") if s.status in ("LISTEN", "NONE")]
    assert [s.laddr.port for s in sockets] == [server.port]
    assert ipaddress.ip_address(sockets[0].laddr.ip.removeprefix("::ffff:")).is_loopback
    outbound = dict(
        cypher(
            "SHOW SETTINGS YIELD name, value "
            "WHERE name =~ '.*(usage_report|fleet|telemetry).*(enabled|telemetry)' OR name = 'client.allow_telemetry'"
        )
    )
    assert set(outbound.values()) == {"false"} and "dbms.usage_report.enabled" in outbound
    assert ("server.fleet_discovery.enabled" in outbound) == server.version.startswith("2026")


def test_only_the_generated_password_works_and_only_its_owner_can_read_it(server):
    for auth in (None, ("neo4j", "neo4j")):
        with pytest.raises(gx.DatabaseError, match="password"):
            gx.connect(server.uri, auth=auth)
    secret = server.password.encode()
    holders = [path for path in server.folder.rglob("*") if path.is_file() and secret in path.read_bytes()]
    assert holders == [server.folder / STATE_FILE]
    assert stat.S_IMODE(holders[0].stat().st_mode) == 0o600
    assert server.password not in repr(server) + server.describe() + str(psutil.Process(server.pid).cmdline())


def test_it_runs_the_release_that_was_asked_for(server, cypher, neo4j_version):
    [[version]] = cypher("CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]")
    assert version == server.version and version.startswith(neo4j_version or "5.26")


def test_it_will_not_start_where_it_could_do_harm(server, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for folder, arguments, message in (
        (server.folder, {}, "already running"),
        (tmp_path, {}, "holds other files"),
        (tmp_path / "new", {"port": server.port}, "is not free"),
        (tmp_path / "new", {"version": "4.4"}, "not '4.4'"),
        (tmp_path / "new", {"settings": {"server.default_listen_address": "127.0.0.2"}}, "takes one-line settings"),
    ):
        with pytest.raises(gx.GdbExtError, match=message), gx.local_server(folder, **arguments):
            pass
    assert server.running


def test_a_jar_that_fails_its_checksum_is_fetched_again_or_refused(server, tmp_path, monkeypatch):
    real = jars.pinned_jars(server.version, silent)
    repository = next(folder for folder in real[0].parents if folder.name == "maven")
    for jar in real:
        for root in (tmp_path / "maven", tmp_path / "mirror"):
            (root / jar.relative_to(repository)).parent.mkdir(parents=True, exist_ok=True)
            (root / jar.relative_to(repository)).symlink_to(jar)

    def corrupt(root):
        victim = tmp_path / root / real[0].relative_to(repository)
        victim.unlink()
        victim.write_bytes(b"tampered")
        return victim

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        monkeypatch.setenv("GDB_EXT_CACHE", str(tmp_path))
        monkeypatch.setenv(jars.MIRROR_VARIABLE, f"http://127.0.0.1:{mirror.server_port}")
        cached = corrupt("maven")
        assert jars.pinned_jars(server.version, silent)[0].read_bytes() == real[0].read_bytes()
        corrupt("maven"), corrupt("mirror")
        with pytest.raises(gx.ServerError, match="does not match its pinned checksum"):
            jars.pinned_jars(server.version, silent)
        assert not cached.exists()
        mirror.shutdown()
