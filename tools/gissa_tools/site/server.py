"""Listening on a port. uvicorn speaks HTTP and TLS, and a2wsgi gives each request to a thread.

An idle or slow connection therefore costs no thread until it has sent a whole header.
"""

import asyncio
import resource
import socket
import ssl
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import flask
import uvicorn
from a2wsgi import WSGIMiddleware
from werkzeug.wsgi import FileWrapper

from gissa.errors import UserError
from gissa.files import KIB

_MAX_THREADS = 2000  # They are started at need. Each upload or download holds one for as long as it lasts.
_MAX_OPEN_FILES = 10_000
_REFRESH_KEY = "HTTP_X_REFRESH"  # This is how WSGI spells the header that marks a refresh.
_BACKLOG = 4096
_CHUNK_BYTES = 256 * KIB
_CHUNKS_QUEUED = 2
_STALL_SECONDS = 60  # An upload that sends nothing for this long is given up.
_KEEP_ALIVE_SECONDS = 75
_SHUTDOWN_SECONDS = 1
# Python's default is 5 ms. A request waits this long for a thread that is grading, dozens of times over.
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


def _send_in_large_chunks(file: IO[bytes], _usual_chunk_bytes: int = 0) -> FileWrapper:
    return FileWrapper(file, _CHUNK_BYTES)


def _as_asgi(app: flask.Flask) -> Any:
    # Open pages refresh one at a time, so that hundreds of them cannot crowd out an upload.
    refreshing = threading.Lock()

    def wsgi_app(environ: Any, start_response: Any) -> Any:
        environ["wsgi.input_terminated"] = True  # So a body needs no Content-Length.
        environ["wsgi.file_wrapper"] = _send_in_large_chunks
        environ["wsgi.errors"] = sys.stderr
        with refreshing if _REFRESH_KEY in environ else nullcontext():
            return app(environ, start_response)

    in_threads = WSGIMiddleware(wsgi_app, workers=_MAX_THREADS, send_queue_size=_CHUNKS_QUEUED)

    async def asgi_app(scope: Any, receive: Any, send: Any) -> None:
        async def receive_unless_stalled() -> Any:
            with suppress(TimeoutError):
                async with asyncio.timeout(_STALL_SECONDS):
                    return await receive()
            return {"type": "http.disconnect"}

        await in_threads(scope, receive_unless_stalled, send)

    return asgi_app


@contextmanager
def serving(app: flask.Flask, listener: socket.socket, certificate: Certificate | None) -> Iterator[None]:
    """Answer requests in the background while the block runs."""
    open_files, max_open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (max(open_files, min(_MAX_OPEN_FILES, max_open_files)), max_open_files)
    )
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    config = uvicorn.Config(
        _as_asgi(app),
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
