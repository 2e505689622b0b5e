"""Time and peak memory of the whole `teachuse train` command as the rows grow tenfold."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

MAKE_TABLE = """
import sys, numpy as np
random = np.random.default_rng(0)
x = random.normal(size=(int(sys.argv[1]), 20))
y = x @ random.normal(size=20) + random.normal(size=len(x)) > 0
np.savetxt("rows.csv", np.column_stack([x, y]), ["%.4f"] * 20 + ["%d"], ",")
"""


def measured(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MiB (on Linux)."""
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


if __name__ == "__main__":
    train = [sys.executable, "-m", "teachuse", "train", "rows.csv", "-o", "m.json", *sys.argv[1:]]
    print("| Rows | Seconds | MiB |\n|---|---|---|")
    for rows in (10_000, 100_000, 1_000_000):
        with TemporaryDirectory() as folder:
            subprocess.run([sys.executable, "-c", MAKE_TABLE, str(rows)], cwd=folder, check=True)
            seconds, memory = measured(train, Path(folder))
        print(f"| {rows:,} | {seconds:.1f} | {memory:.0f} |", flush=True)
