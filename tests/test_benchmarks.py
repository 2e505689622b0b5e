"""The scripts behind the manual's figures exist, and have kept up with the library's names."""

import re
import subprocess
import sys

from paths import ROOT

SCRIPTS = sorted((ROOT / "benchmarks").rglob("*.py"))
IMPORT_EACH = """
import pathlib, runpy, sys

for script in map(pathlib.Path, sys.argv[1:]):
    sys.path.insert(0, str(script.parent))
    runpy.run_path(str(script))
    del sys.path[0]
    for neighbour in script.parent.glob("*.py"):  # another folder may use the same name
        if getattr(sys.modules.get(neighbour.stem), "__file__", None) == str(neighbour):
            del sys.modules[neighbour.stem]
"""


def import_each(scripts):
    command = [sys.executable, "-c", IMPORT_EACH, *scripts]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_script_that_the_manual_names_exists():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("boards/*.md"), *ROOT.glob("docs/**/*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    named = set(re.findall(r"\bbenchmarks/[\w/]+(?:\.\w+)?", text))
    assert len(named) > 10
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_every_script_imports():
    done = import_each(SCRIPTS)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_a_script_that_uses_a_lost_name_fails(tmp_path):
    (tmp_path / "stale.py").write_text("from teachuse.errors import LostError\n")
    assert "LostError" in import_each([tmp_path / "stale.py"]).stderr
