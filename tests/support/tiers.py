"""The quick tier, `pytest --quick`: the tests that start no other program and are not `slow`.

No list says which tests need Yosys, nextpnr or a compiler. A test is left out when it starts one.
"""

import os
import sys
import threading
from fnmatch import fnmatch

import pytest

# Left out unstarted, only to save time: they work for seconds, mostly before their first tool.
SLOW = (
    "tests/test_manual.py::*",
    "tests/devices/test_virtual_board.py::*",
    "tests/export/test_buses.py::*",
    "tests/export/test_c_header.py::*",
    "tests/export/test_other_flows.py::*",
    "tests/export/test_portability.py::*",
    "tests/export/test_tidy.py::*",
    "tests/fpga/test_bitstream.py::*",
    "tests/fpga/test_netlist.py::*",
    "tests/fpga/test_timing.py::test_with*_dsps_*",
    "tests/gateware/sensors/test_register_bus.py::*",
    "tests/gateware/test_link_fuzz.py::*",
    "tests/jobs/test_build.py::*",
    "tests/jobs/test_build_sensor.py::*",
    "tests/jobs/test_tune.py::*",
    "tests/lab/*",
    "tests/nets/test_ntuple.py::*",
    "tests/proofs/test_proofs.py::*",
    "tests/training/test_front_ends.py::*",
    "tests/training/test_real_data.py::*",
    "tests/training/test_sizes.py::*",
    "*::test_any_core_equals_its_model",
    "*::test_a_drifting_log_is_held_out_in_stretches_by_every_kind",
    "*::test_a_spelling_is_seen_far_into_a_large_file",
    "*::test_512_neurons_on_4096_inputs",
    "*::test_a_baud_rate_two_percent_off_loses_nothing[[]*",
    "*::test_it_boots_from_flash_and_saves_to_it[[]*",
    "*::test_answers_and_state_equal_the_model[[]*",
    "*::test_state_equals_the_model_after_every_step[[]*",
    "*::test_timing_is_as_stated[[]*",
    "*::test_state_reads_between_samples_disturb_nothing[[]*",
    "*::test_export_lints_and_passes_its_testbench[[]*",
    "*::test_through_the_serial_link[[]*",
)
# The product looks for these before it starts them, and refuses if it finds none.
LOOKED_FOR = ("iverilog", "vvp", "c++")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help=__doc__.splitlines()[0])


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes seconds, so --quick leaves it out")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        slow = [item for item in items if is_slow(item)]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not is_slow(item)]


def is_slow(item):
    return item.get_closest_marker("slow") or any(fnmatch(item.nodeid, name) for name in SLOW)


@pytest.fixture(scope="session", autouse=True)
def no_other_programs(pytestconfig, tmp_path_factory):
    def leave_out(event, _):
        # In another thread a skip would end only that thread, and the test would wait for it.
        if event == "subprocess.Popen" and is_testing and threading.get_ident() == test_thread:
            pytest.skip("starts another program")

    test_thread = threading.get_ident()
    with pytest.MonkeyPatch.context() as patch:
        if is_testing := pytestconfig.getoption("quick"):
            # With no earlier builds at hand, the tier is the same on every machine.
            patch.setenv("TEACHUSE_CACHE", str(tmp_path_factory.mktemp("cache")))
            stand_ins = tmp_path_factory.mktemp("programs")
            for name in LOOKED_FOR:
                (stand_ins / name).touch(mode=0o755)
            patch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{stand_ins}")
            sys.addaudithook(leave_out)
        yield
        is_testing = False
