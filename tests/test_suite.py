"""The suite's own rules, and the one check that its shortcuts would lose."""

import ast
from pathlib import Path

import pytest

import teachuse

TESTS = Path(__file__).parent
MODULES = {path.stem for path in TESTS.rglob("test_*.py")} | {"conftest"}
TIERED = """
import subprocess, pytest

def test_plain():
    pass

def test_with_a_tool():
    subprocess.run(["touch", "started"])

@pytest.mark.slow
def test_slow():
    pass
"""
SIMULATED = """
import pytest, teachuse

@pytest.mark.parametrize("simulator", ["icarus", "compiled"])
def test_on(simulator):
    teachuse.verify(teachuse.new("perceptron", inputs=2), on=simulator)
"""


def imported_tests(source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module or ''}.{alias.name}" for alias in node.names]
    return [name for name in names if MODULES.intersection(name.split("."))]


def test_no_test_imports_another():
    found = {path.name: imported_tests(path.read_text("utf-8")) for path in TESTS.rglob("*.py")}
    assert not {name: imports for name, imports in found.items() if imports}


@pytest.mark.parametrize(
    "line", ["import test_suite", "from tests.test_suite import TESTS", "from . import conftest"]
)
def test_such_an_import_is_seen(line):
    assert imported_tests(line)


def test_the_quick_tier_starts_no_program(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(TESTS / "support"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(TIERED)
    result = pytester.runpytest_subprocess("-p", "tiers", "--quick")
    result.assert_outcomes(passed=1, skipped=1, deselected=1)
    assert not (pytester.path / "started").exists()


def test_the_quick_tier_needs_no_simulator_installed(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(TESTS / "support"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PATH", str(pytester.path))
    monkeypatch.delenv("CXX", raising=False)
    pytester.makepyfile(SIMULATED)
    pytester.runpytest_subprocess("-p", "tiers", "--quick").assert_outcomes(skipped=2)


def test_a_core_compiled_with_the_users_flags_equals_the_model(tmp_path, monkeypatch):
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("TEACHUSE_CACHE", str(tmp_path))
    assert teachuse.verify(teachuse.new("perceptron", inputs=3, classes=3), on="compiled").ok
