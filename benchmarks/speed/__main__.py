"""Time every kind through every interface: python benchmarks/speed [PART...]."""

import os
import sys
from contextlib import chdir
from importlib import import_module
from tempfile import TemporaryDirectory

PARTS = ["peers", "commands", "features", "kinds", "growth", "devices", "cores", "boards", "lab"]

if __name__ == "__main__":
    if unknown := [part for part in sys.argv[1:] if part not in PARTS]:
        sys.exit(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):  # before any of them is loaded
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for module in [import_module(part) for part in sys.argv[1:] or PARTS]:
        with TemporaryDirectory() as folder, chdir(folder):
            module.main()
