"""Test accuracy of the n-tuple net over five seeds, and its routed size and rates.

python benchmarks/ntuple.py [mnist] [fashion] [tables]

`fashion` needs Fashion-MNIST's four IDX files in $TEACHUSE_DATA/fashion.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from datasets import Source, rows_of

import teachuse
from teachuse.devices.simulators.compiled import CompiledDevice
from teachuse.tables.table import Table

SEEDS = range(5)
RATE_ROWS = 60_000  # of the first pass, from blank, when most steps are corrections


def cases(wanted: list[str]) -> dict[str, tuple[Table, dict[str, Any]]]:
    found: dict[str, tuple[Table, dict[str, Any]]] = {}
    if "mnist" in wanted:
        mnist = teachuse.read_table(Path(os.environ["TEACHUSE_DATA"]) / "mnist")
        found |= {f"MNIST, {p}": (mnist, {"prefer": p}) for p in ("accuracy", "speed")}
    if "fashion" in wanted:
        fashion = teachuse.read_table(Path(os.environ["TEACHUSE_DATA"]) / "fashion")
        found["Fashion-MNIST"] = fashion, {}
    if "tables" in wanted:
        letters = Source("letter-recognition.data").read()
        letter = rows_of(letters, np.arange(16_000))
        split = {"target": 1, "test": rows_of(letters, np.arange(16_000, 20_000))}
        satimage, given = Source("sat.trn").read(), {"test": Source("sat.tst").read()}
        found |= {
            "Letter": (letter, split),
            "Letter, 39 KiB": (letter, split | {"max_bytes": 39 * 1024}),
            "Satimage": (satimage, given),
            "Satimage, 4.5 KiB": (satimage, given | {"max_bytes": 4_608}),
        }
    return found


def cycles_between_answers(network: teachuse.Network, table: Table) -> tuple[float, float]:
    """For uses, and on average over a first pass of teaching; counted at the core's ports."""
    samples = network.samples(table)[np.random.default_rng(0).permutation(len(table))[:RATE_ROWS]]
    with CompiledDevice(network.design, network.design.layout.blank()) as core:
        core.run(samples[:100].as_use())
        use, before = float(np.diff(core.answer_cycles).mean()), core.cycles
        core.run(samples)
        return use, (core.cycles - before) / len(samples)


def row(table: Table, options: dict[str, Any]) -> list[str]:
    start = time.process_time()
    options = {"kind": "ntuple", "board": "icebreaker", **options}
    trainings = [teachuse.train(table, seed=seed, **options) for seed in SEEDS]
    seconds = (time.process_time() - start) / len(SEEDS)
    accuracies = [100 * training.to_dict()["test_accuracy"] for training in trainings]
    network = trainings[0].network
    with TemporaryDirectory() as folder:
        built = teachuse.build(network, folder, board="icebreaker")
    use, teach = cycles_between_answers(network, table)
    return [
        f"{np.mean(accuracies):.2f}% ({min(accuracies):.2f}%)",
        f"{network.design.layout.bytes / 1024:.1f}",
        f"{built.routed.core_cells:,}",
        f"{built.routed.block_rams}, {built.routed.sprams}",
        f"{built.clock_mhz:g} ({built.routed.fmax_mhz:.1f})",
        *(f"{built.clock_mhz * 1e6 / cycles:,.0f}" for cycles in (use, teach)),
        f"{seconds:.0f}",
    ]


if __name__ == "__main__":
    header = "Data | Accuracy (lowest) | KiB | Core cells | Block RAMs, SPRAMs | MHz (Fmax)"
    print(f"| {header} | Inferences/s | Teaches/s | CPU s to train |\n" + "|---" * 9 + "|")
    for title, (table, options) in cases(sys.argv[1:] or ["mnist", "tables"]).items():
        print(f"| {title} | {' | '.join(row(table, options))} |", flush=True)
