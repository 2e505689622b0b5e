"""The lab as a web application: each page's routes, and what they share."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from teachuse import nets
from teachuse.errors import TeachuseError, options_spelled
from teachuse.fpga.boards import BOARDS
from teachuse.lab import plane
from teachuse.lab.bench_routes import BenchRoutes
from teachuse.lab.controls import as_control
from teachuse.lab.desk import Desk, Work
from teachuse.lab.guard import OwnPageOnly
from teachuse.lab.project_routes import ProjectRoutes
from teachuse.lab.requests import MAX_UPLOAD_BYTES
from teachuse.lab.signal_routes import MICROPHONES, SignalRoutes
from teachuse.lab.workbench import Devices
from teachuse.network import Network


def _error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the request"
        return JSONResponse({"error": f"{place}: {first['msg']}"}, 400)
    with options_spelled(as_control):
        return JSONResponse({"error": str(error)}, 400)


def make_app(port: int, boards: list[str], model: Network | None) -> Starlette:
    desk, devices = Desk(), Devices(boards)

    async def setup(request: Request) -> Response:
        return JSONResponse(
            {
                "devices": devices.titles,
                "boards": {name: board.title for name, board in BOARDS.items()},
                "kinds": list(nets.KINDS),
                "plane_kinds": list(plane.KINDS),
                "microphones": MICROPHONES,
                "max_upload": MAX_UPLOAD_BYTES,
            }
        )

    async def close(request: Request) -> Response:
        await run_in_threadpool(desk.close, request.path_params["name"])
        return JSONResponse({})

    async def duplicate(request: Request) -> Response:
        original = desk.find(request, Work)
        return JSONResponse({"name": await run_in_threadpool(desk.keep, original.duplicate)})

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        threading.Thread(target=plane.warm_up, daemon=True).start()
        yield
        desk.close_all()

    return Starlette(
        routes=[
            Route("/api/setup", setup),
            Route("/api/close/{name}", close, methods=["POST"]),
            Route("/api/duplicate/{name}", duplicate, methods=["POST"]),
            *BenchRoutes(desk, devices, model).routes,
            *ProjectRoutes(desk, devices).routes,
            *SignalRoutes(desk, devices).routes,
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        middleware=[Middleware(OwnPageOnly, port=port)],
        exception_handlers=dict.fromkeys(
            (TeachuseError, ValidationError, HTTPException, OSError), _error
        ),
        lifespan=lifespan,
    )
