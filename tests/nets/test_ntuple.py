import itertools

import numpy as np
import pytest
from sklearn.datasets import load_digits

import teachuse
from teachuse.errors import FitError, InputError
from teachuse.interface.stimulus import random_state
from teachuse.tables.readers.arrays import table_from_arrays
from teachuse.training.shifts import _shift
from teachuse.training.warps import ONE, warp

DIGITS = load_digits()


def rings(rows=600, seed=0):
    """Two useful columns among eight."""
    x = np.random.default_rng(seed).normal(size=(rows, 8))
    return table_from_arrays(x, np.hypot(x[:, 2], x[:, 5]) > 1.2)


def test_nets_by_hand():
    wiring = {"wires": [[0, 1], [2, 0]], "thresholds": [[2, 1], [3, 1]]}
    design = teachuse.design(
        "ntuple", inputs=4, input_bits=2, classes=2, tables=2, tuple_bits=2, places=(0, 1), **wiring
    )
    model = design.model({"weights": np.arange(16).reshape(8, 2)})
    # Table 0 picks row 1 then row 2; table 1 picks 4 + 3, then 4 + 0.
    assert model.nets(np.array([[2, 0, 3, 1]])).tolist() == [[2 * (1 + 2 + 7 + 4), 2 * 14 + 4]]


def test_a_correction_moves_the_target_up_and_its_rival_down():
    model = teachuse.design("ntuple", inputs=2, classes=3, tables=1, tuple_bits=2, margin=1).model()
    changed = model.teach([[1, 1]] * 4, [2] * 4).changed
    assert changed.tolist() == [True, True, False, False]
    assert model.state["weights"][3].tolist() == [-1, -1, 2]


def test_the_dice_touch_a_share_of_the_rows():
    design = teachuse.design(
        "ntuple", inputs=4, tables=1_000, tuple_bits=1, margin=255, dice_bits=10
    )
    model = design.model()
    model.teach([[0, 1, 0, 1]], [1])
    assert abs(model.state["weights"].sum() - 250) <= 5


def test_a_difference_subtracts_the_input_before():
    wiring = {"wires": [[0, 1]], "thresholds": [[2, -1]], "differences": [[False, True]]}
    design = teachuse.design("ntuple", inputs=2, input_bits=2, tables=1, tuple_bits=2, **wiring)
    model = design.model({"weights": np.arange(4)[:, None]})
    assert model.nets(np.array([[3, 1], [3, 2], [1, 0]])).ravel().tolist() == [1, 3, 2]


def test_the_rate_halves_as_the_count_of_corrections_doubles():
    options = {"tables": 1_000, "tuple_bits": 1, "margin": 255, "dice_bits": 9}
    design = teachuse.design("ntuple", inputs=4, halvings=2, steady_bits=3, **options)
    for count, touched, after in ((7, 500, 8), (8, 250, 9), (15, 250, 16), (16, 125, 16)):
        model = design.model(design.layout.blank() | {"corrections": np.array([[count]])})
        model.teach([[0, 1, 0, 1]], [1])
        assert abs(model.state["weights"].sum() - touched) <= 5
        assert model.state["corrections"].tolist() == [[after]]
    assert not design.grown(model.state, 3)[1]["corrections"].any()


def test_many_shaded_images_are_told_apart_by_their_texture():
    """Faint stripes, across or down, on a ground of any brightness."""
    random, labels = np.random.default_rng(0), np.arange(10_500) % 2
    stripes = np.tile([0, 16], (6, 3))
    images = random.integers(0, 240, (len(labels), 1, 1)) + np.stack([stripes, stripes.T])[labels]
    table = table_from_arrays(images.astype(np.uint8), labels)
    training = teachuse.train(table, kind="ntuple", tables=2, tuple_bits=2, epochs=20)
    assert training.network.design.differences and training.network.design.halvings
    assert training.train.accuracy == 1


@pytest.mark.parametrize(
    ("lit", "places"), [([13, 14], 36), (np.r_[:13, 15:28], 36), (range(14), 9)]
)
def test_strokes_are_read_at_more_places_than_solid_shapes(lit, places):
    """Across or down: a light stroke, a dark one, and half of the image."""
    bar, labels = np.tile(np.isin(range(28), lit), (28, 1)), np.arange(10_000) % 2
    images = np.stack([bar, bar.T]).reshape(2, -1)[labels]
    fitted = teachuse.NTupleClassifier(epochs=1, image=(28, 28), tables=2).fit(images, labels)
    assert len(fitted.network_.design.places) == places
    assert fitted.score(images[:2], labels[:2]) == 1


def test_many_grey_drawings_are_taught_longer_only_if_they_are_warped():
    random = np.random.default_rng(0)
    images = random.choice(np.uint8([0, 255]), (10_000, 4, 4), p=[0.9, 0.1])
    table = table_from_arrays(images, random.integers(2, size=len(images)))
    options = {"kind": "ntuple", "tables": 20, "tuple_bits": 6, "input_bits": 2}
    epochs = [teachuse.train(table, shifts=on, **options).run.epochs for on in (True, False)]
    assert epochs[0] == 3 * epochs[1]


def test_xor_just_works(cli, csv):
    data = csv("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    report = cli("train", data, "-o", "m.json", "--json").json
    assert (report["kind"], report["train_accuracy"], report["separable"]) == ("ntuple", 1, False)
    assert "ntuple" in report["choice"]
    assert cli("predict", "m.json", data, "--on", "amaranth").out == "y\n0\n1\n1\n0\n"


def test_any_truth_table_is_learned_whole(csv):
    outputs = np.random.default_rng(0).integers(0, 2, (512, 3)).tolist()
    rows = [(*x, *y) for x, y in zip(itertools.product([0, 1], repeat=9), outputs, strict=True)]
    assert teachuse.train(csv(rows), target="10-12").train.accuracy == 1


def test_a_perceptron_is_taken_where_it_does_as_well(and_csv):
    assert teachuse.train(and_csv).network.design.kind == "perceptron"
    x = np.random.default_rng(0).normal(size=(500, 10))
    flat = teachuse.train(table_from_arrays(x, x.sum(axis=1) > 0))
    assert flat.network.design.kind == "perceptron"


def test_the_wiring_finds_the_columns_that_matter():
    training = teachuse.train(rings(), test=rings(seed=1))
    assert training.network.design.kind == "ntuple"
    assert training.test.accuracy > 0.9
    assert np.isin(training.network.design.wiring[0], [2, 5]).mean() > 0.33  # by chance, 0.25


def test_the_core_learns_the_same_from_blank():
    options = {"kind": "ntuple", "epochs": 3, "tables": 12, "tuple_bits": 4}
    taught = [teachuse.train(rings(200), on=on, **options).network for on in ("model", "compiled")]
    assert taught[0].to_json() == taught[1].to_json()
    assert taught[0].state["weights"].any()


@pytest.mark.parametrize(
    ("budget", "options"), [(100, {}), (3_000, {}), (300, {"tuple_bits": 7}), (300, {"tables": 60})]
)
def test_max_bytes_holds(budget, options):
    report = teachuse.train(rings(), kind="ntuple", max_bytes=budget, **options).to_dict()
    assert budget / 2 < report["state_bytes"] <= budget


def test_a_budget_too_small_is_refused():
    with pytest.raises(FitError, match="max_bytes"):
        teachuse.train(table_from_arrays(DIGITS.data, DIGITS.target), max_bytes=3)


def test_speed_is_preferred_on_request():
    images = table_from_arrays(DIGITS.images[:400], DIGITS.target[:400])
    fast, fine = (
        teachuse.train(images, kind="ntuple", epochs=5, prefer=p) for p in ("speed", "accuracy")
    )
    assert fast.network.design.timing.use <= 179 < fine.network.design.timing.use <= 1_200
    assert fast.validation.accuracy > 0.9


def test_grey_levels_are_kept_where_they_matter():
    random = np.random.default_rng(0)
    labels = np.arange(300) % 3
    images = random.normal(80 + 16 * labels[:, None, None], 12, (300, 10, 10))
    images[:, 0, 0], images[:, 0, 1] = 0, 255
    table = table_from_arrays(images.clip(0, 255).astype(np.uint8), labels)
    assert teachuse.train(table, kind="ntuple", epochs=10).validation.accuracy > 0.95


def test_a_shift_moves_and_mixes_pixels():
    image = np.array([[0, 0, 0, 0, 200, 0, 0, 0, 40]], np.uint8)
    moved = _shift(image, np.zeros(3, int), np.array([[0, 0], [16, 16], [0, -8]]), (3, 3, 1), 8)
    assert moved[0].tolist() == image[0].tolist()
    assert moved[1].tolist() == [200, 0, 0, 0, 40, 40, 0, 40, 40]
    assert moved[2].tolist() == [0, 0, 0, 0, 100, 100, 0, 0, 20]


def test_a_warp_moves_and_turns_each_channel():
    image = np.random.default_rng(0).integers(0, 256, (5, 5, 2), np.uint8)
    maps = ONE * np.array([[[0, 0, 0]] * 2, [[0, 0, 1], [0, 0, 0]], [[-1, 1, 0], [-1, -1, 0]]])
    same, raised, turned = warp(image.reshape(1, -1), np.zeros(3, int), maps, (5, 5, 2), 8)
    assert (same == image.ravel()).all()
    assert (raised == image[[1, 2, 3, 4, 4]].ravel()).all()
    assert (turned == np.rot90(image).ravel()).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"places": (0, 1), "tables": 1}, "two tables"),
        ({"places": (0, 1), "lanes": 3}, "power of two"),
        ({"tables": 1, "tuple_bits": 1, "wires": [[8]], "thresholds": [[1]]}, "outside"),
        ({"tables": 1, "tuple_bits": 1, "wires": [[0]], "thresholds": [[2]]}, "not a code"),
        ({"halvings": 2}, "dice.bits"),
        ({"tables": 1, "tuple_bits": 1, "differences": [[0]]}, "need wires"),
        (
            {
                "tables": 1,
                "tuple_bits": 1,
                "wires": [[0]],
                "thresholds": [[1]],
                "differences": [[1]],
            },
            "first comparison",
        ),
    ],
)
def test_bad_wiring_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        teachuse.design("ntuple", inputs=8, **options)


def test_a_net_in_spram_is_exported_with_the_words_to_load(tmp_path):
    design = teachuse.design("ntuple", inputs=8, classes=3, memory="spram")
    state = random_state(np.random.default_rng(0), design.layout)
    export = teachuse.verilog(teachuse.Network.of(design, state), tmp_path, name="net")
    assert "net_state.hex" in export.port_sheet.read_text()
    words = np.array([int(word, 16) for word in (tmp_path / "net_state.hex").read_text().split()])
    assert (
        design.layout.unflatten(words[design.layout.addresses()])["weights"] == state["weights"]
    ).all()


def test_the_digits_demo_meets_the_fast_clock(tmp_path):
    demo = teachuse.demo("digits", tmp_path)
    assert demo.training.validation.accuracy > 0.96  # on whole stretches, and so new writers
    assert demo.verification.ok
    assert demo.build.routed.fmax_mhz >= demo.build.clock_mhz == 48
    assert demo.build.routed.sprams == 0


def test_what_train_sizes_for_a_small_board_fits_it(tmp_path):
    x = np.random.default_rng(0).normal(size=(300, 4))
    table = table_from_arrays(x, x.sum(axis=1) > 0)
    training = teachuse.train(table, board="icestick")
    assert training.validation.accuracy > 0.9
    assert teachuse.build(training.network, tmp_path, board="icestick").netlist_check.ok
    with pytest.raises(FitError, match="board='icebreaker'"):
        teachuse.train(table, kind="ntuple", board="icestick")
