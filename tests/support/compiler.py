"""The C++ compiler as the tests call it: at -O1, with CXXRTL's headers precompiled."""

import hashlib
import os
import shlex
from pathlib import Path

from teachuse.devices.simulators.library import _FLAGS
from teachuse.util import tools

HEADER = "#include <fstream>\n#include <cxxrtl/cxxrtl_vcd.h>\n"


def use_quick_compiler():
    """Through the environment, so that workers and commands inherit it."""
    if not (compiler := tools.find_compiler()):
        return  # the tests that need one will say so
    # Apart from the user's own builds, which are optimised further and have the same keys.
    cache = tools.cache_folder().absolute() / "tests"
    runtime = tools.yosys_share() / "include/backends/cxxrtl/runtime"
    command = [*compiler, *(flag for flag in _FLAGS if flag != "-shared"), "-O1", f"-I{runtime}"]
    key = hashlib.sha256(tools.run([*compiler, "--version"], Path()).encode())
    key.update(repr((command, HEADER, runtime.stat().st_mtime)).encode())
    header = cache / f"{key.hexdigest()[:16]}.h"
    if not (precompiled := header.with_suffix(".h.gch")).exists():
        cache.mkdir(parents=True, exist_ok=True)
        header.write_text(HEADER)
        draft = header.with_suffix(f".{os.getpid()}")
        tools.run([*command, "-x", "c++-header", str(header), "-o", str(draft)], cache)
        draft.replace(precompiled)
    # The last -O wins, and $CXX can only put words first.
    wrapped = ["sh", "-c", 'exec "$@" -O1', "sh", *compiler, "-include", str(header)]
    os.environ.update(CXX=shlex.join(wrapped), TEACHUSE_CACHE=str(cache))
