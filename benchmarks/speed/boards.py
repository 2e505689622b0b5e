"""A board that stands alone, with a microphone: building it, and running it as a virtual board."""

import os
import subprocess
from functools import partial
from pathlib import Path

from measuring import TEACHUSE, cpu_with_running_children, heading, row, timed
from workloads import RATE, sounds

import teachuse

MODEL, CLIPS = "words/words_demo.json", 3


def over_serial() -> None:
    emulate = [*TEACHUSE, "emulate", "words"]
    with subprocess.Popen(emulate, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as board:
        assert board.stdout
        try:
            teachuse.predict(
                MODEL, "clips", on=f"serial:{board.stdout.readline().decode().strip()}"
            )
        finally:
            board.terminate()


def main() -> None:
    os.environ["TEACHUSE_CACHE"] = str(Path("cache").absolute())  # so that the board is compiled
    heading(f"The word learner, and {CLIPS} s of sound at {RATE:,} Hz", "Job", "Seconds")
    sounds("clips", CLIPS, bursts=True)
    on = "bitstream:words"
    jobs = {
        "`demo words`": partial(teachuse.demo, "words", "words"),
        "`pull`, which first compiles the board": partial(teachuse.pull, MODEL, on=on),
        "`pull` again": partial(teachuse.pull, MODEL, on=on),
        "`predict --on bitstream`": partial(teachuse.predict, MODEL, "clips", on=on),
        "`predict --on serial`, with `emulate`": over_serial,
        "`teach --on bitstream`": partial(teachuse.teach, MODEL, "clips", on=on),
        "`emulate --play`": partial(teachuse.emulate, "words", play="clips"),
        "`verilog --sensor`": partial(teachuse.verilog, MODEL, "rtl", sensor="i2s", clock=12),
    }
    for title, job in jobs.items():
        row(title, timed(job, runs=1, clock=cpu_with_running_children)[0])
    del os.environ["TEACHUSE_CACHE"]
