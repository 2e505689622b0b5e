"""`teach`: examples once and in order, new classes, forgetting, and boards."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from paths import SAVED
from recordings import network_for, tone, write_log, write_sound

import teachuse
from teachuse.cli.training_summary import of_training
from teachuse.devices import open_device
from teachuse.devices.board.rtl import chip_of, connect
from teachuse.devices.board.virtual import VirtualBoard
from teachuse.devices.simulators.simulator import Simulator
from teachuse.errors import CheckError, InputError
from teachuse.features.schema import Target
from teachuse.interface.protocol import Shape, Slots
from teachuse.interface.state import same_state
from teachuse.jobs.record import Recorded, _as_wav
from teachuse.tables.readers.arrays import table_from_arrays

CENTRES = {"idle": (0, 0, 0), "walk": (4, 0, 1), "run": (0, 4, 2), "turn left": (4, 4, -3)}


def rows(*labels, count=20, seed=0, spelled=None):
    """Real numbers, one class after another."""
    centres = np.repeat([CENTRES[label] for label in labels], count, axis=0)
    x = centres + np.random.default_rng(seed).normal(0, 0.3, centres.shape)
    return table_from_arrays(x, np.repeat(spelled or labels, count), ["a", "b", "c"])


def written(path, table, header=True):
    cells = {c.name: [c.cell(n) for n in range(len(table))] for c in table.columns}
    return write_log(path, header=header, **cells)


def answers(network, table):
    return teachuse.predict(network, table).labels[:, 0].tolist()


TEST = rows(*CENTRES, seed=1)


@pytest.fixture(scope="module")
def training():
    return teachuse.train(rows("idle", "walk"), kind="nearest", classes=2, spare_classes=2)


@pytest.fixture(scope="module")
def store(training):
    return training.network


@pytest.fixture(scope="module")
def perceptron():
    return teachuse.train(rows("idle", "walk"), kind="perceptron").network


def test_each_row_is_taught_once_in_order(perceptron):
    table = rows("walk", "idle", spelled=["idle", "walk"], count=5)
    model = perceptron.design.model(perceptron.state)
    changed = model.run(perceptron.samples(table)).changed.sum()
    done = teachuse.teach(perceptron, table)
    assert (done.taught, done.changed, done.rows_scored) == (10, changed, "taught") and changed
    assert model.holds(done.network.state)
    assert "is no store" in done.notes[-1]


@pytest.mark.parametrize("file", sorted(SAVED.glob("format1/*.json")), ids=lambda f: f.stem)
@pytest.mark.slow
def test_every_saved_kind_can_be_taught_in_place(file, tmp_path):
    path = shutil.copy(file, tmp_path)
    done = teachuse.teach(path, SAVED / "rows.csv", path)
    assert done.taught and json.dumps(done.to_dict())
    assert same_state(teachuse.load(path).state, done.network.state)


def test_a_new_label_takes_a_spare_and_harms_no_other(cli, store, tmp_path):
    store.save(tmp_path / "m.json")
    written(tmp_path / "data/train/1.csv", rows("run"))
    written(tmp_path / "data/test/1.csv", TEST)
    report = cli("teach", "m.json", "data", "-o", "m.json", "--json").json
    assert (report["taught"], report["new_classes"], report["spare_classes"]) == (20, ["run"], 1)
    assert (report["accuracy_before"], report["accuracy_after"]) == (0.5, 0.75)
    changes = {label: (c["before"], c["after"]) for label, c in report["classes"].items()}
    assert changes == {"idle": (1, 1), "walk": (1, 1), "run": (0, 1), "turn left": (0, 0)}
    taught = teachuse.load(tmp_path / "m.json")
    assert taught.design.identity == store.design.identity and not report["grown"]
    assert taught.encoder.labels == ["idle", "walk", "run", "spare 3"]
    assert "is also an input" in cli("teach", "m.json", "m.json", "-o", "m.json", status=2).err


def test_a_table_without_names_may_hold_only_a_new_class(store, tmp_path):
    data = written(tmp_path / "new.csv", rows("run"), header=False)
    assert teachuse.teach(store, data).new_classes == ["run"]


def test_case_and_spacing_make_no_new_class(store):
    spelled = ["WALK", "turn left", "Turn_Left", "turnleft"]
    done = teachuse.teach(store, rows("walk", *["turn left"] * 3, spelled=spelled, count=4))
    assert done.new_classes == ["turn left"]
    assert {label: c.rows for label, c in done.classes.items()} == {"walk": 4, "turn left": 12}
    assert Target(column="y", labels=["11", "-2"]).places(["1 1", "2"]).tolist() == [-1, -1]


def test_a_spare_is_never_an_answer(training, store):
    report = training.to_dict()
    assert report["classes"] == ["idle", "walk"] and np.shape(report["confusion"]) == (2, 3)
    anywhere = np.random.default_rng(0).normal(0, 5, (300, 3))
    assert set(answers(store, anywhere)) <= {"idle", "walk", "?"}


def writes_on(sheet, what):
    """The addresses and words in a row of the port sheet's table on forgetting."""
    (cell,) = re.findall(rf"^\| {what} \| (.*) \|$", sheet.partition("## Forgetting")[2], re.M)
    pairs = []
    for word, places in (part.split(" at ") for part in cell.split("; ")):
        for ends in (list(map(int, place.split(" to "))) for place in places.split(", ")):
            pairs += [(address, int(word)) for address in range(ends[0], ends[-1] + 1)]
    return np.array(pairs).T


@pytest.mark.slow
def test_a_core_forgets_by_the_words_on_its_port_sheet(store, tmp_path):
    taught = teachuse.teach(store, rows("run", "turn left", count=2)).network
    sheet = teachuse.verilog(store, tmp_path, name="n", wrap="wishbone").port_sheet.read_text()
    assert "Spare classes: 2, 3." in sheet and "N_SPARES { 2, 3 }" in (tmp_path / "n.h").read_text()
    codes = taught.samples(rows(*CENTRES, count=1, seed=1)).x
    with open_device("amaranth", taught.design, taught.state) as core:
        assert core.use(codes).y[:, 0].tolist() == [0, 1, 2, 3]
        for what, asked, left in [
            ("Class 2", {"forget": "run"}, {0, 1, 3}),
            ("All that was taught in the field", {"forget_all": True}, {0, 1}),
            ("Class 0", {"forget": "idle"}, {1}),
        ]:
            core.write_words(*writes_on(sheet, what))
            taught = teachuse.teach(taught, **asked).network
            assert core.holds(taught.state) and set(core.use(codes).y[:, 0]) == left


@pytest.mark.slow
def test_a_simulator_forgets_as_the_model_does(store):
    taught = teachuse.teach(store, rows("run", count=2)).network
    less = teachuse.teach(taught, forget="run", on="amaranth").network
    assert less.to_json() == teachuse.teach(taught, forget="run").network.to_json()


def test_train_says_when_a_model_holds_its_rows(cli, training, and_csv):
    assert "Stores      training rows" in of_training(training)
    assert "Stores" in cli("train", and_csv, "--kind", "tan", "-o", "m.json").out
    assert "Stores" not in cli("train", and_csv, "--kind", "perceptron", "-o", "m.json").out


def test_columns_are_found_by_name_and_overruled_labels_are_noted(store, tmp_path):
    table = rows("run", "walk", count=3)
    turned = written(tmp_path / "t.csv", replace(table, columns=table.columns[::-1]))
    taught = teachuse.teach(store, table).network
    assert teachuse.teach(store, turned).network.to_json() == taught.to_json()
    assert "its own labels: walk" in " ".join(teachuse.teach(store, turned, label="RUN").notes)


@pytest.mark.parametrize(
    "kind", ["perceptron", "tan", pytest.param("nearest", marks=pytest.mark.slow)]
)
def test_with_no_spare_the_model_grows(kind):
    start = teachuse.train(rows("idle", "walk"), kind=kind).network
    done = teachuse.teach(start, rows("run"), test=TEST)
    assert done.grown and any("needs a new build" in note for note in done.notes)
    assert done.classes["run"].after > 0.8
    assert done.classes["idle"].after == 1 or not start.design.is_store


def test_measurements_do_not_become_classes(store):
    x = np.random.default_rng(0).normal(0, 1, (60, 4))
    with pytest.raises(InputError, match="does not look like classes"):
        teachuse.teach(store, table_from_arrays(x[:, :3], x[:, 3], ["a", "b", "c"]))


@pytest.mark.parametrize("option", [{"spare_classes": 1}, {"reject": 0.1}])
def test_a_kind_refuses_what_it_cannot_honour(option):
    with pytest.raises(InputError, match="a perceptron cannot"):
        teachuse.train(rows("idle", "walk"), kind="perceptron", **option)


def test_forgetting_frees_the_spare(store):
    taught = teachuse.teach(store, rows("run", "turn left")).network
    less = teachuse.teach(taught, forget="RUN", test=TEST)
    assert [change.after for change in less.classes.values()] == [1, 1, 0, 1]
    assert less.network.encoder.labels[2:] == ["spare 2", "turn left"]
    again = teachuse.teach(less.network, rows("run"), label="jog")
    assert answers(again.network, rows("run", count=3, seed=2)) == ["jog"] * 3 and not again.grown
    none = teachuse.teach(taught, forget_all=True).network
    assert none.encoder == store.encoder and answers(none, TEST) == answers(store, TEST)
    with pytest.raises(InputError, match="no class 'fly'"):
        teachuse.teach(taught, forget="fly")
    with pytest.raises(InputError, match="forgets all field"):
        teachuse.teach(taught, forget="all")


def test_a_spare_that_a_board_has_taught_is_not_given_away(store):
    pulled = teachuse.Network(
        store.design, teachuse.teach(store, rows("run")).network.state, store.encoder
    )
    done = teachuse.teach(pulled, rows("turn left"))
    assert done.network.encoder.labels[2:] == ["spare 2", "turn left"]


@pytest.mark.slow
def test_the_least_sure_rows_are_rejected():
    training = teachuse.train(
        rows("idle", "walk", count=100), kind="nearest", reject=0.05, test=TEST
    )
    prediction = teachuse.predict(training.network, TEST)
    unsure, confidence = prediction.labels[:, 0] == "?", np.array(prediction.confidence)
    assert unsure[40:].all() and confidence[unsure].max() < confidence[~unsure].min()
    assert training.to_dict()["rejected"] == unsure.sum()
    assert training.test.accuracy == (~unsure).mean()


def test_a_blank_model_takes_real_numbers_one_class_at_a_time():
    network = teachuse.new("nearest", classes=4, inputs=3)
    assert network.encoder.labels == ["0", "1", "2", "3"]
    for label in CENTRES:
        done = teachuse.teach(network, rows(label, count=5), test=TEST)
        network = done.network
    assert network.encoder.labels == list(CENTRES) and done.after.accuracy > 0.95


def test_a_number_takes_the_spare_of_that_number():
    blank = teachuse.new("nearest", classes=3, inputs=3)
    done = teachuse.teach(blank, rows("run", "walk", "idle", spelled=["3", "2", "1"], count=3))
    assert done.network.encoder.labels == ["3", "1", "2"] and not done.grown


@pytest.mark.slow
def test_a_blank_detector_is_taught_unlabelled_rows():
    normal = np.random.default_rng(0).normal(5, 1, (300, 3))
    early = teachuse.teach(teachuse.new("detector", inputs=3), normal[:20])
    assert "needs more teaching" in early.notes[-1]
    done = teachuse.teach(early.network, normal[20:])
    assert done.taught == 280 and not done.notes
    assert answers(done.network, [[5, 5, 5], [5, 15, 5]]) == ["normal", "novel"]


def word(path, hertz, take):
    burst = tone(1_600 + 80 * take, hertz=hertz + 5 * take)
    return write_sound(path, np.pad(burst * np.hanning(len(burst)), 800).round())


@pytest.mark.slow
def test_a_blank_model_learns_words_from_clips(cli, tmp_path):
    for take, who in enumerate(["ann", "bob", "cy"]):
        word(tmp_path / f"first/low/{who}_1.wav", 300, take)
        word(tmp_path / f"more/{who}.wav", 900, take)
    word(tmp_path / "one.wav", 2_500, 0)
    write_sound(tmp_path / "more/silent.wav", np.zeros(2_000))
    for name, hertz in {"low": 300, "mid": 900, "high": 2_500}.items():
        word(tmp_path / f"test/{name}/a.wav", hertz, 1.5)
    cli("new", "nearest", "-o", "m.json", "--classes", 3, "--events", "--sample-rate", 8_000)
    assert "--label NAME" in cli("teach", "m.json", "one.wav", "-o", "m.json", status=2).err
    assert "New classes low;" in cli("teach", "m.json", "first", "-o", "m.json").out
    report = cli("teach", "m.json", "more", "--label", "mid", "-o", "m.json", "--json").json
    assert report["taught"] == 3 and "silent.wav" in report["notes"][-1]
    last = ["one.wav", "--label", "high", "--test", "test", "--json"]
    assert cli("teach", "m.json", *last, "-o", "m.json").json["accuracy_after"] == 1


@pytest.mark.slow
def test_a_clip_with_no_event_takes_no_class_and_one_with_two_is_noted(tmp_path):
    blank = teachuse.new("nearest", classes=2, events=True, sample_rate=8_000)
    write_sound(tmp_path / "clips/hush/a.wav", np.zeros(2_000))
    done = teachuse.teach(blank, tmp_path / "clips")
    assert done.network.to_json() == blank.to_json() and json.dumps(done.to_dict(), allow_nan=False)
    assert "no event, and nothing is taught, in hush/a.wav" in done.notes[-1]
    once = np.pad(tone(800) * np.hanning(800), 1_200).round()
    write_sound(tmp_path / "clips/twice/a.wav", np.tile(once, 2))
    word(tmp_path / "clips/word/a.wav", 900, 0)
    done = teachuse.teach(blank, tmp_path / "clips")
    assert (done.taught, done.new_classes, done.grown) == (2, ["twice", "word"], False)
    assert "only the loudest is taught, in twice/a.wav" in done.notes[-1]


@pytest.mark.slow
def test_a_simulator_is_fed_raw_samples_and_checked(tmp_path, monkeypatch):
    log = write_log(tmp_path / "log.csv", x=[9, 8] * 4 + [-9, -7] * 4, label="a" * 8 + "b" * 8)
    network = network_for(log)
    on_model, on_core = (teachuse.teach(network, log, on=on) for on in ("model", "amaranth"))
    assert on_core.to_dict() == on_model.to_dict() and on_core.taught == 6 and on_core.changed
    monkeypatch.setattr(Simulator, "read_state", lambda core: core.layout.blank())
    with pytest.raises(CheckError, match="differs from the model"):
        teachuse.teach(network, log, tmp_path / "m.json", on="amaranth")
    assert not (tmp_path / "m.json").exists()


@pytest.mark.slow
def test_what_a_board_was_taught_survives_a_power_cut(store, tmp_path, monkeypatch):
    design, model = store.design, tmp_path / "m.json"
    slots = Slots.of(Shape(design.terminal, design.layout), 4_096, design.identity, store.state)
    chip, flash = (
        chip_of(design, store.state, slots=slots),
        bytearray(slots.image(b"", store.state)),
    )
    board = None

    def power_up():
        nonlocal board
        board = connect(design, VirtualBoard(chip, flash))
        board.close = lambda: None  # it stays powered between commands

    monkeypatch.setattr("teachuse.devices.board.serial.open_serial", lambda *_: board)
    power_up()
    taught = teachuse.teach(store, rows("run", count=3), model, on="serial").network
    with pytest.raises(InputError, match="no spare class for b, and nothing was changed"):
        teachuse.teach(store, rows("run", "run", "run", spelled=["c", "a", "b"]), on="serial")
    assert board.holds(taught.state)
    teachuse.save(model, on="serial")
    teachuse.teach(model, rows("turn left", count=2), on="serial")  # and not saved
    power_up()
    pulled = teachuse.pull(model, on="serial")
    assert pulled.to_json() == taught.to_json()
    assert answers(pulled, rows("run", count=3, seed=3)) == ["run"] * 3

    # Another state on the board is gone on from, or else copied before it is replaced.
    store.save(model)
    more = rows("idle", count=1)
    own = teachuse.teach(model, more, on="serial", use="board").network
    assert same_state(own.state, teachuse.teach(taught, more).network.state)
    teachuse.teach(model, more, on="serial")
    assert same_state(teachuse.load(next(tmp_path.glob("m.board-*"))).state, own.state)


def test_a_model_that_learned_from_a_column_is_taught_by_subfolders_or_a_label_column(tmp_path):
    x = np.random.default_rng(0).integers(-9, 9, 400) + np.repeat([-500, 500], 200)
    log = write_log(tmp_path / "log.csv", x=x, state=np.repeat(["low", "high"], 200))
    network = teachuse.train(log, window=10, hop=10, features=4, spare_classes=1).network
    for name, shift in (("low", 0), ("middle", 500)):
        (tmp_path / "new" / name).mkdir(parents=True)
        write_log(tmp_path / "new" / name / "1.csv", x=x[:50] + shift)
    done = teachuse.teach(network, tmp_path / "new")
    assert (done.taught, done.new_classes) == (10, ["middle"])
    take = write_log(tmp_path / "take.csv", x=x[:50] + 500, label=["low"] * 5 + ["middle"] * 45)
    done = teachuse.teach(network, take)
    assert (done.taught, done.new_classes) == (4, ["middle"])


def take(path, label):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_as_wav(Recorded(path, np.full((10, 1), 9.0), ["x"], 8_000, (1,), label)))


@pytest.mark.parametrize("target", ["label", "state"])
@pytest.mark.parametrize(
    ("tags", "data", "rows_of_each"),
    [
        ({"a/1.wav": "b"}, "a/1.wav", {"b": 4}),
        ({"takes/1.wav": "a", "takes/2.wav": "b"}, "takes", {"a": 4, "b": 4}),
        ({"takes/monday/1.wav": "c"}, "takes", {"c": 4}),
        ({"a/1.wav": "c", "a/2.wav": None}, "a", {"a": 4, "c": 4}),
        ({"x/a/1.wav": "c", "x/a/2.wav": None, "x/b/1.wav": None}, "x", dict.fromkeys("abc", 4)),
    ],
)
def test_a_sounds_own_tag_outweighs_its_path(tmp_path, target, tags, data, rows_of_each):
    log = write_log(tmp_path / "log.csv", x=[9, -9] * 8, **{target: "a" * 8 + "b" * 8})
    network = teachuse.teach(network_for(log, target=target), log).network
    for name, tag in tags.items():
        take(tmp_path / name, tag)
    done = teachuse.teach(network, tmp_path / data)
    assert {label: c.rows for label, c in done.classes.items() if c.rows} == rows_of_each
    notes = teachuse.teach(network, tmp_path / data, label="d").notes
    assert any("d takes the place of its own labels" in note for note in notes)
