"""On a large table, an n-tuple net compares columns with each other."""

import numpy as np
import pandas

import teachuse
from teachuse.nets.ntuple.column_pairs import ColumnPairs


def drifting_together(rows, seed):
    """Two sensors that share a wide drift, where only the gap between them tells."""
    random = np.random.default_rng(seed)
    drift, gap = random.uniform(-10, 10, rows), random.normal(0, 0.7, rows)
    columns = {"a": drift + gap, "b": drift - gap, "flag": random.integers(2, size=rows)}
    return pandas.DataFrame(columns).assign(label=np.where(abs(gap) > 0.5, "fault", "ok"))


def test_differences_make_a_small_net_better_and_the_core_agrees(monkeypatch):
    rows, test = drifting_together(2_600, 0), drifting_together(1_000, 1)
    options = {"kind": "ntuple", "tables": 8, "tuple_bits": 4, "test": test}
    paired = teachuse.train(rows, **options)
    monkeypatch.setattr("teachuse.nets.ntuple.sizing.MANY_ROWS", 10**9)
    plain = teachuse.train(rows, **options)
    assert paired.network.design.differences and not plain.network.design.differences
    assert paired.test.accuracy > max(0.94, plain.test.accuracy + 0.1)
    model, core = (
        teachuse.predict(paired.network, test[:20], on=on) for on in ("model", "amaranth")
    )
    assert (model.labels == core.labels).all()


def test_only_measurements_are_paired_and_a_difference_follows_what_it_subtracts():
    random = np.random.default_rng(0)
    x = np.c_[random.integers(-128, 128, (300, 3)), random.integers(2, size=300), np.ones(300)]
    pairs = ColumnPairs(x.astype(np.int8), random)
    found = set(zip(pairs.wires[5:].tolist(), pairs.subtracted[5:].tolist(), strict=True))
    assert found == {(a, b) for a in range(3) for b in range(3) if a != b}
    for before, wire in enumerate(pairs.wires):
        assert set(pairs.subtracted[pairs.candidates(np.arange(5), before)]) <= {-1, wire}
    levels, ranks = pairs.levels_and_ranks(x.astype(np.int8))
    differences = x[:, pairs.wires[5]] - x[:, pairs.subtracted[5]]
    assert (ranks[0] == (differences[:, None] >= levels[0]).sum(axis=1)).all()
