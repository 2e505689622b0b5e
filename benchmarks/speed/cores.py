"""Each feature's core on every simulator, and through `verify`."""

import os
from functools import partial
from pathlib import Path

import numpy as np
from measuring import cpu_with_running_children, heading, row, timed
from workloads import SIZES, examples

import teachuse
from teachuse.devices import SIMULATORS, simulator_class
from teachuse.interface.stage import sample_cycles
from teachuse.interface.stimulus import random_samples

CYCLES = {"amaranth": 1_000, "icarus": 3_000, "compiled": 1_000_000}


def on_simulator(name: str, network: teachuse.Network) -> tuple[float, float]:
    """Seconds to open it, and cycles a second of random samples."""
    design, front = network.design, network.encoder.front_end
    stage, clock = front and front.stage, cpu_with_running_children
    opened = partial(simulator_class(name), design, network.state, stage)
    start, device = timed(opened, runs=1, clock=clock)
    with device:
        rows = int(CYCLES[name] / (sample_cycles(stage, design) if stage else design.timing.use))
        samples = random_samples(np.random.default_rng(0), device.terminal, rows + 2).as_use()
        before = device.cycles
        seconds, _ = timed(device.run_for, samples, CYCLES[name], runs=1, clock=clock)
        return start, (device.cycles - before) / seconds


def main() -> None:
    os.environ["TEACHUSE_CACHE"] = str(Path("cache").absolute())  # so that each core is compiled
    for size in SIZES:
        columns = (f"{name}: {what}" for name in SIMULATORS for what in ("start, s", "cycles/s"))
        heading(f"Cores, {size.name}", "Feature", *columns, "`verify`, s")
        for example in examples(size):
            network = example.network()
            figures = [figure for name in SIMULATORS for figure in on_simulator(name, network)]
            seconds, found = timed(teachuse.verify, network, runs=1)
            assert found.ok
            row(example.name, *figures, seconds)
    del os.environ["TEACHUSE_CACHE"]
