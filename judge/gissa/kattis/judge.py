"""Judging submissions on a package. `Judge.judge` is the entry point.

A `Judge` owns what all submissions share: the launchers, the workers and the package's built validators. It
turns each submission into a `SubmissionBuild`, which is built once and can be judged many times. If nobody
states a time limit, the judge derives one from the *examples*, the programs in the package's submissions/.
"""

import math
import threading
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Literal, Self

from msgspec.structs import replace

from gissa.errors import MachineFault, UserError, raising_machine_faults
from gissa.files import MIB
from gissa.kattis.execute import CaseRunner, Validators
from gissa.kattis.format.examples import ExampleSubmission, Requirement
from gissa.kattis.format.package import Package, files_with_constants
from gissa.kattis.format.testdata import Case, Group, select_groups, to_format_verdict
from gissa.kattis.judgement import CaseResult, GroupResult, Judgement, score_case, scoring_notes
from gissa.kattis.schedule import CaseRun, Schedule, Urgency, Workers, judge_concurrently
from gissa.kattis.submission import ANSWERS, Answers, choose_language, is_program, match_answers
from gissa.kattis.wall_limit import is_over_wall_limit, wall_limit_notes
from gissa.options import PackageOptions
from gissa.programs.building import Builder, has_driver
from gissa.programs.compiling import CompileError, CompileLimits
from gissa.programs.diagnosis import describe_oversize
from gissa.programs.languages import UnknownLanguage
from gissa.programs.notebooks import source_size
from gissa.programs.program import Limits, Program
from gissa.render.terminal import Progress, ignore_progress
from gissa.sandbox.policy import Permissions
from gissa.sandbox.pool import LauncherPool
from gissa.sandbox.system import count_cores
from gissa.storage import cached_folder
from gissa.submission import Submission, read_submission

_MAX_DEFAULT_JOBS = 8
_GENEROUS_SECONDS = 300  # The time limit while the real one is being derived.
_MAX_RERUN_WALL_SECONDS = 30  # A failed case that took longer is not run again to show its last lines.


class NoProgram(Exception):
    """An example is missing or empty."""


class Judge:
    """Judges submissions. Threads may share it, and their cases then share its workers.

    Leaving its `with` block ends every process that it started.
    """

    def __init__(
        self, package: Package, options: PackageOptions, validator_flags: tuple[str, ...] = ()
    ) -> None:
        """The output validator gets `validator_flags` after the package's own arguments."""
        self.package = package
        self.options = options
        self._validator_flags = validator_flags
        self.data = select_groups(package.data, options.groups)
        self._jobs = options.jobs or min(count_cores(), _MAX_DEFAULT_JOBS)
        # The launchers come first, so that they start up while we do the rest.
        ready = min(self._jobs, len(list(package.data.cases())))
        self._launchers = LauncherPool(ready, options.low_priority)
        try:
            self.builder = _make_builder(package, options, self._launchers)
        except BaseException:
            self._launchers.close()
            raise
        self.workers = Workers(self._jobs)
        self._lock = threading.RLock()
        self._validators: Validators | None = None
        self._example_builds: dict[Path, SubmissionBuild] = {}
        self._deferred_examples: set[Path] = set()  # These gain from a header that is yet to be precompiled.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._launchers.stop()
        self.workers.close()
        self._launchers.close()

    def judge(
        self,
        submission: Submission,
        progress: Progress = ignore_progress,
        limits: Limits | None = None,
        transcripts: Path | None = None,
        feedback_copies: Path | None = None,
    ) -> Judgement:
        """Judge the chosen groups.

        The folders `transcripts` and `feedback_copies`, if given, receive what was said in each interactive
        case and what the validator wrote about each case.
        """
        limits = limits or self.find_limits(progress)
        example = self._example_at(submission.path)
        with self._lock:  # If this example helped to derive the time limit, its runs can serve again.
            build = self._example_builds.pop(example.path, None) if example else None
        if not build or build.submission.files != submission.files or transcripts or feedback_copies:
            build = SubmissionBuild(self, submission, example, transcripts, feedback_copies)
        try:
            with raising_machine_faults():
                judgement = build.judge(self.data, limits, progress)
                if self.package.interactive and self.options.explain_failures and not transcripts:
                    judgement = build.add_exchanges(judgement, self.data)
        except MachineFault as fault:
            judgement = build.unjudged(limits, "JE", fault.for_report())
        return replace(judgement, submission=str(submission.path))

    def temporary_folder(self) -> AbstractContextManager[Path]:
        """Make a folder for one submission's transcripts or feedback.

        It lies in a launcher's folder, which is removed even if we are killed, and after any late writes.
        """
        with self._launchers.lease() as launcher:
            return launcher.workspace()

    def start_validators(self) -> Validators:
        """Start to build the package's own programs, unless that has been done."""
        with self._lock:
            if not self._validators:
                builds = {
                    path: self.workers.submit(partial(self.builder.build_trusted, path))
                    for path in self.package.programs
                }
                self._validators = Validators(self.package, self._validator_flags, builds, self._launchers)
            return self._validators

    def is_program(self, example: ExampleSubmission) -> bool:
        return is_program(example, self.package, self.builder.languages)

    def announce_builds(self, examples: list[ExampleSubmission]) -> None:
        """Tell the compiler what is coming, so that it can decide whether to precompile a header."""
        paths = [example.path for example in examples]
        self._deferred_examples.update(self.builder.compiler.expect_programs(paths, self._jobs))

    def build_example(self, example: ExampleSubmission) -> "SubmissionBuild":
        """Start to build an example, or return its earlier build. Raises NoProgram or UnknownLanguage."""
        path = example.path
        if not path.exists():
            raise NoProgram("there is no such program")
        is_empty = path.is_file() and path.stat().st_size == 0
        if is_empty and not self.is_program(example):
            raise NoProgram("it is empty")
        with self._lock:
            if path not in self._example_builds:
                submission = Submission(path, {path.name: b""}) if is_empty else read_submission(path)
                urgency = Urgency.DEFERRED if path in self._deferred_examples else Urgency.NEEDED
                self._example_builds[path] = SubmissionBuild(self, submission, example, urgency=urgency)
            return self._example_builds[path]

    def _example_at(self, path: Path) -> ExampleSubmission | None:
        folder = path.parent.resolve()
        if folder.parent != (self.package.path / "submissions").resolve():
            return None
        examples = {example.name: example for example in self.package.examples()}
        return examples.get(f"{folder.name}/{path.name}")

    def find_limits(self, progress: Progress = ignore_progress) -> Limits:
        """The time limit is that of the options, else the package's, else derived from the examples."""
        package = self.package
        if self.options.time_limit:
            return self._make_limits(self.options.time_limit, "option")
        if package.time_limit:
            return self._make_limits(package.time_limit, "package")
        if package.metadata.submit_answer and not any(map(self.is_program, package.examples())):
            return self._make_limits(_GENEROUS_SECONDS, "package")

        def fill(folder: Path) -> None:
            (folder / "seconds").write_text(str(self._derive_time_limit(progress)))

        runtime = self.builder.runtime.description
        conditions = (runtime, self.builder.languages, self.options.libraries, self._validator_flags)
        folder = cached_folder("time-limits", (package.stamp(), conditions), fill)
        return self._make_limits(float((folder / "seconds").read_text()), "derived")

    def _make_limits(self, seconds: float, origin: Literal["option", "package", "derived"]) -> Limits:
        limits = self.package.metadata.limits
        return Limits(
            cpu_seconds=seconds,
            cpu_origin=origin,
            slowdown=self.options.slowdown,
            memory_bytes=int(limits.memory * MIB),
            output_bytes=int(limits.output * MIB),
            size_bytes=self.package.max_source_bytes,
        )

    def _derive_time_limit(self, progress: Progress) -> float:
        """The least multiple of the time resolution that leaves the slowest example its margin."""
        # The examples run at full speed, or the limit would grow by as much as the programs are slowed down.
        generous = replace(self._make_limits(_GENEROUS_SECONDS, "derived"), slowdown=1)

        def judge_example(example: ExampleSubmission, progress: Progress) -> Judgement | None:
            data = self.package.data
            if not _must_be_accepted(example):
                data = cases_until_timeout(data, example.bounds_on_time_limit("lower"))
            try:
                return self.build_example(example).judge(data, generous, progress)
            except (UnknownLanguage, NoProgram):
                return None

        examples = [example for example in self.package.examples() if must_meet_time_limit(example)]
        self.announce_builds(examples)
        judgements = judge_concurrently(judge_example, examples, progress)
        times = []
        verdicts = ""
        for example, judgement in zip(examples, judgements, strict=True):
            if judgement:
                verdicts += f" {example.path.name} gets {judgement.verdict}."
                seconds = seconds_needed(example, judgement)
                if seconds is not None:
                    times.append(seconds)
        if not times:
            raise UserError(
                f"no program in {self.package.path / 'submissions' / 'accepted'} is accepted, so there is no"
                f" time limit to derive; pass --time-limit.{verdicts}"
            )
        limits = self.package.metadata.limits
        steps = max(1, math.ceil(max(times) * limits.time_multiplier / limits.time_resolution))
        return round(steps * limits.time_resolution, 9)


def _make_builder(package: Package, options: PackageOptions, launchers: LauncherPool) -> Builder:
    may_write_files = package.metadata.may_write_files
    if may_write_files is None:
        may_write_files = bool(package.libraries or options.libraries)
    limits = package.metadata.limits
    return Builder(
        replace(options, hidden_paths=(package.path, *options.hidden_paths)),
        Permissions(libraries=package.libraries, file_writing=may_write_files),
        CompileLimits(limits.compilation_time, int(limits.compilation_memory * MIB)),
        launchers,
    )


class SubmissionBuild:
    """One submission, which starts to build at once. It remembers its runs, so no case is run twice."""

    def __init__(
        self,
        judge: Judge,
        submission: Submission,
        example: ExampleSubmission | None,
        transcripts: Path | None = None,
        feedback_copies: Path | None = None,
        urgency: Urgency = Urgency.NEEDED,
    ) -> None:
        """An `example` gets the package's constants, and its language and entry point in submissions.yaml."""
        self.submission = submission
        self._judge = judge
        self._package = judge.package
        if example:
            submission = replace(submission, files=files_with_constants(submission, judge.package.constants))
        self._size_bytes = source_size(submission.files)
        stated_code = example.language if example else None
        self._language_choice = choose_language(
            submission, judge.package, judge.builder.languages, stated_code
        )
        self._runtime = (
            judge.builder.runtime.description if self._language_choice.language.is_python else None
        )
        self._lock = threading.Lock()
        self._history: dict[Case, list[CaseRun]] = {}
        validators = judge.start_validators()

        def make_runner() -> CaseRunner:
            built = self._build(submission, example.entrypoint if example else None)
            return CaseRunner(
                validators,
                built,
                self._language_choice.code,
                transcripts,
                feedback_copies,
                enforces_wall_limit=judge.options.wall_limit,
            )

        self._future_runner = judge.workers.submit(make_runner, urgency)

    def _build(self, submission: Submission, entry_point: str | None) -> Program | Answers:
        """Raises CompileError for all that is the student's fault, such as breaking the package's rules."""
        code, language, included = self._language_choice
        metadata = self._package.metadata
        self._require_size(self._size_bytes)
        if language is ANSWERS:
            try:
                answers = match_answers(submission, self._package)
            except UserError as error:
                raise CompileError(str(error)) from None
            self._require_size(answers.size_bytes)
            return answers
        if not metadata.allows(code):
            name = language.name if code == language.code else code
            allowed = ", ".join(metadata.languages or ())
            raise CompileError(f"This problem does not take {name}, only {allowed}.")
        return self._judge.builder.build_submission(submission, language, included, entry_point)

    def _require_size(self, size_bytes: int) -> None:
        if size_bytes > self._package.max_source_bytes:
            raise CompileError(describe_oversize(size_bytes, self._package.max_source_bytes))

    def judge(
        self, data: Group, limits: Limits, progress: Progress = ignore_progress, stop_seconds: float = 0
    ) -> Judgement:
        """Wait for the build, and judge the cases in `data`.

        A program may run past the time limit until `stop_seconds`, to show how slow it is. It still gets TLE.
        """
        try:
            runner = self._future_runner.result()
        except CompileError as error:
            return replace(self.unjudged(limits, "CE"), compile_error=str(error))
        # We wait for the validators here, since a case's job may not wait for another job.
        for validator_build in runner.validators.builds.values():
            validator_build.result()

        notes = [*self._package.notes, *runner.built.notes]
        if isinstance(runner.built, Answers):
            without_sample = tuple(item for item in data.items if item.name != "sample")
            if without_sample and not runner.built.covers_sample:
                data = replace(data, items=without_sample)
        elif self._package.metadata.submit_answer:
            notes.append("This problem takes answers, so the program was run for them.")
        with self._lock:  # Two schedules at once could cancel each other's runs.
            schedule = Schedule(runner, self._judge.workers, self._history, limits, stop_seconds, progress)
            root = schedule.run(data)
        notes += [*scoring_notes(root, data), *wall_limit_notes(root, limits)]
        return replace(self._make_judgement(root, limits), notes=tuple(notes))

    def unjudged(self, limits: Limits, verdict: Literal["CE", "JE"], message: str = "") -> Judgement:
        """The judgement of this submission if no case is run."""
        score = 0.0 if self._package.scoring else None
        max_score = self._judge.data.best_score
        root = GroupResult(name="", verdict=verdict, score=score, max_score=max_score, message=message)
        return self._make_judgement(root, limits)

    def _make_judgement(self, root: GroupResult, limits: Limits) -> Judgement:
        sandbox = self._judge.builder.sandbox
        return Judgement(
            problem=self._package.name,
            submission=str(self.submission.path),
            language=self._language_choice.language.name,
            runtime=self._runtime,
            size_bytes=self._size_bytes,
            limits=limits,
            protections=sandbox.protections,
            sandboxed=sandbox.is_complete,
            allows_processes=has_driver(self._language_choice.language, self._language_choice.included),
            root=root,
        )

    def add_exchanges(self, judgement: Judgement, data: Group) -> Judgement:
        """For each failing verdict, record the last lines of the conversation in its quickest case.

        The program and the validator talk through direct pipes, for speed, so those cases must run again.
        """
        cases = {case.name: case for case in data.cases() if not case.is_static}
        quickest: dict[str, CaseResult] = {}
        for result in sorted(judgement.root.all_cases(), key=lambda result: result.wall_seconds):
            is_quick = result.wall_seconds < _MAX_RERUN_WALL_SECONDS
            # The last lines do not explain why a conversation was too long.
            is_too_long = self._judge.options.wall_limit and is_over_wall_limit(result, judgement.limits)
            if result.verdict != "AC" and result.name in cases and is_quick and not is_too_long:
                quickest.setdefault(result.verdict, result)

        def rerun(result: CaseResult) -> tuple[str, ...]:
            runner = replace(self._future_runner.result(), records_exchange=True, feedback_copies=None)
            case = cases[result.name]
            again = score_case(runner.run(case, judgement.limits), case.scoring, has_scores=False)
            return again.exchange if again.verdict == result.verdict else ()

        workers = self._judge.workers
        reruns = {result.name: workers.submit(partial(rerun, result)) for result in quickest.values()}
        exchanges = {name: future.result() for name, future in reruns.items()}

        def attach(group: GroupResult) -> GroupResult:
            results = tuple(replace(case, exchange=exchanges.get(case.name, ())) for case in group.cases)
            return replace(group, cases=results, groups=tuple(map(attach, group.groups)))

        return replace(judgement, root=attach(judgement.root))


def must_meet_time_limit(example: ExampleSubmission) -> bool:
    """True if the time limit must be long enough for this example, on all cases or on some."""
    return _must_be_accepted(example) or bool(example.bounds_on_time_limit("lower"))


def _must_be_accepted(example: ExampleSubmission) -> bool:
    return example.final_verdicts == ("AC",) and example.expected_score != "partial"


def cases_until_timeout(data: Group, requirements: list[Requirement]) -> Group:
    """One flat group of the cases that the requirements cover, which stops at the first TLE."""
    cases = [case for case in data.cases() if any(rule.covers(case.name) for rule in requirements)]
    return Group(name="", items=tuple(cases), stops_at=("TLE",))


def seconds_needed(example: ExampleSubmission, judgement: Judgement) -> float | None:
    """The CPU time that the limit must allow for. None if the example sets no bound, or fails its cases."""
    cases = judgement.root.all_cases()
    if _must_be_accepted(example):
        if judgement.verdict != "AC":
            return None
        return max((case.cpu_seconds for case in cases if case.verdict == "AC"), default=None)
    times = []
    for requirement in example.bounds_on_time_limit("lower"):
        for case in cases:
            if requirement.covers(case.name):
                if to_format_verdict(case.verdict) not in requirement.permitted:
                    return None
                times.append(case.cpu_seconds)
    return max(times, default=None)
