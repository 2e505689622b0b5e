"""The store's rule, by hand and by its properties; and what training fits for it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import teachuse
from teachuse import NearestClassifier
from teachuse.interface.stimulus import random_samples, random_state
from teachuse.nets.nearest import fitting
from teachuse.nets.nearest.design import POINT, TAUGHT, TRAINED

LINE = teachuse.design("nearest", inputs=1, input_bits=8, classes=3, slots=2, mean_share=0)
TRAINABLE = teachuse.design(
    "nearest", inputs=3, input_bits=6, signed=True, classes=4, prototypes=2, slots=3
)
SEEDS = st.integers(0, 1 << 30)


def taught(design, values, targets, state=None):
    model = design.model(state)
    model.teach(np.array(values)[:, None], np.array(targets)[:, None])
    return model


def stored(model, which):
    """A class's slots and then its mean, on a line."""
    return (model.state["entries"].reshape(3, -1)[which] >> POINT).tolist()


def trained(seed):
    """A model with any prototypes and nothing taught, and rows for it."""
    random = np.random.default_rng(seed)
    state = random_state(random, TRAINABLE.layout)
    state["counts"][:], state["level"][:] = 0, 0
    state["counts"][:, TRAINED] = 2
    return TRAINABLE.model(state), random_samples(random, TRAINABLE.terminal, 60).x, random


def test_the_nearest_wins_and_the_confidence_is_a_ratio():
    model = taught(LINE, [10, 50], [0, 1])
    # 10² and 30², times 85/128 for one example, are 66 and 597; 256 × 66 / 597 is 28.
    assert (-model.nets(np.array([[20]]))).tolist() == [[66, 597, LINE.far]]
    answers = model.use(np.array([[20], [50], [30]]))
    assert answers.y[:, 0].tolist() == [0, 1, 0]
    assert answers.net[:, 0].tolist() == [227, 255, 0]


def test_a_blank_store_and_a_low_confidence_are_undecided():
    assert LINE.model().use(np.array([[7]])).undecided.all()
    model = taught(LINE, [10, 50], [0, 1])
    model.state["level"][:] = 227
    assert model.use(np.array([[20], [21]])).undecided[:, 0].tolist() == [False, True]


def test_a_full_class_merges_into_its_nearest_slot():
    model = taught(LINE, [10, 100, 70], [1, 1, 1])
    assert stored(model, 1) == [10, 85, 60]
    assert model.state["counts"][1].tolist() == [0, 3, 1, 2]


def test_the_mean_outvotes_a_stray_example():
    lesson = [10, 200, 190, 190], [0, 0, 1, 1]
    assert taught(LINE, *lesson).use(np.array([[200]])).y.item() == 0
    assert taught(LINE.but(mean_share="1/4"), *lesson).use(np.array([[200]])).y.item() == 1


@given(old=st.integers(0, 255), new=st.integers(0, 255))
def test_a_full_store_goes_on_learning(old, new):
    model = taught(LINE, [old] * 1_000 + [new] * 250, [2] * 1_250)
    *slots, mean = stored(model, 2)
    assert abs(mean - new) <= 1 and min(abs(slot - new) for slot in slots) <= 1
    LINE.layout.checked(model.state)  # every word is still within its format


@given(seed=SEEDS, spare=st.integers(0, 3))
def test_an_untaught_class_never_wins(seed, spare):
    model, x, random = trained(seed)
    model.state["counts"][spare, TRAINED] = 0
    model.teach(x[:20], random.choice(np.delete(np.arange(4), spare), (20, 1)))
    answers = model.use(x)
    assert not answers.undecided.any() and spare not in answers.y


@given(seed=SEEDS, which=st.integers(0, 3))
def test_teaching_a_class_changes_only_its_own_slots_and_mean(seed, which):
    model, x, random = trained(seed)
    model.teach(x[:20], random.integers(4, size=(20, 1)))
    before = model.read_state()
    model.teach(x[20:], np.full((40, 1), which))
    moved = (model.state["entries"] != before["entries"]).any(axis=1).reshape(4, -1)
    assert moved[which, 2:].any() and moved.sum() == moved[which, 2:].sum()
    assert not np.delete(model.state["counts"] != before["counts"], which, axis=0).any()


@given(seed=SEEDS)
def test_forgetting_restores_the_trained_answers_and_leaves_no_trace_in_later_ones(seed):
    (model, x, random), fresh = trained(seed), trained(seed)[0]
    targets = random.integers(4, size=(60, 1))
    model.teach(x, targets)
    assert (model.nets(x) != fresh.nets(x)).any()
    model = TRAINABLE.model(TRAINABLE.forgetting(model.state, None))
    assert (model.nets(x) == fresh.nets(x)).all()
    for each in (model, fresh):
        each.teach(x[::-2], targets[:30])
    assert (model.nets(x) == fresh.nets(x)).all()


@given(seed=SEEDS)
def test_a_forgotten_class_never_wins_and_growing_changes_no_answer(seed):
    model, x, random = trained(seed)
    model.teach(x, random.integers(4, size=(60, 1)))
    assert 1 not in TRAINABLE.model(TRAINABLE.forgetting(model.state, 1)).use(x).y
    wider, state = TRAINABLE.grown(model.state, 6)
    assert (wider.model(state).use(x).y == model.use(x).y).all()


def test_classes_that_are_one_blob_each_keep_their_means_and_more_dimensions():
    random, y = np.random.default_rng(0), np.arange(600) % 3
    x = random.normal(size=(3, 70))[y] + random.normal(size=(600, 70))
    fitted = NearestClassifier().fit(x[:450], y[:450])
    design = fitted.network_.design
    assert (design.prototypes, design.dimensions) == (1, 70)
    assert not fitted.network_.state["counts"][:, TAUGHT].any()
    assert fitted.score(x[450:], y[450:]) == 1


@pytest.mark.parametrize("seed", range(10))
def test_a_prototype_for_each_of_a_few_wide_rows_can_be_fitted(seed):
    y = np.arange(64) % 4
    level = 55 * y - 90 + np.random.default_rng(seed).integers(-20, 20, 64)
    x = np.repeat(level[:, None], 288, axis=1).astype(np.int8)  # so that rounding errors add up
    own, other, _ = fitting.fitted(x, y, 16, 32, 0, seed).distances(x, y)
    assert (own < other).all()


def test_a_chequerboard_gets_more_prototypes():
    x = np.random.default_rng(0).uniform(0, 3, (1_200, 2))
    y = x.astype(int).sum(axis=1) % 2
    fitted = NearestClassifier().fit(x[:900], y[:900])
    assert fitted.network_.design.prototypes > 1 and fitted.score(x[900:], y[900:]) > 0.9


def table(path, centres, rows):
    random = np.random.default_rng(len(centres) + rows)
    names = random.permutation(list(centres) * rows)
    lines = [f"{random.normal(centres[n]):.3f},{random.normal():.3f},{n}" for n in names]
    path.write_text("\n".join(["heat,hum,state", *lines]))
    return path


def test_two_new_classes_beyond_the_training_range_stay_apart(tmp_path):
    known, faults = {"idle": -3, "busy": 3}, {"hot": 10, "burning": 16}
    usual = table(tmp_path / "usual.csv", known, 100)
    start = teachuse.train(usual, kind="nearest", spare_classes=2).network
    test = table(tmp_path / "test.csv", known | faults, 50)
    done = teachuse.teach(start, table(tmp_path / "faults.csv", faults, 10), test=test)
    assert done.after.accuracy > 0.97


@pytest.mark.parametrize(("spares", "is_kept"), [(0, False), (1, True)])
def test_spares_keep_the_level_of_a_channel_that_no_known_class_needs(tmp_path, spares, is_kept):
    random, time = np.random.default_rng(0), np.arange(800)
    for n, (name, turn) in enumerate([("slow", 0.3), ("fast", 1.5)] * 2):
        rows = np.c_[100 * np.sin(turn * time), np.zeros(800)] + random.normal(0, 9, (800, 2))
        lines = [f"{shake:.0f},{tilt:.0f},{name}" for shake, tilt in rows]
        (tmp_path / f"{n}.csv").write_text("\n".join(["shake,tilt,state", *lines]))
    options = {"kind": "nearest", "window": 16, "features": 16, "spare_classes": spares}
    bank = teachuse.train(tmp_path, **options).network.encoder.front_end.stage
    assert any(f.pool == "level" and f.filter.channel == 1 for f in bank.features) == is_kept


def test_one_very_sharp_input_does_not_take_all_of_the_weights_range():
    random, y = np.random.default_rng(0), np.arange(900) % 3
    x = random.normal(size=(900, 60)).astype(np.float32)
    x[:, 0] = 5 * (y == 2)
    found = fitting.fitted(x, y, each=1, dimensions=60, steps=0, seed=0)
    evened = found.evened()
    assert np.abs(evened.projection).max() < np.abs(found.projection).max() / 4
    assert np.allclose(evened.distances(x, y), found.distances(x, y), rtol=1e-3)
