"""The workspace's own endpoints. Its files bypass Gradio's cache, so that no URL leads to a visitor's picture."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from cachetools import TTLCache
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from .. import progress, resources
from ..errors import HarmonyError
from ..imaging import decoding, files
from . import exports, figures, finding, intake, lights, previews
from .answers import answer
from .catalogue import Catalogue
from .messages import Detail, Draft, Export, Figure, Fit, ModelChoice, Question, Search
from .store import MAX_UPLOAD, Store
from .transport import Handler, Once, message, posted, receive, served
from .work import Heavy, Work

STATIC = Path(__file__).parent / "static"


class Routes:
    def __init__(self, store: Store, models: Catalogue) -> None:
        self.store, self.models = store, models
        # Work on originals has its own lane, which bounds memory and never holds up a slider.
        self.heavy, self.quick = anyio.CapacityLimiter(2), anyio.CapacityLimiter(4)
        self.jobs: TTLCache[str, list[Any]] = TTLCache(1000, 600)

    def all(self) -> list[BaseRoute]:
        handlers = {
            "open": self._open,
            "sliders": self._sliders,
            "progress": self._progress,
            "preview": self._asking(Draft, previews.quick),
            "fit": self._asking(Fit, intake.fit),
            "lifted": self._asking(Question, previews.lifted),
            "strip": self._asking(Question, lights.strip),
            "find": self._asking(Search, finding.find, heavy=True),
            "detail": self._asking(Detail, previews.detail, heavy=True, full=True),
            "figure": self._asking(Figure, figures.draw, heavy=True, full=True),
            "export": self._asking(Export, self._export, heavy=True, full=True),
        }
        folders = served("static", STATIC), served("examples", resources.folder("examples"))
        return [*(posted(name, handler) for name, handler in handlers.items()), *folders]

    def _asking[Q: Question](self, kind: type[Q], reply: Callable[[Work, Q], Response], **options: bool) -> Handler:
        """A question about a document. It is tried in the quick lane, unless it is known to be heavy."""

        async def handle(request: Request) -> Response:
            asked = await message(request, kind)
            work = Work(asked.document, self.store.hold(asked.files), self.store, self.models, **options)
            if not work.heavy:
                with suppress(Heavy):
                    return await self._run(request, self.quick, partial(reply, work, asked))
            return await self._run(request, self.heavy, partial(reply, replace(work, heavy=True), asked))

        return handle

    async def _open(self, request: Request) -> Response:
        """The body is a file. Its name serves for messages only."""
        name, as_mask = request.query_params.get("name", "The file")[:200], "mask" in request.query_params
        suffix, secret = Path(name).suffix.lower(), request.headers.get("x-harmony-secret", "")
        path = self.store.new_path(suffix if suffix in (*decoding.HEIC, *decoding.VIDEO) else "")
        try:
            with files.atomic(path) as temporary, temporary.open("wb") as file:
                await receive(request, file, MAX_UPLOAD)
            take = partial(intake.take, self.store, path, secret, as_mask=as_mask)
            return answer(await self._run(request, self.heavy, take))
        except BaseException as error:
            path.unlink(missing_ok=True)
            if isinstance(error, HarmonyError):
                raise HarmonyError(str(error).replace(str(path), name)) from error
            raise

    async def _sliders(self, request: Request) -> Response:
        name = (await message(request, ModelChoice)).model
        return await self._run(request, self.quick, lambda: lights.sliders(self.models.model(name)))

    async def _progress(self, request: Request) -> Response:
        return answer({"state": self.jobs.get(request.query_params.get("job", "")) or None})

    def _export(self, work: Work, asked: Export) -> Response:
        path = self.store.new_path(f".{asked.format}")
        try:
            exports.save(work, asked, path)
        except HarmonyError as error:
            raise HarmonyError(str(error).replace(str(path), "the file").replace(path.name, "A JPEG")) from error
        return Once(path)

    async def _run[T](self, request: Request, lane: anyio.CapacityLimiter, function: Callable[[], T]) -> T:
        job = request.query_params.get("job", "")[:64]
        state = self.jobs.setdefault(job, [])

        def listen(what: str, share: float) -> None:
            state[:] = what, share

        try:
            async with lane:
                if lane is self.heavy and await request.is_disconnected():  # it was given up while it waited
                    raise ClientDisconnect
                with progress.listening(listen):  # the thread inherits it
                    return await anyio.to_thread.run_sync(function)
        finally:
            self.jobs.pop(job, None)
