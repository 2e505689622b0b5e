"""Writing results so that a failure or an interruption leaves earlier files whole."""

import errno
import os
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from teachuse.errors import InputError

PathLike = str | os.PathLike[str]

ABANDONED_SECONDS = 600  # a draft lives only while it is written


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file beside its place first, then move them all in, in the order given.

    A file keeps its permissions, a link is written through, and a pipe or device is written to.
    """
    moves: dict[Path, tuple[Path, Path]] = {}
    path = None
    try:
        for folder in {_place(path).parent for path in contents}:
            for draft in older_than(ABANDONED_SECONDS, folder, ".teachuse-*.part"):
                _remove(draft)
        for path, content in contents.items():
            data, place = content.encode() if isinstance(content, str) else content, _place(path)
            if _is_stream(path):
                path.write_bytes(data)
            else:
                moves[path] = place.parent / f".teachuse-{uuid.uuid4().hex}.part", place
                _write_draft(*moves[path], data)
        try:
            for path in moves:
                Path.replace(*moves[path])
        except KeyboardInterrupt:  # too late to stop: some files are new already
            for draft, place in moves.values():
                with suppress(FileNotFoundError):
                    draft.replace(place)
            raise
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        for draft, _ in moves.values():
            _remove(draft)


def _write_draft(draft: Path, place: Path, data: bytes) -> None:
    _check_replaceable(place)
    place.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("wb") as file:
        with suppress(OSError):  # there is no earlier file, or the disk knows no permissions
            shutil.copymode(place, draft)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _place(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _remove(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()


def _check_replaceable(place: Path) -> None:
    """Moving a draft in would ignore a file's protection, and fail too late on a folder."""
    if place.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if place.exists() and not os.access(place, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")


def _unwritable(path: Path | None, error: OSError) -> InputError:
    step = "Free some space, or choose" if error.errno == errno.ENOSPC else "Choose"
    return InputError(f"cannot write {path}: {error.strerror}. {step} another place.")


def older_than(seconds: float, folder: Path, pattern: str) -> Iterator[Path]:
    with suppress(OSError):
        for path in folder.glob(pattern):
            with suppress(FileNotFoundError):  # its owner may have just finished
                if path.lstat().st_mtime < time.time() - seconds:
                    yield path


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error


def paths_among(*inputs: object) -> list[Path]:
    """A job's inputs may also be tables or networks in memory."""
    return [Path(given) for given in inputs if isinstance(given, str | os.PathLike)]


def check_output(output: Path, *inputs: object, folder: bool = False) -> None:
    """Refuse, before any long work, an output that cannot be written or would destroy an input."""
    if output.exists():
        if output.is_dir() != folder:
            has, needs = ("file", "folder") if folder else ("folder", "file")
            raise InputError(f"{output} is a {has}; give -o the name of a {needs}.")
        if any(source.exists() and output.samefile(source) for source in paths_among(*inputs)):
            raise InputError(f"{output} is also an input and would be overwritten; change -o.")
    if _is_stream(output):
        return
    place = _place(output)
    nearest = next(p for p in (place if folder else place.parent, *place.parents) if p.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot write {output}: {nearest} is not a folder. Change -o.")
    for needed in (nearest, place):
        if needed.exists() and not os.access(needed, os.W_OK):
            raise InputError(f"cannot write {output}: {needed} is read-only. Change -o.")
