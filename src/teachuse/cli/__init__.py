"""The command line: parse, call, print."""

import io
import os
import sys

from teachuse.errors import TeachuseError


def main() -> None:
    from teachuse.cli.commands import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="teachuse")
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
    if "--json" in sys.argv:
        import json

        print(json.dumps({"ok": False, "error": message}))
    sys.exit(status)
