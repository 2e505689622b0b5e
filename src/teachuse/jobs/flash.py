"""`flash`: a built bitstream onto its board."""

import os
import re
import shutil
from pathlib import Path

from teachuse import tools
from teachuse.errors import BoardError, InputError, ToolError
from teachuse.files import PathLike
from teachuse.fpga.board import Board
from teachuse.fpga.boards import BOARDS
from teachuse.fpga.manifest import Manifest
from teachuse.link.advice import programmer_permission


def programmer(board: Board) -> list[str] | None:
    """The first of the board's that is installed, without its file. $ICEPROG and the like count."""
    for name, *arguments in board.programmers:
        if found := shutil.which(os.environ.get(name.upper(), name)):
            return [found, *arguments]
    return None


def flash(folder: PathLike) -> Path:
    """Write what `build` left in `folder` to the board's flash, and return that file's path."""
    built = Manifest.read(folder)
    file = built.flash_image or built.bitstream
    content = built.whole(file)
    if built.board not in BOARDS:
        raise InputError(f"{built.board} is your own platform; write {file} with its programmer")
    board, kept = BOARDS[built.board], f"The bitstream is kept in {built.bitstream}."
    if not (command := programmer(board)):
        names = [name for name, *_ in board.programmers]
        raise ToolError(
            f"no programmer found: the {board.title} needs {' or '.join(names)} on PATH. "
            f"To install it: {tools.how_to_install(names[0])}. {kept}"
        )
    try:
        with tools.scratch() as work:
            # Some programmers tell a file's format by its suffix.
            copy = work / built.bitstream.name
            copy.write_bytes(content)
            tools.run([*command, str(copy)], work)
    except ToolError as error:
        said, remedy = str(error), programmer_permission()
        if re.search(r"permission|access denied|ERROR_ACCESS|not permitted|-4 \(", said, re.I):
            cause = f"no permission to open the {board.title}. To get it, {remedy}."
        elif re.search(r"can't find|not found|no such device|unable to open|no port", said, re.I):
            # iceprog says the same of a board that it may not open.
            cause = (
                f"no {board.title} found. Plug it in with a USB cable that carries data. "
                f"If it is plugged in, you may lack permission: {remedy}."
            )
        else:
            cause = "the board was not programmed. Plug it in again and repeat."
        raise BoardError(f"{cause} {kept}\n{said}") from None
    return file
