"""A local server's folder: its data, its password, and the process that serves it."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

import platformdirs
import psutil

from gdb_ext.server.config import HOST
from gdb_procedures.errors import ServerError

FORMAT_VERSION = 1
STATE_FILE = "gdb-ext-server.json"
_STOP_SECONDS = 120


def default_folder() -> Path:
    """Where `gdb-ext server` keeps its database."""
    return Path(os.environ.get("GDB_EXT_SERVER_DIR") or platformdirs.user_data_path("gdb-ext") / "server")


def write_private(path: Path, text: str) -> None:
    """Replace a file atomically with one that only its owner can read."""
    draft = path.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


@dataclass
class Server:
    """A local Neo4j, running or not."""

    folder: Path
    version: str
    password: str = field(repr=False)
    port: int = 0
    pid: int = 0

    @property
    def uri(self) -> str:
        return f"bolt://{HOST}:{self.port}"

    @property
    def auth(self) -> tuple[str, str]:
        return "neo4j", self.password

    @property
    def running(self) -> bool:
        return self._process() is not None

    @classmethod
    def open(cls, folder: Path) -> Server | None:
        """The server that was created in `folder`, if there is one."""
        path = folder.resolve() / STATE_FILE
        if not path.exists():
            return None
        try:
            state = json.loads(path.read_bytes())
            if state.pop("format") > FORMAT_VERSION:
                raise ServerError(f"{folder} was written by a newer gdb-ext. Upgrade to open it.")
            return cls(path.parent, **state)
        except ValueError, KeyError, TypeError:
            raise ServerError(f"{path} is damaged. Restore it: it holds the server's password.") from None

    def describe(self) -> str:
        if not self.running:
            return f"Neo4j {self.version} is stopped. Its data is in {self.folder}"
        state = self.folder / STATE_FILE
        return f"Neo4j {self.version} is running at {self.uri} as user neo4j. Its password is in {state}"

    def save(self) -> None:
        state = {name: value for name, value in asdict(self).items() if name != "folder"}
        write_private(self.folder / STATE_FILE, json.dumps({"format": FORMAT_VERSION, **state}, indent=2))

    def stop(self) -> None:
        """Shut down cleanly. The data stays."""
        process = self._process()
        if process is None:
            return
        try:
            process.terminate()
            process.wait(_STOP_SECONDS)
        except psutil.NoSuchProcess:
            pass
        except psutil.TimeoutExpired:
            raise ServerError(f"Neo4j (process {self.pid}) is still shutting down.") from None

    def _process(self) -> psutil.Process | None:
        """Process ids are reused, so one counts as ours only if its command line names this folder."""
        try:
            process = psutil.Process(self.pid)
            return process if self.pid and f"--home-dir={self.folder}" in process.cmdline() else None
        except psutil.Error:
            return None
