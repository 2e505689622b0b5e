"""How busy the link keeps the line with MNIST-sized samples, in simulated time."""

import numpy as np

import teachuse
from teachuse.link.rtl import chip_of, connect
from teachuse.link.virtual import VirtualBoard, VirtualLine
from teachuse.stimulus import random_samples

SAMPLES, PAYLOAD_BYTES, LATENCY = 10_000, 196, 0.016
# The size and the cycles of the accurate MNIST net; so wide a margin makes every teach correct it.
DESIGN = teachuse.design(
    "ntuple", inputs=784, input_bits=2, classes=10, tables=32, places=range(36), margin=10**6
)

if __name__ == "__main__":
    chip = chip_of(DESIGN, clock_hz=48_000_000, baud=12_000_000)
    print("| Samples | A second | Line busy with pixels |\n|---|---|---|")
    for title, teach in (("Use", 0), ("Teach", 1)):
        samples = random_samples(np.random.default_rng(0), DESIGN.terminal, SAMPLES, teach=teach)
        line = VirtualLine(VirtualBoard(chip), latency=LATENCY)
        with connect(DESIGN, line) as board:
            start = line.now()
            board.run(samples)
            rate = SAMPLES / (line.now() - start)
        print(
            f"| {title} | {rate:,.0f} | {rate * PAYLOAD_BYTES * 10 / chip.baud:.1%} |", flush=True
        )
