import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
pytest.register_assert_rewrite("teachuse.testing")

ROOT = Path(__file__).parent.parent


class Result:
    def __init__(self, done):
        self.status, self.out, self.err = done.returncode, done.stdout, done.stderr
        assert "Traceback" not in self.err, self.err

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in the test's own folder."""

    def run(*arguments, status=0, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "teachuse", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stdout + done.stderr
        return Result(done)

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


def pytest_collection_modifyitems(items):
    """The longest test goes first, so that the others run beside it."""
    items.sort(key=lambda item: not item.name.startswith("test_mnist_boots"))
