"""The README's picture of the lab: python docs/pictures/lab.py. It needs Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

STEPS = 21  # far enough for the table to tell a story, and for the lines to slant
PICTURE = Path(__file__).with_suffix(".png")

command = [sys.executable, "-m", "teachuse", "lab", "--port", "0", "--no-browser"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as lab, sync_playwright() as web:
    try:
        browser = web.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 800})
        page.goto(lab.stdout.readline())
        page.wait_for_selector(".point")
        page.select_option("#device", "amaranth")
        for _ in range(STEPS):
            page.click("#step")
        expect(page.locator("#epoch")).to_have_text(str(STEPS // 4 + 1))
        expect(page.locator("#plane-wave")).to_have_css("opacity", "1", timeout=30_000)
        page.screenshot(path=PICTURE)
    finally:
        lab.terminate()
Image.open(PICTURE).convert("RGB").quantize(128).save(PICTURE, optimize=True)
