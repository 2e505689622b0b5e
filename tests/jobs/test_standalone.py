"""A virtual board with a microphone and buttons. One small build serves every test."""

import json
import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import numpy as np
import pytest
from paths import ROOT
from recordings import fitted, tone, write_log, write_sound

import teachuse
from teachuse.devices.board.player import PlayingLine
from teachuse.devices.board.script import COMMANDS, parse_script
from teachuse.errors import BoardError, InputError
from teachuse.features.signals.bank import FilterBank
from teachuse.features.signals.events import Events
from teachuse.features.signals.events_finder import Finder
from teachuse.features.signals.events_sizing import _magnitude
from teachuse.features.signals.filters import Taps
from teachuse.interface.fixed import Format
from teachuse.interface.sensing import Description
from teachuse.interface.state import same_state
from teachuse.jobs import blank_events
from teachuse.jobs.record import Recorded, _as_csv, _as_wav
from teachuse.progress import Progress

pytestmark = pytest.mark.slow
PITCHES = {"0": 250, "1": 1_400, "2": 3_600}
TAUGHT, ASKED = (0, 1), (2, 3)


def word(label, take):
    """With silence around it, so that it is the same alone as in a stream."""
    sound = tone(48 + 8 * take, hertz=PITCHES[label] + 30 * take, peak=9_000 - 900 * take)
    return np.pad(sound, 40)


@pytest.fixture(scope="module")
def blank():
    """As `new --events` makes it, but with two bands and short frames."""
    bands = tuple(_magnitude(Taps(channel=0, weights=(1, sign)), 32) for sign in (1, -1))
    sample, code = Format(16, signed=True), Format(8, signed=True)
    frames = FilterBank(channels=1, sample=sample, window=16, hop=8, features=bands, code=Format(8))
    shape = {"loudness_bits": 1, "lag": 1, "steps": 1, "picks": 2}
    stage = Events(frames=frames, finder=Finder(ring=32, hang=3), code=code, **shape)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blank_events, "size_events", lambda *_, **__: stage)
        return teachuse.new("nearest", classes=3, slots=2, events=True, sample_rate=8_000)


@pytest.fixture(scope="module")
def built(blank, tmp_path_factory):
    folder = tmp_path_factory.mktemp("standalone")
    for label in PITCHES:
        for part, takes in (("taught", TAUGHT), ("asked", ASKED)):
            for take in takes:
                write_sound(folder / part / label / f"{take}.wav", word(label, take))
    blank.save(folder / "blank.json")
    teachuse.build(blank, folder / "fpga", board="icebreaker", sensor="i2s")
    return folder


@pytest.fixture
def here(built, tmp_path, monkeypatch):
    """A copy, whose flash is blank."""
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def lesson(*labels):
    return "".join(f"choose {n}\nhold teach\nplay taught/{n}\nrelease teach\n" for n in labels)


def follow(here, script, **options):
    (here / "script.txt").write_text(script)
    changes = []
    teachuse.emulate("fpga", script="script.txt", on_change=changes.append, **options)
    return [news for change in changes for news in change.news]


def pulled(on="bitstream:fpga"):
    return teachuse.pull("blank.json", on=on).state


def test_it_learns_from_buttons_loses_power_and_answers_as_the_model(here, blank, cli):
    (here / "script.txt").write_text(lesson(*PITCHES) + "wait saved\npower cut\n")
    printed = cli("emulate", "fpga", "--script", "script.txt", "--play", "asked").out
    model = teachuse.teach(blank, "taught").network
    expected = teachuse.predict(model, "asked")
    assert expected.labels[:, 0].tolist() == list("001122")
    before, after = printed.split("power cut")
    assert re.findall(r"taught (\d)", before) == list("001122")
    assert re.findall(r"answer (\S+) \((.+),", after) == list(zip("001122", expected.files))  # noqa: B905
    assert same_state(pulled(), model.state) and not same_state(model.state, blank.state)

    live = cli("predict", "blank.json", "--on", "bitstream:fpga@asked", "--scores").out
    model.save("model.json")
    from_files = cli("predict", "model.json", "asked", "--scores").out
    assert live.split() == [line.rsplit(",", 3)[0] for line in from_files.split()]


def test_forgetting_is_saved_and_a_power_cut_loses_only_what_was_not(here, blank):
    news = follow(here, lesson("1", "2") + "forget\nwait saved\n" + lesson("0") + "power cut")
    assert {"taught 0", "taught 1", "taught 2"} <= set(news)
    both = teachuse.teach(teachuse.teach(blank, "taught/1").network, "taught/2").network
    assert same_state(pulled(), teachuse.teach(both, forget="2").network.state)
    follow(here, "forget all")
    assert same_state(pulled(), teachuse.teach(both, forget_all=True).network.state)


def test_what_is_taught_is_saved_even_if_the_script_never_lets_go(here, blank):
    follow(here, "choose 2\nhold teach", play="taught/2")
    assert same_state(pulled(), teachuse.teach(blank, "taught/2").network.state)


def test_a_class_cannot_be_chosen_while_teaching(here):
    with pytest.raises(InputError, match="ignores choose while teach is held"):
        follow(here, "hold teach\nchoose 1\nplay taught/1")


def test_a_build_with_no_sensor_is_named(here, cli):
    file = here / "fpga" / "build.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"sensor": None, "model": None}))
    for command in (
        "emulate fpga --play asked",
        "predict blank.json --on bitstream:fpga@asked",
        "record --on bitstream:fpga@asked --seconds 1 -o a.wav",
    ):
        assert "build with --sensor" in cli(*command.split(), status=2).err
    assert "give the DATA" in cli("predict", "blank.json", status=2).err


def test_an_unplugged_sensor_is_shown_and_then_used_again(here):
    news = follow(here, lesson("1") + "wait saved\nunplug\nplug\nplay asked/1/2.wav")
    assert news[-4:] == ["the sensor is missing", "the sensor answers", "playing", "answer 1"]


def test_keys_teach_it_and_a_host_pulls_while_the_sensor_runs(here, blank):
    (keyboard, keys), ports, done = os.pipe(), Queue(), threading.Event()
    notes, news = Notes(), Queue()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            teachuse.emulate,
            "fpga",
            keyboard=keyboard,
            on_ready=ports.put,
            on_change=lambda change: news.put(change.news),
            until=done.is_set,
            progress=notes,
        )
        running.add_done_callback(lambda _: (news.put(["saved"]), ports.put("/absent")))
        try:
            os.write(keys, b"sing\nc\nt\nplay taught/1\nr\nwait 600\n")
            while "saved" not in news.get(timeout=60):
                pass
            state = pulled(f"serial:{ports.get()}")
        finally:
            done.set()
            running.result()
    os.close(keys), os.close(keyboard)
    assert same_state(state, teachuse.teach(blank, "taught/1").network.state)
    assert "'sing' is no command" in "".join(notes.said)


class Notes(Progress):
    def __init__(self, on_advance=lambda: None):
        self.said, self._on_advance = [], on_advance

    def note(self, text):
        self.said.append(text)

    def advance(self, *_, **__):
        self._on_advance()


def read_back(file, **options):
    table, sensor, (recording,), _ = fitted(file, **options)
    labels = table.columns[table.find("label")].as_written()[0] if "label" in table.names else []
    return recording.samples(), sensor.rate, list(labels)


@pytest.fixture
def noise(here):
    samples = np.random.default_rng(0).integers(-32_768, 32_768, (2_000, 1))
    samples[:2, 0] = -32_768, 32_767
    write_sound(here / "noise.wav", samples)
    return samples


NOISY = "bitstream:fpga@noise.wav"


@pytest.mark.parametrize("name", ["take.wav", "take.csv"])
def test_a_recording_reads_back_with_its_samples_rate_and_label(noise, cli, name):
    command = ["record", "--on", NOISY, "--seconds", 0.25, "-o", name, "--label", "sí, tú"]
    assert cli(*command, "--json").json["samples"] == len(noise)
    samples, *rest = read_back(name)
    assert np.array_equal(samples, noise) and rest == [8_000, ["sí, tú"]]
    assert "--force" in cli(*command, status=2).err


def test_train_takes_the_labels_of_recorded_sounds(tmp_path):
    for take in range(12):
        label = str(take % 2 * 2)
        done = Recorded(tmp_path, np.tile(word(label, take), 9)[:, None], ["x"], 8_000, (1,), label)
        (tmp_path / f"{take}.wav").write_bytes(_as_wav(done))
    table = teachuse.read_table(tmp_path)
    texts, which = table.columns[table.find("label")].as_written()
    assert [texts[n] for n in which] == [str(int(file[:-4]) % 2 * 2) for file in table.files]


@pytest.mark.parametrize(("bits", "scale"), [(24, 1), (16, 16), (24, 720), (16, 1 / 256)])
def test_wide_or_scaled_samples_read_back(tmp_path, bits, scale):
    samples = np.random.default_rng(0).integers(1 - 2 ** (bits - 1), 2 ** (bits - 1), (300, 2))
    done = Recorded(tmp_path, samples, ["ax", "ay"], 50, (scale, scale), None)
    for name, content in (("a.wav", _as_wav(done)), ("a.csv", _as_csv(done).encode())):
        (tmp_path / name).write_bytes(content)
        found, rate, _ = read_back(tmp_path / name, scale=scale)
        assert np.array_equal(found, samples) and rate == 50


@pytest.mark.parametrize("scales", [(1, 1, 1), (16, 16, 16), (1, 720.5, 1), (1e-9, 1e-9, 1e12)])
@pytest.mark.parametrize("name", ["ax", "x" * 200])
def test_a_board_tells_its_scales_even_if_its_names_do_not_fit(scales, name):
    told = Description(3, Format(16, signed=True), 50, 4_096, (name, "é", "z"), scales)
    heard = Description.from_bytes(told.to_bytes())
    assert heard.scales == scales and heard.names == (told.names if name == "ax" else ())


@pytest.fixture
def lines(monkeypatch):
    """Each virtual line that is listened to."""
    found, begin = [], PlayingLine.begin
    monkeypatch.setattr(PlayingLine, "begin", lambda line: (begin(line), found.append(line)))
    return found


def interrupt(line):
    raise KeyboardInterrupt


def dawdle(line):
    line.board.run(1_500_000)


@pytest.mark.parametrize(
    ("mishap", "error", "words"),
    [
        (interrupt, KeyboardInterrupt, None),
        (dawdle, BoardError, "lost samples.* has the first"),
        (lambda line: line.board.unplug(True), BoardError, "stopped answering.* has the first"),
    ],
)
def test_a_recording_that_is_cut_short_keeps_its_start(noise, lines, mishap, error, words):
    mishaps = [mishap]
    progress = Notes(lambda: mishaps and mishaps.pop()(lines[0]))
    with pytest.raises(error, match=words):
        teachuse.record("take.wav", seconds=0.25, on=NOISY, progress=progress)
    samples = read_back("take.wav")[0]
    assert 0 < len(samples) < len(noise) and np.array_equal(samples, noise[: len(samples)])


def test_a_sensor_that_is_never_there_is_named(here, monkeypatch):
    monkeypatch.setattr(PlayingLine, "begin", lambda line: None)
    for job in ("record", "listen"):
        monkeypatch.setattr(f"teachuse.jobs.{job}.FINDING_SECONDS", 0.005)
    with pytest.raises(BoardError, match=r"does not answer.*Nothing was recorded"):
        teachuse.record("take.wav", seconds=1, on="bitstream:fpga")
    notes = Notes()
    options = {"until": lambda: "missing" in "".join(notes.said), "progress": notes}
    assert list(teachuse.listen("blank.json", on="bitstream:fpga", **options)) == []
    assert not (here / "take.wav").exists()


@pytest.mark.parametrize("name", ["a b.wav", '"a b.wav"', "'a b.wav' ", r"a\ b.wav", "~/a b.wav"])
def test_a_script_takes_names_as_a_shell_writes_them(here, monkeypatch, name):
    monkeypatch.setenv("HOME", str(here))
    write_sound(here / "a b.wav", tone())
    choose, play = parse_script(
        f'choose "1"\nplay {name}', "s", teachuse.load("blank.json"), here, []
    )
    assert choose.keywords == {"number": 1}
    assert [recording.file for recording in play.keywords["recordings"]] == ["a b.wav"]


def test_a_file_that_does_not_suit_the_sensor_is_named(here, cli):
    write_sound(here / "slow.wav", tone(), 4_000)
    write_sound(here / "fast.wav", tone(), 16_000)
    write_sound(here / "three.wav", np.c_[tone(), tone(), tone()])
    write_log(here / "log.csv", ax=[1, 2], ay=[3, 4], az=[5, 6])
    for name, words in {
        "slow.wav": "4,000 Hz",
        "three.wav": "3 channels",
        "log.csv": "log",
    }.items():
        assert words in cli("emulate", "fpga", "--play", name, status=2).err
    assert "resampled to 8,000 Hz" in cli("emulate", "fpga", "--play", "fast.wav").err


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("# a remark\n\nshout", "line 3: 'shout' is no command"),
        ("hold on", "the buttons are choose, teach, forget"),
        ("choose 3", "no class '3'"),
        ("wait nan", "wait for 0 to"),
        ("play absent.wav", "line 1: .*absent.wav"),
        ("unplug\nplay a.wav", "line 2: the sensor is unplugged"),
    ],
)
def test_a_bad_script_is_refused(blank, tmp_path, script, words):
    with pytest.raises(InputError, match=words):
        parse_script(script, "script.txt", blank, tmp_path, [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o a.mp3 --seconds 1", ".wav or .csv"),
        ("-o a.wav --seconds 0", "above 0"),
        ("-o a.csv --seconds 1 --label =1+1", "read back"),
        ("-o a.wav --seconds 1 --on model", "not a board"),
    ],
)
def test_a_bad_recording_is_refused_before_a_board_is_opened(cli, arguments, words):
    assert words in cli("record", *arguments.split(), status=2).err


def test_the_manual_has_the_wiring_and_every_command():
    page = (ROOT / "docs/standalone.md").read_text("utf-8")
    drawn = {signal: place for place, signal in re.findall(r"(PMOD\w+ pin \d+|BTN\d) +(\w+)", page)}
    wiring = teachuse.sensors("icebreaker", "i2s")[0]["wiring"]["connections"]
    assert len(drawn) == 7 and drawn.items() <= {c["signal"]: c["place"] for c in wiring}.items()
    assert [name for name in COMMANDS.split(", ") if f"`{name}`" not in page] == []
