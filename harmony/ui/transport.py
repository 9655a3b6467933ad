"""Requests and responses over HTTP: limits, errors as sentences, and files."""

import io
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from ..errors import HarmonyError
from .store import Expired

_MAX_MESSAGE = 8 * 2**20
Handler = Callable[[Request], Awaitable[Response]]


def posted(name: str, handler: Handler) -> Route:
    async def answer(request: Request) -> Response:
        try:
            if "x-harmony" not in request.headers:  # another site's page cannot send this header
                raise HarmonyError("This address is for the app's own page.")
            return await handler(request)
        except HarmonyError as error:
            return JSONResponse({"error": str(error)}, 400)
        except Expired as error:
            return JSONResponse({"error": "A file has expired on the server.", "missing": error.keys}, 410)
        except ClientDisconnect:
            return Response(status_code=400)

    return Route(f"/harmony/{name}", answer, methods=["POST"])


def served(name: str, folder: Path) -> Route:
    """A folder's files. A `Mount` would not find them behind a proxy that takes its sub-path off."""
    static = StaticFiles(directory=folder)

    async def answer(request: Request) -> Response:
        response = await static.get_response(request.path_params["path"], request.scope)
        response.headers["cache-control"] = "no-cache"  # an old script must not meet a new server
        return response

    return Route(f"/harmony/{name}/{{path:path}}", answer)


async def receive(request: Request, file: io.BufferedIOBase, limit: int) -> None:
    refusal = HarmonyError(f"The upload is over the limit of {limit // 2**20} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    async for chunk in request.stream():
        file.write(chunk)
        if file.tell() > limit:
            raise refusal


async def message[M: BaseModel](request: Request, kind: type[M]) -> M:
    await receive(request, body := io.BytesIO(), _MAX_MESSAGE)
    try:
        return kind.model_validate_json(body.getvalue())
    except ValidationError as error:
        problem = error.errors()[0]
        name = next((part for part in reversed(problem["loc"]) if isinstance(part, str)), "the request")
        if problem["type"] == "too_long":
            raise HarmonyError(f"There can be at most {problem['ctx']['max_length']} {name}.") from error
        raise HarmonyError(f"The value of {name} is out of range.") from error


class Once(FileResponse):
    """Sends a file and deletes it, even if the visitor has gone."""

    async def __call__(self, *arguments: Any) -> None:
        try:
            await super().__call__(*arguments)
        finally:
            Path(self.path).unlink(missing_ok=True)
