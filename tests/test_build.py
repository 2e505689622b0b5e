import sys

import pytest

import teachuse
from teachuse.errors import CheckError, FitError
from teachuse.fpga import toolchain

BUILD_KEYS = {"bitstream", "logic_cells", "core_cells", "block_rams", "sprams", "dsps"}
BUILD_KEYS |= {"clock_mhz", "fmax_mhz", "cycles_per_use", "cycles_per_teach"}
NO_TOOLS = {"PATH": "", "CXX": ""}


def test_the_demo_needs_nothing_on_the_path_and_any_folder_will_do(cli, tmp_path):
    folder = tmp_path / "new" / "ü $HOME; 'a' \"b\" #1 [x]"
    report = cli("demo", "-o", folder, "--json", env=NO_TOOLS).json
    assert set(report) >= BUILD_KEYS
    assert report["fmax_mhz"] > report["clock_mhz"] == 12
    assert 0 < report["core_cells"] < report["logic_cells"]
    assert report["netlist_checked"] is False

    again = cli("demo", "-o", "again", env=NO_TOOLS).out
    assert "NOT checked" in again
    assert "teachuse flash again" in again
    assert (tmp_path / "again" / "and_demo.bin").read_bytes() == (
        folder / "and_demo.bin"
    ).read_bytes()


@pytest.mark.parametrize(("on", "words"), [("icarus", "iverilog"), ("compiled", "g++")])
def test_a_missing_simulator_says_what_to_install(cli, tmp_path, on, words):
    teachuse.new("tlu", tmp_path / "m.json", inputs=2)
    assert words in cli("verify", "m.json", "--on", on, env=NO_TOOLS, status=1).err
    report = cli("verify", "m.json", "--json", env=NO_TOOLS).json
    assert [check["device"] for check in report["checks"]] == ["amaranth"]
    assert words in report["skipped"][on]
    assert words in cli("doctor", env=NO_TOOLS).out


def test_a_compiler_alone_checks_the_netlist(tmp_path, monkeypatch):
    monkeypatch.setattr("teachuse.devices.icarus.IcarusDevice.missing", lambda: "hidden")
    network = teachuse.new("perceptron", inputs=40, lanes=1, start="random")
    checked = teachuse.build(network, tmp_path, board="icestick").netlist_check
    assert (checked.device, checked.ok) == ("compiled", True)


def test_a_wrong_synthesis_is_caught_and_keeps_nothing(tmp_path, monkeypatch):
    spoil = "setparam -set INIT_0 256'h1234 t:SB_RAM40_4K"
    monkeypatch.setattr(toolchain, "SYNTHESIS", [*toolchain.SYNTHESIS, spoil])
    network = teachuse.new("perceptron", inputs=40, lanes=1, start="random")
    with pytest.raises(CheckError, match="synthesis changed"):
        teachuse.build(network, tmp_path / "out", board="icestick")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "would_fit"),
    [
        ({"inputs": 784, "classes": 100}, r"--inputs \d+"),
        ({"inputs": 64, "lanes": 64, "outputs": 10}, r"--lanes \d+"),
    ],
)
def test_a_net_far_too_big_is_refused_at_once(tmp_path, monkeypatch, options, would_fit):
    monkeypatch.setattr("teachuse.tools.run", None)  # no tool may run
    with pytest.raises(FitError, match=rf"needs about .* has 1,280 .* would fit: {would_fit}"):
        teachuse.build(teachuse.new("perceptron", **options), tmp_path, board="icestick")


def test_a_near_miss_is_refused_after_placing(tmp_path):
    with pytest.raises(FitError, match=r"needs 1,\d+ logic cells.*--lanes"):
        teachuse.build(teachuse.new("tlu", inputs=26, lanes=26), tmp_path, board="icestick")


@pytest.fixture
def built(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "m.bin").write_bytes(b"bits")
    (tmp_path / "out" / "build.json").write_text('{"board": "icestick", "bitstream": "m.bin"}')

    def with_programmer(said, status):
        program = tmp_path / "iceprog"
        body = f"import sys\nopen(sys.argv[1] + '.seen', 'w')\nprint({said!r})\nsys.exit({status})"
        program.write_text(f"#!{sys.executable}\n{body}\n")
        program.chmod(0o755)
        return {"PATH": str(tmp_path)}

    return with_programmer


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("Can't find iCE FTDI USB device (vendor_id 0x0403)", ["no iCEstick found", "Plug it in"]),
        ("libusb: Permission denied", ["no permission", "udev"]),
    ],
)
def test_flash_with_no_board(cli, tmp_path, built, said, words):
    message = cli("flash", "out", env=built(said, 2), status=1).err
    assert all(word in message for word in words)
    assert (tmp_path / "out" / "m.bin").read_bytes() == b"bits"


def test_flash_runs_the_programmer(cli, tmp_path, built):
    assert "Flashed" in cli("flash", "out", env=built("VERIFY OK", 0)).out
    assert (tmp_path / "out" / "m.bin.seen").exists()


def test_flash_with_no_programmer_or_no_build(cli, built):
    assert "fpga-icestorm" in cli("flash", "out", env=NO_TOOLS, status=1).err
    assert "no finished build" in cli("flash", "elsewhere", status=2).err
