"""WAV and FLAC files. Only the header is read until the samples are asked for."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

import numpy as np

from teachuse.errors import InputError, NoRowsError
from teachuse.interface.fixed import Floats
from teachuse.tables.clip import FILE, Clip
from teachuse.tables.readers.source import Options, Source
from teachuse.tables.table import Column, Table

if TYPE_CHECKING:
    from soundfile import SoundFile

FULL_SCALE = 1 << 15
LABEL_TAG = "label: "  # `record` begins a file's comment so
_NAME = re.compile(r"(?i).*\.(wav|flac)(\.gz)?")
_MAGIC = re.compile(rb"(RIF[FX]|RF64)....WAVE|fLaC", re.DOTALL)
_SHALLOW = ("PCM_U8", "PCM_S8", "PCM_16", "ULAW", "ALAW")
# libsndfile reads what there is of a cut-off file, and says so only in its log.
_CUT_OFF = re.compile(r"^data : (\d+) \(should be \d+\)", re.MULTILINE)
_STREAMED = 0x7FFF_0000  # a recorder that cannot seek back states about 2 or 4 GiB


def is_sound(path: PurePath) -> bool:
    return bool(_NAME.fullmatch(path.name))


def recognises(source: Source) -> bool:
    return is_sound(source.path) or bool(_MAGIC.match(source.head))


def read(source: Source, options: Options) -> Table:
    path, notes = source.path, []
    if not source.head:
        raise NoRowsError(f"{path} is empty")
    content = _in_memory(source)
    with _opened(path, content) as file:
        samples = partial(_samples, path, content)
        label = file.comment.removeprefix(LABEL_TAG) if file.comment.startswith(LABEL_TAG) else None
        is_shallow = file.subtype in _SHALLOW
        clip = Clip(file.frames, file.channels, samples, file.samplerate, is_shallow, label or None)
        kind, stated = file.format.removesuffix("EX"), _CUT_OFF.search(file.extra_info)
    if stated and int(stated[1]) < _STREAMED:
        if not options.skip_broken:
            raise InputError(
                f"{path} is cut off: it ends after {clip.length:,} samples, and its header states "
                "more. Get it again, or give --skip-broken to use what there is."
            )
        notes.append(f"it is cut off, after {clip.length:,} samples")
    if not clip.length:
        raise NoRowsError(f"{path} has no samples")
    name = Column(FILE, np.full(1, np.nan), [path.name], np.zeros(1, int))
    return Table(source.name, [name], True, description=kind, notes=notes, sounds=[clip])


def _in_memory(source: Source) -> bytes | None:
    """The file's content, if libsndfile cannot read it where it is."""
    size_at = source.head.find(b"data" + bytes(4), 0, 1_024) + 4
    # A recorder that was never closed has left both sizes as they were before the first sample.
    unclosed = size_at > 4 and int.from_bytes(source.head[4:8], "little") < size_at + 5
    if source.path.is_file() and source.path.suffix != ".gz" and not unclosed:
        return None
    content = source.read()
    if unclosed:
        content[size_at : size_at + 4] = b"\xff" * 4
    return bytes(content)


@contextmanager
def _opened(path: Path, content: bytes | None) -> Iterator["SoundFile"]:
    import soundfile

    try:
        with soundfile.SoundFile(path if content is None else io.BytesIO(content)) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise Source(path).damaged("sound") from error


def _samples(path: Path, content: bytes | None, start: int, stop: int) -> Floats:
    with _opened(path, content) as file:
        file.seek(start)
        samples = file.read(stop - start, always_2d=True)
    if len(samples) < stop - start or not np.isfinite(samples).all():
        raise Source(path).damaged("sound")
    return samples * float(FULL_SCALE)
