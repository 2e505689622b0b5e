"""The sizes and clocks that the manual gives: python benchmarks/sizes.py [PART...]."""

import json
import sys
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas
from amaranth.back import rtlil
from speed.measuring import heading, row

import teachuse
from teachuse.gateware.sensors.registry import SENSORS
from teachuse.jobs.build import Build
from teachuse.util import tools

EXAMPLES = Path(__file__).absolute().parents[1] / "examples"
BUILT = "Logic cells", "Core cells", "Block RAMs", "DSP blocks", "Fmax, MHz"


def packed(reading: Iterable[str], top: str) -> list[str]:
    """The iCE40 logic cells and block RAMs of a module with all its ports, before placing."""
    tools.yosys([*reading, f"synth_ice40 -top {top} -json top.json"], Path.cwd())
    packing = ["--hx8k", "--package", "ct256", "--json", "top.json", "--pack-only", "-q"]
    tools.run_packaged("nextpnr-ice40", [*packing, "--report", "report.json"], Path.cwd())
    used = json.loads(Path("report.json").read_text())["utilization"]
    return [f"{used[kind]['used']:,}" for kind in ("ICESTORM_LC", "ICESTORM_RAM")]


def report(title: str, built: Build) -> None:
    r = built.routed
    counts = (f"{n:,}" for n in (r.logic_cells, r.core_cells, r.block_rams, r.dsps))
    row(title, *counts, f"{r.fmax_mhz:.1f}")


def buses() -> None:
    heading("Around a perceptron of 16 bytes", "Wrapper", "Logic cells", "Block RAMs")
    network = teachuse.new("perceptron", inputs=16, input_bits=8, lanes=1)
    for bus in (None, "wishbone", "axilite", "axis"):
        teachuse.verilog(network, str(bus), name="net", wrap=bus)
        modules = ["net", f"net_{bus}"] if bus else ["net"]
        row(str(bus), *packed((f"read_verilog {bus}/{name}.v" for name in modules), modules[-1]))


def tinytapeout() -> None:
    heading("Tiny Tapeout", "Model", "Size")
    taught = teachuse.train(EXAMPLES / "and.csv", theta=0.2).network
    models = {
        "AND, frozen": taught,
        "AND": taught,
        "TAN": teachuse.new("tan", inputs=3),
        "n-tuple": teachuse.new("ntuple", inputs=6, tables=3, tuple_bits=2, classes=3),
        "Perceptron": teachuse.new("perceptron", inputs=34, classes=10, lanes=1),
    }
    for title, network in models.items():
        frozen = title.endswith("frozen")
        notes = teachuse.verilog(network, title, wrap="tinytapeout", frozen=frozen).notes
        row(title, next(note for note in notes if "tiles" in note))


def sensors() -> None:
    heading("Interfaces at 12 MHz", "Sensor", "Channels", "Logic cells", "Block RAMs", "Rate, Hz")
    for name, listed in SENSORS.items():
        sensor = listed.suit(listed.usual, 12e6)
        Path("sensor.il").write_text(rtlil.convert(sensor.core(), name="sensor"))
        size = packed(["read_rtlil sensor.il"], "sensor")
        row(name, str(len(sensor.channels)), *size, f"{sensor.rate:,.0f}")


def kinds() -> None:
    heading("On the iCEBreaker", "Design", *BUILT)
    for kind in ("art1", "kohonen", "hopfield"):
        report(f"demo {kind}", teachuse.demo(kind, kind).build)
    mlp = teachuse.train(EXAMPLES / "readings.csv", kind="mlp").network
    report("mlp", teachuse.build(mlp, "mlp"))


def standalone() -> None:
    heading("On the iCEBreaker, with a sensor", "Design", *BUILT)
    report("Word learner, i2s", teachuse.demo("words", "words").build)
    channels = SENSORS["mpu6050"].usual.channels
    noise = np.random.default_rng(0).integers(-2_000, 2_000, (5_000, len(channels)))
    log = pandas.DataFrame(noise, columns=list(channels))
    network = teachuse.train(
        log, novelty=True, window=256, sample_rate=500, board="icebreaker"
    ).network
    built = teachuse.build(network, "detector", sensor="mpu6050")
    report(f"Detector, {network.design.inputs} features, mpu6050", built)


PARTS = {part.__name__: part for part in (buses, tinytapeout, sensors, kinds, standalone)}

if __name__ == "__main__":
    if unknown := [part for part in sys.argv[1:] if part not in PARTS]:
        sys.exit(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        with TemporaryDirectory() as folder, chdir(folder):
            PARTS[part]()
