import atexit
import gc
import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from teachuse.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
pytest.register_assert_rewrite("teachuse.testing", "teachuse.checking.stage_suite")
pytest_plugins = ["pytester", "tiers"]

# Each core has a worker already, and a library's spare threads would only spin beside it.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def in_this_process(arguments, folder):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.chdir(folder)
        patch.setattr(sys, "argv", ["teachuse", *arguments])
        patch.setattr(sys, "unraisablehook", sys.unraisablehook)
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
    return Result(status, out.getvalue(), err.getvalue())


def in_a_new_process(arguments, folder, env):
    command = [sys.executable, "-m", "teachuse", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | env, capture_output=True, encoding="utf-8"
    )
    return Result(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def cli(tmp_path):
    """Runs a command in the test's own folder; with `env`, even an empty one, in a new process."""

    def run(*arguments, status=0, env=None):
        words = list(map(str, arguments))
        if env is None:
            result = in_this_process(words, tmp_path)
        else:
            result = in_a_new_process(words, tmp_path, env)
        assert result.status == status, result.out + result.err
        assert "Traceback" not in result.err, result.err
        return result

    return run


@pytest.fixture
def csv(tmp_path):
    """Writes rows, or text, to a file and returns its path."""

    def write(rows, header=None, name="data.csv"):
        if not isinstance(rows, str):
            lines = [header] if header else []
            rows = "\n".join(lines + [",".join(map(str, row)) for row in rows]) + "\n"
        (tmp_path / name).write_text(rows, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def and_csv(csv):
    return csv([(1, 1, 1), (1, 0, -1), (0, 1, -1), (0, 0, -1)], "x1,x2,y", "and.csv")


@pytest.fixture(scope="session")
def real_data():
    """Public data sets are not part of the project; TEACHUSE_DATA names a folder of them."""
    if "TEACHUSE_DATA" not in os.environ:
        pytest.skip("TEACHUSE_DATA is not set")
    return Path(os.environ["TEACHUSE_DATA"])


def pytest_configure(config):
    if not (config.getoption("quick") or hasattr(config, "workerinput")):
        from compiler import use_quick_compiler

        use_quick_compiler()


def pytest_collection_finish():
    """Amaranth and Numba make many small objects, and each collection would visit every import."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_unconfigure():
    """pyslang reports frozen objects as leaks, and the command line freezes them again at exit."""
    atexit.unregister(gc.freeze)
    gc.unfreeze()


def pytest_collection_modifyitems(items):
    """The longest test goes first, so that the others run beside it."""
    items.sort(key=lambda item: not item.name.startswith("test_mnist_boots"))
