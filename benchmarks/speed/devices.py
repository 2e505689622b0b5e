"""Every kind on every simulator, Verilator beside them, and `predict` on every device."""

import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from measuring import TEACHUSE, cpu, cpu_with_running_children, figure, heading, row, timed

import teachuse
from teachuse.devices import SIMULATORS, simulator_class
from teachuse.interface.beats import to_beats
from teachuse.interface.packing import to_ints
from teachuse.interface.stimulus import random_samples, random_state
from teachuse.interface.stream import Samples
from teachuse.nets import KINDS
from teachuse.nets.base import Design

CYCLES = {"amaranth": 1_500, "icarus": 5_000, "compiled": 1_000_000}
BYTES = teachuse.design("perceptron", inputs=8, input_bits=8, signed=True, weight_bits=8)
FOLDED = teachuse.design("perceptron", inputs=64, classes=10)
BESIDE_VERILATOR = {
    "perceptron, 2 bits": teachuse.design("perceptron", inputs=2),
    "perceptron, 8 bytes": BYTES,
    "perceptron, 64 bits → 10": FOLDED,
    "tan, 64 bits": teachuse.design("tan", inputs=64),
}


def samples_for(design: Design, cycles: int) -> Samples:
    rows = max(cycles // design.timing.teach, 2)
    some = random_samples(np.random.default_rng(0), design.terminal, min(rows, 5_000))
    return some[np.arange(rows) % len(some)]


def cycles_a_second(name: str, design: Design) -> float:
    """Through `Device.run`, without start-up."""
    samples = samples_for(design, CYCLES[name])
    with simulator_class(name)(design) as device:
        device.run(samples[:1])
        before, clock = device.cycles, cpu_with_running_children if name == "icarus" else cpu
        seconds, _ = timed(device.run, samples, runs=1, clock=clock)
        return (device.cycles - before) / seconds


def on_verilator(design: Design) -> float:
    """The bare C++ loop, with no packing or unpacking. Its answers must be the model's."""
    core = teachuse.verilog(teachuse.Network.of(design), "exported", name="core").verilog
    bench = Path(__file__).with_name("verilator.cc")
    build = ["verilator", "--cc", "--exe", "--build", "-O3", "-MAKEFLAGS", "OPT_FAST=-O2"]
    subprocess.run([*build, "-Wno-fatal", core, bench], check=True, capture_output=True)
    samples = samples_for(design, CYCLES["compiled"])
    beats = to_beats(design.terminal, samples)
    words = np.array([to_ints(beats[p]) for p in ("in_x", "in_teach", "in_target")], np.uint64)
    run = ["obj_dir/Vcore", str(len(samples))]
    cycles, seconds, *answers = subprocess.check_output(run, input=words.T.tobytes()).split()
    assert list(map(int, answers)) == design.model().run(samples).y[:, 0].tolist()
    return int(cycles) / float(seconds)


def simulators() -> None:
    heading("Cycles a second", "Core", *SIMULATORS, "Verilator", "÷ amaranth", "÷ icarus")
    others = {
        kind: teachuse.design(kind, **{"wiring": "th"} if kind == "circuit" else {"inputs": 8})
        for kind in KINDS
        if kind not in ("perceptron", "tan")
    }
    for title, design in (BESIDE_VERILATOR | others).items():
        amaranth, icarus, compiled = (cycles_a_second(name, design) for name in SIMULATORS)
        verilator = on_verilator(design) if title in BESIDE_VERILATOR else ""
        leads = (f"{figure(compiled / slower)}×" for slower in (amaranth, icarus))
        row(title, amaranth, icarus, compiled, verilator, *leads)


def rows_a_second(network: teachuse.Network, on: str, rows: int) -> float:
    """Loading the model, reading the CSV and starting the device are all counted."""
    np.savetxt("rows.csv", samples_for(network.design, 10**7).x[:rows], "%d", ",")
    network.save("m.json")
    predict = partial(teachuse.predict, "m.json", "rows.csv", on=on)
    runs = 2 if on in ("model", "compiled") or on.startswith("bitstream") else 1
    seconds, found = timed(predict, runs=runs, clock=cpu_with_running_children)
    return len(found.labels) / seconds


def predictions() -> None:
    columns = "Perceptron", "model", *SIMULATORS, "compiled ÷ amaranth", "bitstream", "serial"
    heading("Rows a second through `predict`", *columns)
    for title, design, slow in (("8 bytes", BYTES, 10_000), ("64 bits → 10", FOLDED, 200)):
        state = random_state(np.random.default_rng(0), design.layout, 0)
        network, many = teachuse.Network.of(design, state), 100_000
        counts = {"model": many, "amaranth": slow, "icarus": slow, "compiled": many}
        rates = {on: rows_a_second(network, on, rows) for on, rows in counts.items()}
        lead = f"{figure(rates['compiled'] / rates['amaranth'])}×"
        row(title, *rates.values(), lead, *(on_a_board(network) if design is BYTES else ("", "")))


def on_a_board(network: teachuse.Network) -> list[float]:
    """The routed bitstream, simulated: directly, and behind `emulate`'s serial port."""
    teachuse.build(network, "built", board="icebreaker")
    direct = rows_a_second(network, "bitstream:built", 200)
    emulate = [*TEACHUSE, "emulate", "built"]
    with subprocess.Popen(emulate, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as board:
        assert board.stdout
        try:
            port = board.stdout.readline().decode().strip()
            return [direct, rows_a_second(network, f"serial:{port}", 200)]
        finally:
            board.terminate()


def main() -> None:
    simulators()
    predictions()
