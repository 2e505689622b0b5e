"""How long the lab's server takes to answer a step, by the wall clock."""

import json
import subprocess
import time
from typing import Any
from urllib.request import ProxyHandler, build_opener

import numpy as np
from measuring import TEACHUSE, heading, row, timed

STEPS, BENCHES, SCENES = 50, ("plane", "patterns"), ("th", "ab", "hopfield")


def main() -> None:
    heading("A lab step on the model, over HTTP, in ms", "Bench", "Median", "Slowest of 50")
    serve, opener = (
        [*TEACHUSE, "lab", "--port", "0", "--no-browser"],
        build_opener(ProxyHandler({})),
    )
    with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        address = server.stdout.readline().decode().strip().rstrip("/")

        def ask(path: str, body: dict[str, Any] | None) -> Any:
            sent = None if body is None else json.dumps(body).encode()
            with opener.open(f"{address}/api/{path}", sent) as response:
                return json.load(response)

        def report(title: str, path: str, body: dict[str, Any]) -> None:
            steps = [timed(ask, path, body, runs=1, clock=time.monotonic) for _ in range(STEPS)]
            times = [1e3 * seconds for seconds, _ in steps]
            row(title, float(np.median(times)), max(times))

        try:
            plane, patterns = (f"benches/{ask(f'new/{w}', {})['name']}" for w in BENCHES)
            for kind in ask("setup", None)["plane_kinds"]:
                ask(f"{plane}/start", {"kind": kind, "preset": "spiral"})
                report(f"Spiral, {kind}", f"{plane}/step", {})
            for scene in SCENES:
                examples = ask(f"{patterns}/start", {"scene": scene})["scene"]["examples"]
                ink = next(iter(examples.values()))
                report(f"Pattern, {scene}", f"{patterns}/teach", {"ink": ink})
        finally:
            server.terminate()
