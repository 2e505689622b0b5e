"""The link's rates, in simulated time: with MNIST-sized samples, and with a front end."""

import numpy as np
from speed.measuring import heading, row

import teachuse
from teachuse.devices.board.rtl import chip_of, connect
from teachuse.devices.board.virtual import VirtualBoard, VirtualLine
from teachuse.interface.stage import Stage
from teachuse.interface.stimulus import random_samples
from teachuse.nets.base import Design

PAYLOAD_BYTES, LATENCY = 196, 0.016
# The size and the cycles of the accurate MNIST net; so wide a margin makes every teach correct it.
DESIGN = teachuse.design(
    "ntuple", inputs=784, input_bits=2, classes=10, tables=32, places=range(36), margin=10**6
)
CLOCK_HZ = 48_000_000
SAMPLES = {3_000_000: 2_500, 12_000_000: 10_000}  # at the default rate, and at the fastest


def rate_of(
    line: VirtualLine, design: Design, rows: int, teach: int, stage: Stage | None = None
) -> float:
    with connect(design, line, stage) as board:
        samples = random_samples(np.random.default_rng(0), board.terminal, rows, teach=teach)
        start = line.now()
        board.run(samples)
        return rows / (line.now() - start)


def images() -> None:
    heading("Images", "Baud", "Samples", "A second", "Line busy with pixels")
    for baud, rows in SAMPLES.items():
        chip = chip_of(DESIGN, clock_hz=CLOCK_HZ, baud=baud)
        for title, teach in (("Use", 0), ("Teach", 1)):
            rate = rate_of(VirtualLine(VirtualBoard(chip), latency=LATENCY), DESIGN, rows, teach)
            row(f"{baud:,}", title, f"{rate:,.0f}", f"{rate * PAYLOAD_BYTES * 10 / baud:.1%}")


def front_end() -> None:
    title = "Samples a second of two 16-bit channels, at 12 MHz and 3 Mbaud"
    heading(title, "Features", "1 ms of latency", "16 ms")
    log = np.random.default_rng(0).integers(-20_000, 20_000, (4_000, 3))
    log[:, 2] = np.arange(len(log)) // 500 % 2
    for features in (4, 32):
        network = teachuse.train(log, kind="perceptron", window=64, features=features).network
        assert network.encoder.front_end
        design, stage = network.design, network.encoder.front_end.stage
        chip = chip_of(design, stage=stage)
        lines = (VirtualLine(VirtualBoard(chip), latency=latency) for latency in (0.001, LATENCY))
        rates = [rate_of(line, design, 10_000, 0, stage) for line in lines]
        row(str(design.inputs), *rates)


if __name__ == "__main__":
    front_end()
    images()
