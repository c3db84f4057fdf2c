"""A worker: it joins a contest, fetches its problems, and runs the programs that it is sent.

Dask's own way to return a result is for the scheduler to connect to the worker, which a firewall may forbid.
So a worker listens on no port. It sends its replies, and asks for files, over connections that it opens.
"""

import asyncio
import random
import sys
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec
import psutil
from distributed import Worker, WorkerPlugin, get_worker, rpc
from distributed.comm.addressing import unparse_host_port

from gissa.errors import JudgeError, UserError, explaining_errors
from gissa.files import PRIVATE_FILE_MODE
from gissa.portable import PortableProblem, RunProgram
from gissa.render.terminal import printable
from gissa.result import StoredRun
from gissa.sandbox.policy import Sandbox
from gissa.submission import Submission
from gissa.views import pluralise
from gissa_tools.contest.cluster import conditions
from gissa_tools.contest.cluster.conditions import Versions, name_differences
from gissa_tools.contest.cluster.connection import (
    WithoutHttp,
    WorkerFile,
    configure_dask,
    read_worker_file,
    start_event_loop,
)
from gissa_tools.contest.cluster.transfer import Manifest, Piece, copy_of
from gissa_tools.contest.machines import ProblemId

_SECONDS_BETWEEN_TRIES = 1
_GREETING_SECONDS = 5
_JOINING_SECONDS = 30


class Introduction(msgspec.Struct, frozen=True):
    """What a worker tells the coach when it joins."""

    name: str
    slots: int
    probe_seconds: list[float]
    memory_bytes: int


class Reply(msgspec.Struct, frozen=True, kw_only=True):
    """A worker's answer to a call. It is empty if there is nothing to say but that the work is done."""

    run: StoredRun | None = None
    is_doubtful: bool = False  # True if the program failed in a way that the machine may have caused.
    difference: str = ""  # How the worker differs from the coach's machine, if that is why it did nothing.
    fault: str = ""  # What went wrong.


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


class WorkerSession(WorkerPlugin):  # type: ignore[misc]
    """The problems that a worker has open during one connection. The coach calls its methods by name."""

    name = "gissa"

    def __init__(self, slots: int, hidden_paths: Sequence[Path]) -> None:
        self._slots = slots
        self._hidden_paths = hidden_paths
        self._lock = threading.Lock()
        self._open_problems: dict[ProblemId, tuple[RunProgram, ExitStack]] = {}
        self._has_ended = False

    def setup(self, worker: Worker) -> None:
        self._worker = worker
        self._loop = asyncio.get_running_loop()

    def teardown(self, worker: Worker) -> None:
        self.end()

    def end(self) -> None:
        """End the programs at once, since the coach will send them elsewhere."""
        with self._lock:
            self._has_ended = True
        self.close_problems(list(self._open_problems))

    def ask_coach(self, handler: str, **arguments: object) -> Any:
        async def ask() -> Any:
            if self._has_ended:
                raise JudgeError("the connection to the coach has ended.")
            return await getattr(self._worker.scheduler, handler)(**arguments)

        return asyncio.run_coroutine_threadsafe(ask(), self._loop).result()

    def open_problem(
        self, problem_id: ProblemId, problem: PortableProblem, versions: Versions, files: Manifest
    ) -> Reply:
        def read(pieces: Sequence[Piece]) -> Sequence[bytes]:
            contents: Sequence[bytes] = self.ask_coach("gissa_read", pieces=pieces)
            return contents

        if difference := name_differences(problem.python_versions(), versions):
            return Reply(difference=difference)
        with ExitStack() as resources:
            folder = resources.enter_context(copy_of(files, read))
            run_program = resources.enter_context(self._start(problem, folder))
            with self._lock:
                if not self._has_ended:
                    self._open_problems[problem_id] = (run_program, resources.pop_all())
        return Reply()

    def _start(self, problem: PortableProblem, folder: Path) -> AbstractContextManager[RunProgram]:
        return problem.open(folder, self._hidden_paths, self._slots)

    def close_problems(self, problem_ids: Sequence[ProblemId]) -> Reply:
        for problem_id in problem_ids:
            with suppress(KeyError):
                _, resources = self._open_problems.pop(problem_id)
                resources.close()
        return Reply()

    def run(
        self, problem_id: ProblemId, program: Submission, language_versions: Versions, speed: float
    ) -> Reply:
        own_versions = conditions.describe_language(conditions.language_of_program(program))
        if difference := name_differences(own_versions, language_versions):
            return Reply(difference=difference)
        run_program, _ = self._open_problems[problem_id]
        run, is_doubtful = run_program(program, speed)
        if problem_id not in self._open_problems:  # Closing it killed the program, so the run says nothing.
            raise JudgeError("the problem was closed during the run.")
        return Reply(run=run, is_doubtful=is_doubtful)


def answer_call(call_id: str, method: str, arguments: Sequence[object]) -> None:
    """This is the one task that Dask runs on a worker."""
    session = get_worker().plugins[WorkerSession.name]
    try:
        with explaining_errors():
            reply = getattr(session, method)(*arguments)
    except Exception as error:
        reply = Reply(fault=str(error) or repr(error))
    session.ask_coach("gissa_reply", call_id=call_id, content=msgspec.msgpack.encode(reply))
    if reply.difference or reply.fault:
        _say(f"Refused: {reply.difference}" if reply.difference else f"Failed: {reply.fault}")


class _DaskWorker(WithoutHttp, Worker):  # type: ignore[misc]
    pass


def make_dask_worker(
    address: str, worker_file: WorkerFile, introduction: Introduction, session: WorkerSession
) -> Worker:
    # Dask tells workers apart by their addresses. Ours has port 0, which nobody can connect to.
    label = ".".join(str(byte) for byte in (127, *random.randbytes(3)))
    return _DaskWorker(
        address,
        security=worker_file.security(),
        protocol="inproc",
        contact_address=f"tls://{label}:0",
        name=label,
        nthreads=introduction.slots + 1,  # The spare thread fetches problems.
        memory_limit=0,
        extensions={},
        dashboard=False,
        death_timeout=_JOINING_SECONDS,
        plugins=[session],
        startup_information={"gissa": lambda _worker: msgspec.to_builtins(introduction)},
    )


async def find_coach(worker_file: WorkerFile, name: str) -> str | None:
    """Return the address at which the contest answers, if any. Raises UserError if we are refused."""
    greeting = {"name": name, "versions": conditions.describe_installation(), "fault": ""}
    try:
        Sandbox("required", [])
    except UserError as error:
        greeting["fault"] = str(error)
    connection_args = worker_file.security().get_connection_args("worker")
    for host in worker_file.hosts:
        address = f"tls://{unparse_host_port(host, worker_file.port)}"
        with suppress(OSError):
            async with rpc(address, connection_args=connection_args) as coach:
                refusal = await asyncio.wait_for(coach.gissa_greet(**greeting), _GREETING_SECONDS)
            if refusal:
                raise UserError(f"the contest refuses this machine: {refusal}")
            return address
    return None


async def _work_forever(path: Path, name: str, slots: int, on_exit: ExitStack) -> None:
    while True:
        worker_file = read_worker_file(path)
        _say(f"Looking for the contest on port {worker_file.port} of {', '.join(worker_file.hosts)}.")
        address = await find_coach(worker_file, name)
        if not address:
            _say(
                "No answer yet. The contest must run with --cluster, and this must be its latest worker.json."
            )
        while not address:
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
            worker_file = read_worker_file(path)
            address = await find_coach(worker_file, name)
        introduction = Introduction(name, slots, conditions.time_probes(slots), psutil.virtual_memory().total)
        session = WorkerSession(slots, [path])
        on_exit.callback(session.end)
        try:
            async with make_dask_worker(address, worker_file, introduction, session) as worker:
                _say(f"Joined the contest as {name}, with {pluralise(slots, 'slot')}.")
                await worker.finished()
            _say("The connection has ended.")
        except (OSError, RuntimeError) as error:
            _say(f"Could not join: {error.__cause__ or error}")
        on_exit.close()
        await asyncio.sleep(_SECONDS_BETWEEN_TRIES)


def work(path: Path, name: str, slots: int) -> None:
    """Work for the contest of this worker.json until Ctrl-C, and wait for it whenever it is away."""
    configure_dask()
    read_worker_file(path)
    with suppress(OSError):  # Copying a file often loses its mode. A memory stick may have no modes at all.
        path.chmod(PRIVATE_FILE_MODE)
    # Dask has a thread of its own, so that Ctrl-C need not wait for its closing, which can be slow.
    with ExitStack() as on_exit:
        working = _work_forever(path.resolve(), name, slots, on_exit)
        asyncio.run_coroutine_threadsafe(working, start_event_loop()).result()
