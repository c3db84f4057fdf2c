"""The coach's view of the workers: which of them may run what, and what happens when a run goes wrong.

The queue hands an attempt to a worker only when that has a free slot, so the students keep their turns.
A run on a worker is charged by the worker's speed. If it still fails in a way that the machine may have
caused, such as TLE, it is *doubtful*, and a second run decides.
"""

import sys
import threading
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from gissa.errors import JudgeError, UserError, explaining_errors
from gissa.files import MIB
from gissa.portable import Export
from gissa.problem import Problem
from gissa.programs.languages import Language
from gissa.render.terminal import printable
from gissa.result import StoredRun
from gissa.sandbox.system import count_cores
from gissa.submission import Submission
from gissa_tools.contest.addresses import LOOPBACK
from gissa_tools.contest.cluster import conditions
from gissa_tools.contest.cluster.conditions import Versions
from gissa_tools.contest.cluster.connection import CoachCredentials
from gissa_tools.contest.cluster.scheduler import DaskLink
from gissa_tools.contest.cluster.transfer import FileSource, Manifest
from gissa_tools.contest.cluster.worker import Introduction, Reply
from gissa_tools.contest.machines import Machine, ProblemId, RunAgain, Runner, Runners

_MAX_FAILURES = 3  # After this many failed runs on workers, the fault is probably not theirs.
_SECOND_RUN_MARGIN = 1.25  # A second run on a worker gets this much more time, for errors in its speed.
# A worker that fails rests for the first of these, and for twice as long after each further failure.
_FIRST_REST_SECONDS = 1
_MAX_REST_SECONDS = 60
_SECONDS_BETWEEN_PREPARATIONS = 30  # Of a problem that a worker could not open.
# A run counts as hung after this many times its CPU limit, and these seconds more for compiling.
_HUNG_FACTOR = 4
HUNG_SPARE_SECONDS = 300


class _Shipment(NamedTuple):
    """A problem that is ready to be sent."""

    export: Export
    versions: Versions
    manifest: Manifest


@dataclass
class _Setbacks:
    """What has happened to one attempt's runs so far."""

    failures: int = 0
    is_doubtful: bool = False
    refused_by: set[Runner] = field(default_factory=set)  # These workers differ in its language.


class Cluster(Runners):
    """This machine, and the workers that have joined. The scheduler lives until `close` is called."""

    def __init__(self, slots: int, results: Path, host: str) -> None:
        super().__init__(slots)
        self.problems: Mapping[ProblemId, Problem[Any]] = {}
        self.setbacks: dict[Hashable, _Setbacks] = {}
        self._workers: dict[str, RemoteWorker] = {}  # By address.
        self._refused: dict[str, Machine] = {}  # By name.
        self._files = FileSource()
        self._shipments: dict[ProblemId, _Shipment | None] = {}
        self._shipping = threading.Lock()
        self._installation = conditions.describe_installation()
        self._probe_seconds = conditions.time_probes(slots or count_cores())

        credentials = CoachCredentials(results)
        self.link = DaskLink(self, self._files.read)
        try:
            credentials.write_worker_file(host, self._listen(host, credentials))
        except BaseException:
            self.close()
            raise
        where = (
            "on this machine; --host 0.0.0.0 lets others in"
            if host == LOOPBACK
            else "with a copy of that file"
        )
        print(printable(f"To add a worker, run `gissa worker {credentials.path}` {where}."), file=sys.stderr)

    def _listen(self, host: str, credentials: CoachCredentials) -> int:
        try:
            return self.link.listen(host, credentials.port, credentials.security)
        except (OSError, ValueError) as error:
            kept = f" Free port {credentials.port}, or delete {credentials.path} to get a new one."
            raise UserError(
                f"cannot listen for workers on {host}: {error}.{kept if credentials.port else ''}"
            ) from None

    def close(self) -> None:
        self.link.stop()

    @property
    def may_run(self) -> bool:
        return True  # A worker may join at any time.

    def all(self) -> list[Runner]:
        workers = sorted(self._workers.copy().values(), key=lambda worker: -worker.speed.usual)
        return [*super().all(), *workers]

    def refused(self) -> list[Machine]:
        return list(self._refused.copy().values())

    def use_problems(self, problems: Mapping[ProblemId, Problem[Any]]) -> None:
        has_changed = problems.keys() != self.problems.keys()
        self.problems = problems
        if has_changed:
            for worker in self._workers.copy().values():
                worker.has_news.set()

    def shipment(self, problem_id: ProblemId) -> _Shipment | None:
        """Return None for a problem that takes no programs. Listing the files reads them all, once."""
        with self._shipping:
            if problem_id not in self._shipments:
                export = self.problems[problem_id].export()
                self._shipments[problem_id] = export and _Shipment(
                    export, export.problem.python_versions(), self._files.list_files(export.files)
                )
            return self._shipments[problem_id]

    def forget_shipment(self, problem_id: ProblemId) -> None:
        """Call this after a fault, whose cause may be that a listed file has changed."""
        with self._shipping:
            self._shipments.pop(problem_id, None)

    def has_sound_machine(self, problem_id: ProblemId) -> bool:
        workers = self._workers.copy().values()
        return bool(self.here.slots) or any(
            problem_id in each.ready and not each.failures for each in workers
        )

    # What the scheduler reports.

    def on_greeting(self, name: str, versions: Versions, fault: str) -> str:
        refusal = fault or conditions.name_differences(versions, self._installation)
        self._refused.pop(name, None)
        if refusal:
            self._refused[name] = Machine(name, slots=0, busy=0, remarks=f"Refused: {refusal}")
        return refusal

    def on_join(self, address: str, introduction: Introduction) -> None:
        speed = conditions.compare_speed(introduction.probe_seconds, self._probe_seconds)
        worker = self._workers[address] = RemoteWorker(self, address, introduction, speed)
        threading.Thread(target=worker.keep_prepared, daemon=True).start()

    def on_leave(self, address: str) -> None:
        if worker := self._workers.pop(address, None):
            worker.has_left = True
            worker.has_news.set()


class RemoteWorker(Runner):
    def __init__(
        self, cluster: Cluster, address: str, introduction: Introduction, speed: conditions.Speed
    ) -> None:
        super().__init__(introduction.name, introduction.slots)
        self.speed = speed
        self.ready: dict[ProblemId, Export] = {}  # The problems that it has open.
        self.failures = 0  # Since its last good run.
        self.has_left = False
        self.has_news = threading.Event()  # It is set when the problems change, and when the worker leaves.
        self._cluster = cluster
        self._address = address
        self._memory_bytes = introduction.memory_bytes
        self._rests_until = 0.0
        # The coach is shown these. The last is about its latest run.
        self._problem_remarks: dict[ProblemId, str] = {}
        self._language_remarks: dict[str, str] = {}
        self._failure_remark = ""

    def describe(self, busy: int) -> Machine:
        remarks = " ".join(
            [*(self._problem_remarks | self._language_remarks).values(), self._failure_remark]
        ).strip()
        return Machine(self.name, self.slots if self.ready else 0, busy, self.speed.usual, remarks)

    # Fetching the problems.

    def keep_prepared(self) -> None:
        """Have the worker open each of the contest's problems, and close the old ones, until it leaves."""
        while not self.has_left:
            self.has_news.clear()
            wanted = self._cluster.problems
            old = [each for each in (*self.ready, *self._problem_remarks) if each not in wanted]
            for problem_id in old:
                self.ready.pop(problem_id, None)
                self._problem_remarks.pop(problem_id, None)
            if old:
                self._cluster.link.call(self._address, "close_problems", old)
            for problem_id in wanted:
                if problem_id not in self.ready and not self.has_left:
                    self._prepare(problem_id)
            self.has_news.wait(_SECONDS_BETWEEN_PREPARATIONS)

    def _prepare(self, problem_id: ProblemId) -> None:
        try:
            with explaining_errors():
                shipment = self._cluster.shipment(problem_id)
        except Exception as error:  # The problem may be half edited, or closed by now.
            self._problem_remarks[problem_id] = f"{problem_id.name} cannot be sent: {error}"
            return
        if not shipment:
            return
        self._problem_remarks.setdefault(problem_id, f"It is fetching {problem_id.name}.")
        problem = shipment.export.problem
        if self._memory_bytes < min(problem.memory_bytes, psutil.virtual_memory().total):
            reply = Reply(
                difference=f"a program may use {problem.memory_bytes // MIB:,} MiB, and the worker has less."
            )
        else:
            arguments = (problem_id, problem, shipment.versions, shipment.manifest)
            reply = self._cluster.link.call(self._address, "open_problem", *arguments)
        if reply.fault:
            self._cluster.forget_shipment(problem_id)
        if reply.difference or reply.fault:
            self._problem_remarks[problem_id] = (
                f"Refused for {problem_id.name}: {reply.difference or reply.fault}"
            )
        else:
            self.ready[problem_id] = shipment.export
            del self._problem_remarks[problem_id]

    # Running programs.

    @property
    def is_available(self) -> bool:
        return bool(self.ready) and time.monotonic() >= self._rests_until

    def can_run(self, problem_id: ProblemId, key: Hashable) -> bool:
        if problem_id not in self.ready:
            return False
        cluster = self._cluster
        setbacks = cluster.setbacks.get(key)
        if not setbacks:
            return True
        is_for_coach = cluster.here.slots and (setbacks.is_doubtful or setbacks.failures >= _MAX_FAILURES)
        needs_sounder = setbacks.failures and self.failures and cluster.has_sound_machine(problem_id)
        return not (is_for_coach or needs_sounder or self in setbacks.refused_by)

    def run(
        self, problem_id: ProblemId, key: Hashable, problem: Problem[Any], submission: Submission
    ) -> StoredRun:
        export = self.ready.get(problem_id)
        if not export:  # The problem has just been replaced.
            raise RunAgain
        setbacks = self._cluster.setbacks.setdefault(key, _Setbacks())
        program = export.unpack(submission)
        language = conditions.language_of_program(program)
        speed = self._lenient_speed(language) if setbacks.is_doubtful else self.speed.usual
        cpu_seconds = export.problem.max_cpu_seconds / min(speed, 1)
        timeout = (_HUNG_FACTOR * cpu_seconds + HUNG_SPARE_SECONDS) * 2**setbacks.failures
        arguments = (problem_id, program, conditions.describe_language(language), speed)
        reply = self._cluster.link.call(self._address, "run", *arguments, timeout=timeout)

        if reply.difference:
            name = language.name if language else "unknown languages"
            self._language_remarks[name] = f"Refused for {name}: {reply.difference}"
            setbacks.refused_by.add(self)
            raise RunAgain
        if not reply.run or reply.run.is_judge_error:
            fault = problem.score(submission, reply.run).to_mark().detail if reply.run else reply.fault
            self._rest(fault)
            setbacks.failures += 1
            if setbacks.failures < _MAX_FAILURES or self._cluster.here.slots:
                raise RunAgain
            del self._cluster.setbacks[key]
            raise JudgeError(f"On {self.name}: {fault}")
        self.failures = 0
        self._failure_remark = ""
        if reply.is_doubtful and not setbacks.is_doubtful:
            setbacks.is_doubtful = True
            raise RunAgain
        del self._cluster.setbacks[key]
        return reply.run

    def _lenient_speed(self, language: Language | None) -> float:
        """Outside Python, a program that times itself reads real clocks, and so needs its whole real time."""
        speed = self.speed.lowest / _SECOND_RUN_MARGIN
        return speed if language and language.is_python else min(speed, 1)

    def _rest(self, fault: str) -> None:
        """A broken worker fails at once, so without a rest it would be handed the whole queue."""
        self._rests_until = time.monotonic() + min(_FIRST_REST_SECONDS * 2**self.failures, _MAX_REST_SECONDS)
        self.failures += 1
        self._failure_remark = f"Its last run failed: {fault}"
