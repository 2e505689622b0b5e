"""The page Your data."""

import io
import math
import random
import re
import zipfile

import openpyxl
from PIL import Image
from playwright.sync_api import expect

import teachuse
from teachuse.fpga.boards import BOARDS
from teachuse.fpga.fit import fitted_to
from teachuse.interface.state import same_state
from teachuse.lab.controls import OF_DATA


def downloaded(page, title):
    with page.expect_download() as download:
        page.click(f"#take >> text=Download the {title}")
    return download.value.path()


def test_work_outlasts_failures_cancels_and_a_reload_and_is_marked_when_old(tab, csv, tmp_path):
    page, markup = tab("data"), "<img src=x onerror=alert(1)>"
    rows = [(markup if n < 30 else "low", *(n + n * k % 7 for k in range(8))) for n in range(60)]
    page.set_input_files("#file", csv(rows, f"{markup},a,b,c,d,e,f,g,h", "numpy.py.csv"))
    page.select_option("#target", label=markup)
    page.select_option("#data-kind", "perceptron")
    page.click("#train")
    expect(page.locator(".matrix tbody th")).to_have_text([f"#1 {markup}", "#2 low"])
    assert page.locator("main img").count() == 0
    expect(page.locator("#page-data .stale:visible")).to_have_count(0)
    model = downloaded(page, "model")
    assert teachuse.show(model)["targets"] == {markup: [markup, "low"]}

    page.select_option("#board", "icestick")
    page.click("#take >> text=Make the Verilog")
    page.click("#train")  # which must not end that job
    page.click("#job-train button")
    expect(page.locator("#job-train [role=status]")).to_have_text("Cancelled.")
    expect(page.locator("#take-verilog")).to_contain_text("sized for the iCEstick")
    page.select_option("#board", "icebreaker")
    expect(page.locator("#take-verilog .stale")).to_contain_text("Made for the iCEstick")

    page.click("#recordings summary")
    page.fill("#page-data [name=hop]", "4")
    page.click("#train")
    expect(page.locator("#error")).to_have_text("“Hop” goes with “Window”")
    Image.new("L", (8, 8)).save(tmp_path / "seven.png")
    page.set_input_files("#file", tmp_path / "seven.png")
    expect(page.locator("#error")).to_contain_text("seven.png is one picture")

    page.reload()
    expect(page.locator("#results-stale")).to_contain_text("“Hop”")
    expect(page.locator("#page-data [name=hop]")).to_have_value("4")
    assert downloaded(page, "model").read_bytes() == model.read_bytes()
    design = teachuse.load(model).design
    folded = fitted_to(design, BOARDS["icestick"])
    assert folded.lane_count < design.lane_count
    verilog = zipfile.ZipFile(downloaded(page, "Verilog")).read("numpy_py.v").decode()
    assert re.search(rf"\[{folded.lane_count * design.x.bits - 1}:0\] +in_x", verilog)


def test_a_slow_upload_gives_way_to_a_workbook_of_fifty_classes(tab, csv):
    page, held, book, file = tab("data"), [], openpyxl.Workbook(), io.BytesIO()
    book.active.append(["a", "b"])
    book.active.append([1, 2])
    sheet = book.create_sheet("parts")
    sheet.append(["label", "x", "z"])
    for n in range(300):
        sheet.append(
            [f"a long name that they share, {n % 50}", n % 50 + n / 1000, n * 37 % 101 / 9]
        )
    book.save(file)
    page.route("**/uploads", lambda route: held.append(route), times=1)
    with page.expect_request("**/uploads"):
        page.set_input_files("#file", csv("a,y\n0,0\n1,1\n", name="slow.csv"))
    expect(page.locator("#job-read")).to_contain_text("Uploading")
    with page.expect_event("requestfailed"):
        page.set_input_files("#file", {"name": "b.xlsx", "mimeType": "", "buffer": file.getvalue()})
    held[0].abort()
    expect(page.locator("#file-about")).to_contain_text("b.xlsx: 300 rows")
    expect(page.locator("#sheet option")).to_have_text(["Automatic", "Sheet", "parts"])
    expect(page.locator("#target option:checked")).to_have_text("label")
    page.select_option("#data-kind", "nearest")
    page.click("#train")
    expect(page.locator(".classes tbody th")).to_have_count(50)
    assert len(set(page.locator(".classes tbody th").all_inner_texts())) == 50
    page.select_option("#sheet", "Sheet")
    expect(page.locator("#file-about")).to_contain_text("1 row of 2 columns")
    expect(page.locator("#results-stale")).to_contain_text("“Sheet”")


def test_a_folder_of_normal_recordings_trains_a_detector(tab, tmp_path):
    page, noise = tab("data"), random.Random(0)
    (folder := tmp_path / "pump").mkdir()
    for run in (1, 2, 3):
        samples = (round(90 * math.sin(n) + noise.gauss(0, 9)) for n in range(400))
        (folder / f"run{run}.csv").write_text("\n".join(["shake", *map(str, samples)]))
    page.set_input_files("#folder", folder)
    expect(page.locator("#file-about")).to_contain_text("pump: 1,200 rows")
    page.click("#recordings summary")
    page.check("#novelty")
    for name, value in {"window": "0.2s", "sample_rate": "fast", "false_alarms": "0.05"}.items():
        page.fill(f"#page-data [name={name}]", value)
    page.click("#train")
    expect(page.locator("#error")).to_contain_text("“Sample rate” is 'fast'")
    page.fill("#page-data [name=sample_rate]", "100")
    page.press("#train", "Enter")
    expect(page.locator("#results .figures")).to_contain_text("validation: false alarms")
    expect(page.locator("#results-stale")).to_be_hidden()
    network = teachuse.load(downloaded(page, "model"))
    assert (network.design.kind, network.encoder.front_end.stage.window) == ("detector", 20)


def test_every_control_that_advice_names_is_on_the_page(tab):
    page = tab("data")
    for name, title in OF_DATA.items():
        control = page.locator("#device" if name == "on" else f"#page-data [name={name}]")
        assert control.evaluate("node => node.labels[0].textContent").strip().startswith(title)


def test_a_duplicated_tab_has_the_file_and_the_model_and_replaces_neither(tab, duplicate, csv):
    page = tab("data")
    page.set_input_files("#file", csv("a,b,y\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n", name="and.csv"))
    page.click("#train")
    model, twin = downloaded(page, "model").read_text(), duplicate(page)
    assert downloaded(twin, "model").read_text() == model
    twin.select_option("#data-kind", "tlu")
    twin.click("#train")
    expect(twin.locator("#results-stale")).to_have_text("")
    assert teachuse.load(downloaded(twin, "model")).design.kind == "tlu"
    page.reload()
    assert downloaded(page, "model").read_text() == model


def test_the_settings_for_a_core_in_the_field_reach_the_model(tab, csv):
    page, noise = tab("data"), random.Random(0)
    rows = [(round(n // 300 + noise.gauss(0, 0.2), 3), "ab"[n // 300]) for n in range(600)]
    page.set_input_files("#file", log := csv(rows, "tilt,label"))
    expect(page.locator("#file-about")).to_contain_text("600 rows")
    page.click("#recordings summary")
    page.click("#page-data >> text=More settings")
    settings = {"window": 10, "counts_per_unit": 500, "spare_classes": 2, "reject": 0.05}
    for name, value in settings.items():
        page.fill(f"#page-data [name={name}]", str(value))
    page.select_option("#page-data [name=prefer]", "size")
    page.click("#train")
    network = teachuse.load(downloaded(page, "model"))
    assert network.encoder.front_end.sensor.scales == (500,)
    assert network.encoder.class_targets[0].spare == 2
    own = teachuse.train(log, board="icebreaker", prefer="size", **settings).network
    assert network.design == own.design and same_state(network.state, own.state)
