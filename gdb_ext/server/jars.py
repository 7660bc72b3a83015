"""Download a release's jars into the user's cache, and accept only the pinned bytes.

The server is GPL, so it is fetched at run time and never bundled.
"""

import hashlib
import os
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import platformdirs
from filelock import FileLock
from jgo.maven import MavenContext

from gdb_procedures.errors import ServerError
from gdb_procedures.progress import Progress, Step

MIRROR_VARIABLE = "GDB_EXT_MAVEN_MIRROR"


def cache_folder() -> Path:
    return Path(os.environ.get("GDB_EXT_CACHE") or platformdirs.user_cache_path("gdb-ext"))


def pinned_jars(release: str, progress: Progress, only: Container[str] | None = None) -> list[Path]:
    """The jars of a release, or only some artifacts, each checked against its SHA-256 on every call."""
    pins = [line.split() for line in files(__package__).joinpath(f"releases/{release}.sha256").read_text().splitlines()]
    pins = [pin for pin in pins if only is None or pin[1].split(":")[1] in only]
    cache = cache_folder() / "maven"
    cache.mkdir(parents=True, exist_ok=True)
    mirror = os.environ.get(MIRROR_VARIABLE)
    maven = MavenContext(repo_cache=cache, remote_repos={"mirror": mirror.rstrip("/")} if mirror else None, timeout=60)
    jars: list[Path] = []
    with FileLock(cache / "download.lock"), ThreadPoolExecutor(8) as pool:
        for jar in pool.map(lambda pin: _checked_jar(maven, *pin), pins):
            jars.append(jar)
            progress(Step(f"Fetching the jars of {release}", len(jars), len(pins)))
    return jars


def _checked_jar(maven: MavenContext, digest: str, coordinates: str) -> Path:
    group, name, version, classifier = coordinates.split(":")
    artifact = maven.project(group, name).at_version(version).artifact(classifier)
    for _ in range(2):  # The first copy may be what an interrupted download left.
        try:
            jar = artifact.resolve()
        except (OSError, RuntimeError) as error:
            # The client's own message holds the mirror's address, which can hold a password.
            raise ServerError(
                f"Could not download {artifact.filename} ({type(error).__name__}). "
                f"Check the network, or set {MIRROR_VARIABLE} to a Maven repository that you can reach."
            ) from None
        if hashlib.sha256(jar.read_bytes()).hexdigest() == digest:
            return jar
        jar.unlink()
    raise ServerError(f"{artifact.filename} does not match its pinned checksum, so it was not used.")
