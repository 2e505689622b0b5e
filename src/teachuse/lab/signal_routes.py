"""The routes of the page Signals."""

from collections.abc import Collection
from functools import partial

from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from teachuse.errors import FitError, InputError
from teachuse.fpga.boards import BOARDS
from teachuse.gateware.sensors.registry import SENSORS
from teachuse.jobs.demo import WORD_LEARNER
from teachuse.jobs.front_ends import USUAL_BOARD
from teachuse.jobs.sensors import sensors
from teachuse.lab.desk import Desk
from teachuse.lab.requests import MAX_MODEL_BYTES, body_of
from teachuse.lab.signal_folders import classes_of
from teachuse.lab.signal_words import blank
from teachuse.lab.signals import Signals
from teachuse.lab.workbench import Devices

MICROPHONES = {
    name: sensor.summary if name != "pins" else "Your own logic, as bytes and a strobe"
    for name, sensor in SENSORS.items()
    if sensor.usual.rate == WORD_LEARNER["sample_rate"]
}


def _listed(name: str, choices: Collection[str]) -> str:
    """Any other board or sensor could name a file to run or read."""
    if name not in choices:
        raise InputError(f"there is no {name!r}; choose from {', '.join(choices)}")
    return name


def _wiring(board: str, sensor: str) -> dict[str, str | None]:
    """How it is wired, or why no bitstream can be made."""
    board, sensor = _listed(board, BOARDS), _listed(sensor, MICROPHONES)
    try:
        slots, usual = (n.design.model_dump()["slots"] for n in (blank(board), blank()))
    except FitError:
        problem = f"With a sensor, this net does not fit the {BOARDS[board].title}."
        return {"problem": f"{problem} Choose a larger “Board”, such as the iCEBreaker."}
    [row] = sensors(board, sensor)
    fewer = (
        f"This board has room for {slots} takes a class, not {usual}, and averages in the rest. "
        "With more than that, its answers may differ a little from this page's."
    )
    wiring = row["wiring"] and row["text"]
    return {"problem": row["problem"], "text": wiring, "caution": fewer if slots < usual else None}


class SignalRoutes:
    def __init__(self, desk: Desk, devices: Devices) -> None:
        self._desk, self._devices = desk, devices
        self.routes = [
            Route("/api/signals", self.new_bench, methods=["POST"]),
            Route("/api/signals/classes", self.classes, methods=["POST"]),
            Route("/api/signals/wiring/{board}/{sensor}", self.wiring),
            Route("/api/signals/{name}/model", self.model),
            Route("/api/signals/{name}/{action}", self.act, methods=["POST"]),
        ]

    async def new_bench(self, request: Request) -> Response:
        name = await run_in_threadpool(self._desk.keep, partial(Signals, self._devices))
        return JSONResponse({"name": name})

    async def classes(self, request: Request) -> Response:
        files = TypeAdapter(list[str]).validate_json(await body_of(request, MAX_MODEL_BYTES))
        return JSONResponse(await run_in_threadpool(classes_of, files))

    async def wiring(self, request: Request) -> Response:
        return JSONResponse(await run_in_threadpool(_wiring, **request.path_params))

    async def model(self, request: Request) -> Response:
        bench, board = self._desk.find(request, Signals), request.query_params.get("board")
        network, version = await run_in_threadpool(
            bench.model_for, _listed(board or USUAL_BOARD, BOARDS)
        )
        headers = {"Content-Disposition": 'attachment; filename="words.json"'}
        return Response(network.to_json(), headers=headers | {"Taught-Version": str(version)})

    async def act(self, request: Request) -> Response:
        bench, body = self._desk.find(request, Signals), await body_of(request, MAX_MODEL_BYTES)
        return JSONResponse(await run_in_threadpool(bench.act, request.path_params["action"], body))
