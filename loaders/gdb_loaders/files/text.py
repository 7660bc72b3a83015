"""A file's text."""

import gzip
import json
import os
import zlib
from pathlib import Path

from gdb_procedures.errors import InputError, LimitError

MAX_BYTES = 2_000_000_000


def read_bytes(path: str | os.PathLike[str], limit: int | None = None) -> bytes:
    """Unzipped if the name ends in .gz."""
    path, limit = Path(path), limit or MAX_BYTES
    too_large = LimitError(f"{path} holds more than {limit:,} bytes, which is the limit.")
    try:
        if path.stat().st_size > limit:
            raise too_large
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if len(data) > limit:
        raise too_large
    return data


def read_text(path: str | os.PathLike[str], encoding: str | None = None, limit: int | None = None) -> str:
    """Read as UTF-8, -16 or -32 unless an `encoding` is given."""
    data = read_bytes(path, limit)
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {error.encoding} text. Save the file as UTF-8 text, "
            "unzip it, or give its encoding, such as cp1252."
        ) from None
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}.") from None
    if "\0" in text:
        raise InputError(f"{path} is not a text file.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
