"""The command line: parse, call, print."""

import io
import os
import sys
from typing import Any

from teachuse.errors import TeachuseError


def main() -> None:
    from teachuse.cli.commands import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="teachuse")
    except SystemExit as stop:
        if stop.code == 2:  # Typer has printed a usage error, and exits while it handles it
            usage_error: Any = stop.__context__
            _say_json(usage_error.format_message())
        raise
    except TeachuseError as error:
        _fail(str(error), error.status)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.filename or 'the system'}: {error.strerror or error}", 1)
    except MemoryError:
        _fail("out of memory; use fewer rows, columns or classes", 1)


def _fail(message: str, status: int) -> None:
    from teachuse.cli.output import printable

    print(f"error: {printable(message)}", file=sys.stderr)
    _say_json(message)
    sys.exit(status)


def _say_json(message: str) -> None:
    if "--json" in sys.argv:
        import json

        print(json.dumps({"ok": False, "error": message}))
