"""The process that the plugin starts: `python -m gdb_ext.plugin.worker MEMORY_MB`. It serves a call at a time."""

import logging
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from itertools import chain
from pathlib import Path

import psutil

_OUT_OF_MEMORY = 75
_POLL_SECONDS = 0.03


def _watch(process: psutil.Process, server: int, memory: int) -> None:
    """Kernels release the GIL, so this runs during a solve too."""
    while os.getppid() == server:
        if process.memory_info().rss > memory:
            os._exit(_OUT_OF_MEMORY)
        time.sleep(_POLL_SECONDS)
    os._exit(0)


def main(memory: int) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print, even from C, goes to the server's console and not into a frame.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C at the server's console is for the server.
    with suppress(OSError):  # If Linux runs out of memory, it should end a worker and not the database.
        Path("/proc/self/oom_score_adj").write_text("1000")
    process = psutil.Process()
    threading.Thread(target=_watch, args=(process, os.getppid(), memory), daemon=True).start()
    logging.disable()
    os.environ["GDB_EXT_MEMORY_MB"] = str(memory // 2**20)

    from gdb_ext.plugin.calls import answer, in_cypher_terms
    from gdb_ext.plugin.frames import Channel
    from gdb_ext.plugin.sources import fingerprint
    from gdb_loaders.neo4j.bolt import RequestError
    from gdb_procedures.errors import GdbExtError

    channel = Channel(requests, replies)
    channel.greet(fingerprint())
    while True:
        call = channel.receive()
        try:
            count, rows = answer(channel, *call)
            # Python seldom gives memory back, so a worker that has grown is replaced.
            channel.send(chain([("done", process.memory_info().rss < memory * 3 // 4, count)], rows))
        except RequestError:
            channel.send([("done", True, None)])
        except GdbExtError as error:
            channel.send([("done", True, in_cypher_terms(str(error)))])
        except MemoryError:
            os._exit(_OUT_OF_MEMORY)
        except Exception as error:
            traceback.print_exc()
            channel.send([("done", False, f"gdb-ext failed with {error!r}. Neo4j's console log has the details.")])
        call = rows = iter(())


if __name__ == "__main__":
    main(int(sys.argv[1]) * 2**20)
