"""WAV and FLAC files, and arrays of series, as recordings."""

import gzip
import struct
import tracemalloc

import numpy as np
import pytest
from recordings import fitted, tone, write_sound
from scipy.signal import resample_poly

from teachuse.errors import InputError
from teachuse.features.signals import recordings
from teachuse.features.signals.recordings import recordings_of
from teachuse.tables.read import read_table
from teachuse.tables.readers.arrays import table_of_series

DEPTHS = [("PCM_U8", "WAV"), ("PCM_16", "WAV"), ("PCM_24", "WAVEX"), ("PCM_32", "RF64")]


@pytest.mark.parametrize(("subtype", "kind"), [*DEPTHS, ("FLOAT", "WAV"), ("PCM_24", "FLAC")])
def test_a_sound_has_the_same_counts_at_every_depth(tmp_path, subtype, kind):
    counts = np.column_stack([tone(hertz=hertz, peak=127) for hertz in (300, 500, 700)]) * 256
    path = write_sound(tmp_path / "a.WAV", counts, subtype=subtype, format=kind)
    _, sensor, (recording,), _ = fitted(path)
    assert (sensor.rate, sensor.sample.bits, recording.file) == (8_000, 16, "a.WAV")
    assert (recording.samples() == counts).all()


def test_only_a_quiet_deep_sound_gets_a_finer_scale(tmp_path):
    quiet = write_sound(tmp_path / "quiet.wav", tone(peak=700) / 256, subtype="PCM_24")
    loud = write_sound(tmp_path / "loud.wav", tone(peak=3e6) / 256, subtype="PCM_24")
    assert fitted(quiet)[2][0].samples().std() >= 16
    assert fitted(loud)[1].scales == (1,)


def test_a_float_sound_above_full_scale_is_not_clipped(tmp_path):
    counts = tone(peak=200_000) + 0.5
    _, sensor, (recording,), _ = fitted(write_sound(tmp_path / "a.wav", counts, subtype="FLOAT"))
    assert np.abs(recording.samples()[:, 0] - counts * sensor.scales[0]).max() <= 0.5


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        ("no/take.wav yes/take.wav", "no yes"),
        ("no_01.wav no_02.wav yes_01.wav yes_02.wav", "no no yes yes"),
        ("no.3c4d.wav yes.1a2b.wav", "no yes"),
        ("3_theo_0.wav 7_jackson_3.wav 7_theo_0.wav", "3 7 7"),
    ],
)
def test_labels_come_from_paths(tmp_path, files, labels):
    for part in ("train", "test"):
        for file in files.split():
            write_sound(tmp_path / part / file, tone())
    (tmp_path / "metadata.csv").write_text("a,b\n1,2\n")
    table = read_table(tmp_path)
    for part in (table, table.test):
        assert [part.columns[-1].cell(row) for row in range(len(part))] == labels.split()


def test_a_cut_off_file_is_refused_unless_asked_for(tmp_path):
    path = write_sound(tmp_path / "a.wav", tone())
    whole = path.read_bytes()
    for kept, problem in ((444, "cut off"), (44, "cut off"), (20, "damaged"), (0, "empty")):
        path.write_bytes(whole[:kept])
        with pytest.raises(InputError, match=problem):
            read_table(path)
    path.write_bytes(whole[:444])
    assert read_table(path, skip_broken=True).sounds[0].length == 200


@pytest.mark.parametrize(
    "sizes", [(2**32 - 1, 2**32 - 1), (0x7FFF_F024, 0x7FFF_F000), (36, 0), (0, 0)]
)
def test_a_header_without_true_sizes_loses_no_sample(tmp_path, sizes):
    content = bytearray(write_sound(tmp_path / "a.wav", tone()).read_bytes())
    content[4:8], content[40:44] = (struct.pack("<I", size) for size in sizes)
    for name, packed in (("a.wav", content), ("a.wav.gz", gzip.compress(content))):
        (tmp_path / name).write_bytes(packed)
        assert (fitted(tmp_path / name)[2][0].samples()[:, 0] == tone()).all()


def test_files_must_agree_with_each_other_and_the_options(tmp_path):
    write_sound(tmp_path / "a.wav", tone())
    with pytest.raises(InputError, match="recorded at 8,000 Hz"):
        fitted(tmp_path, sample_rate=16_000)
    write_sound(tmp_path / "b.wav", np.column_stack([tone()] * 3))
    with pytest.raises(InputError, match=r"b\.wav has 3 channels, and a\.wav has 1"):
        fitted(tmp_path)


def test_stereo_is_learned_as_mono_unless_every_file_is_stereo_and_some_sides_differ(tmp_path):
    dither = np.random.default_rng(0).integers(-1, 2, len(tone()))
    write_sound(tmp_path / "a.wav", np.c_[tone(), tone() + dither])
    assert fitted(tmp_path)[1].channels == ("ch1",)
    write_sound(tmp_path / "b.wav", np.c_[tone(), np.roll(tone(), 1)])
    assert fitted(tmp_path)[1].channels == ("ch1", "ch2")
    write_sound(tmp_path / "c.wav", tone())
    assert [r.samples().T.tolist() for r in fitted(tmp_path)[2]] == [[tone().tolist()]] * 3


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (1, 0), (0, 1)])
def test_a_mono_model_hears_stereo_at_its_own_level(tmp_path, gains):
    sensor, notes = fitted(write_sound(tmp_path / "a.wav", tone()))[1], []
    table = read_table(write_sound(tmp_path / "b.wav", np.outer(tone(), gains)))
    assert recordings_of(table, sensor, notes)[0].samples().T.tolist() == [tone().tolist()]
    assert "read as mono" in notes[0]


@pytest.mark.parametrize("rate", [7_350, 16_000, 44_100])
def test_another_rate_is_resampled_alike_wherever_blocks_are_cut(tmp_path, monkeypatch, rate):
    sensor = fitted(write_sound(tmp_path / "a.wav", tone()))[1]
    counts, notes = tone(rate // 4, rate), []
    monkeypatch.setattr(recordings, "BLOCK", 301)
    monkeypatch.setattr(recordings, "HELD_VALUES", 0)
    table = read_table(write_sound(tmp_path / "b.wav", counts, rate))
    found = np.concatenate(list(recordings_of(table, sensor, notes)[0].blocks()))[:, 0]
    whole = resample_poly(counts, 8_000, rate, padtype="edge")[: len(found)]
    assert np.abs(found - whole).max() <= 0.501
    assert np.abs(found - tone(len(found)))[20:-20].max() < 30
    assert "resampled to 8,000 Hz" in notes[0]


def test_a_far_lower_rate_is_refused(tmp_path):
    sensor = fitted(write_sound(tmp_path / "a.wav", tone()))[1]
    with pytest.raises(InputError, match="4,000 Hz"):
        recordings_of(read_table(write_sound(tmp_path / "b.wav", tone(), 4_000)), sensor, [])


def test_a_long_sound_is_never_whole_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "BLOCK", 4_096)
    monkeypatch.setattr(recordings, "HELD_VALUES", 4_096)
    path = write_sound(tmp_path / "a.wav", tone(500_000))
    (recording,) = fitted(path)[2]
    tracemalloc.start()
    length = sum(map(len, recording.blocks()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (length, peak < 500_000) == (500_000, True)


def test_series_are_shaped_as_aeons():
    cases = np.arange(24).reshape(2, 3, 4)
    for X in (cases, [cases[0], cases[1, :, :2]], cases[:, 0]):
        table, sensor, found, _ = fitted(table_of_series(X, ["a", "b"]))
        assert (table.targets, sensor.rate) == ([1], None)
        assert [r.samples().T.tolist() for r in found] == [np.atleast_2d(x).tolist() for x in X]
    with pytest.raises(InputError, match="case 1 of the data has missing"):
        table_of_series([[1.0, 2.0], [np.nan, 1.0]])
