"""The `priora` command. Slow imports are inside the commands, so that `--help` is quick."""

import sys

import typer

from priora import errors
from priora.cli import diagnosis, jobs, models, operations, services, training
from priora.cli.terminal import notify

app = typer.Typer(
    help="Turn a clinical table into a diagnostic service.",
    epilog="Exit codes: 1 a job failed or something was refused, 2 bad input, 3 not found, "
    "4 not allowed, 5 the service cannot be reached.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for part in (services, training, diagnosis, models, jobs, operations):
    app.add_typer(part.commands)

_EXIT_CODES: dict[type[Exception], int] = {
    errors.InvalidInput: 2,
    errors.NotFound: 3,
    errors.Unauthenticated: 4,
    errors.Forbidden: 4,
    errors.Unavailable: 5,
}


def main() -> None:
    try:
        app(prog_name="priora")
    except errors.PrioraError as error:
        notify(f"Error: {error}")
        sys.exit(next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), 1))
    except OSError as error:
        reason = f"{error.filename}: {error.strerror}." if error.filename else error
        notify(f"Error: {reason}")
        sys.exit(2)
