"""A Kattis package as a task."""

import hashlib
import tempfile
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from gissa.comparison import Comparison
from gissa.errors import UserError
from gissa.files import MIB, OutputWriter
from gissa.kattis.answers import ANSWERS
from gissa.kattis.format import load_package
from gissa.kattis.format.testdata import Case
from gissa.kattis.judge import Judge
from gissa.kattis.judgement import Judgement
from gissa.kattis.submission import read_program
from gissa.kattis.result import PackageResult
from gissa.options import PackageOptions
from gissa.problem import Problem
from gissa.programs.languages import load_languages
from gissa.programs.program import Limits
from gissa.render.terminal import Progress, ignore_progress, show_progress
from gissa.result import Report
from gissa.submission import Submission

_LEAST_READ = 64 * MIB  # a notebook stores its plots, and a source that is merely too large gets its CE


class PackageProblem(Problem[PackageResult]):
    options: PackageOptions
    takes_folders = True

    def __init__(self, folder: Path, options: PackageOptions) -> None:
        super().__init__(folder, options)
        self.package = package = load_package(folder)
        self.chosen = package.with_only_groups(options.groups)
        self.name = self.title = package.name
        self.max_score = self.chosen.max_score
        self.min_score = 0.0 if package.scoring and package.maximising else None
        self.max_submission_bytes = max(_LEAST_READ, package.max_source_bytes)
        self.languages = load_languages()
        self._lock = threading.Lock()
        self._started: Judge | None = None
        self._transcript_writer = OutputWriter(options.force, self.input_paths())
        if transcripts := options.transcripts:
            if not package.interactive:
                raise UserError(f"{self.name} is not interactive, so it has no transcripts.")
            if transcripts.is_file():
                raise UserError(f"{transcripts} is a file; name a folder for the transcripts.")
            for case in self.chosen.data.cases():
                self._transcript_writer.check(transcripts / f"{case.name}.interaction")

    def _scratch(self) -> Path:
        """A folder that goes with the task."""
        return Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="gissa-")))

    def _start_judge(self, options: PackageOptions) -> Judge:
        return Judge(self.package, options)

    @property
    def _judge(self) -> Judge:
        """One serves all submissions, so the cores take case after case and none waits for another."""
        with self._lock:
            if not self._started:
                options = replace(self.options, transcripts=self.options.transcripts and self._scratch())
                self._started = self._resources.enter_context(self._start_judge(options))
            return self._started

    @cached_property
    def _limits(self) -> Limits:
        with show_progress("Finding the time limit") as progress:
            return self._judge.find_limits(progress)

    def accepts_file(self, file_name: str) -> bool:
        answers = [ANSWERS] if self.package.metadata.submit_answer else []
        return any(language.is_source(file_name) for language in (*self.languages.values(), *answers))

    def _read_files(self, path: Path) -> Submission:
        return read_program(path, self.package)

    def require_suitable(self, submission: Submission) -> None:
        self._judge.language_of(submission)

    def _report(self, submission: Submission, progress: Progress) -> Judgement:
        report = self._judge.judge(submission, progress, self._limits)
        if self.options.transcripts and (written := self._judge.options.transcripts):
            for path in list(written.rglob("*.interaction")):
                name = path.relative_to(written)
                self._transcript_writer.protect(submission.input_paths)
                self._transcript_writer.write(self.options.transcripts / name, path.read_bytes())
        return replace(report, notes=(*submission.notes, *report.notes))

    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> PackageResult:
        return PackageResult(self._report(submission, progress), self.package)

    def find_objections(self, submission: Submission) -> tuple[list[str], list[str]]:
        """What the real judge has against it beyond the package: what fails a check, and what only warns."""
        return [], []

    def _largest_group(self) -> tuple[str, ...]:
        """The group of the longest input; among equals, the last."""
        groups = self.chosen.data.walk()
        cases = [(item, group.name) for group in groups for item in group.items if isinstance(item, Case)]
        _, longest = max(cases[::-1], key=lambda pair: pair[0].input.stat().st_size)
        return (longest,) if longest else ()

    def check(self, path: Path, run: bool = True) -> Report:
        from gissa.kattis.check import Checked

        source, judged = self._read_files(path), None
        faults, doubts = self.find_objections(source)
        if run and not faults:
            options = replace(
                self.options, groups=self.options.groups or self._largest_group(), keep_for_replay=False
            )
            with type(self)(self.package.path, options) as task:
                task.require_suitable(source)
                judged = task.judge_with_progress(source)
        return Checked(source, self.package.max_source_bytes, judged, faults, doubts)

    def compare(self, a: Sequence[PackageResult], b: Sequence[PackageResult]) -> Comparison:
        from gissa.kattis.compare import pair

        return pair(a, b)

    def fingerprint(self) -> str:
        how = self._limits, sorted(map(str, self.options.groups)), self._judge.runtime, self.languages
        return hashlib.sha256(repr((self.package.fingerprint(), how)).encode()).hexdigest()

    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        notes = [
            f"Sandboxed, with {self._limits.cpu_seconds:g} s of CPU a case; Python is {self._judge.runtime}."
        ]
        if self.options.groups:
            notes.append(f"Groups judged: {', '.join(map(str, self.options.groups))}.")
        return self.title, notes
