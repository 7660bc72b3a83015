"""How long work tells its caller what it is doing."""

import logging
from collections.abc import Callable
from typing import NamedTuple

#: Notices that a user should see once, such as a missing index.
log = logging.getLogger("gdb_ext")


class Step(NamedTuple):
    """What is running, how much of it is done, and how much there is when that is known."""

    task: str
    done: int | None = None
    total: int | None = None


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """The default observer."""
