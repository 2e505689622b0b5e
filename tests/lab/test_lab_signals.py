"""The page Signals, with a WAV file as the microphone."""

import base64
import json
import shutil
import wave
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

import teachuse
from teachuse.devices import open_device
from teachuse.errors import BoardError
from teachuse.interface.state import same_state
from teachuse.lab import signal_words
from teachuse.lab.signal_events import Listener, present
from teachuse.lab.signal_folders import classes_of
from teachuse.lab.signals import Signals
from teachuse.lab.workbench import Devices

RATE = 8_000
GLIDES = {"up": (400, 1_600), "down": (2_600, 900), "hum": (250, 260)}
MARKUP = "<img src=x>"


def word(name, take=0):
    random = np.random.default_rng(take)
    hertz = np.linspace(*GLIDES[name], random.integers(2_200, 2_600)) * random.uniform(0.97, 1.03)
    tone = 9_000 * np.hanning(len(hertz)) * np.sin(2 * np.pi * np.cumsum(hertz) / RATE)
    sound = np.r_[np.zeros(1_200), tone, np.zeros(2_400)]
    return (sound + random.normal(0, 15, len(sound))).astype(np.int16)


def saved(path, sound):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(sound.tobytes())
    return path


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for name in GLIDES:
        saved(folder / f"{name}.wav", word(name, 9))
        for take in range(3 * (name != "hum")):
            saved(folder / "words" / name / f"{take}.wav", word(name, take))
    saved(folder / "words" / "silence" / "0.wav", np.zeros(4_000, np.int16))
    saved(folder / "microphone.wav", np.concatenate([word("hum", take) for take in range(8)]))
    return folder


@pytest.fixture(scope="module")
def browser(browser, clips):
    """One whose microphone hums."""
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={clips / 'microphone.wav'}",
        "--deny-permission-prompts",
    ]
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    return browser.browser_type.launch(executable_path=program, args=flags)


def row(page, name):
    return page.get_by_role("group", name=name, exact=True)


def tried(page, clip):
    heard = page.get_attribute("#signals-answer", "data-heard")
    page.set_input_files("#signals-try", clip)
    expect(page.locator("#signals-answer")).not_to_have_attribute("data-heard", heard)
    return page.inner_text("#signals-answer"), int(page.inner_text("#signals-confidence + span"))


def downloaded(page, title, path):
    with page.expect_download() as download:
        page.locator("#page-signals").get_by_text(f"Download the {title}").click()
    download.value.save_as(path)
    return path


@pytest.mark.parametrize(
    "wanted",
    [
        {"w/yes_1.wav": "yes", "w/yes_2.flac": "yes", "w/no_1.wav": "no", "w/._no_1.wav": None},
        {"w/yes/ann/1.wav": "yes", "w/no/ann/1.wav": "no", "w/notes.txt": None, "a.wav": None},
        {"w/train/yes/1.wav": "yes", "w/train/no/1.wav": "no", "w/test/no/1.wav": None},
        {"yes/Recording (1).wav": "yes", "yes/Recording (2).wav": "yes"},
        {"yes/1.wav": "yes", "yes/2.wav": "yes", "yes/3.wav": "yes"},
        {"yes/1.wav": "yes", "no/1.wav": "no"},
        {"w/notes.txt": None},
    ],
)
def test_a_folder_names_its_classes_as_on_the_command_line(wanted):
    assert classes_of(list(wanted)) == {file: name for file, name in wanted.items() if name}


def test_words_are_taught_by_folder_and_by_voice_and_nothing_loses_them(tab, clips, tmp_path):
    page, answer = tab("signals"), "#signals-answer"
    page.click("#signals-listen")
    expect(page.locator("#signals-refused")).to_contain_text("The microphone was refused")
    page.set_input_files("#signals-folder", clips / "words")
    expect(page.locator("#signals-sent")).to_contain_text("Taught 6 recordings. No word was found")
    expect(page.locator(".word .takes")).to_have_text(["3 takes"] * 2)

    page.context.grant_permissions(["microphone"])
    page.fill("#signals-name", MARKUP)
    page.keyboard.press("Enter")
    expect(row(page, MARKUP).locator(".teach")).to_be_focused()
    page.keyboard.down("Space")
    page.wait_for_function(
        "() => parseInt([...document.querySelectorAll('.takes')][2].innerText) > 2"
    )
    page.keyboard.up("Space")
    expect(page.locator(answer)).to_have_text(MARKUP)
    page.click("#signals-listen")
    assert page.locator("main img").count() == 0

    row(page, "up").get_by_text("Forget").click()
    row(page, MARKUP).get_by_label("Name").fill("hum")
    page.keyboard.press("Enter")
    expect(row(page, "hum")).to_be_visible()  # and so every earlier reply has come
    assert tried(page, clips / "up.wav")[0] != "up"
    page.click("#undo button")
    expect(row(page, "up")).to_contain_text("3 takes")
    page.reload()
    expect(page.locator(".word")).to_have_count(3)
    shown = [tried(page, clips / f"{name}.wav") for name in GLIDES]
    assert [name for name, _ in shown] == list(GLIDES)

    model = downloaded(page, "model", tmp_path / "words.json")
    network = teachuse.load(model)
    for name, confidence in shown:
        codes = network.samples(network.encoder.read(clips / f"{name}.wav")).x
        given = network.design.model(network.state).use(codes)
        assert (network.encoder.labels[given.y.item()], given.net.item()) == (name, confidence)

    page.locator("#signals-verilog .make").click()
    assert "words.v" in zipfile.ZipFile(downloaded(page, "Verilog", tmp_path / "v.zip")).namelist()
    expect(page.locator("#signals-wiring")).to_contain_text("PMOD1A")
    expect(page.locator("#signals-verilog .outdated")).to_be_empty()
    page.locator("#signals-level").press("End")
    assert tried(page, clips / "up.wav")[0] == "None of these"
    for what in ("model", "verilog"):
        expect(page.locator(f"#signals-{what} .outdated")).to_contain_text("Out of date")
    page.select_option("#signals-board", "icestick")
    expect(page.locator("#signals-fit")).to_contain_text("does not fit the iCEstick")
    expect(page.locator("#signals-bitstream .make")).to_be_disabled()


@pytest.fixture
def signals(ask):
    name = ask("/api/signals", {})["name"]

    def act(action, status=200, **body):
        return ask(f"/api/signals/{name}/{action}", body, status)

    act("show")
    return act


def test_novelty_tells_a_stranger_from_a_lone_class_and_bad_input_loses_nothing(signals):
    def heard(name, take, teach=None):
        return signals("hear", samples=word(name, take).tolist(), teach=teach)["answers"][0]

    signals("name", name="up")
    for take in range(4):
        heard("up", take, teach=0)
    same, other = heard("up", 7), heard("down", 7)
    assert (same["name"], other["name"]) == ("up", "up")
    assert same["novelty"] < 3 < other["novelty"]

    before = signals("show")["version"]
    for name, why in ((" UP", "already a class"), ("?", "missing label"), (" ", "a name of")):
        assert why in signals("name", 400, name=name)["error"]
    text = base64.b64encode(b"a,b\n1,2\n").decode()
    assert "notes.wav" in signals("clip", 400, file="notes.wav", content=text, teach="new")["error"]
    signals("start", 400, on="nothing")
    assert signals("start", on="model")["version"] == before
    signals("name", name="spare")
    signals("forget", number=0)
    signals("forget", number=1)
    assert signals("undo")["undo"] == "Forgot “up”."
    assert [c["takes"] for c in signals("undo")["classes"]] == [0, 4]
    for number in range(8):
        signals("name", name=str(number))
    assert "room for 10" in signals("name", 400, name="more")["error"]


def test_blocks_give_the_whole_stream_s_events_and_a_device_with_a_front_end_agrees():
    stage, network = signal_words.front_end()[0], signal_words.blank()
    sound = np.concatenate([word(name) for name in GLIDES]).astype(np.int32)[:, None]
    listener, events = Listener(stage), []
    for start in range(0, len(sound), 160):  # Teach is let go before the first event is over
        events += listener.hear(sound[start : start + 160], 4 if start < 3_400 else -1)[1]
    assert [event.held for event in events] == [4, -1, -1]
    assert np.array_equal([event.codes for event in events], stage.spans([sound]).codes)

    board = open_device("model", network.design, network.state, stage)
    (codes, _), *later = (present(board, stage, event) for event in events)
    assert [answer.y.item() for _, answer in later] == [4, 4]
    expected = signal_words.taught({4: signal_words.Word("up", [codes])}, 0)
    assert same_state(board.read_state(), expected.state)


def test_a_word_is_taught_once_though_the_board_is_lost_as_it_ends(monkeypatch):
    def pulled(samples):
        raise BoardError("the cable is out")

    bench, sound = Signals(Devices([])), word("up").tolist()
    bench.act("show", b"")
    bench.act("name", b'{"name": "up"}')
    bench.on = "serial"
    monkeypatch.setattr(bench.device, "run", pulled)
    for part in (sound[:-2_000], sound[-2_000:]):
        frame = bench.act("hear", json.dumps({"samples": part, "teach": 0}).encode())
    assert (frame["on"], frame["classes"][0]["takes"]) == ("model", 1)


def test_a_smaller_board_is_taught_the_same_words_behind_the_same_front_end():
    stage = signal_words.front_end()[0]
    codes = [stage.one_of([word(name)[:, None]]).codes[0] for name in GLIDES]
    words = {n: signal_words.Word(name, [codes[n]]) for n, name in enumerate(GLIDES)}
    small = signal_words.taught(words, 0, "tangnano9k")
    assert small.design.slots < signal_words.blank().design.slots
    assert small.encoder.front_end.stage.parameters() == stage.parameters()
    assert small.design.model(small.state).use(codes).y.ravel().tolist() == [0, 1, 2]
