"""A user's files, and the long jobs done with them. Each job is a process, so that it can be ended,
and has a folder of its own, so that only its success replaces anything.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError

from teachuse import nets
from teachuse.errors import InputError
from teachuse.fpga.boards import BOARDS
from teachuse.gateware.sensors.registry import SENSORS
from teachuse.lab import uploads
from teachuse.lab.controls import OF_DATA, Settings
from teachuse.lab.workbench import Devices
from teachuse.network import parsed
from teachuse.util import tools


class Order(Settings):
    job: Literal["read", "train", "verilog", "bitstream"]
    upload: int | None = None
    sensor: str | None = None


def _order(body: bytes) -> Order:
    try:
        return Order.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        if title := first["loc"] and OF_DATA.get(str(first["loc"][0])):
            wanted = first["msg"].removeprefix("Input ").partition(",")[0]
            raise InputError(f"“{title}” is {first['input']!r}, but it {wanted}") from None
        raise


@dataclass
class Job:
    number: int  # names its folder
    source: int  # the number of the upload or the model that it works on
    asked: dict[str, Any]
    process: "subprocess.Popen[str]"
    news: dict[str, Any] = field(default_factory=lambda: {"stage": "Starting", "notes": []})
    state: str = "running"
    result: Any = None

    @property
    def about(self) -> dict[str, Any]:
        model = None if "upload" in self.asked else self.source
        return {"number": self.number, "state": self.state, "asked": self.asked, "model": model}

    def cancel(self) -> None:
        if self.state == "running":
            self.state, process = "cancelled", self.process
            with suppress(ProcessLookupError):  # with the tools that it has started
                os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
            process.wait()


class Project:
    def __init__(self, devices: Devices) -> None:
        self._open, self._devices = ExitStack(), devices
        self._folder = self._open.enter_context(tools.scratch()).resolve()
        self._lock, self._numbers = threading.RLock(), count(1)
        self._paths: dict[int, Path] = {}  # of uploads, models and downloads
        self._uploads: set[int] = set()
        self._model: int | None = None
        self._jobs: dict[str, Job] = {}  # the latest of each sort
        self._made: dict[str, Job] = {}  # and the latest that succeeded

    def status(self) -> dict[str, Any]:
        with self._lock:
            jobs = {sort: job.about | job.news for sort, job in self._jobs.items()}
            made = {sort: job.about | {"result": job.result} for sort, job in self._made.items()}
            return {"model": self._model, "jobs": jobs, "made": made}

    def duplicate(self) -> Self:
        """With all that is finished."""
        twin = type(self)(self._devices)
        with self._lock:
            for number, path in self._paths.items():
                twin._paths[number] = twin._folder / path.relative_to(self._folder)
                twin._paths[number].parent.mkdir()
                (shutil.copytree if path.is_dir() else shutil.copy)(path, twin._paths[number])
            twin._numbers, twin._model = count(next(self._numbers)), self._model
            twin._uploads, twin._made = set(self._uploads), dict(self._made)
            ended = {sort: job for sort, job in self._jobs.items() if job.state != "running"}
            twin._jobs = self._made | ended
        return twin

    def file(self, what: str) -> Path | None:
        with self._lock:
            job = self._made.get(what)
            return self._paths.get((self._model if what == "model" else job and job.number) or 0)

    def upload(self, body: bytes) -> int:
        number = self._kept(uploads.unpacked(body))
        with self._lock:
            self._uploads.add(number)
        return number

    def use_model(self, name: str, body: bytes) -> int:
        parsed(body, Path(name))
        number = self._kept([(Path(name), body)])
        with self._lock:
            self._model = number
        return number

    def _kept(self, files: list[tuple[Path, bytes]]) -> int:
        folder = self._folder / str(number := next(self._numbers))
        try:
            path = folder / uploads.store(files, folder)
        except InputError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        with self._lock:
            self._paths[number] = path
        return number

    def start(self, body: bytes) -> None:
        """Ends a running job of the same sort, and no other."""
        order = _order(body)
        # These could otherwise name a file to run or read.
        for what, known in (("board", BOARDS), ("kind", nets.KINDS), ("sensor", SENSORS)):
            if (given := getattr(order, what)) is not None and given not in known:
                raise InputError(f"there is no {what} {given!r}; choose from {', '.join(known)}")
        self._devices.checked(order.on)
        asked = order.model_dump(exclude_none=True, exclude={"job"})
        with self._lock:
            if order.job in ("read", "train"):
                source = order.upload if order.upload in self._uploads else None
            else:
                source, asked = self._model, {"board": order.board, "sensor": order.sensor}
            if source is None:
                raise InputError("choose a file and train a model first")
            self.cancel(order.job)
            folder = self._folder / str(number := next(self._numbers))
            (folder / "temporary").mkdir(parents=True)
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "teachuse.lab.worker"],
                cwd=self._paths[source].parent,  # so that messages name the file as the user does
                env=os.environ | dict.fromkeys(("TMPDIR", "TEMP"), str(folder / "temporary")),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
            job = self._jobs[order.job] = Job(number, source, asked, process)
            told = [order.job, self._paths[source].name, str(folder), asked]
            print(json.dumps(told), file=process.stdin, flush=True)
            self._drop_earlier_uploads()
        threading.Thread(target=self._follow, args=(order.job, job), daemon=True).start()

    def _drop_earlier_uploads(self) -> None:
        if "read" in self._jobs:
            used = {job.source for job in self._jobs.values() if job.state == "running"}
            for number in {n for n in self._uploads if n < self._jobs["read"].source} - used:
                self._uploads.remove(number)
                shutil.rmtree(self._paths.pop(number).parent, ignore_errors=True)

    def _follow(self, sort: str, job: Job) -> None:
        folder = self._folder / str(job.number)
        with job.process:
            for line in job.process.stdout or ():
                with self._lock:
                    if job.state == "running" and line.endswith("\n"):
                        self._hear(sort, job, json.loads(line))
        with self._lock:
            if job.state == "running":
                job.state = "failed"
                job.news["error"] = "the job ended early; the lab's terminal may say why"
        shutil.rmtree(folder / "temporary" if job.state == "done" else folder, ignore_errors=True)

    def _hear(self, sort: str, job: Job, news: dict[str, Any]) -> None:
        job.state, job.result = news.pop("state", job.state), news.pop("result", None)
        if name := news.pop("file", None):
            self._paths[job.number] = self._folder / str(job.number) / name
        job.news |= news
        if job.state == "done":
            self._made[sort] = job
            self._model = job.number if sort == "train" else self._model

    def cancel(self, sort: str) -> None:
        with self._lock:
            if sort in self._jobs:
                self._jobs[sort].cancel()

    def close(self) -> None:
        for sort in list(self._jobs):
            self.cancel(sort)
        self._open.close()
