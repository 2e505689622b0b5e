"""The work that tabs have open, under names that nobody can guess."""

import secrets
import time
from collections.abc import Callable
from typing import Protocol, Self, TypeVar, runtime_checkable

from starlette.exceptions import HTTPException
from starlette.requests import Request

from teachuse.errors import InputError

MAX_OPEN = 200
ABANDONED_SECONDS = 3_600  # a closed tab cannot be told from one that is about to reload


@runtime_checkable
class Work(Protocol):
    def duplicate(self) -> Self: ...
    def close(self) -> None: ...


_Work = TypeVar("_Work", bound=Work)


class Desk:
    """Work stays until its tab replaces it or the lab stops, unless the desk is full."""

    def __init__(self) -> None:
        self._open: dict[str, Work] = {}
        self._last_used: dict[str, float] = {}

    def keep(self, make: Callable[[], Work]) -> str:
        if len(self._open) >= MAX_OPEN:
            oldest = min(self._last_used, key=self._last_used.__getitem__)
            if time.monotonic() - self._last_used[oldest] < ABANDONED_SECONDS:
                raise InputError("too many tabs have been opened; start the lab again")
            self.close(oldest)
        name = secrets.token_urlsafe(16)
        self._open[name], self._last_used[name] = make(), time.monotonic()
        return name

    def find(self, request: Request, kind: type[_Work]) -> _Work:
        found = self._open.get(name := request.path_params["name"])
        if not isinstance(found, kind):
            raise HTTPException(404, "the lab no longer has this tab's work; reload the page")
        self._last_used[name] = time.monotonic()
        return found

    def close(self, name: str) -> None:
        self._last_used.pop(name, None)
        if found := self._open.pop(name, None):
            found.close()

    def close_all(self) -> None:
        for name in list(self._open):
            self.close(name)
