"""Judging submissions on a package: the way into the core."""

import threading
from pathlib import Path
from typing import Literal, Self

from msgspec.structs import replace

from gissa.errors import MachineFault, raising_machine_faults
from gissa.files import MIB
from gissa.kattis import time_limit
from gissa.kattis.format.examples import ExampleSubmission
from gissa.kattis.format.package import Package
from gissa.kattis.format.testdata import select_groups
from gissa.kattis.intake import Intake
from gissa.kattis.judgement import Judgement
from gissa.kattis.trial import Trial
from gissa.kattis.validation import Validators
from gissa.kattis.workers import Workers
from gissa.options import PackageOptions
from gissa.programs.building import Builder
from gissa.programs.compiling import CompileLimits
from gissa.programs.languages import Language
from gissa.programs.program import Limits
from gissa.render.terminal import Progress, ignore_progress
from gissa.sandbox.policy import Permissions
from gissa.sandbox.pool import LauncherPool
from gissa.sandbox.system import count_cores
from gissa.storage import cached_folder
from gissa.submission import Submission, read_submission

_MOST_DEFAULT_JOBS = 8


class Judge:
    """Judges submissions. Threads may share it, and their cases then share its jobs.

    Leaving its `with` block ends every process that it started.
    """

    def __init__(
        self,
        package: Package,
        options: PackageOptions,
        validator_flags: tuple[str, ...] = (),
        feedback: Path | None = None,
    ) -> None:
        """`validator_flags` follow the package's own. `feedback` receives each case's feedback folder."""
        self.package, self.options, self._feedback = package, options, feedback
        self.data = select_groups(package.data, options.groups)
        self._jobs = jobs = options.jobs or min(count_cores(), _MOST_DEFAULT_JOBS)
        # First, so that they start up during the rest.
        self._launchers = LauncherPool(ready=min(jobs, len(list(package.data.cases()))))
        self._workers = Workers(jobs)
        limits = package.metadata.limits
        compiling = CompileLimits(limits.compilation_time, int(limits.compilation_memory * MIB))
        if (writing := package.metadata.may_write_files) is None:
            writing = bool(package.libraries or options.libraries)
        permissions = Permissions(libraries=package.libraries, file_writing=writing)
        hiding = replace(options, hidden_paths=(package.path, *options.hidden_paths))
        try:
            self._builder = Builder(hiding, permissions, compiling, self._launchers)
        except BaseException:
            self._launchers.close()
            raise
        self.validators = Validators(package, validator_flags, self._builder, self._launchers, self._workers)
        self._intake = Intake(self._builder, self.validators, self._workers, self.data.best_score)
        self._lock = threading.Lock()
        self._examples: dict[Path, tuple[Submission, Trial]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._launchers.stop()
        self._workers.close()
        self._launchers.close()

    @property
    def runtime(self) -> str:
        """The Python that submissions get, with its libraries, in words."""
        return self._builder.runtime.description

    def language_of(self, source: Submission) -> Language:
        """Raises UnknownLanguage."""
        return self._intake.language_of(source)

    def is_program(self, example: ExampleSubmission) -> bool:
        """True if it is source code, whether or not this machine can run it."""
        return self._intake.is_program(example)

    def _limits(self, seconds: float, origin: Literal["option", "package", "derived"]) -> Limits:
        limits = self.package.metadata.limits
        return Limits(
            cpu_seconds=seconds,
            cpu_origin=origin,
            slowdown=self.options.slowdown,
            memory_bytes=int(limits.memory * MIB),
            output_bytes=int(limits.output * MIB),
            size_bytes=self.package.max_source_bytes,
        )

    def find_limits(self, progress: Progress = ignore_progress) -> Limits:
        """The time limit is that of the options, else the package's, else derived from its submissions."""
        if self.options.time_limit:
            return self._limits(self.options.time_limit, "option")
        if self.package.time_limit:
            return self._limits(self.package.time_limit, "package")
        takes_answers = self.package.metadata.submit_answer
        if takes_answers and not any(map(self.is_program, self.package.examples())):
            return self._limits(time_limit.GENEROUS_SECONDS, "package")
        # At full speed, or the limit would grow by as much as the programs slow down.
        generous = replace(self._limits(time_limit.GENEROUS_SECONDS, "derived"), slowdown=1)

        def derive(folder: Path) -> None:
            self.expect(list(filter(time_limit.bounds_from_below, self.package.examples())))
            seconds = time_limit.derive(self.package, self.trial_of, generous, progress)
            (folder / "seconds").write_text(str(seconds))

        how = self.runtime, self._builder.languages, self.options.libraries, self.validators.flags
        kept = cached_folder("time-limits", (self.package.stamp(), how), derive)
        return self._limits(float((kept / "seconds").read_text()), "derived")

    def _example_at(self, path: Path) -> ExampleSubmission | None:
        """One of the package's own submissions gets its constants, and its keys in submissions.yaml."""
        folder = path.parent.resolve()
        if folder.parent != (self.package.path / "submissions").resolve():
            return None
        return {each.name: each for each in self.package.examples()}.get(f"{folder.name}/{path.name}")

    def judge(
        self, source: Submission, progress: Progress = ignore_progress, limits: Limits | None = None
    ) -> Judgement:
        """`progress` hears, from any thread, how many of how many cases are done."""
        limits = limits or self.find_limits(progress)
        example, transcripts = self._example_at(source.path), self.options.transcripts
        with self._lock:  # the runs that found the time limit serve again
            known, trial = self._examples.pop(example.path, (None, None)) if example else (None, None)
        unchanged = known and known.files == source.files
        if not (trial and unchanged) or transcripts or self._feedback:
            trial = self._intake.trial(source, example, transcripts, self._feedback)
        try:
            with raising_machine_faults():
                report = trial.judge(self.data, limits, progress)
                if self.package.interactive and self.options.explain_failures and not transcripts:
                    report = trial.with_exchanges(report, self.data)
        except MachineFault as fault:
            report = trial.report_of_fault(fault, limits)
        return replace(report, submission=str(source.path))

    def expect(self, examples: list[ExampleSubmission]) -> None:
        """Say that these are about to be built."""
        self._builder.compiler.expect_programs((example.path for example in examples), self._jobs)

    def trial_of(self, example: ExampleSubmission) -> Trial:
        """One of the package's own submissions, with the runs that it has had. Raises NoProgram too."""
        if not example.path.exists():
            raise time_limit.NoProgram("there is no such program")
        is_empty = example.path.is_file() and not example.path.stat().st_size
        if is_empty and not self.is_program(example):
            raise time_limit.NoProgram("it is empty")
        with self._lock:
            if example.path not in self._examples:
                source = (
                    Submission(example.path, {example.path.name: b""})
                    if is_empty
                    else read_submission(example.path)
                )
                self._examples[example.path] = source, self._intake.trial(source, example)
            return self._examples[example.path][1]
