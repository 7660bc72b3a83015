"""Command-line options that several commands share, and those derived from an options model."""

import csv
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import BaseModel

from gdb_procedures.options import holds_nodes, holds_observations

FILE = click.Path(dir_okay=False, path_type=Path)
ENV_FILE = click.Option(["--env-file"], type=FILE, help="A file of NEO4J_* settings, such as Aura's credentials file.")
JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object.")
_SHORTER_NAMES = {
    "random_seed": ["--seed"],
    "candidate_labels": ["--candidate-label"],
    "target_labels": ["--target-label"],
}


def _split_ids(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    """Ids are separated by commas, and one that holds a comma is quoted as in CSV."""
    rows = csv.reader(values, skipinitialspace=True)
    return [text.strip() for row in rows for text in row if text.strip()] or None


def _split_observations(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, str | None] | None:
    """A landmark that observed nothing is written as ID=never."""
    observed: dict[str, str | None] = {}
    for text in _split_ids(context, option, values) or ():
        node, _, value = (part.strip() for part in text.rpartition("="))
        if not node or node in observed:
            raise click.BadParameter(f"Give each landmark once, as ID=NUMBER, not as {text!r}.")
        observed[node] = None if value.lower() == "never" else value
    return observed or None


def _split_named(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    named = {name.strip(): query for name, _, query in (text.partition("=") for text in values)}
    if len(named) < len(values) or not all(named.values()):
        raise click.BadParameter("Give each name once, as NAME=CYPHER.")
    return named or None


def options_of(model: type[BaseModel]) -> list[click.Parameter]:
    """An option for each field. One that is not given stays None, so the model's default applies."""
    options: list[click.Parameter] = []
    for name, field in model.model_fields.items():
        flags = [*_SHORTER_NAMES.get(name, []), f"--{name.replace('_', '-')}", name]
        kind: dict[str, Any]
        if holds_observations(field):
            kind = {"multiple": True, "callback": _split_observations, "metavar": "ID=NUMBER,..."}
        elif holds_nodes(field):
            kind = {"multiple": True, "callback": _split_ids, "metavar": "ID,ID,..."}
        elif "labels" in field.metadata:
            kind = {"multiple": True, "callback": lambda _, __, labels: list(labels) or None, "metavar": "LABEL"}
        elif name == "subject_to":
            kind = {"multiple": True, "callback": lambda _, __, texts: list(texts) or None, "metavar": "FORMULA"}
        elif "formula" in field.metadata:
            kind = {"metavar": "FORMULA"}
        elif name == "terms":
            kind = {"multiple": True, "callback": _split_named, "metavar": "NAME=CYPHER"}
        elif "rows" in field.metadata:
            kind = {"metavar": "CYPHER"}
        elif "start" in field.metadata:
            kind = {"metavar": "PROPERTY|RESULT.json"}
        elif "path" in field.metadata:
            kind = {"type": FILE}
        elif field.annotation is bool:
            kind = {"is_flag": True, "default": None}
        elif get_origin(field.annotation) is Literal:
            kind = {"type": click.Choice(get_args(field.annotation))}
        else:
            kind = {"type": (*get_args(field.annotation), field.annotation)[0]}
        shown = not field.is_required() and field.default is not None and field.default is not False
        default = f"  [default: {field.default}]" if shown else "  [required]" * field.is_required()
        options.append(click.Option(flags, help=f"{field.description}{default}", **kind))
    return options


def given(model: type[BaseModel], values: dict[str, Any]) -> dict[str, Any]:
    """The model's options that the user gave."""
    return {name: values[name] for name in model.model_fields if values.get(name) is not None}
