"""The options that settle what a file leaves ambiguous."""

from typing import Literal

from pydantic import Field

from gdb_procedures.options import Checked


class FileOptions(Checked):
    source: str | None = Field(None, description="The header of the column that holds each edge's start.")
    target: str | None = Field(None, description="The header of the column that holds each edge's end.")
    header: Literal["auto", "yes", "no"] = Field("auto", description="Whether the first row names the columns.")
    skip_lines: int = Field(0, ge=0, description="Lines to pass over at the top of the file.")
    delimiter: str | None = Field(None, min_length=1, max_length=1, description="What separates columns.")
    comments: Literal["auto", "yes", "no"] = Field(
        "auto", description="Whether lines that start with # or % are comments."
    )
    encoding: str | None = Field(None, description="The text encoding, if it is not Unicode.")
