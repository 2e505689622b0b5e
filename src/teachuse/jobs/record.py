"""`record`: a board's sensor, saved as the very counts that its core is given."""

import io
import math
import shlex
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from teachuse.devices import open_sensor
from teachuse.devices.board.sensing import FINDING_SECONDS, SensorLink
from teachuse.errors import BoardError, InputError
from teachuse.interface.fixed import Floats, Ints
from teachuse.interface.sensing import RAW, Description, Record, Status, samples_in
from teachuse.jobs.csv_output import as_text, write_columns
from teachuse.progress import SILENT, Progress
from teachuse.tables.clip import channel_names
from teachuse.tables.readers.arrays import LABEL
from teachuse.tables.readers.sound import FULL_SCALE, LABEL_TAG
from teachuse.tables.words import MISSING_WORDS
from teachuse.util.files import PathLike, check_output, write_files

MOST_VALUES = 1 << 26  # they are held in memory
LINE_SHARE = 0.85  # of the baud rate, that is left after the replies' framing
CLOCK = "time_s"


@dataclass(frozen=True, eq=False)
class Recorded:
    file: Path
    samples: Ints  # instants × channels
    channels: list[str]
    rate: float
    scales: tuple[float, ...]  # counts a unit, as in the board's model; the file is in units
    label: str | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "file": str(self.file),
            "samples": len(self.samples),
            "channels": self.channels,
            "sample_rate": self.rate,
            "counts_per_unit": list(self.scales),
            "label": self.label,
        }

    @property
    def values(self) -> Floats:
        return self.samples / np.array(self.scales)


def record(
    output: PathLike,
    *,
    seconds: float,
    on: str = "serial",
    label: str | None = None,
    force: bool = False,
    progress: Progress = SILENT,
) -> Recorded:
    """`output` ends in .wav or .csv. It never has a gap: if a sample is lost, or the recording is
    interrupted, what came before is saved and the error is then raised.
    """
    path = Path(output)
    if (encode := {".wav": _as_wav, ".csv": _as_csv}.get(path.suffix.lower())) is None:
        raise InputError(f"{path} should end in .wav or .csv, which says how to save it")
    if not 0 < seconds < math.inf:
        raise InputError(f"--seconds is {seconds:g}, but it should be above 0")
    if label is not None:
        label = str(label).strip()
        if (
            label.casefold() in {"", *MISSING_WORDS}
            or not label.isprintable()
            or as_text(label) != label
        ):
            raise InputError(f"--label {label!r} would not be read back as a label; choose another")
    check_output(path, force=force)
    if path.exists() and not force:  # a take cannot be made again
        raise InputError(f"{path} exists. Choose another name, or give --force to replace it.")

    progress.stage(f"Opening {on}")
    blocks: list[Ints] = []
    with closing(open_sensor(on)) as link:
        if link.remark:
            progress.note(link.remark)
        sensor = link.describe()
        count = _samples_wanted(link, sensor, seconds, path)
        names = list(sensor.names) or channel_names(sensor.channels)

        def save() -> Recorded:
            done = Recorded(path, np.concatenate(blocks), names, sensor.rate, sensor.scales, label)
            write_files({path: encode(done)}, force)
            return done

        if set(sensor.scales) != {1}:
            pairs = ",".join(f"{n}={s:.10g}" for n, s in zip(names, sensor.scales, strict=True))
            progress.note(
                f"note: the file is in the units of the board's model. To train on the very "
                f"counts, give --counts-per-unit {shlex.quote(pairs)}"
            )
        progress.stage("Recording", count)
        try:
            _take(link, sensor, count, blocks, progress)
        except (BoardError, KeyboardInterrupt) as error:
            kept = "Nothing was recorded."
            if blocks:
                length = len(save().samples)
                kept = f"{path} has the first {length:,} samples ({length / sensor.rate:.3g} s)."
            if isinstance(error, BoardError):
                raise BoardError(f"{error.with_flags} {kept}") from None
            progress.note(kept)
            raise
        return save()


def _samples_wanted(link: SensorLink, sensor: Description, seconds: float, path: Path) -> int:
    if seconds * sensor.rate * sensor.channels > MOST_VALUES:
        most = MOST_VALUES / sensor.rate / sensor.channels
        raise InputError(f"--seconds is at most {math.floor(most):,} with this sensor")
    if path.suffix.lower() == ".wav" and sensor.rate % 1:
        raise InputError(f"a WAV file cannot state {sensor.rate:g} Hz; record to a .csv file")
    needed = (
        10 / 8 * sensor.rate * Record.of_samples(sensor.channels, sensor.word).bits / LINE_SHARE
    )
    if needed > (baud := link.session.greeting.baud):
        raise BoardError(
            f"the samples of {link.name} need {needed:,.0f} baud, and it has {baud:,}. Build it "
            "with a higher --baud."
        )
    return max(round(seconds * sensor.rate), 1)


def _take(
    link: SensorLink, sensor: Description, count: int, blocks: list[Ints], progress: Progress
) -> None:
    link.wait_until_idle()
    line, left = link.session.line, count
    deadline = line.now() + FINDING_SECONDS

    def is_over() -> bool:
        return not left

    for news in link.follow(RAW, Record.of_samples(sensor.channels, sensor.word), is_over):
        if not left:
            continue
        if isinstance(news, Status):
            if not news.ok and (blocks or line.now() > deadline):
                what = "stopped answering" if blocks else "does not answer"
                raise BoardError(
                    f"the sensor of {link.name} {what}. `teachuse sensors` gives its wiring."
                )
            continue
        gaps = np.flatnonzero(news.gaps[:left])
        gaps = gaps if blocks else gaps[gaps > 0]  # what came before the first sample is no gap
        if length := min([left, len(news.gaps), *gaps[:1]]):
            blocks.append(samples_in(news.payloads[:length], sensor.word).astype(np.int32))
            left -= length
            progress.advance(length)
        if len(gaps):
            raise BoardError(
                f"{link.name} lost samples: its sensor dropped out, or this computer did not read "
                "them in time. Check the wiring, and close other programs."
            )


def _as_wav(done: Recorded) -> bytes:
    """A sound's unit is a count of 16 bits, so finer or larger values take floats."""
    import soundfile

    values, subtype = done.values / FULL_SCALE, "DOUBLE"
    if np.array_equal(whole := done.values.astype(np.int16), done.values):
        values, subtype = whole, "PCM_16"
    elif np.array_equal(values.astype(np.float32), values):
        subtype = "FLOAT"
    content, form = io.BytesIO(), (round(done.rate), len(done.channels), subtype)
    with soundfile.SoundFile(content, "w", *form, format="WAV") as file:
        if done.label is not None:
            file.comment = LABEL_TAG + done.label
        file.write(values)
    return content.getvalue()


def _as_csv(done: Recorded) -> str:
    count, decimals = len(done.samples), max(math.ceil(math.log10(done.rate)) + 3, 0)
    header = [CLOCK, *done.channels]
    columns = [[f"{n / done.rate:.{decimals}f}" for n in range(count)]]
    columns += (done.samples if set(done.scales) == {1} else done.values).T.tolist()
    if done.label is not None:
        header, columns = [*header, LABEL], [*columns, [done.label] * count]
    write_columns(text := io.StringIO(), header, columns)
    return text.getvalue()
