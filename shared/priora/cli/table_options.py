"""The options of every command that reads a table."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

TableFlags = dict[str, Any]
"""The options that were given, under the keys of a study's `table` section."""

_OPTIONS: dict[str, tuple[Any, str]] = {
    "columns": (str | None, "Names for a file with no header, separated by commas."),
    "encoding": (str | None, "The file's encoding, if it is not UTF-8."),
    "delimiter": (str | None, "What separates cells: a mark, tab or space."),
    "decimal": (str | None, "The decimal mark, . or ,"),
    "sheet": (str | None, "The workbook's sheet."),
    "header_row": (int | None, "The row of the names; 0 if there is none."),
}


def with_table_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the options in place of the command's first parameter, `table`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None}
        if "columns" in given:
            given["columns"] = [name.strip() for name in given["columns"].split(",")]
        command(**arguments, table=given)

    _, *own = signature(command).parameters.values()
    option = partial(Parameter, kind=Parameter.KEYWORD_ONLY, default=None)
    added = [
        option(name, annotation=Annotated[kind, typer.Option(help=about)])
        for name, (kind, about) in _OPTIONS.items()
    ]
    vars(with_options)["__signature__"] = Signature([*own, *added])
    return with_options
