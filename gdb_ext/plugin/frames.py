"""The worker's end of the pipes: MessagePack values, each frame after its length."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, BinaryIO

import msgpack
import numpy as np

from gdb_loaders.neo4j.bolt import RequestError
from gdb_procedures.arrays import Longs
from gdb_procedures.errors import LimitError

_NODE, _LONGS, _OPAQUE, _TIME = 1, 2, 3, 4
_LARGEST_FRAME = 2**31 - 1


@dataclass(frozen=True)
class Node:
    handle: int


@dataclass(frozen=True, repr=False)
class Opaque:
    """A value that stays in Java, such as a date or a point: its place there, then its text."""

    body: bytes

    def __repr__(self) -> str:
        return self.body[4:].decode()


def _decoded(kind: int, body: bytes) -> Any:
    if kind == _LONGS:
        return np.frombuffer(body, ">i8").astype(np.int64)
    return Node(int.from_bytes(body, signed=True)) if kind == _NODE else Opaque(body)


def _encoded(value: Any) -> Any:
    if isinstance(value, Node):
        return msgpack.ExtType(_NODE, value.handle.to_bytes(8, signed=True))
    if isinstance(value, np.ndarray):
        return msgpack.ExtType(_LONGS, value.astype(">i8").tobytes())
    if isinstance(value, Opaque):
        return msgpack.ExtType(_OPAQUE, value.body)
    if isinstance(value, datetime):
        return msgpack.ExtType(_TIME, int(1000 * value.timestamp()).to_bytes(8))
    return value.item()


class Channel:
    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self._in, self._out = requests, replies
        self._streaming = False

    def greet(self, fingerprint: str) -> None:
        self._out.write(struct.pack(">xH", len(fingerprint)) + fingerprint.encode())
        self._out.flush()

    def send(self, values: Iterable[Any]) -> None:
        """One frame of values. Pages that were left unread are discarded first."""
        while self._streaming:
            self._streaming = isinstance(self.receive(), np.ndarray)
        packer = msgpack.Packer(default=_encoded, autoreset=False)
        for value in values:
            packer.pack(value)
        body = packer.getbuffer()
        if len(body) > _LARGEST_FRAME:
            raise LimitError("The result is over 2 GB. Select a smaller graph.")
        self._out.writelines([len(body).to_bytes(4), body])
        self._out.flush()

    def receive(self) -> Any:
        if not (header := self._in.read(4)):
            raise SystemExit  # The server has gone.
        return msgpack.unpackb(self._in.read(int.from_bytes(header)), ext_hook=_decoded)

    def ask(self, *request: Any) -> Any:
        """A reply that is text says why the request failed."""
        self.send([request])
        if isinstance(reply := self.receive(), str):
            raise RequestError(reply)
        return reply

    def pages(self, *request: Any) -> Iterator[Longs]:
        page = self.ask(*request)
        while isinstance(page, np.ndarray):
            self._streaming = True
            yield page
            page, self._streaming = self.receive(), False
        if isinstance(page, str):
            raise RequestError(page)
