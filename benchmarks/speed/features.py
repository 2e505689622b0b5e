"""Each feature through the library, the estimators and the command line."""

from collections.abc import Callable, Iterator
from functools import partial

from measuring import command, heading, row, timed
from workloads import SIZES, Example, Imported, examples

import teachuse

Work = Callable[[], object]
Job = tuple[str, Work, Work | None, str]  # library, estimator, command


def jobs(example: Example) -> Iterator[Job]:
    path, estimator, x, y = example.path, example.estimator, example.x, example.y

    def make() -> None:
        example.network().save("m.json", force=True)

    yield "make", make, example.in_memory, f"{example.line} -o m.json --force"
    predict, line = partial(teachuse.predict, "m.json", path), f"predict m.json {path}"
    in_memory = None if isinstance(example, Imported) else partial(estimator.predict, x)
    yield "predict", predict, in_memory, line
    if teachuse.load("m.json").encoder.front_end:
        drawn = partial(predict, plot="p.png", force=True)
        yield "predict --plot", drawn, None, f"{line} --plot p.png --force"
    teach = partial(teachuse.teach, "m.json", path)
    more = partial(estimator.partial_fit, x, y) if example.name == "nearest" else None
    yield "teach", teach, more, f"teach m.json {path} -o t.json --force"
    show = partial(teachuse.show, "m.json", plot="p.png", force=True)
    yield "show --plot", show, None, "show m.json --plot p.png --force"
    verilog = partial(teachuse.verilog, "m.json", "rtl", force=True)
    yield "verilog", verilog, None, "verilog m.json -o rtl --force"


def main() -> None:
    for size in SIZES:
        heading(f"Seconds, {size.name}", "Job", "Library", "Estimator", "Command")
        for example in examples(size):
            for name, library, estimator, line in jobs(example):
                # The first run loads the compiled models. A command starts from nothing each time.
                runs = 2 if size is SIZES[0] else 1
                seconds = [timed(w, runs=runs)[0] if w else "" for w in (library, estimator)]
                row(f"{example.name}: {name}", *seconds, timed(command, line, runs=1)[0])
