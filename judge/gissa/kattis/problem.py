"""A Kattis package as a `Problem`, which is how the commands, the API and contests use one."""

import hashlib
import json
import re
import shlex
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from gissa.config import read_yaml
from gissa.errors import UserError
from gissa.files import MIB, OutputWriter, write_bytes
from gissa.fingerprints import content_fingerprint, fingerprint_of, running_conditions
from gissa.kattis import students
from gissa.kattis.format import load_package
from gissa.kattis.format.package import VARIANTS, DescriptiveKeys, Package
from gissa.kattis.format.testdata import Case
from gissa.kattis.judge import Judge
from gissa.kattis.judgement import Judgement
from gissa.kattis.result import PackageResult, as_stored_run
from gissa.kattis.submission import ANSWERS, language_of, read_program
from gissa.options import PackageOptions
from gissa.problem import Problem, Statement
from gissa.programs.languages import Language, load_languages
from gissa.programs.program import Limits
from gissa.render.terminal import Progress, ignore_progress, show_progress
from gissa.result import RUN_FORMAT, SCORING_VERSION, Report, StoredRun
from gissa.storage import cached_folder
from gissa.submission import Submission
from gissa.views import Facts, View, join_words

if TYPE_CHECKING:
    from gissa.comparison import Comparison
    from gissa.portable import Export

# We read far more than a package allows: a notebook stores its plots, and a large program should get its CE.
_MIN_READ_LIMIT_BYTES = 64 * MIB
_NEWER_DESCRIPTIVE_KEYS = ("version", "credits", "embargo_until")


class PackageProblem(Problem[PackageResult]):
    """A package with the user's options. It starts no process until a submission is judged."""

    options: PackageOptions
    takes_folders = True
    may_have_driver = True

    def __init__(self, folder: Path, options: PackageOptions, package: Package | None = None) -> None:
        """Pass `package` if the folder has already been read."""
        super().__init__(folder, options)
        self.package = package or load_package(folder)
        self._with_chosen_groups = self.package.with_only_groups(options.groups)
        self.name = self.title = self.package.name
        self.max_score = self._with_chosen_groups.max_score
        self.min_score = 0.0 if self.package.scoring and self.package.maximising else None
        self.max_submission_bytes = max(_MIN_READ_LIMIT_BYTES, self.package.max_source_bytes)
        self.languages = load_languages()
        self.libraries = list(dict.fromkeys(["numpy", *self.package.libraries, *options.libraries]))
        self._lock = threading.Lock()
        self._started_judge: Judge | None = None
        self._transcript_writer = OutputWriter(options.force, self.input_paths())
        if options.wall_limit and not self.package.interactive:
            raise UserError(f"{self.name} is not interactive, so it has no wall limit.")
        if options.transcripts:
            if not self.package.interactive:
                raise UserError(f"{self.name} is not interactive, so it has no transcripts.")
            if options.transcripts.is_file():
                raise UserError(f"{options.transcripts} is a file; name a folder for the transcripts.")
            for case in self._with_chosen_groups.data.cases():
                self._transcript_writer.check(options.transcripts / f"{case.name}.interaction")

    def _validator_flags(self) -> tuple[str, ...]:
        """A subclass may give the output validator more arguments."""
        return ()

    def _validator_files(self) -> list[Path]:
        """The files that those arguments name."""
        return []

    @property
    def _judge(self) -> Judge:
        """One judge serves all submissions, so that no core is idle while any case is waiting."""
        with self._lock:
            if not self._started_judge:
                judge = Judge(self.package, self.options, self._validator_flags())
                self._started_judge = self._resources.enter_context(judge)
            return self._started_judge

    @cached_property
    def _limits(self) -> Limits:
        judge = self._judge
        with show_progress("Finding the time limit") as progress:
            return judge.find_limits(progress)

    def accepts_file(self, file_name: str) -> bool:
        if self.package.metadata.submit_answer and ANSWERS.is_source(file_name):
            return True
        return any(language.is_source(file_name) for language in self.languages.values())

    def _read_files(self, path: Path) -> Submission:
        return read_program(path, self.package)

    def require_suitable(self, submission: Submission) -> None:
        language_of(submission, self.package, self.languages)

    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> PackageResult:
        return self._result_of(submission, self._run(submission, progress))

    def is_program(self, submission: Submission) -> bool:
        return True  # Even a file of answers goes through the package's validators.

    def run(self, submission: Submission) -> StoredRun:
        return as_stored_run(self._run(submission, ignore_progress), self.package)

    def export(self) -> "Export":
        from gissa.kattis.portable import export_package

        flags = self._validator_flags()
        return export_package(self.package, self.options, self._limits, flags, self._validator_files())

    def score(self, submission: Submission, run: StoredRun) -> PackageResult:
        return self._result_of(submission, msgspec.convert(json.loads(run.record), Judgement))

    def judge_with_progress(self, submission: Submission, remark: str = "") -> PackageResult:
        if not self.options.reuse_results:
            return super().judge_with_progress(submission, remark)
        kept = cached_folder("results", self._result_cache_key(submission), lambda _folder: None) / "run"
        if kept.exists() and not self.options.rejudge:
            result = self.score(submission, msgspec.msgpack.decode(kept.read_bytes(), type=StoredRun))
            result.is_reused = True
            return result

        result = super().judge_with_progress(submission, remark)
        # A judge error may not recur, and a compile error may be mended by a new compiler.
        if result.failure not in ("JE", "CE"):
            with suppress(OSError):  # The cache only saves time.
                write_bytes(kept, msgspec.msgpack.encode(as_stored_run(result.judgement, self.package)))
        return result

    def _result_cache_key(self, submission: Submission) -> object:
        """All that can change a judgement, including the names and the notes that it holds."""
        from importlib.metadata import version

        digests = sorted((name, hashlib.sha256(code).digest()) for name, code in submission.files.items())
        return (
            (version("gissa"), RUN_FORMAT, SCORING_VERSION),
            (self.name, self.fingerprint(), self.options.sandbox),
            (str(submission.path), digests, submission.notes),
        )

    def _result_of(self, submission: Submission, judgement: Judgement) -> PackageResult:
        return PackageResult(judgement, self.package, submission.files, self.libraries)

    def _run(
        self, submission: Submission, progress: Progress, feedback_copies: Path | None = None
    ) -> Judgement:
        if self.options.transcripts:
            # The transcripts reach the user's folder only when they are whole, and only through the writer.
            with self._judge.temporary_folder() as folder:
                judgement = self._judge.judge(submission, progress, self._limits, folder, feedback_copies)
                self._transcript_writer.protect(submission.input_paths)
                for name, path in self._find_transcripts(judgement, folder).items():
                    target = self.options.transcripts / f"{name}.interaction"
                    self._transcript_writer.write(target, path.read_bytes())
        else:
            judgement = self._judge.judge(submission, progress, self._limits, None, feedback_copies)
        return replace(judgement, notes=(*submission.notes, *judgement.notes))

    def _find_transcripts(self, judgement: Judgement, folder: Path) -> dict[str, Path]:
        """The transcript of each case that was judged, by the case's name.

        The folder has one for each run. A run may serve several linked cases, or only cases that are skipped.
        """
        run_keys = {case.name: case.run_key() for case in self.package.data.cases()}
        by_run = {}
        for name, key in run_keys.items():
            path = folder / f"{name}.interaction"
            if path.exists():
                by_run[key] = path
        judged_names = [case.name for case in judgement.root.all_cases()]
        return {name: by_run[run_keys[name]] for name in judged_names if run_keys[name] in by_run}

    def check(self, path: Path, run: bool = True) -> Report:
        from gissa.kattis.check import UploadCheck

        submission = self._read_files(path)
        errors, warnings = self.find_objections(submission)
        result = None
        if run and not errors:
            groups = self.options.groups or self._largest_group()
            options = replace(self.options, groups=groups, keep_for_replay=False)
            with type(self)(self.package.path, options, self.package) as problem:
                problem.require_suitable(submission)
                result = problem.judge_with_progress(submission)
        return UploadCheck(submission, self.package.max_source_bytes, result, errors, warnings)

    def find_objections(self, submission: Submission) -> tuple[list[str], list[str]]:
        """Return the errors and the warnings for `check` that the package's own rules do not give."""
        return [], []

    def _largest_group(self) -> tuple[str, ...]:
        """Choose the group with the longest input, and the last one if several are equal."""
        largest_name = ""
        largest_size = 0
        for group in self._with_chosen_groups.data.walk():
            for item in group.items:
                if isinstance(item, Case) and item.input.stat().st_size >= largest_size:
                    largest_name = group.name
                    largest_size = item.input.stat().st_size
        return (largest_name,) if largest_name else ()

    def compare(self, a: Sequence[PackageResult], b: Sequence[PackageResult]) -> "Comparison":
        from gissa.kattis.compare import compare_programs

        return compare_programs(a, b)

    def run_fingerprint(self) -> str:
        package = self.package
        settings = read_yaml(package.path / "problem.yaml")
        for key in (*DescriptiveKeys.__struct_fields__, *_NEWER_DESCRIPTIVE_KEYS):
            if key != "problem_format_version":
                settings.pop(key, None)
        judged_paths = [package.path / "data", package.path / "include", *package.programs]
        return fingerprint_of(
            settings,
            [content_fingerprint(path) for path in judged_paths],
            package.libraries,
            float(self._limits.cpu_seconds),
            self.options.wall_limit,
            sorted(map(str, self.options.groups)),
            running_conditions(self.options, self._judge.builder.runtime.description),
        )

    def fingerprint(self) -> str:
        return self.run_fingerprint()

    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        runtime = self._judge.builder.runtime.description
        notes = [f"Sandboxed, with {self._limits.cpu_seconds:g} s of CPU a case; Python is {runtime}."]
        if self.options.groups:
            notes.append(f"Groups judged: {', '.join(map(str, self.options.groups))}.")
        return self.title, notes

    def statement(self) -> Statement:
        from gissa.statements import render_statement

        def with_constants(source: str) -> str:
            # A statement may say where its samples go, but ours always follow it.
            constants = {"nextsample": "", "remainingsamples": "", **self.package.constants}
            reference = r"\{\{([\w.]+)\}\}|\\constant\{([\w.]+)\}"
            return re.sub(reference, lambda used: constants.get(used[1] or used[2], used[0]), source)

        text = render_statement(students.find_statement(self.package), fill_in=with_constants)
        views: list[View] = [self._facts_for_students(), *students.sample_views(self.package)]
        return Statement(text.html, text.files, views)

    def _facts_for_students(self) -> Facts:
        limits = self._limits
        facts = {
            "Hand in": self.describe_submission(),
            "Time": f"{limits.cpu_seconds:g} s of CPU for each case",
            "Memory": f"{limits.memory_bytes / MIB:,g} MiB",
            "Size": f"at most {limits.size_bytes:,} bytes",
        }
        if any(language.is_python for language in self._usable_languages()):
            facts["Python"] = self._judge.builder.runtime.description
            facts["Libraries"] = join_words(["the standard library", *self.libraries])
        if not self.package.scoring:
            facts["Scoring"] = "every case must be accepted"
        elif self.max_score is not None:
            facts["Scoring"] = f"up to {self.max_score:g} points"
        else:
            facts["Scoring"] = f"a {'higher' if self.package.maximising else 'lower'} score is better"
        if self.options.groups:
            facts["Groups judged"] = ", ".join(map(str, self.options.groups))
        return Facts(facts)

    def _usable_languages(self) -> list[Language]:
        """The languages that the package allows, and whose compilers this machine has."""
        allows = self.package.metadata.allows
        usable = []
        for code, language in self.languages.items():
            tool = shlex.split(language.compile or language.run)[0]
            if (allows(code) or allows(VARIANTS.get(code, code))) and ("{" in tool or shutil.which(tool)):
                usable.append(language)
        return usable

    def handout_files(self) -> dict[str, Path | bytes]:
        return students.handout_files(self.package)

    def describe_submission(self) -> str:
        if self.package.metadata.submit_answer:
            return "a .zip with your answer to each case, in a file that is named after it, as in 1.ans"
        names = []
        for language in self._usable_languages():
            endings = ".py or .ipynb" if ".ipynb" in language.extensions else "".join(language.extensions[:1])
            names.append(f"{language.name} ({endings})")
        return f"a program in {join_words(names, 'or')}"
