"""The classes that a dropped folder of recordings teaches, named as the command line names them."""

from pathlib import PurePosixPath

from teachuse.tables.readers import naming
from teachuse.tables.readers.sound import is_sound


def classes_of(files: list[str]) -> dict[str, str]:
    """By each path, which starts with the dropped folder. Those that teach nothing are left out."""
    paths = {file: path for file in files if _is_recording(path := PurePosixPath(file))}
    tops = {path.parts[0] for path in paths.values()}
    within = [PurePosixPath(*path.parts[len(tops) == 1 :]) for path in paths.values()]
    parts = dict(zip(paths, naming.parts(within), strict=True))
    taught = {file: path for file, (part, path) in parts.items() if part in naming.TRAINING}
    if not (named := list(taught.values())):
        return {}
    names = naming.by_subfolder(named) or naming.by_file(named)
    if len(set(names)) == 1:
        names = [naming.only_subfolder([paths[file] for file in taught]) or names[0]] * len(names)
    return {file: name for file, name in zip(taught, names, strict=True) if name}


def _is_recording(path: PurePosixPath) -> bool:
    return len(path.parts) > 1 and is_sound(path) and not path.name.startswith(".")
