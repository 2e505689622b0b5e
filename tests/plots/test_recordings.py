"""Pictures of recordings hold their samples, features and answers."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from recordings import network_for, tone, write_log, write_sound

import teachuse
from teachuse.errors import InputError
from teachuse.features.signals.filters import Band, Feature
from teachuse.plots import recording
from teachuse.plots.features import Features
from teachuse.plots.picture import Picture
from teachuse.plots.recording import Answered


def drawn(network, data):
    figure, table = Figure(), network.encoder.read(data)
    Picture(network, Answered(table, teachuse.predict(network, data).answers)).draw(figure)
    return figure.axes


def marks(axes, label):
    return next(part for part in (*axes.collections, *axes.lines) if part.get_label() == label)


@pytest.fixture
def log(tmp_path):
    """The sign of x tells the label, but for the last 20 samples."""
    x, label = np.repeat([-9, 9, -9], [40, 40, 20]), np.repeat(["a", "b"], [40, 60])
    return write_log(tmp_path / "log.csv", x=x + np.arange(100) % 2, label=label)


@pytest.fixture
def network(log):
    return replace(network_for(log, window=4, hop=4), state={"weights": [[1]], "biases": [[0]]})


def test_answers_and_mistakes_lie_under_their_samples(network, log):
    _, heat, answers = drawn(network, log)
    bars = {
        label: [
            (lane, start, end) for (start, lane), (end, _) in marks(answers, label).get_segments()
        ]
        for label in ("true", "answer")
    }
    assert bars == {
        "true": [(0, 0, 40), (1, 40, 100)],
        "answer": [(0, 0, 40), (0, 80, 100), (1, 40, 80)],
    }
    assert marks(answers, "wrong").get_xdata() == pytest.approx([82, 86, 90, 94, 98], abs=0.3)
    codes = network.encoder.read(log).matrix
    assert (heat.images[0].get_array()[0, 32::64] == codes[:, 0]).all()


def test_a_spike_survives_wherever_blocks_and_columns_are_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "BLOCK", 97)
    monkeypatch.setattr(recording, "COLUMNS", 50)
    x = np.random.default_rng(0).integers(-999, 999, 1_000)
    log = write_log(tmp_path / "log.csv", x=x, label=["a", "b"] * 500)
    spans = network_for(log).encoder.read(log).spans
    line = recording.Timeline(spans, [recording.Piece(spans.recordings[0], 1_000, np.arange(3))], 2)
    low, high = line.envelope()
    assert (low[:, 0] == x.reshape(50, 20).min(axis=1)).all()
    assert (high[:, 0] == x.reshape(50, 20).max(axis=1)).all()


def test_features_are_in_order_of_frequency_and_pass_what_they_are_named(network):
    front = network.encoder.front_end
    bands = tuple(Feature(filter=Band.at(0, centre, 0.01)) for centre in (0.4, 0.05, 0.2))
    stage = front.stage.model_copy(update={"features": bands})
    features = Features(front.model_copy(update={"stage": stage}))
    assert features.places.tolist() == [[1], [2], [0]]
    peaks = features.frequencies[features.gains.argmax(axis=1)]
    assert peaks == pytest.approx([0.05, 0.2, 0.4], rel=0.04)


@pytest.mark.parametrize("count", [0, 3, 30])
def test_events_are_marked_up_to_a_number_that_can_be_seen(tmp_path, count):
    for label in "ab":
        write_sound(tmp_path / "clips" / label / "1.wav", tone())
    network = network_for(tmp_path / "clips", events=True)
    bursts = np.tile(np.r_[tone(1_200), np.zeros(3_600)], count)
    waves, *_ = drawn(network, write_sound(tmp_path / "long.wav", np.r_[np.zeros(30_000), bursts]))
    starts = [span.get_x() for span in waves.patches]
    shown = np.arange(min(count, recording.MOST_EVENTS))
    assert starts == pytest.approx(3.75 + 0.6 * shown, abs=0.05)


def test_predict_and_show_draw_files(network, log, csv, tmp_path):
    teachuse.predict(network, log, plot=tmp_path / "answers.svg")
    teachuse.show(network, plot=tmp_path / "model.svg")
    assert "25 windows, in 1 recording" in (tmp_path / "answers.svg").read_text()
    assert "mathdefault" not in (tmp_path / "model.svg").read_text()
    with pytest.raises(InputError, match="trained on a table"):
        teachuse.predict(teachuse.new("tlu", inputs=2), log, plot=tmp_path / "none.png")


def test_a_detector_s_features_show_beside_one_that_moves_far_more(tmp_path):
    x = np.random.default_rng(0).integers(-999, 999, (2, 1_000))
    watch = teachuse.train(write_log(tmp_path / "a.csv", x=x[0], z=x[1]), novelty=True, window=16)
    later = write_log(tmp_path / "b.csv", x=x[0] // 50 + 30_000 * (np.arange(1_000) > 500), z=x[1])
    heat = drawn(watch.network, later)[1].images[0]
    shades = heat.norm(np.ma.compress_cols(heat.get_array()))
    assert min(swing for swing in np.ptp(shades, axis=1) if swing) > 0.9
