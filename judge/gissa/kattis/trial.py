"""One submission, built once. It can be judged under several time limits, and no case is run twice."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gissa.errors import MachineFault
from gissa.kattis.execute import Runner, Watch
from gissa.kattis.format.testdata import Case, CaseScoring, Group
from gissa.kattis.judgement import CaseResult, GroupResult, Judgement
from gissa.kattis.schedule import Schedule
from gissa.kattis.scoring import Grader, scoring_notes, with_score
from gissa.kattis.validation import Validators
from gissa.kattis.verdicts import TEAM_MESSAGE
from gissa.kattis.workers import Urgency, Workers, settle
from gissa.programs.compiling import CompileError
from gissa.programs.program import Limits
from gissa.render.terminal import Progress, ignore_progress

_LONGEST_REPLAY = 30  # seconds of wall time


class Built(NamedTuple):
    runner: Runner
    notes: tuple[str, ...]
    skips_sample: bool = False


class _Run(NamedTuple):
    limits: Limits
    patience: float
    result: Future[CaseResult]

    def tells(self, limits: Limits) -> bool:
        """Whether it shows what a run under these limits would get."""
        if limits == self.limits:
            return True
        comparable = replace(limits, cpu_seconds=self.limits.cpu_seconds, cpu_origin=self.limits.cpu_origin)
        if comparable != self.limits or not self.result.done() or self.result.exception():
            return False
        result, seconds, own = self.result.result(), limits.cpu_seconds, self.limits.cpu_seconds
        if result.verdict == "TLE":
            return seconds <= max(own, result.cpu_seconds)
        idle_seconds = result.wall_seconds - result.cpu_seconds
        return seconds >= own or idle_seconds <= seconds

    def under(self, limits: Limits) -> CaseResult:
        result, seconds = self.result.result(), limits.cpu_seconds
        if seconds < min(result.cpu_seconds, max(self.limits.cpu_seconds, self.patience)):
            return replace(result, verdict="TLE", message=f"The program used more than {seconds:g} s of CPU.")
        return result


class Trial:
    def __init__(
        self,
        blank: Callable[[Limits], Judgement],
        build: Callable[[], Built],
        validators: Validators,
        workers: Workers,
        transcripts: Path | None = None,
        feedback: Path | None = None,
    ) -> None:
        """Starts to build. `blank` makes its report with no case run; `build` may raise CompileError."""
        self._blank, self._validators, self._workers = blank, validators, workers
        self._transcripts, self._feedback = transcripts, feedback
        validators.build()
        self._built = workers.submit(build, Urgency.DEFERRED)
        self._lock = threading.Lock()
        self._runs: defaultdict[Case, list[_Run]] = defaultdict(list)
        self._timed_out = False

    def _run(self, case: Case, limits: Limits, patience: float) -> _Run:
        """Run a case, unless the same files and arguments have been run, under this name or another."""
        with self._lock:
            runs = self._runs[replace(case, name="", scoring=CaseScoring(), hint="")]
            if known := next((run for run in runs if run.tells(limits)), None):
                return known
            runs.append(run := _Run(limits, 0 if self._timed_out else patience, Future()))
        transcript = self._transcripts and self._transcripts.absolute() / f"{case.name}.interaction"
        watch = Watch(run.patience, False, transcript, self._feedback and self._feedback / case.name)
        settle(run.result, partial(self._built.result().runner.run, case, limits, watch))
        if run.patience and not run.result.exception() and run.result.result().verdict == "TLE":
            self._timed_out = True
        return run

    def _start(self, limits: Limits, patience: float, case: Case) -> Future[CaseResult]:
        def finish() -> CaseResult:
            result = with_score(run.under(limits), case.scoring, self._validators.package.scoring)
            hinted = case.hint and result.verdict not in ("AC", "JE")
            message = f"{result.message}\nHint: {case.hint}" if hinted else result.message
            team_message = result.feedback.get(TEAM_MESSAGE, "").strip()
            return replace(result, name=case.name, message=message, team_message=team_message)

        run = self._run(case, limits, patience)
        finished: Future[CaseResult] = Future()
        run.result.add_done_callback(lambda _: settle(finished, finish))
        return finished

    def judge(
        self, data: Group, limits: Limits, progress: Progress = ignore_progress, patience: float = 0
    ) -> Judgement:
        """Until one case has used up `patience`, each may run on past the limit, to show how slow it is."""
        report = self._blank(limits)
        try:
            built = self._built.result()
        except CompileError as failure:
            return replace(report, compile_error=str(failure))
        for validator in self._validators.build():
            validator.result()
        if built.skips_sample:
            data = replace(
                data, items=tuple(item for item in data.items if item.name != "sample") or data.items
            )
        start = partial(self._start, limits, patience)
        root = Schedule(start, Grader(self._validators), self._workers, progress).run(data)
        notes = (*self._validators.package.notes, *built.notes, *scoring_notes(root, data))
        return replace(report, root=root, notes=notes)

    def report_of_fault(self, fault: MachineFault, limits: Limits) -> Judgement:
        report = self._blank(limits)
        return replace(report, root=replace(report.root, verdict="JE", message=fault.for_report()))

    def with_exchanges(self, report: Judgement, data: Group) -> Judgement:
        """Direct pipes cannot be seen into, so play the quickest case of each failure again through a tap."""
        cases = {case.name: case for case in data.cases() if not case.is_static}
        failures = [
            result
            for result in sorted(report.root.all_cases(), key=lambda result: -result.wall_seconds)
            if result.verdict != "AC" and result.name in cases and result.wall_seconds < _LONGEST_REPLAY
        ]

        def play(result: CaseResult) -> tuple[str, ...]:
            case = cases[result.name]
            again = with_score(
                self._built.result().runner.run(case, report.limits, Watch(tap=True)), case.scoring, False
            )
            return again.exchange if again.verdict == result.verdict else ()

        quickest = {result.verdict: result for result in failures}.values()
        plays = {result.name: self._workers.submit(partial(play, result)) for result in quickest}
        exchanges = {name: played.result() for name, played in plays.items()}

        def attach(group: GroupResult) -> GroupResult:
            results = tuple(replace(case, exchange=exchanges.get(case.name, ())) for case in group.cases)
            return replace(group, cases=results, groups=tuple(map(attach, group.groups)))

        return replace(report, root=attach(report.root))
