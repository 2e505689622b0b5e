"""Writing results so that a failure or an interruption leaves earlier files whole."""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path

from teachuse.errors import InputError

PathLike = str | os.PathLike[str]


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file beside its place first, then move them all in."""
    drafts = {path: path.parent / f".{uuid.uuid4().hex}.part" for path in contents}
    path = None
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Choose another place.") from error
    finally:
        for draft in drafts.values():
            if draft.is_file():
                draft.unlink()


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error


def check_output(output: Path, *inputs: PathLike | None, folder: bool = False) -> None:
    """Refuse, before any long work, an output that cannot be written or would destroy an input."""
    if output.exists():
        if output.is_dir() != folder:
            has, needs = ("file", "folder") if folder else ("folder", "file")
            raise InputError(f"{output} is a {has}; give -o the name of a {needs}.")
        if any(source and Path(source).exists() and output.samefile(source) for source in inputs):
            raise InputError(f"{output} is also an input and would be overwritten; change -o.")
    nearest = next(p for p in (output, *output.absolute().parents) if p.exists() and p != output)
    if not nearest.is_dir():
        raise InputError(f"cannot write {output}: {nearest} is not a folder. Change -o.")
