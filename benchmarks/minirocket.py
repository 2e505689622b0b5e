"""aeon's side of benchmarks/signals.py. aeon needs an older numba, and so its own environment.

It reads a pickled job, and writes the pickled result: the name of a set that comes with aeon gives
that set, and a set gives MiniRocket's accuracy and seconds.
"""

import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Cases = tuple[Any, np.ndarray, Any, np.ndarray]  # to fit, and to test
FEW_CASES = 1_000  # a fit to fewer is over so soon that the best of three runs is taken


def measured(make: Callable[[], Any], cases: Cases) -> tuple[float, float, float]:
    """Accuracy, and the CPU seconds to fit and to predict. A small run compiles the code first."""
    x, y, test_x, test_y = cases
    few = np.concatenate([np.flatnonzero(y == label)[:3] for label in np.unique(y)[:3]])
    some = x[few] if isinstance(x, np.ndarray) else [x[n] for n in few]
    make().fit(some, y[few]).predict(some)
    runs = []
    for _ in range(3 if len(y) < FEW_CASES else 1):
        start = time.process_time()
        model = make().fit(x, y)
        fitted = time.process_time()
        runs.append((model.score(test_x, test_y), fitted - start, time.process_time() - fitted))
    return tuple(np.min(runs, axis=0))


def bundled(name: str) -> Cases:
    from aeon import datasets  # type: ignore[import-not-found]

    folder = Path(datasets.__file__).parent / "data"
    parts = (folder / name / f"{name}_{part}.ts" for part in ("TRAIN", "TEST"))
    train, test = (datasets.load_from_ts_file(str(part)) for part in parts)
    return *train, *test


def minirocket(cases: Cases) -> tuple[float, float, float]:
    """It takes cases of one length, so others are padded with zeros."""
    from aeon.classification import convolution_based  # type: ignore[import-not-found]

    x, y, test_x, test_y = cases
    longest = max(case.shape[1] for case in [*x, *test_x])
    x, test_x = (
        np.array([np.pad(case, ((0, 0), (0, longest - case.shape[1]))) for case in part], float)
        for part in (x, test_x)
    )
    peer = convolution_based.MiniRocketClassifier
    return measured(lambda: peer(random_state=0), (x, y, test_x, test_y))


if __name__ == "__main__":
    path = Path(sys.argv[1])
    jobs = pickle.loads(path.read_bytes())
    results = [bundled(job) if isinstance(job, str) else minirocket(job) for job in jobs]
    path.write_bytes(pickle.dumps(results))
