"""Runs benches.py on hdl/ with Icarus: python sim/run.py [BUILD_FOLDER]"""

import sys
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

HERE = Path(__file__).resolve().parent
CORES = ("perceptron", "tlu", "tan")


def passes(core: str, folder: Path) -> bool:
    runner = get_runner("icarus")
    source = HERE.parent / "hdl" / f"{core}.v"
    runner.build(
        sources=[source], hdl_toplevel=core, build_dir=folder, timescale=("1ns", "1ps"), always=True
    )
    # The runner returns normally when a test fails, so read its results.
    tests, failures = get_results(runner.test("benches", core, test_filter=rf"\.{core}$"))
    return tests == 1 and failures == 0


if __name__ == "__main__":
    build = Path(sys.argv[1]) if len(sys.argv) > 1 else HERE / "sim_build"
    passed = sum(passes(core, build / core) for core in CORES)
    print(f"{passed} of {len(CORES)} benches passed")
    sys.exit(passed != len(CORES))
