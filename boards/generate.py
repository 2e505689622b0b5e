"""Builds the demos for each board, and writes their figures into its page."""

import re
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import teachuse
from teachuse.fpga.boards import BOARDS


def figures(board: str) -> str:
    lines = [
        "| Demo | Logic cells | In the core | Block RAMs | Clock | Good to |",
        "|---" * 6 + "|",
    ]
    for name in ("and", "tan"):
        with TemporaryDirectory() as folder:
            built = teachuse.demo(name, folder, board=board).build.to_dict()
        lines.append(
            f"| `{name}` | {built['logic_cells']} | {built['core_cells']} | {built['block_rams']} "
            f"| {built['clock_mhz']:g} MHz | {built['fmax_mhz']:.0f} MHz |"
        )
    yosys, nextpnr = (
        ".".join(version(f"yowasp-{t}").split(".")[:2]) for t in ("yosys", "nextpnr-ice40")
    )
    return "\n".join(
        [*lines, "", f"Routed by `make boards`, with Yosys {yosys} and nextpnr {nextpnr}."]
    )


if __name__ == "__main__":
    for board in BOARDS:
        page = Path(__file__).parent / f"{board}.md"
        generated = f"<!-- figures -->\n{figures(board)}\n<!-- end -->"
        text = re.sub(r"(?s)<!-- figures -->.*<!-- end -->", generated, page.read_text("utf-8"))
        page.write_text(text, "utf-8")
