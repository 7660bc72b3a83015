"""Split text into rows of fields, keeping each row's line number for messages."""

import csv
import re
from dataclasses import dataclass
from io import StringIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdb_loaders.files.options import FileOptions
from gdb_procedures.arrays import Array, Longs
from gdb_procedures.errors import InputError

_DELIMITERS = "\t;|,"  # In order of preference: commas also turn up inside numbers and names.
_SAMPLE_LINES = 200
#: A marker followed by a space, another marker or nothing. Followed by a word, it could be a hashtag.
_COMMENT = r'^\s*"?[#%]([\s#%]|$)'
_MARKED = r'^\s*"?[#%]'


class LineError(InputError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


@dataclass(frozen=True)
class Rows:
    """Trimmed fields. Row i has `width[i]` of them, from `fields[start[i]]` on."""

    fields: pa.Array
    start: Longs
    width: Longs
    line: Longs
    delimiter: str

    @property
    def spaced(self) -> bool:
        """Split at runs of white space, so that an empty field cannot hold its place."""
        return self.delimiter == " "

    def __len__(self) -> int:
        return len(self.line)

    def __getitem__(self, which: Array | slice) -> Rows:
        return Rows(self.fields, self.start[which], self.width[which], self.line[which], self.delimiter)

    def row(self, i: int) -> list[str]:
        fields: list[str] = self.fields[self.start[i] : self.start[i] + self.width[i]].to_pylist()
        return fields

    def column(self, i: int) -> pa.Array:
        """Field `i` of each row, or empty text where the row is shorter."""
        present = self.width > i
        if present.all():
            return self.fields.take(self.start + i)
        return self.fields.take(pa.array(self.start + i, mask=~present)).fill_null("")


def matches(texts: pa.Array, pattern: str) -> Array:
    found: Array = pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
    return found


def split_rows(text: str, options: FileOptions) -> Rows:
    """The rows that hold anything, without those that are plainly comments."""
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values[options.skip_lines :]
    number = np.arange(len(lines)) + options.skip_lines + 1
    ignored = r"^[\s,;|]*$" + {"auto": f"|{_COMMENT}", "yes": f"|{_MARKED}", "no": ""}[options.comments]
    kept = ~matches(lines, ignored)
    lines, number = lines.filter(kept), number[kept]
    delimiter = options.delimiter or _delimiter(lines)
    if '"' in text:
        lists, number = _quoted(lines, number, delimiter)
    elif delimiter == " ":
        lists = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        lists = pc.split_pattern(lines, delimiter)
    ends = lists.offsets.to_numpy().astype(np.int64)
    return Rows(pc.utf8_trim_whitespace(lists.values), ends[:-1], np.diff(ends), number, delimiter)


def _delimiter(lines: pa.Array) -> str:
    """The library's choice, shown the file's first rows and, as a title may confuse it, then fewer of them."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    head = [line[:1000] for line in lines[:_SAMPLE_LINES].to_pylist()]
    if any(re.fullmatch(r" *\d+ +\d+[ \d.]*", line) for line in head[1:]):
        return " "  # Numbers set apart by spaces, in a file that may use tabs as well.
    for sample in (head, head[len(head) // 2 :], head[-1:]):
        try:
            return sniffer.sniff(
                "\n".join(line.replace('"', "").replace("'", "") for line in sample), _DELIMITERS
            ).delimiter
        except csv.Error:
            continue
    return " "


def _quoted(lines: pa.Array, number: Longs, delimiter: str) -> tuple[pa.Array, Longs]:
    if delimiter == " ":
        lines = pc.replace_substring(pc.ascii_trim_whitespace(lines), "\t", " ")
    reader = csv.reader(StringIO("\n".join(lines.to_pylist())), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, first_lines, read = [], [], 0
    try:
        for row in reader:
            if any(row):
                rows.append(row)
                first_lines.append(read)
            read = reader.line_num
    except csv.Error as error:
        raise LineError(number[read], f"the quotes are not closed, or text follows them ({error}).") from None
    return pa.array(rows, pa.list_(pa.large_string())), number[np.array(first_lines, np.int64)]
