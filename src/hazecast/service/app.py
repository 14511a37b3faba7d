"""The application, and the server that runs it."""

import ipaddress
import logging
import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hazecast.core.errors import HazecastError, InputError
from hazecast.service import api, pages
from hazecast.service.results import Results

LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"]
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(folder: Path | str, hosts: list[str] | None = None) -> FastAPI:
    """Return the dashboard and API of a project. With `hosts`, a request for any other name is refused."""
    app = FastAPI(
        title="hazecast",
        version=version("hazecast"),
        description="The issued forecasts of one project, read-only. An unknown area, station or date gives 404.",
        docs_url=None,
        redoc_url=None,
    )
    app.state.results = Results(Path(folder))
    app.include_router(api.router)
    app.include_router(pages.router)
    app.add_exception_handler(HazecastError, _refuse)
    app.add_middleware(_with_headers)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    return app


def serve(folder: Path, host: str, port: int, names: list[str], announce: Callable[[str], object]) -> None:
    """Serve until interrupted, and `announce` the address once it listens.

    On loopback only local `names` are answered, so that a web page cannot read the forecasts by pointing its
    own name at this machine.
    """
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port} ({error}). Choose another --host or --port.") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        shown, guarded = f"[{host}]" if ":" in host else host, names or ipaddress.ip_address(address[0]).is_loopback
        app = create_app(folder, [shown, *LOOPBACK_NAMES, *names] if guarded else None)
        announce(f"http://{shown}:{listener.getsockname()[1]}/")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", server_header=False)).run([listener])


def _refuse(request: Request, error: Exception) -> Response:
    """A visitor is told of a wrong name, but not of a damaged file, whose message has a path in it."""
    status, text = 404, str(error).replace("with --area", "with area=NAME")
    if not isinstance(error, InputError):
        logging.getLogger(__name__).error("%s", error)
        status, text = 503, "A stored result cannot be read. The server's log says which."
    if request.url.path.startswith(("/api/", "/health")):
        return JSONResponse({"detail": text}, status)
    return HTMLResponse(pages.render("message.html", request.app.state.results.project.settings, text=text), status)


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await app(scope, receive, marked)

    return answer
