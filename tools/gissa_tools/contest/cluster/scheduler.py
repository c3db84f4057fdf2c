"""Dask's scheduler and client, in a thread of the coach's process, behind methods that any thread may call.

Dask carries the calls, and notices when a worker dies or stops answering. The client reaches the scheduler
inside the process, so the only open port is the one for workers, with mutual TLS.
"""

import asyncio
import uuid
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Protocol, TypeVar

import msgspec
from distributed import Client, Scheduler, SchedulerPlugin
from distributed.comm.addressing import get_address_host_port, unparse_host_port
from distributed.security import Security

from gissa_tools.contest.cluster.conditions import Versions
from gissa_tools.contest.cluster.connection import WithoutHttp, configure_dask, start_event_loop
from gissa_tools.contest.cluster.transfer import Piece
from gissa_tools.contest.cluster.worker import Introduction, Reply, answer_call

T = TypeVar("T")

SILENT_SECONDS = 30  # A worker that sends no heartbeat for this long is dropped.
_CLOSING_SECONDS = 5
# Of Dask's own requests, these are all that a worker and our client need. Many of the others run any code.
_ALLOWED_HANDLERS = ("register-worker", "heartbeat_worker", "identity")


class WorkerEvents(Protocol):
    """The scheduler's thread calls these, so they must be quick."""

    def on_greeting(self, name: str, versions: Versions, fault: str) -> str:
        """Return the reason for refusing this machine, or nothing."""

    def on_join(self, address: str, introduction: Introduction) -> None: ...

    def on_leave(self, address: str) -> None: ...


class _SchedulerWithoutHttp(WithoutHttp, Scheduler):  # type: ignore[misc]
    pass


class DaskLink(SchedulerPlugin):  # type: ignore[misc]
    def __init__(self, events: WorkerEvents, read: Callable[[Sequence[Piece]], list[bytes]]) -> None:
        self._events = events
        self._read = read
        self._replies: dict[str, Reply] = {}  # By the id of each call that still waits.
        self._departures: dict[str, asyncio.Future[None]] = {}  # By the address of each worker that is here.
        self._loop = start_event_loop()
        configure_dask()
        self._in_loop(self._start())

    def _in_loop(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self) -> None:
        scheduler = self._scheduler = await _SchedulerWithoutHttp(
            protocol="inproc", dashboard=False, extensions={}, plugins=[self], worker_ttl=SILENT_SECONDS
        )
        self._client = await Client(scheduler.address, asynchronous=True, set_as_default=False)
        scheduler.blocked_handlers = [name for name in scheduler.handlers if name not in _ALLOWED_HANDLERS]
        scheduler.handlers.update(
            gissa_greet=self._events.on_greeting, gissa_read=self._read_pieces, gissa_reply=self._take_reply
        )

    def listen(self, host: str, port: int, security: Security) -> int:
        """Start to accept workers, and return the port."""
        address = f"tls://{unparse_host_port(host, port)}"
        self._in_loop(self._scheduler.listen(address, **security.get_listen_args("scheduler")))
        return int(get_address_host_port(self._scheduler.listeners[-1].listen_address)[1])

    def stop(self) -> None:
        async def close() -> None:
            await self._client.close()
            with suppress(TimeoutError):  # A worker behind a cut link never takes its leave.
                await asyncio.wait_for(self._scheduler.close(), _CLOSING_SECONDS)

        for address in list(self._departures):
            self._loop.call_soon_threadsafe(self.remove_worker, self._scheduler, address)
        self._in_loop(close())

    # Dask calls these four.

    def add_worker(self, scheduler: Scheduler, worker: str) -> None:
        self._departures[worker] = self._loop.create_future()
        self._events.on_join(worker, msgspec.convert(scheduler.workers[worker].extra["gissa"], Introduction))

    def remove_worker(self, scheduler: Scheduler, worker: str, **_: object) -> None:
        if departure := self._departures.pop(worker, None):
            self._events.on_leave(worker)
            departure.set_result(None)

    async def _read_pieces(self, pieces: Sequence[Piece]) -> list[bytes]:
        return await asyncio.to_thread(self._read, pieces)

    def _take_reply(self, call_id: str, content: bytes) -> None:
        """A reply that comes too late is dropped, since its attempt has been sent elsewhere."""
        if call_id in self._replies:
            self._replies[call_id] = msgspec.msgpack.decode(content, type=Reply)

    def call(self, address: str, method: str, *arguments: object, timeout: float | None = None) -> Reply:
        """Call a method of a worker's `WorkerSession`. A worker that takes too long is dropped."""
        return self._in_loop(self._call(address, method, arguments, timeout))

    async def _call(
        self, address: str, method: str, arguments: Sequence[object], timeout: float | None
    ) -> Reply:
        call_id = f"{method}-{uuid.uuid4().hex}"
        no_reply = Reply(fault="the connection to it was lost.")
        if address not in self._departures:
            return no_reply
        self._replies[call_id] = no_reply
        # Dask would search plain arguments for tasks, and take our tuples apart.
        task = self._client.submit(
            partial(answer_call, call_id, method, arguments), key=call_id, workers=[address]
        )
        # Awaiting the task itself would make the scheduler connect to the worker, for its result.
        finished = self._loop.create_future()
        task.add_done_callback(lambda _: self._loop.call_soon_threadsafe(finished.set_result, None))
        endings = [finished, self._departures[address]]
        done, _ = await asyncio.wait(endings, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        task.release()
        reply = self._replies.pop(call_id)
        if not done:
            await self._scheduler.remove_worker(address, stimulus_id=call_id)
            return Reply(fault="a run took far longer than its limits allow.")
        return reply
