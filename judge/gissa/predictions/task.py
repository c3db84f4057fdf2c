"""A prediction task as a Problem.

A submission is either a file of predictions, or a program or notebook that reads ./data and writes such a
file. `run` gets a program's output and `score` grades it. They are separate steps, so that an output can be
stored and graded again. The grading itself is in `grading.py`.
"""

import dataclasses
import threading
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from gissa.comparison import Comparison
from gissa.errors import UserError
from gissa.files import MIB, display_name, open_input
from gissa.options import TaskOptions
from gissa.predictions.documents import find_header, open_document, read_enough
from gissa.predictions.grading import FileGrader, TableGrader, max_table_bytes
from gissa.predictions.key import Key, read_key_table, read_texts
from gissa.predictions.results import (
    FailedResult,
    PredictionResult,
    ResultFacts,
    ScoredResult,
    WellFormedResult,
)
from gissa.predictions.settings import (
    DEFAULT_OUTPUT,
    TASK_FILE,
    as_list,
    load_settings,
    scorer_path,
    task_and_subtask_settings,
    total_points,
)
from gissa.problem import Problem
from gissa.render.terminal import Progress, ignore_progress
from gissa.result import Report, StoredRun
from gissa.submission import OTHER_DATA_ENDINGS, TABLE_ENDINGS, Submission, read_submission

if TYPE_CHECKING:
    from gissa.predictions.metrics.scorers import ScorerPool
    from gissa.programs.standalone import StandaloneRunner

MAX_SOURCE_BYTES = 32 * MIB  # This is generous because a notebook holds its pictures.
_ENDINGS_WITHOUT_EFFECT = (".html", ".md", ".pyc")  # Such files beside a scorer cannot change a score.
_NO_SANDBOX_NOTE = "The sandbox is off or incomplete here, so the program could have read the key."


class PredictionTask(Problem[PredictionResult]):
    """A task that is described by the task.yaml in its folder, or by `--labels` if it has no folder."""

    options: TaskOptions

    def __init__(
        self, folder: Path | None, options: TaskOptions, key_name: str = "", board: str = ""
    ) -> None:
        """A problem that has several keys gives each of its tasks a `key_name` and a `board`."""
        super().__init__(folder, options)
        self.settings, self._location = load_settings(folder, options)
        self.name = folder.resolve().name if folder else "predictions"
        self.title = (self.settings.name or self.name) if folder else ""
        self.board = board
        self.key_name = key_name or display_name(self.settings.key)
        self.max_score = total_points(self.settings, options)
        self.min_score = None if self.max_score is None else 0.0
        self._key_path = self._location.path("key", self.settings.key)
        self._takes_programs = self.settings.data is not None
        self._lock = threading.RLock()
        self._scorers: dict[Path, ScorerPool] = {}
        self._table_graders: dict[frozenset[str] | None, TableGrader] = {}
        self._runner: StandaloneRunner | None = None
        try:
            self._load()
        except BaseException:
            self._resources.close()
            raise

    def _load(self) -> None:
        """Start the scorers and read the key, so that a broken task fails as soon as it is opened."""
        for scoring, location in task_and_subtask_settings(self.settings, self._location):
            if scoring.scorer is not None:
                self._start_scorer(scorer_path(scoring, location))
        self._file_grader = self._make_file_grader()
        if self._file_grader:
            self._max_file_bytes = self._file_grader.max_bytes
        else:
            self._key_table = read_key_table(self._key_path, self.settings)
            self._max_file_bytes = max_table_bytes(self._key_table)
        self.max_submission_bytes = self._max_file_bytes
        if self._takes_programs:
            self.max_submission_bytes = max(self._max_file_bytes, MAX_SOURCE_BYTES)
        if self._folder:  # With `--labels`, the grader has to wait for the submission's headings.
            self._default_grader()
        if self.settings.data:
            from gissa.predictions.exposed_keys import refuse_exposed_keys

            refuse_exposed_keys(self.settings, self._location, None if self._file_grader else self._key)

    def _start_scorer(self, path: Path) -> None:
        from gissa.predictions.metrics.scorers import ScorerPool

        if path not in self._scorers:
            self._scorers[path] = ScorerPool(path, self.settings.limits.scorer_time)
            self._resources.callback(self._scorers[path].close)
            self._scorers[path].load()

    def input_paths(self) -> list[Path]:
        return [*super().input_paths(), self._key_path, *self._scorers]

    # Which submissions the task takes.

    def _must_run(self, file_name: str) -> bool:
        """True if the file is a program. In a task without data, `score_files` gets even code unrun."""
        if self._file_grader and not self._takes_programs:
            return False
        return not file_name.lower().endswith(TABLE_ENDINGS) and _is_source_ending(Path(file_name).suffix)

    def accepts_file(self, file_name: str) -> bool:
        if self._must_run(file_name):
            return self._takes_programs
        if not self._file_grader:
            return file_name.lower().endswith(TABLE_ENDINGS)
        endings = [Path(self.settings.output).suffix.lower()]
        if self.settings.output == DEFAULT_OUTPUT:  # The task does not say which kind of file it wants.
            endings += [*TABLE_ENDINGS, *OTHER_DATA_ENDINGS, self._key_path.suffix.lower()]
        return Path(file_name).suffix.lower() in endings

    def _read_files(self, path: Path) -> Submission:
        if self._must_run(path.name):
            return read_submission(path)
        with open_input(path) as file:
            if self._file_grader:
                content = file.read(self._max_file_bytes + 1)
            else:
                content = read_enough(file, self._max_file_bytes)
        return Submission(path, {path.name: content})

    def is_program(self, submission: Submission) -> bool:
        return any(map(self._must_run, submission.files))

    def require_suitable(self, submission: Submission) -> None:
        if self.is_program(submission):
            if not self._takes_programs:
                raise UserError(
                    f"{submission.path} is a program, but the task has no `data`; hand in its predictions."
                )
            from gissa.programs.languages import detect_language

            detect_language(submission.path, submission.files)
        elif len(submission.files) != 1:
            raise UserError(f"{submission.path} holds {len(submission.files)} files; hand in one.")

    # Running and grading.

    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> PredictionResult:
        if self.is_program(submission):
            return self.score(submission, self.run(submission))
        (content,) = submission.files.values()
        return self._grader_for(content).grade(content, self._facts_about(submission))

    def run(self, submission: Submission) -> StoredRun:
        """Run a program or a notebook on the task's data, and grade nothing."""
        import tempfile

        from gissa.programs.program import Limits

        settings = self.settings
        limits = Limits(
            cpu_seconds=settings.limits.time,
            cpu_origin="package",
            memory_bytes=settings.limits.memory * MIB,
            output_bytes=settings.limits.output * MIB,
            size_bytes=MAX_SOURCE_BYTES,
        )
        data = self._location.path("data", settings.data).resolve() if settings.data else None
        with tempfile.TemporaryDirectory(prefix="gissa-") as folder:
            output_copy = Path(folder, "output")
            run = self._program_runner().run(submission, limits, data, settings.output, output_copy)
            outputs = {settings.output: output_copy.read_bytes()} if run.verdict == "AC" else {}
        return StoredRun(record=msgspec.json.encode(run), outputs=outputs, is_judge_error=run.verdict == "JE")

    def score(self, submission: Submission, run: StoredRun) -> PredictionResult:
        """Grade what a program wrote, without running it."""
        from gissa.programs.standalone import StandaloneRun

        record = msgspec.json.decode(run.record, type=StandaloneRun)
        notes = [*submission.notes, *record.notes]
        if not record.sandboxed:
            notes.append(_NO_SANDBOX_NOTE)
        facts = dataclasses.replace(
            self._facts_about(submission), file_name=self.settings.output, run=record, notes=notes
        )
        if record.verdict != "AC":
            return FailedResult(facts, record)
        content = run.outputs[self.settings.output]
        return self._grader_for(content).grade(content, facts)

    def _program_runner(self) -> "StandaloneRunner":
        """The runner is made at its first use, since most submissions are not programs."""
        from gissa.programs.standalone import StandaloneRunner
        from gissa.sandbox.policy import Permissions

        with self._lock:
            if self._runner is None:
                assert self._folder
                secrets = [self._folder, self._folder / TASK_FILE, self._key_path, *self._scorers]
                hidden = tuple(path.resolve() for path in [*secrets, *self.options.hidden_paths])
                permissions = Permissions(libraries=tuple(as_list(self.settings.libraries)), processes=True)
                self._runner = StandaloneRunner(replace(self.options, hidden_paths=hidden), permissions)
                self._resources.enter_context(self._runner)
            return self._runner

    def _facts_about(self, submission: Submission) -> ResultFacts:
        return ResultFacts(
            submission_name=display_name(submission.path),
            file_name=display_name(submission.path),
            task_title=self.title,
            key_name=self.key_name,
            key_note=self.settings.note,
            board=self.board,
            min_score=self.min_score,
            notes=submission.notes,
        )

    # Making the grader.

    @cached_property
    def _key(self) -> Key:
        key = Key(self._key_table, self.settings.id, self.settings.answer_headings(), self._location)
        if self.settings.texts:
            key.texts |= read_texts(self._location.path("texts", self.settings.texts))
        if self.options.test:
            texts = read_texts(self.options.test)
            if texts.keys().isdisjoint(key.row_names(key.rows)):
                raise UserError(
                    f"{self.options.test} shares no id with the key; name the file that holds these messages."
                )
            key.texts |= texts
        return key

    def _make_file_grader(self) -> FileGrader | None:
        """Return None unless the task's scorer reads the files itself."""
        if self.settings.scorer is None:
            return None
        scorer = self._scorers[scorer_path(self.settings, self._location)]
        if scorer.function_name != "score_files":
            return None
        return FileGrader(self._key_path, self.settings, self._location, self.options, scorer)

    def table_grader(self, headings: frozenset[str] | None = None) -> TableGrader:
        """Return the grader for submissions with these headings. None leaves everything to the key."""
        with self._lock:
            if headings not in self._table_graders:
                self._table_graders[headings] = TableGrader(
                    self._key, self.settings, self._location, self.options, self._scorers, headings
                )
            return self._table_graders[headings]

    def _default_grader(self) -> FileGrader | TableGrader:
        return self._file_grader or self.table_grader()

    def _grader_for(self, content: bytes) -> FileGrader | TableGrader:
        """A task's folder has one grader for all files. A key from `--labels` adapts to a file's headings."""
        if self._folder or not content or not self.options.adapt_to_headings:
            return self._default_grader()
        with self._lock:
            is_answer_clear = self.settings.answer is not None or len(self._key.answer_candidates()) == 1
        if is_answer_clear:  # We skip the headings, since finding them means decoding the file once more.
            return self.table_grader(frozenset())
        return self.table_grader(_headings_of(content, self._max_file_bytes))

    # The rest of what a Problem provides.

    def check(self, path: Path, run: bool = True) -> Report:
        return self.check_submission(self.read(path), run)

    def check_submission(self, submission: Submission, run: bool) -> Report:
        """Say whether a submission can be graded, and show nothing of its score."""
        if not run and self.is_program(submission):
            raise UserError("--no-run leaves nothing to check in a program for a prediction task.")
        result = self.judge_with_progress(submission)
        return WellFormedResult(result.facts) if isinstance(result, ScoredResult) else result

    def compare(self, a: Sequence[PredictionResult], b: Sequence[PredictionResult]) -> Comparison:
        from gissa.predictions.comparing import compare_results

        return compare_results(a[0], b[0])

    def run_fingerprint(self) -> str:
        """Add a setting here only if a program can notice it, since a change runs every program again."""
        from gissa.fingerprints import content_fingerprint, fingerprint_of, running_conditions
        from gissa.programs.runtimes import load_runtime

        settings = self.settings
        if not settings.data:
            return ""
        assert self._folder
        secrets = [self._folder / TASK_FILE, self._key_path, *self._scorers]
        cpu_seconds = float(self.options.time_limit or settings.limits.time)
        return fingerprint_of(
            content_fingerprint(self._location.path("data", settings.data), left_out=secrets),
            settings.output,
            sorted(as_list(settings.libraries)),
            [cpu_seconds, settings.limits.memory, settings.limits.output],
            running_conditions(self.options, load_runtime(self.options.runtime, ()).description),
        )

    def fingerprint(self) -> str:
        """Grading is cheap, so this covers every setting, whether or not it changes a score."""
        from gissa.fingerprints import content_fingerprint, fingerprint_of

        self._default_grader()  # This raises if the key does not suit the metric.
        options = self.options
        choices = repr([self.settings, options.baseline, options.committee, options.best])
        paths = [self._key_path]
        if options.train:
            paths.append(options.train)
        for scorer in self._scorers:  # A scorer may import or read any file that lies beside it.
            neighbours = filter(Path.is_file, scorer.parent.glob("[!.]*"))
            paths += sorted(path for path in neighbours if path.suffix not in _ENDINGS_WITHOUT_EFFECT)
        return fingerprint_of(choices, list(map(content_fingerprint, paths)), self.run_fingerprint())

    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        notes = [subtask.describe() for subtask in self._default_grader().subtasks]
        if self.settings.note:
            notes.append(self.settings.note)
        return self.title or "Predictions", notes


@cache
def _is_source_ending(ending: str) -> bool:
    from gissa.programs.languages import load_languages

    return any(language.is_source(f"name{ending}") for language in load_languages().values())


def _headings_of(content: bytes, max_bytes: int) -> frozenset[str]:
    """Return a table's headings, in the form in which they are compared."""
    try:
        header = find_header(open_document("", content, max_bytes))
    except UserError:
        return frozenset()  # Grading the file will report what is wrong with it.
    return header.names_without_index
