"""`flash`: a built bitstream onto its board."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from teachuse import tools
from teachuse.errors import BoardError, InputError, ToolError
from teachuse.files import PathLike
from teachuse.fpga.boards import Board, find_board

MANIFEST = "build.json"

_PERMISSION = {
    "linux": (
        'put the line ATTRS{idVendor}=="0403", ATTRS{idProduct}=="6010", TAG+="uaccess" in '
        "/etc/udev/rules.d/53-ftdi.rules, then plug the board in again"
    ),
    "darwin": "close any other program that has the board open, then plug it in again",
    "win32": "give the board's interface 0 the libusbK driver, with Zadig",
}


def programmer(board: Board) -> list[str] | None:
    """The command, without its file: $ICEPROG or iceprog, or else openFPGALoader."""
    if found := shutil.which(os.environ.get("ICEPROG", "iceprog")):
        return [found]
    if found := shutil.which("openFPGALoader"):
        return [found, "-b", board.openfpgaloader]
    return None


def flash(folder: PathLike) -> Path:
    """Write the bitstream that `build` left in `folder`, and return its path."""
    manifest = Path(folder) / MANIFEST
    try:
        built = json.loads(manifest.read_bytes())
        board, bitstream = (
            find_board(built["board"]),
            manifest.parent / Path(built["bitstream"]).name,
        )
        bitstream.stat()
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{folder} holds no finished build; give the folder that `teachuse build` or "
            "`teachuse demo` wrote"
        ) from None
    kept = f"The bitstream is kept in {bitstream}."
    if not (command := programmer(board)):
        raise ToolError(
            "no programmer found: neither iceprog nor openFPGALoader is on PATH. "
            f"To install one: {tools.how_to_install('iceprog')}. {kept}"
        )
    try:
        tools.run([*command, str(bitstream.resolve())], bitstream.parent)
    except ToolError as error:
        said, remedy = str(error), _PERMISSION.get(sys.platform, _PERMISSION["linux"])
        if re.search(r"permission|access denied|ERROR_ACCESS|not permitted|-4 \(", said, re.I):
            cause = f"no permission to open the {board.title}. To get it, {remedy}."
        elif re.search(r"can't find|not found|no such device|unable to open", said, re.I):
            # iceprog says the same of a board that it may not open.
            cause = (
                f"no {board.title} found. Plug it in with a USB cable that carries data. "
                f"If it is plugged in, you may lack permission: {remedy}."
            )
        else:
            cause = "the board was not programmed. Plug it in again and repeat."
        raise BoardError(f"{cause} {kept}\n{said}") from None
    return bitstream
