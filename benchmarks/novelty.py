"""Novelty, learned from normal rows alone. Run it with OMP_NUM_THREADS=1."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from datasets import TABLES, frame_of, rows_of
from sklearn.ensemble import IsolationForest
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import teachuse
from teachuse.export.module import Module

MOST_TAUGHT, FEWEST_NORMAL, PUMP_TAUGHT = 5_000, 100, 400
PUMP_RUNS = {"all runs": slice(None), "odd runs": slice(0, None, 2), "even runs": slice(1, None, 2)}

Row = tuple[str, str, str]  # what, the target, and what was measured
Case = tuple[str, np.ndarray, np.ndarray]  # a name, the rows, and which are novel


def data() -> Path:
    return Path(os.environ["TEACHUSE_DATA"])


def anomaly_tables() -> Iterator[Case]:
    for file in sorted((data() / "novelty").glob("*.npz")):
        with np.load(file) as arrays:
            yield file.stem, arrays["X"], arrays["y"] == 1


def class_tables() -> Iterator[Case]:
    """Each table of numbers whose commonest class is large enough to stand for normal."""
    for source in TABLES:
        frame, labels = frame_of(source.read(), source)
        names, counts = np.unique(labels, return_counts=True)
        if counts.max() >= FEWEST_NORMAL and all(dtype.kind == "f" for dtype in frame.dtypes):
            whole = frame.notna().all(axis=1).to_numpy()
            yield source.file, frame.to_numpy()[whole], labels[whole] != names[counts.argmax()]


def on_a_table(x: np.ndarray, is_novel: np.ndarray, seed: int, on: str) -> list[float]:
    """Our ROC AUC and the two peers'; then our false alarms, and the normal rows scored."""
    normal = np.random.default_rng(seed).permutation(np.flatnonzero(~is_novel))
    taught = normal[: min(len(normal) // 2, MOST_TAUGHT)]
    fresh, truth = np.delete(x, taught, axis=0), np.delete(is_novel, taught)
    ours = teachuse.predict(teachuse.train(x[taught], novelty=True, on=on).network, fresh)
    scaled = StandardScaler().fit(x[taught]).transform
    distances, _ = NearestNeighbors(n_neighbors=5).fit(scaled(x[taught])).kneighbors(scaled(fresh))
    forest = IsolationForest(random_state=seed).fit(x[taught])
    scores = np.ravel(ours.out_net), distances.mean(axis=1), -forest.score_samples(fresh)
    alarms = ours.labels[~truth, 0] == "novel"
    return [*(float(roc_auc_score(truth, s)) for s in scores), alarms.sum(), len(alarms)]


def tables(what: str, cases: Iterator[Case], seeds: int, on: str, each: bool) -> Iterator[Row]:
    def figures(name: str, found: np.ndarray) -> Iterator[Row]:
        ours, neighbours, forest = found[:, :3].mean(axis=0)
        peers = f"{neighbours:.2%} (5 neighbours); isolation forest has {forest:.2%}"
        yield f"Novelty on {name}, mean ROC AUC", peers, f"{ours:.2%}"
        shares = (found[:, 3] / found[:, 4]).reshape(-1, seeds).mean(axis=1)
        measured = f"{shares.mean():.2%} ({shares.min():.2%} to {shares.max():.2%})"
        yield "… false alarms on fresh normal rows, asking for 1%", "0.5% to 2%", measured

    found = {
        name: np.array([on_a_table(x, is_novel, seed, on) for seed in range(seeds)])
        for name, x, is_novel in cases
    }
    for name in found if each else ():
        yield from figures(name, found[name])
    yield from figures(f"{len(found)} {what}", np.vstack(list(found.values())))


def pump(on: str) -> Iterator[Row]:
    """Each later row has the answer of the latest window that had ended by then."""
    truth, alarms, rates, labels = [], [], [], ["anomaly", "changepoint"]
    for file in sorted((data() / "signals" / "pump").glob("*.csv")):
        log = teachuse.read_table(file)
        first = rows_of(log, np.arange(PUMP_TAUGHT))
        training = teachuse.train(first, novelty=True, window=16, hop=1, ignore=labels, on=on)
        rates.append(Module.of(training.network).max_sample_rate(12e6))
        windows = training.network.encoder.read(log)
        assert windows.spans
        last = windows.spans.in_files()[1] - 1
        latest = np.searchsorted(last, np.arange(PUMP_TAUGHT, len(log)), "right") - 1
        alarms.append(teachuse.predict(training.network, windows).labels[latest, 0] == "novel")
        truth.append(log.columns[log.names.index("anomaly")].numbers[PUMP_TAUGHT:] == 1)
    for name, runs in PUMP_RUNS.items():
        novel, raised = np.concatenate(truth[runs]), np.concatenate(alarms[runs])
        yield (
            f"The pump, {name}, `--window 16 --hop 1`: F1",
            "0.82",
            f"{f1_score(novel, raised):.3f}",
        )
        yield "… false alarms", "at most 13.5%", f"{np.mean(raised, where=~novel):.1%}"
    yield "… the most samples a second at 12 MHz, in the first run", "", f"{rates[0]:.0f}"


def rows(on: str, seeds: int = 3, each: bool = False) -> Iterator[Row]:
    """`on` is the device that is taught. The model answers, from that device's state."""
    yield from tables("anomaly tables", anomaly_tables(), seeds, on, each)
    yield from tables("other tables", class_tables(), seeds, on, each)
    yield from pump(on)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", default="model", help="the device that is taught, such as compiled")
    parser.add_argument("--seeds", type=int, default=3, help="random halves of each table")
    parser.add_argument("--each", action="store_true", help="print each table's figures too")
    print("| Learned from normal rows | Target | Measured |\n|---|---|---|")
    for row in rows(**vars(parser.parse_args())):
        print("|", " | ".join(row), "|", flush=True)
