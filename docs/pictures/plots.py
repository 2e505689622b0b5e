"""Draws the pictures of docs/plots.md: python docs/pictures/plots.py"""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

import teachuse
from teachuse.nets.recipe import lesson_table
from teachuse.plots.picture import Picture

with TemporaryDirectory() as folder:
    table = Path(folder) / "and.csv"
    table.write_text(lesson_table("and"))
    subjects = {
        "and": teachuse.train(table, theta="0.2"),
        "circuit": teachuse.new("circuit", wiring="hot-cold"),
    }
for name, subject in subjects.items():
    picture = Image.open(io.BytesIO(Picture(subject).png(dpi=80)))
    picture.convert("RGB").quantize(64).save(Path(__file__).with_name(f"{name}.png"), optimize=True)
