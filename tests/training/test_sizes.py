"""`train` takes the smallest net that validates as well as the best."""

import numpy as np
import pandas
import pytest

import teachuse
from teachuse.cli.training_summary import of_training
from teachuse.errors import InputError
from teachuse.tasks.labels import LabelScores, rarity
from teachuse.training.sizes import FOR_SIZE, USUAL


def wrong_at(rows, wrong, labels=None):
    y_true = (np.arange(rows) % 2 if labels is None else labels)[:, None]
    y_pred = y_true.copy()
    y_pred[list(wrong)] ^= 1
    return LabelScores(y_true, y_pred)


def rings(rows, seed=0):
    random = np.random.default_rng(seed)
    ring, angle = random.integers(3, size=rows), random.uniform(0, 2 * np.pi, rows)
    radius = 1 + ring + random.normal(0, 0.25, rows)
    x = np.c_[radius * np.cos(angle), radius * np.sin(angle), random.normal(0, 1.5, (rows, 2))]
    return pandas.DataFrame(x, columns=list("abcd")).assign(label=np.array(list("ABC"))[ring])


def test_the_same_lag_is_noise_only_where_the_nets_disagree_both_ways():
    best = wrong_at(1_000, range(50))
    assert USUAL.allows(wrong_at(1_000, range(50, 106)), best)
    assert not USUAL.allows(wrong_at(1_000, range(56)), best)
    assert FOR_SIZE.allows(wrong_at(1_000, range(56)), best)
    assert not FOR_SIZE.allows(wrong_at(1_000, range(50, 140)), best)


def test_two_rows_are_no_reason_for_a_larger_net_unless_they_are_a_rare_class():
    assert USUAL.allows(wrong_at(150, range(2)), wrong_at(150, []))
    assert not USUAL.allows(wrong_at(150, range(3)), wrong_at(150, []))
    rare = (np.arange(150) < 4).astype(int)
    assert not USUAL.allows(wrong_at(150, range(2), rare), wrong_at(150, [], rare))


@pytest.mark.parametrize(("needed", "found"), [(0, 8_192), (9_000, 32_768), (40_000, None)])
def test_the_least_size_that_will_do_is_found(needed, found):
    assert USUAL.descend(64_000, lambda size: size >= needed) == found


def test_rings_among_noise_need_little_room():
    training = teachuse.train(rings(3_000), test=rings(1_000, 1))
    report = training.to_dict()
    assert report["state_bytes"] <= 12 * 1_024 and report["test_accuracy"] >= 0.94
    own, *rivals = report["sizes"]
    assert own["chosen"] and own["state_bytes"] == report["state_bytes"]
    assert own["validation_accuracy"] == report["validation_accuracy"]
    assert max(rival["state_bytes"] for rival in rivals) > 100_000
    assert f"Size        {report['trade']}" in of_training(training)


def test_a_named_kind_shrinks_unless_its_size_is_given():
    rows = rings(2_100)
    usual, small, given = (
        teachuse.train(rows, kind="ntuple", epochs=4, **options)
        for options in ({}, {"prefer": "size"}, {"max_bytes": 100_000})
    )
    sizes = [training.network.design.layout.bytes for training in (small, usual, given)]
    assert sizes[0] < sizes[1] < 50_000 < sizes[2] and not given.sizes
    assert small.validation.accuracy > given.validation.accuracy - 0.04


def test_where_rows_recur_a_net_that_remembers_them_is_taken():
    random = np.random.default_rng(1)
    x = random.normal(size=(500, 6)).round(2)
    labels = random.choice(["a", "b"], 500)
    known = pandas.DataFrame(x, columns=list("uvwxyz")).assign(label=labels)
    rows = known.iloc[random.permutation(np.r_[:500, :300])]
    training = teachuse.train(rows, test=known[:300])
    assert training.test.accuracy > 0.85
    assert training.validation.accuracy < 0.65  # which still speaks of rows never seen
    twice = teachuse.train(pandas.concat([known, known]))
    assert "at random count too" in of_training(training)
    assert "at random count too" not in of_training(twice)


def test_only_a_rare_class_counts_for_more():
    def weights(*counts):
        return np.unique(rarity(np.arange(len(counts)).repeat(counts))).tolist()

    assert weights(700, 300) == weights(500, 200, 60) == [1]
    assert weights(900, 30) == [1, 10]
    assert weights(900, 45, 1) == [1, 2, 30]


def test_an_estimator_can_prefer_size():
    rows = rings(600)
    x, y = rows.drop(columns="label"), rows["label"]
    usual, small = (
        teachuse.NTupleClassifier(prefer=prefer, epochs=4).fit(x[:400], y[:400])
        for prefer in ("accuracy", "size")
    )
    assert small.network_.design.layout.bytes <= usual.network_.design.layout.bytes / 2
    assert small.score(x[400:], y[400:]) > 0.8
    with pytest.raises(InputError, match="or size"):
        teachuse.NTupleClassifier(prefer="tiny").fit(x, y)


def test_a_few_patterns_with_conflicting_labels_never_end_on_a_bad_state():
    random = np.random.default_rng(0)
    x = random.integers([4, 2, 2], size=(1_500, 3))
    y = random.random(1_500) < np.where(x[:, 1], 0.75, 0.2)
    rows = pandas.DataFrame(x, columns=list("abc")).assign(label=np.where(y, "yes", "no"))
    options = {"tables": 128, "tuple_bits": 3, "margin": 143, "dice_bits": 9}
    for seed in range(8):
        assert teachuse.train(rows, kind="ntuple", seed=seed, **options).train.accuracy > 0.72
