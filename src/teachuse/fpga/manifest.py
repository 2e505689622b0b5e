"""build.json: what `flash` and the virtual board need to know of a build's folder."""

import json
from dataclasses import dataclass, fields
from pathlib import Path

from teachuse.errors import InputError
from teachuse.files import PathLike

MANIFEST = "build.json"


@dataclass(frozen=True)
class Manifest:
    board: str
    family: str
    bitstream: Path
    flash_image: Path | None  # the bitstream followed by the state's slots
    pins: Path
    netlist: Path | None  # of the link and the core; None without a link
    clock_mhz: float
    baud: int | None
    decompiles: bool  # False where the bitstream uses a block that IceStorm cannot simulate

    @classmethod
    def read(cls, folder: PathLike) -> "Manifest":
        try:
            built = json.loads((Path(folder) / MANIFEST).read_bytes())
            values = {field.name: built[field.name] for field in fields(cls)}
            for name in ("bitstream", "flash_image", "pins", "netlist"):
                if values[name] is not None:
                    values[name] = Path(folder) / Path(values[name]).name
                    values[name].stat()
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{folder} holds no finished build; give the folder that `teachuse build` or "
                "`teachuse demo` wrote"
            ) from None
        return cls(**values)
