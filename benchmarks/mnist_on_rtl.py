"""Teaches the whole MNIST run to the simulated core, from blank, and compares it with the model.

python benchmarks/mnist_on_rtl.py [accuracy|speed]     the RTL, compiled
python benchmarks/mnist_on_rtl.py netlist              a short run after synthesis
"""

import os
import sys
import time
from pathlib import Path

import numpy as np

import teachuse
from teachuse.checking.compare import Comparison
from teachuse.devices.board.manifest import Manifest
from teachuse.devices.simulators.compiled import CompiledDevice
from teachuse.fpga.netlist import netlist_sources
from teachuse.fpga.shell import CORE
from teachuse.util import tools

NETLIST_TEACHES, NETLIST_USES = 1_000, 200
MNIST = teachuse.read_table(Path(os.environ["TEACHUSE_DATA"]) / "mnist")
OPTIONS = {"kind": "ntuple", "board": "icebreaker"}


def whole_run(prefer: str) -> bool:
    # `train` stops with an error if any answer on the way, or the final memory, differs.
    taught = teachuse.train(MNIST, prefer=prefer, on="compiled", **OPTIONS)
    network = taught.network
    core, model = (
        teachuse.predict(network, MNIST.test, on=on).answers for on in ("compiled", "model")
    )
    equal = int(((core.y == model.y) & (core.net == model.net)).sum())
    print(f"{taught.run.epochs} epochs taught to the core; every answer and all")
    print(f"{network.design.layout.words:,} final weights equal the model's.")
    print(
        f"{equal:,} of {len(core):,} test answers are equal; {taught.test.accuracy:.2%} are right."
    )
    return equal == len(core)


def netlist_run() -> bool:
    network = teachuse.train(MNIST, **OPTIONS).network
    design = network.design
    with tools.scratch() as folder:
        teachuse.build(network, folder, board="icebreaker", blank=True)
        with CompiledDevice(
            design, sources=netlist_sources(Manifest.read(folder).netlist, CORE)
        ) as netlist:
            both = Comparison(netlist, design, design.layout.blank())
            both.stream(network.samples(MNIST)[np.arange(NETLIST_TEACHES)], "teaching")
            both.stream(network.samples(MNIST.test)[:NETLIST_USES].as_use(), "use")
    print(f"{both.result.steps:,} answers and every weight equal the model's, from noise in SPRAM.")
    return both.result.ok


if __name__ == "__main__":
    mode, start = sys.argv[1] if len(sys.argv) > 1 else "accuracy", time.perf_counter()
    ok = netlist_run() if mode == "netlist" else whole_run(mode)
    print(f"{(time.perf_counter() - start) / 60:.1f} minutes")
    sys.exit(not ok)
