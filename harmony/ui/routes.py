"""The canvas's own endpoints. Its files bypass Gradio's cache, so that no URL leads to a visitor's picture."""

import io
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
import numpy as np
from cachetools import TTLCache
from PIL import Image
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from .. import progress, resources
from ..api import cutting
from ..errors import HarmonyError
from ..imaging import decoding, files, masks, psd, writing
from ..imaging.picture import Picture
from ..inference import selection
from .catalogue import Catalogue
from .document import Click, Document, Search
from .store import MAX_UPLOAD, Expired, Store
from .tabs import TABS, light, place
from .work import Work

STATIC = Path(__file__).parent / "static"
_MAX_MESSAGE = 8 * 2**20
M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")


class Routes:
    def __init__(self, store: Store, models: Catalogue) -> None:
        self.store, self.models = store, models
        # Work on originals has its own lane, which bounds memory and never holds up a slider.
        self.heavy, self.quick = anyio.CapacityLimiter(2), anyio.CapacityLimiter(4)
        self.jobs: TTLCache[str, list[Any]] = TTLCache(1000, 600)

    def all(self) -> list[BaseRoute]:
        handlers = (self.open, self.preview, self.export, self.select, self.search, self.light, self.progress)
        return [
            *(Route(f"/harmony/{handler.__name__}", _answering(handler), methods=["POST"]) for handler in handlers),
            Mount("/harmony/static", StaticFiles(directory=STATIC)),
            Mount("/harmony/examples", StaticFiles(directory=resources.folder("examples"))),
        ]

    async def open(self, request: Request) -> Response:
        """The body is a file. Its name serves for messages only."""
        name, fits = request.query_params.get("name", "The file")[:200], request.query_params.get("mask_for")
        suffix = Path(name).suffix.lower()
        path = self.store.new_path(suffix if suffix in (*decoding.HEIC, *decoding.VIDEO) else "")
        try:
            with files.atomic(path) as temporary, temporary.open("wb") as file:
                await _receive(request, file, MAX_UPLOAD)
            key, upload = await self._run(request, self.heavy, partial(self.store.add, path, is_mask=fits is not None))
        except HarmonyError as error:
            path.unlink(missing_ok=True)
            raise HarmonyError(str(error).replace(str(path), name)) from error
        if fits is not None:
            masks.check_shape(upload.size, self.store.get(fits).size)
        return JSONResponse({"id": key, "size": upload.size, "transparent": not cutting.is_opaque(upload.proxy)})

    async def preview(self, request: Request) -> Response:
        document = await _message(request, Document)

        def render() -> Response:
            work = Work(document, self.store, self.models)
            picture = self._render(work)
            response = _overlay(picture.pixels[..., 0]) if document.view == "mask" else _encoded(picture)
            response.headers["x-harmony-note"] = " ".join(work.notes)
            return response

        return await self._run(request, self.quick, render)

    async def export(self, request: Request) -> Response:
        document = await _message(request, Document)
        path = self.store.new_path(f".{document.format}")
        work, size = Work(document, self.store, self.models, full=True), self.store.get(document.picture).size
        if layered := document.tab == "place" and psd.is_named(path):
            psd.check_size(size)
        else:
            writing.format_for(path, size)

        def render() -> None:
            try:
                (place.layers(work) if layered else self._render(work)).save(path)
            except HarmonyError as error:
                raise type(error)(str(error).replace(str(path), "the file").replace(path.name, "A JPEG")) from error

        await self._run(request, self.heavy, render)
        return _Once(path)

    async def select(self, request: Request) -> Response:
        click = await _message(request, Click)

        def find() -> np.ndarray:
            proxy = self.store.get(click.picture).proxy
            return selection.at_point(proxy, self._embedding(click.picture), click.x, click.y)

        return await self._found(request, find)

    async def search(self, request: Request) -> Response:
        search = await _message(request, Search)

        def find() -> np.ndarray:
            proxy = self.store.get(search.picture).proxy
            if not search.marks:
                return cutting.subject_of(proxy)
            work = Work(Document(tab="harmonize", picture=search.picture, marks=search.marks), self.store, self.models)
            hint = masks.read(masks.Exact(work.painted(search.picture)), proxy, needs_background=False)
            return cutting.snapped(proxy, hint, self._embedding(search.picture))

        return await self._found(request, find)

    async def light(self, request: Request) -> Response:
        work = Work(await _message(request, Document), self.store, self.models)
        return JSONResponse(await self._run(request, self.quick, partial(light.describe, work)))

    async def progress(self, request: Request) -> Response:
        return JSONResponse(self.jobs.get(request.query_params.get("job", "")) or None)

    def _embedding(self, key: str) -> Any:
        return self.store.derived(("embedding", key), 24, lambda: selection.embed(self.store.get(key).proxy))

    async def _found(self, request: Request, find: Callable[[], np.ndarray]) -> Response:
        """Keeps a mask, and answers with its id."""

        def keep() -> str:
            files.write(find(), path := self.store.new_path(".png"))
            return self.store.add(path, is_mask=True)[0]

        return JSONResponse({"id": await self._run(request, self.heavy, keep)})

    def _render(self, work: Work) -> Picture:
        document = work.document
        for key in filter(None, (document.picture, document.second)):
            self.store.get(key)  # using a picture keeps it, even when all that follows from it is cached
        return TABS[document.tab].render(work)

    async def _run(self, request: Request, lane: anyio.CapacityLimiter, function: Callable[[], T]) -> T:
        job = request.query_params.get("job", "")[:64]
        state = self.jobs.setdefault(job, [])

        def listen(what: str, share: float) -> None:
            state[:] = what, share

        try:
            with progress.listening(listen):  # the thread inherits it
                return await anyio.to_thread.run_sync(function, limiter=lane)
        finally:
            self.jobs.pop(job, None)


class _Once(FileResponse):
    """Sends a file and deletes it, even if the visitor has gone."""

    async def __call__(self, *arguments: Any) -> None:
        try:
            await super().__call__(*arguments)
        finally:
            Path(self.path).unlink(missing_ok=True)


def _answering(handler: Callable[[Request], Awaitable[Response]]) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        try:
            if "x-harmony" not in request.headers:  # another site's page cannot send this header
                raise HarmonyError("This address is for the app's own page.")
            return await handler(request)
        except HarmonyError as error:
            return JSONResponse({"error": str(error)}, 410 if isinstance(error, Expired) else 400)
        except ClientDisconnect:
            return Response(status_code=400)

    return answer


async def _receive(request: Request, file: io.BufferedIOBase, limit: int) -> None:
    refusal = HarmonyError(f"The upload is over the limit of {limit // 2**20} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    async for chunk in request.stream():
        file.write(chunk)
        if file.tell() > limit:
            raise refusal


async def _message(request: Request, kind: type[M]) -> M:
    await _receive(request, body := io.BytesIO(), _MAX_MESSAGE)
    try:
        return kind.model_validate_json(body.getvalue())
    except ValidationError as error:
        problem = error.errors()[0]
        raise HarmonyError(
            f"The value of {''.join(map(str, problem['loc'][:1])) or 'the request'} is out of range."
        ) from error


def _encoded(picture: Picture) -> Response:
    data = io.BytesIO()
    if picture.alpha is None or picture.alpha.min() == 255:
        Image.fromarray(picture.pixels).save(data, "JPEG", quality=92, subsampling=0)
        return Response(data.getvalue(), media_type="image/jpeg")
    picture.to_pillow().save(data, "WEBP", quality=90, method=0)
    return Response(data.getvalue(), media_type="image/webp")


def _overlay(mask: np.ndarray) -> Response:
    """A mask as a PNG whose opacity it is."""
    data, image = io.BytesIO(), Image.fromarray(mask)
    image.putpalette([value for level in range(256) for value in (255, 255, 255, level)], "RGBA")
    image.save(data, "PNG", compress_level=1)
    return Response(data.getvalue(), media_type="image/png")
