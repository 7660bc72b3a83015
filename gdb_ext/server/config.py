"""The supported Neo4j releases, and the settings that keep each one private."""

from collections.abc import Mapping
from dataclasses import dataclass

from gdb_procedures.errors import InputError


@dataclass(frozen=True)
class Release:
    version: str
    main_class: str
    #: Settings that only this release knows. An unknown key stops the start.
    outbound: tuple[str, ...] = ()


RELEASES = (
    Release("5.26.30", "org.neo4j.server.CommunityEntryPoint"),
    Release(
        "2026.08.1",
        "org.neo4j.server.Neo4jCommunity",
        ("dbms.fleet_manager.enabled", "server.fleet_discovery.enabled"),
    ),
)
HOST = "127.0.0.1"
_SWITCHED_OFF = (
    "dbms.usage_report.enabled",
    "client.allow_telemetry",
    "server.bolt.telemetry.enabled",
    "server.http.enabled",
    "server.https.enabled",
)
#: Users may tune memory, transactions and Cypher. Nothing under these prefixes opens a port.
_TUNABLE = ("db.", "dbms.memory.", "dbms.cypher.", "server.memory.")


def find_release(version: str | None) -> Release:
    """The release that `version` names in full or in part ("5.26", "2026"); by default the long-term one."""
    for release in RELEASES:
        if version is None or f"{release.version}.".startswith(f"{version}."):
            return release
    supported = " and ".join(release.version for release in RELEASES)
    raise InputError(f"The local server runs Neo4j {supported}, not {version!r}.")


def render(release: Release, port: int, tuning: Mapping[str, str]) -> str:
    """The text of neo4j.conf."""
    for name, value in tuning.items():
        if not name.startswith(_TUNABLE) or not f"{name}{value}".isprintable():
            raise InputError(f"The local server takes one-line settings under {', '.join(_TUNABLE)}; not {name!r}.")
    settings = {
        "server.memory.pagecache.size": "1g",
        "db.transaction.monitor.check.interval": "500ms",  # How late a transaction's timeout can be.
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "keep_none",
        "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",  # Or every stop idles for ten seconds.
        **tuning,
        **dict.fromkeys(_SWITCHED_OFF + release.outbound, "false"),
        "dbms.security.auth_enabled": "true",
        "server.default_listen_address": HOST,
        "server.default_advertised_address": HOST,
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": f"{HOST}:{port}",
        "server.bolt.advertised_address": f"{HOST}:{port}",
    }
    return "".join(f"{name}={value}\n" for name, value in settings.items())
