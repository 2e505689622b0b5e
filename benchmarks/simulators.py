"""Cycles a second of each simulator on the same cores, through `Device.run`, in one run."""

import time

import numpy as np

import teachuse
from teachuse.devices import SIMULATORS, simulator_class
from teachuse.nets.base import Design
from teachuse.stimulus import random_samples

CORES = {
    "perceptron, 2 × 1 bit": teachuse.design("perceptron", inputs=2),
    "perceptron, 8 × signed 8 bits": teachuse.design(
        "perceptron", inputs=8, input_bits=8, signed=True, weight_bits=8
    ),
    "perceptron, 64 × 1 bit → 10, folded": teachuse.design("perceptron", inputs=64, classes=10),
    "TAN, table of 3 inputs": teachuse.design("tan", inputs=3),
    "TAN, store of 256 × 64 inputs": teachuse.design("tan", inputs=64),
}
CYCLES = {"amaranth": 6_000, "icarus": 10_000, "compiled": 1_000_000}


def cycles_a_second(name: str, design: Design) -> float:
    """The median of five runs of half teaching, half use. Start-up is not counted."""
    rows = max(CYCLES[name] // design.timing.teach, 4)
    samples = random_samples(np.random.default_rng(0), design.terminal, rows)
    rates = []
    with simulator_class(name)(design) as device:
        device.run(samples[:2])
        for _ in range(5):
            cycles, start = device.cycles, time.perf_counter()
            device.run(samples)
            rates.append((device.cycles - cycles) / (time.perf_counter() - start))
    return float(np.median(rates))


if __name__ == "__main__":
    print("| Core | amaranth | icarus | compiled | compiled ÷ amaranth |\n|---|---|---|---|---|")
    for title, design in CORES.items():
        rates = {name: cycles_a_second(name, design) for name in SIMULATORS}
        cells = " | ".join(f"{float(f'{rate:.2g}'):,.0f}" for rate in rates.values())
        print(f"| {title} | {cells} | {rates['compiled'] / rates['amaranth']:,.0f} |", flush=True)
