"""The lab over HTTP: a step on each bench, a sound on each device, and whole jobs."""

import json
import subprocess
import time
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import numpy as np
from measuring import TEACHUSE, cpu_of_running_children, heading, row, timed
from workloads import RATE, SIZES, Imported, examples, sounds

STEPS, BENCHES, SCENES = 50, ("plane", "patterns"), ("th", "ab", "hopfield")
BLOCKS_A_SECOND = 10  # from the microphone
Ask = Callable[..., Any]


def ask_at(address: str, path: str, body: dict[str, Any] | bytes | None = None) -> Any:
    sent = json.dumps(body).encode() if isinstance(body, dict) else body
    with build_opener(ProxyHandler({})).open(f"{address}/api/{path}", sent) as response:
        return json.load(response)


def steps(ask: Ask) -> None:
    heading("A step on the model, in ms by the wall clock", "Bench", "Median", "Slowest of 50")

    def report(title: str, path: str, body: dict[str, Any]) -> None:
        steps = [timed(ask, path, body, runs=1, clock=time.monotonic) for _ in range(STEPS)]
        times = [1e3 * seconds for seconds, _ in steps]
        row(title, float(np.median(times)), max(times))

    plane, patterns = (f"benches/{ask(f'new/{w}', {})['name']}" for w in BENCHES)
    for kind in ask("setup")["plane_kinds"]:
        ask(f"{plane}/start", {"kind": kind, "preset": "spiral"})
        report(f"Spiral, {kind}", f"{plane}/step", {})
    for scene in SCENES:
        examples = ask(f"{patterns}/start", {"scene": scene})["scene"]["examples"]
        ink = next(iter(examples.values()))
        report(f"Pattern, {scene}", f"{patterns}/teach", {"ink": ink})


def served(work: Callable[[], object]) -> float:
    """The CPU seconds of the server and of what it starts."""
    return timed(work, runs=1, clock=cpu_of_running_children)[0]


def signals(ask: Ask) -> None:
    heading("Signals, in seconds", "Device", "Start", "Teach a clip", "Answer one", "Hear a second")
    clips, _ = sounds("words", 3, bursts=True)
    contents = [b64encode(file.read_bytes()).decode() for file in sorted(Path().glob("words/*/*"))]
    bench = f"signals/{ask('signals', {})['name']}"

    def send(teach: str | None) -> None:
        for content in contents:
            assert ask(f"{bench}/clip", {"file": "a", "content": content, "teach": teach})["found"]

    def hear() -> None:
        for n, block in enumerate(clips.reshape(-1, RATE // BLOCKS_A_SECOND)):
            ask(f"{bench}/hear", {"samples": block.tolist(), "first": n == 0})

    for on in ("model", "compiled", "icarus", "amaranth"):
        start = served(partial(ask, f"{bench}/start", {"on": on}))
        works = partial(send, on), partial(send, None), hear
        row(on, start, *(served(work) / len(clips) for work in works))


def upload(ask: Ask, project: str, path: Path) -> int:
    files = sorted(path.glob("*/*")) if path.is_dir() else [path]
    listing = json.dumps([(file.as_posix(), file.stat().st_size) for file in files])
    body = b"".join([f"{listing}\n".encode(), *map(Path.read_bytes, files)])
    return ask(f"{project}/uploads", body)["upload"]


def finish(ask: Ask, project: str, job: str, **options: Any) -> None:
    status = ask(project, {"job": job, **options})
    while status["jobs"][job]["state"] == "running":
        time.sleep(0.3)
        status = ask(project)
    assert status["jobs"][job]["state"] == "done", status


def jobs(ask: Ask) -> None:
    for size in SIZES:
        heading(f"Your data, {size.name}, in seconds", "Feature", "Read", "Train", "Verilog")
        for example in (e for e in examples(size) if not isinstance(e, Imported)):
            project = f"projects/{ask('projects', {})['name']}"
            number, job = upload(ask, project, Path(example.path)), partial(finish, ask, project)
            options = {name: str(value) for name, value in example.options.items()}
            read = served(partial(job, "read", upload=number))
            train = served(partial(job, "train", upload=number, **options))
            row(example.name, read, train, served(partial(job, "verilog")))


def main() -> None:
    serve = [*TEACHUSE, "lab", "--port", "0", "--no-browser"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        ask = partial(ask_at, server.stdout.readline().decode().strip().rstrip("/"))
        try:
            for part in (steps, signals, jobs):
                part(ask)
        finally:
            server.terminate()
