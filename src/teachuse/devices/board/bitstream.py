"""A build's folder as a virtual board: its very bitstream where that can be simulated.

- An iCE40's bitstream is decompiled, if IceStorm's `icebox_vlog` is installed.
- Without it, or with SPRAM or the PLL, the netlist after synthesis runs. SPRAM starts as noise.
- ECP5 and Gowin, whose block RAM has no model in Yosys, run as a netlist in generic cells. So does
  any build with a sensor.

The flash model follows Winbond's W25Q128JV, but programs and erases a hundred times faster.
"""

import hashlib
import re
import shutil
from pathlib import Path

from teachuse.devices.board.client import BoardDevice
from teachuse.devices.board.harness import HARNESS
from teachuse.devices.board.manifest import MANIFEST, SYSTEM, Manifest
from teachuse.devices.board.player import Player, PlayingLine, recordings_in
from teachuse.devices.board.rtl import connect, session_on
from teachuse.devices.board.sensing import SensorLink
from teachuse.devices.board.virtual import VirtualBoard, VirtualChip, VirtualLine
from teachuse.devices.simulators.compiled import CompiledDevice
from teachuse.devices.simulators.library import verilog_script
from teachuse.devices.simulators.simulator import Sources
from teachuse.errors import InputError, ToolError
from teachuse.interface.stage import Stage
from teachuse.nets.base import Design
from teachuse.network import load
from teachuse.util import tools
from teachuse.util.files import PathLike, read_file, replace_files

# The end of a pin's name in the constraints, and the virtual board's name for it.
_ROLES = {
    r"clk\w*_0__io": "clk",
    r"uart_0__rx__io": "rx",
    r"uart_0__tx__io": "tx",
    r"flash\w*_0__cs__io": "flash_select_n",
    r"flash\w*_0__clk__io": "flash_clock",
    r"flash\w*_0__copi__io": "flash_copi",
    r"flash\w*_0__cipo__io": "flash_cipo",
}
_INITIAL_LINE = re.compile(rb"(?m)^    \S+ ?\[\d+\] = \d+'[bdh](?:(0+)|\w+);\r?\n")
_WRAPPER = """
module board(input clk, rx, flash_cipo, output tx, flash_select, flash_clock, flash_copi);
  wire flash_select_n;
  assign flash_select = !flash_select_n;
  chip chip({});
endmodule
"""


def _decompiled(built: Manifest, package: str) -> bytes:
    """The bitstream as Verilog, in a module with the virtual board's pins."""
    pins = {
        role: found[1]
        for pattern, role in _ROLES.items()
        if (found := re.search(rf"set_io \w*?{pattern} (\w+)", built.pins.read_text()))
    }
    constraints = "".join(f"set_io {role} {pin}\n" for role, pin in pins.items())
    digest = hashlib.sha256(built.bitstream.read_bytes() + constraints.encode()).hexdigest()
    cached = tools.cache_folder() / "decompiled" / f"{digest[:32]}.v"
    if not cached.exists():
        with tools.scratch() as folder:
            shutil.copy(built.bitstream, folder / "chip.bin")
            (folder / "chip.pcf").write_text(constraints)
            tools.run_packaged("iceunpack", ["chip.bin", "chip.asc"], folder)
            command = ["icebox_vlog", "-s", "-p", "chip.pcf", "-d", package, "chip.asc"]
            replace_files({cached: tools.run(command, folder)})
    text = cached.read_text()
    wrapper = _WRAPPER.format(", ".join(f".{role}({role})" for role in pins))
    return (text[text.index("module chip") :] + wrapper).encode()


def _quick_to_read(netlist: bytes) -> bytes:
    """Yosys's time is quadratic in a block of initial values, and memories start at 0 anyway."""
    return _INITIAL_LINE.sub(
        lambda line: b"" if line[1] else b"  end initial begin\n" + line[0], netlist
    )


def _chip(built: Manifest) -> VirtualChip:
    assert built.netlist and built.baud
    clock_hz = round(built.clock_mhz * 1e6)
    if built.harness:
        texts = {
            "system.v": _quick_to_read(read_file(built.netlist)),
            "harness.il": read_file(built.harness),
        }
        reading = ["read_verilog -sv system.v", "read_rtlil harness.il"]
        reading += [f"hierarchy -check -top {HARNESS}", "rename -top core"]
        what = "a netlist in generic cells, with a stand-in for the sensor and its clock sped up"
        return VirtualChip.compiled(texts, reading, clock_hz, built.baud, what)
    sources = Sources.of_ice40_netlist(built.netlist, SYSTEM)
    texts = {f"source{n}.v": file.read_bytes() for n, file in enumerate(sources.files)}
    top = SYSTEM
    if built.family != "ice40":
        what = "a netlist in generic cells"
        texts["source0.v"] = _quick_to_read(texts["source0.v"])
    elif not (built.decompiles and built.package):
        what = "the netlist after synthesis, since IceStorm cannot simulate this bitstream"
    elif not shutil.which("icebox_vlog"):
        what = "the netlist after synthesis; with IceStorm it would run the bitstream"
    else:
        top, what = "board", "the decompiled bitstream"
        texts["source0.v"] = _decompiled(built, built.package)
    reading = verilog_script(list(texts), top, sources.defines)
    as_gates = built.family == "ice40"
    return VirtualChip.compiled(texts, reading, clock_hz, built.baud, what, as_gates=as_gates)


class BuiltBoard(VirtualBoard):
    """What it saves to its flash is kept beside the build, until that is built otherwise."""

    def __init__(self, folder: PathLike) -> None:
        built = Manifest.read(folder)
        if built.netlist is None:
            raise InputError(f"{folder} holds a lesson, which has no link; build without --lesson")
        if reason := CompiledDevice.missing():
            raise ToolError(reason)
        image = built.flash_image.read_bytes() if built.flash_image else b""
        self._file = Path(folder) / f"virtual-{hashlib.sha256(image).hexdigest()[:8]}.flash"
        self._kept = self._file.read_bytes() if self._file.exists() else image
        super().__init__(_chip(built), bytearray(self._kept))

    def keep_flash(self) -> None:
        if self.flash != self._kept:
            self._kept = bytes(self.flash)
            replace_files({self._file: self._kept})

    def close(self) -> None:
        super().close()
        self.keep_flash()


def _line(where: str) -> tuple[VirtualLine, str]:
    """With a remark on it. `where` is DIR, or DIR@FILE for a recording to play to its sensor."""
    if not where:
        raise InputError("name the build's folder, as bitstream:DIR")
    ends = [at for at, letter in enumerate(where) if letter == "@" and Path(where[:at]).is_dir()]
    end = ends[-1] if ends and not Path(where, MANIFEST).is_file() else len(where)
    folder, file = where[:end], where[end + 1 :]
    built, name, notes = Manifest.read(folder), f"the virtual board in {folder}", []
    if built.sensor and built.model:
        network = load(built.model)
        recordings = recordings_in(network, file, notes) if file else []
        line = PlayingLine(Player(BuiltBoard(folder), network, built.sensor), recordings, name)
    elif file:
        raise InputError(f"{folder} has no sensor to play {file} to; build with --sensor")
    else:
        line = VirtualLine(BuiltBoard(folder), name)
    remark = f"Simulated: {name} runs {line.board.chip.description}."
    return line, "\n".join([remark, *(f"note: {note}" for note in notes)])


def open_bitstream(design: Design, where: str, stage: Stage | None) -> BoardDevice:
    line, remark = _line(where)
    device = connect(design, line, stage)
    device.remark = remark
    return device


def bitstream_sensor(where: str) -> SensorLink:
    line, remark = _line(where)
    link = SensorLink(session_on(line))
    link.remark = remark
    return link
