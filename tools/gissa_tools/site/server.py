"""Listening on a port. With uvicorn, an idle connection or a slow download costs no thread."""

import asyncio
import resource
import socket
import ssl
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import flask
import uvicorn
from a2wsgi.asgi_typing import Receive, Send
from a2wsgi.wsgi import Body, build_environ
from werkzeug import Response
from werkzeug.datastructures import EnvironHeaders
from werkzeug.wsgi import FileWrapper

from gissa.errors import UserError
from gissa.files import KIB, MIB
from gissa_tools.site.pages import REFRESH_HEADER

_MAX_THREADS = 2000  # They are started at need. Each upload holds one for as long as it lasts.
_MAX_OPEN_FILES = 10_000
_BACKLOG = 4096
_DOWNLOAD_CHUNK_BYTES = 256 * KIB
_UPLOAD_CHUNK_BYTES = MIB
_STALL_SECONDS = 60  # An upload that sends nothing for this long is given up.
_KEEP_ALIVE_SECONDS = 75
_SHUTDOWN_SECONDS = 1
# Python's default is 5 ms. A request would wait that long for each busy thread, dozens of times over.
_THREAD_SWITCH_SECONDS = 0.0005


class Certificate(NamedTuple):
    chain: Path
    key: Path

    def check(self) -> None:
        try:
            ssl.create_default_context(ssl.Purpose.CLIENT_AUTH).load_cert_chain(*self, password=lambda: "")
        except OSError as error:
            raise UserError(
                f"{self.chain} and {self.key} must be a certificate and its key, in PEM files and without a"
                f" password: {error.strerror}."
            ) from None


def open_port(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise UserError(f"cannot listen on {host}, port {port}: {cause}. Check --host and --port.") from None
    # Each connection inherits this. Otherwise a response's body would wait until its header is acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _read_in_large_chunks(file: IO[bytes], _usual_chunk_bytes: int = 0) -> FileWrapper:
    return FileWrapper(file, _DOWNLOAD_CHUNK_BYTES)


async def _receive_large_chunk(receive: Receive) -> Any:
    """Gather the next part of a request's body. One that stalls ends there, and so is refused as cut off."""
    message: Any = {"more_body": True}
    chunk = bytearray()
    while message.get("more_body") and len(chunk) < _UPLOAD_CHUNK_BYTES:
        try:
            async with asyncio.timeout(_STALL_SECONDS):
                message = await receive()
        except (TimeoutError, asyncio.CancelledError):  # It is cancelled when the site is stopped.
            message = {}
        chunk += message.get("body", b"")
    return message | {"body": chunk}


class _InThreads:
    """Lets uvicorn call a Flask application, which runs in threads.

    a2wsgi's own adapter passes from one thread to the other for every small piece of a request and of its
    response. While programs keep the cores busy, each pass waits for a core, and uploads pile up.
    """

    def __init__(self, app: flask.Flask) -> None:
        self._app = app
        self._threads = ThreadPoolExecutor(_MAX_THREADS)
        # Open pages refresh one at a time, so that hundreds of them cannot crowd out an upload.
        self._refresh_thread = ThreadPoolExecutor(1)

    async def __call__(self, scope: Any, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()
        environ: Any = build_environ(scope, Body(loop, partial(_receive_large_chunk, receive)))
        environ["wsgi.input_terminated"] = True  # So a body needs no Content-Length.
        environ["wsgi.file_wrapper"] = _read_in_large_chunks
        environ["wsgi.errors"] = sys.stderr
        # A request with a body could stall the one thread.
        is_refresh = REFRESH_HEADER in EnvironHeaders(environ) and scope["method"] == "GET"
        threads = self._refresh_thread if is_refresh else self._threads
        response = await loop.run_in_executor(threads, Response.from_app, self._app, environ)
        with closing(response):
            headers = [
                (name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in response.headers
            ]
            await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
            for chunk in response.iter_encoded():
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
                await asyncio.sleep(0)  # Otherwise a large download to a quick client would hold up the rest.
            await send({"type": "http.response.body", "body": b""})


@contextmanager
def serving(app: flask.Flask, listener: socket.socket, certificate: Certificate | None) -> Iterator[None]:
    """Answer requests in the background while the block runs."""
    open_files, max_open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (max(open_files, min(_MAX_OPEN_FILES, max_open_files)), max_open_files)
    )
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    config = uvicorn.Config(
        _InThreads(app),
        ssl_certfile=certificate.chain if certificate else None,
        ssl_keyfile=certificate.key if certificate else None,
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        lifespan="off",
        ws="none",
        access_log=False,  # A link holds a code.
        log_level="critical",
        server_header=False,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
