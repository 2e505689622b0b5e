"""The page Plane."""

import re
from fractions import Fraction
from math import floor

import pytest
from playwright.sync_api import expect

from teachuse.errors import ToolError
from teachuse.lab.patterns import Patterns
from teachuse.lab.plane import PlaneScene
from teachuse.lab.signals import Signals
from teachuse.lab.views import thinned
from teachuse.lab.workbench import Devices


def weights(page):
    return page.locator("#words .value")


def test_and_is_learned_as_in_the_textbook_and_tabs_keep_apart(tab):
    page, other = tab("plane"), tab("plane")
    page.click("#step")
    expect(weights(page)).to_have_text(["1", "1", "1"])
    expect(page.locator("#plane-wave .datum")).to_have_text(["1,1", "0"])
    other.click("text=XOR")
    other.select_option("#speed", "epoch")
    other.click("#play")
    page.select_option("#speed", "epoch")
    page.click("#play")
    expect(page.locator("#verdict")).to_have_text("All 4 points are right.")
    expect(page.locator("#play")).to_contain_text("Play")
    expect(weights(page)).to_have_text(["2", "3", "-4"])
    expect(page.locator("#words .bits").last).to_have_text("11111100")
    expect(page.locator("#epochs tbody tr")).to_have_count(10)
    page.fill("#rate", "2")
    page.click("#play")
    expect(weights(page)).not_to_have_text(["2", "3", "-4"])
    expect(page.locator("#play")).to_contain_text("Play")
    expect(other.locator("#verdict")).to_contain_text("no straight line")
    expect(other.locator(".ring")).to_have_count(4)
    other.select_option("#kind", "mlp")
    other.click("#play")
    expect(other.locator("#verdict")).to_have_text("All 4 points are right.")


def test_the_keyboard_alone_works_on_a_narrow_window(tab):
    page = tab("plane")
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_text("Empty").press("Enter")
    expect(page.locator(".point")).to_have_count(0)
    for key in ("1", *["ArrowLeft"] * 6, "0"):
        page.locator("#plane").press(key)
    expect(page.locator(".point")).to_have_count(2)
    page.locator("#step").press("Enter")
    for name, typed, why in (("weight_bits", "1", "“Weight bits” is 1"), ("rate", "x", "a number")):
        page.locator(f"#{name}").fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator("#error")).to_contain_text(why)
        expect(page.locator(f"#{name}")).not_to_have_value(typed)
        expect(page.locator("#epoch")).to_have_text("1")
    page.locator("#play").press("Enter")
    expect(page.locator("#verdict")).to_have_text("All 2 points are right.")
    step, result = (page.locator(part).bounding_box() for part in ("#step", "#last-step"))
    assert abs(result["y"] - step["y"]) < 300
    for link in page.locator("nav a").all():
        link.press("Enter")
        expect(link).to_have_attribute("aria-current", "page")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("on", ["amaranth", "icarus", "compiled", "virtual"])
def test_every_device_gives_the_model_s_numbers(bench, on):
    frames = []
    for device in ("model", on):
        act = bench("plane")
        act("start", on=device)
        frames.append([act("step") for _ in range(6)][-1])
    assert frames[1].pop("on") == on
    assert [frames[0][key] for key in ("words", "epochs")] == [
        frames[1]["words"],
        frames[1]["epochs"],
    ]


@pytest.mark.parametrize("kind", ["tan", "ntuple", "mlp"])
def test_the_spiral_is_learned(bench, kind):
    act = bench("plane")
    act("start", kind=kind, preset="spiral")
    assert any(act("step", count=2_400)["verdict"].startswith("All") for _ in range(300))


def test_the_curve_ends_on_the_last_whole_epoch(bench):
    act = bench("plane")
    act("start", preset="xor")
    assert [act("step")["curve"] for _ in range(6)] == [[]] * 3 + [[4]] * 3
    assert thinned(list(range(402)), 200)[::199] == [0, 401]


def test_other_points_start_a_new_table_and_keep_the_weights(bench):
    act = bench("plane")
    act("start")
    before, after = act("step"), act("place", u=0.75, v=0.75, label=1)
    assert before["epochs"] and before["step"]
    assert (after["epochs"], after["step"], after["words"]) == ([], None, before["words"])


@pytest.mark.parametrize(("kind", "is_signed"), [("perceptron", True), ("tlu", False)])
def test_the_rule_says_when_a_no_is_written_as_minus_one(bench, kind, is_signed):
    act = bench("plane")
    act("start", kind=kind)
    act("step")
    frame = act("step")
    assert (frame["step"]["target"] == "-1") == ("textbooks" in frame["rule"][-1]) == is_signed


def test_no_slip_loses_work(tab):
    page = tab("plane")
    page.fill("#rate", "0.5")
    page.click("#step")

    def is_kept():
        expect(page.locator("[data-preset=and]")).to_have_attribute("aria-pressed", "true")
        expect(weights(page)).to_have_text(["0.5"] * 3)
        expect(page.locator("#rate")).to_have_value("0.5")
        expect(page.locator(".point")).to_have_count(4)

    def click_at(u, v):
        field = page.locator("#field").bounding_box()
        page.mouse.click(field["x"] + u * field["width"], field["y"] + (1 - v) * field["height"])

    is_kept()
    for key in ({"key": " "}, {"key": "0", "ctrlKey": True}):
        page.locator("#plane").dispatch_event("keydown", key)
    click_at(0.8, 0.78)
    expect(page.locator("#note")).to_contain_text("just missed")
    is_kept()
    for slip in (lambda: click_at(0.5, 0.5), lambda: page.click("#reset")):
        slip()
        expect(weights(page)).to_have_text(["0"] * 3)
        expect(page.locator("#rate")).to_have_value("0.5")
        page.click("#undo button")
        is_kept()
    page.select_option("#device", "serial")
    expect(page.locator("#error")).to_be_visible()
    expect(page.locator("#device")).to_have_value("model")
    page.click("text=Blobs")
    page.select_option("#kind", "tan")
    page.click("[data-preset=and]")
    page.select_option("#kind", "perceptron")
    is_kept()
    page.click("#theme")
    page.reload()
    is_kept()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")

    page.click("text=Empty")
    for key in ("Enter", "ArrowRight", "Enter"):
        page.locator("#plane").press(key)
    expect(page.locator(".point")).to_have_count(2)
    page.click("[data-preset=and]")
    is_kept()
    page.click("text=Yours")
    expect(page.locator(".point")).to_have_count(2)


def test_typing_outlasts_a_slow_device_and_pause_pauses(tab):
    page, held = tab("plane"), []
    page.click("#step")
    page.route("**/start", lambda route: held.append(route), times=1)
    with page.expect_request("**/start"):
        page.select_option("#device", "amaranth")
    page.fill("#rate", "3")
    expect(page.locator("#busy")).to_be_visible()
    held[0].continue_()
    expect(page.locator("#plane-source")).to_contain_text("amaranth")
    expect(weights(page)).to_have_text(["1"] * 3)
    expect(page.locator("#rate")).to_have_value("3")
    page.press("#rate", "Enter")
    page.click("#play")
    expect(weights(page)).not_to_have_text(["1"] * 3)
    page.fill("#theta", "x")
    page.press("#theta", "Enter")
    expect(page.locator("#epoch")).to_have_text(re.compile("[2-9]"))
    expect(page.locator("#error")).to_contain_text("“θ” is 'x'")
    page.fill("#rate", "2")
    page.click("#play")
    expect(page.locator("#plane-rule")).to_contain_text("weights += 2·x")
    expect(page.locator("#play")).to_contain_text("Play")


def test_the_whole_table_of_and_fits_and_is_explained(tab):
    page = tab("plane")
    page.select_option("#speed", "fast")
    page.click("#play")
    expect(page.locator("#verdict")).to_have_text("All 4 points are right.")
    expect(page.locator("#epoch-legend")).to_contain_text("net → answer")
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator("#epochs").evaluate("box => box.scrollWidth <= box.clientWidth")


def numbers(text):
    return [Fraction(number) for number in re.findall(r"-?[0-9./]+", text)]


@pytest.mark.parametrize(
    ("kind", "rate"),
    [("adaline", "1/16"), ("adaline", "0.5"), ("perceptron", "0.5"), ("tlu", "1/3")],
)
def test_a_check_by_hand_comes_out(bench, kind, rate):
    act = bench("plane")
    frame = act("start", preset="blobs", kind=kind, rate=rate)
    rule, after = " ".join(frame["rule"]), [0, 0, 0]
    gains = re.search(r"(?:adds|\+=) (\S+?)·.*?(?:and|\+=) ([0-9./]*\d)", rule).groups()
    gain, bias_gain = map(Fraction, gains)
    assert gain == Fraction(rate)

    def rounded(value):
        unit = int(re.search(r"multiple of 1/(\d+)", rule)[1])
        return Fraction(floor(value * unit + Fraction(1, 2)), unit)

    for _ in range(12):
        before, frame = after, act("step")
        step, after = frame["step"], [Fraction(word["value"]) for word in frame["words"]]
        x, net = [*numbers(step["x"]), 1], Fraction(step["net"])
        assert net == sum(w * each for w, each in zip(before, x, strict=True))
        assert numbers(step["sum"]) == [before[0], x[0], before[1], x[1], before[2]]
        assert numbers(frame["epochs"][-1][-1]) == after
        sign = 1 if step["target"] == "1" else -1
        if kind == "adaline":
            moves = [rounded(gain * (sign - rounded(net)) * each) for each in x]
        else:
            moves = [sign * step["changed"] * by for by in (gain * x[0], gain * x[1], bias_gain)]
        assert after == [w + move for w, move in zip(before, moves, strict=True)]
    assert any(after)


def test_a_double_click_beside_the_corners_gives_the_net_back(bench):
    act = bench("plane")
    act("start")
    taught = act("step")["words"]
    assert act("place", u=0.5, v=0.5, label=1)["words"] != taught
    assert act("place", u=0.5, v=0.5, label=1)["words"] == taught


def test_the_virtual_board_says_that_it_needs_a_compiler(monkeypatch):
    monkeypatch.setattr("teachuse.devices.simulators.compiled.tools.find_compiler", lambda: None)
    scene = PlaneScene(Devices([]))
    scene.act("start", b"")
    taught = scene.act("step", b"")
    with pytest.raises(ToolError, match=r"virtual board .* no C\+\+ compiler"):
        scene.act("start", b'{"on": "virtual"}')
    assert scene.act("show", b"") == taught


def test_a_duplicated_tab_goes_on_from_a_copy_and_a_reloaded_one_from_its_own(tab, duplicate):
    page = tab("plane")
    page.click("#step")
    expect(weights(page)).to_have_text(["1", "1", "1"])
    twin, own = duplicate(page), page.get_attribute("#plane-model", "href")
    expect(weights(twin)).to_have_text(["1", "1", "1"])
    twin.click("#step")
    expect(weights(twin)).to_have_text(["0", "1", "0"])
    page.reload()
    expect(weights(page)).to_have_text(["1", "1", "1"])
    assert page.get_attribute("#plane-model", "href") == own


@pytest.mark.parametrize(
    ("bench", "action", "body"),
    [
        (PlaneScene, "step", b'{"count": 3}'),
        (Patterns, "start", b'{"scene": "hopfield"}'),
        (Signals, "name", b'{"name": "yes"}'),
    ],
)
def test_a_duplicated_bench_is_alike_and_shares_nothing(bench, action, body):
    first = bench(Devices([]))
    first.act("show", b"")
    twin, model = first.duplicate(), first.model_file()
    before = first.act("show", b"")
    assert twin.act("show", b"") == before
    twin.act(action, body)
    assert twin.model_file() != model
    assert (first.model_file(), first.act("show", b"")) == (model, before)
