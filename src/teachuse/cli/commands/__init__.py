"""The commands. Each makes one library call and prints its result."""

from typing import Annotated

import typer
from typer import Option

import teachuse
from teachuse.cli.commands import boards, cores, models, start
from teachuse.cli.output import say

app = typer.Typer(
    help="Neural networks that learn inside a small FPGA. Start with `teachuse demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (start, models, cores, boards):
    app.add_typer(group.app)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"teachuse {teachuse.__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass
