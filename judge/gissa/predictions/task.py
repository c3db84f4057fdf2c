"""A prediction task as a Problem.

A submission is either a file of predictions, or a program or notebook that reads ./data and writes such a
file. `run` gets a program's output and `score` grades it. They are separate steps, so that an output can be
stored and graded again. The running itself is in `programs.py`, and the grading in `grading.py`.
"""

import dataclasses
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from gissa.comparison import Comparison
from gissa.errors import UserError
from gissa.files import display_name, open_input
from gissa.options import TaskOptions
from gissa.predictions.documents import find_header, open_document, read_enough
from gissa.predictions.grading import FileGrader, TableGrader, max_table_bytes
from gissa.predictions.key import Key, read_key_table, read_texts
from gissa.predictions.matching import InvalidSubmission
from gissa.predictions.results import (
    FailedResult,
    PredictionResult,
    ResultFacts,
    ScoredResult,
    WellFormedResult,
)
from gissa.predictions.settings import (
    DEFAULT_OUTPUT,
    MAX_SOURCE_BYTES,
    TASK_FILE,
    as_list,
    is_data_hidden,
    load_settings,
    scorer_path,
    task_and_subtask_settings,
    total_points,
)
from gissa.problem import Problem, Statement
from gissa.render.terminal import Progress, ignore_progress, show_progress
from gissa.result import Report, StoredRun
from gissa.submission import IGNORED_NAME, OTHER_DATA_ENDINGS, TABLE_ENDINGS, Submission, read_submission
from gissa.views import Facts, join_words, list_names, pluralise

if TYPE_CHECKING:
    from gissa.portable import Export
    from gissa.predictions.handouts import FormChecker
    from gissa.predictions.metrics.scorers import ScorerPool
    from gissa.predictions.programs import TaskPrograms

_MAX_ZIPPED_PROGRAM_FILES = 1000
_MAX_ZIPPED_OUTPUT_FILES = 50_000
_MAX_NAMED_COLUMNS = 10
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
        self.key_name = key_name or display_name(self.settings.key or "none, in a handout")
        self.max_score = total_points(self.settings, options)
        self.min_score = None if self.max_score is None else 0.0
        # A handout has no key. Its task.yaml stands in, as the one file that a program need not read.
        self._key_path = self._location.path("key", self.settings.key or TASK_FILE)
        self.takes_programs = self.settings.data is not None and self.settings.entries != "predictions"
        self._has_several_outputs = isinstance(self.settings.output, list)
        self.takes_folders = self._has_several_outputs or self.settings.entries == "programs"
        self.may_have_driver = self.settings.driver is not None
        self.output_name = ", ".join(as_list(self.settings.output))
        self._data_is_hidden = is_data_hidden(self.settings, self._location)
        self._lock = threading.RLock()
        self._scorers: dict[Path, ScorerPool] = {}
        self._table_graders: dict[frozenset[str] | None, TableGrader] = {}
        self._task_programs: TaskPrograms | None = None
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
        if self._has_several_outputs and not self._file_grader:
            raise self._location.error("output", "several files need a scorer that defines score_files")
        if self._file_grader:
            self._max_file_bytes = self._file_grader.max_bytes
        else:
            self._key_table = read_key_table(self._key_path, self.settings)
            self._max_file_bytes = max_table_bytes(self._key_table)
        self.max_submission_bytes = self._max_file_bytes
        if self.takes_programs:
            self.max_submission_bytes = max(self._max_file_bytes, MAX_SOURCE_BYTES)
        if self._folder:  # With `--labels`, the grader has to wait for the submission's headings.
            self._default_grader()
        if self.settings.data and self.settings.key:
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

    def _secret_paths(self) -> list[Path]:
        settings_files = [self._folder / TASK_FILE] if self._folder else []
        return [*settings_files, self._key_path, *self._scorers]

    @property
    def _programs(self) -> "TaskPrograms":
        """This is made at its first use, since most submissions are not programs."""
        from gissa.predictions.programs import TaskPrograms

        with self._lock:
            if self._task_programs is None:
                secrets = self._secret_paths()
                self._task_programs = TaskPrograms(self.settings, self._location, self.options, secrets)
                self._resources.callback(self._task_programs.close)
            return self._task_programs

    # Which submissions the task takes.

    def _must_run(self, file_name: str) -> bool:
        """True if the file is a program. In a task without data, `score_files` gets even code unrun."""
        if self._file_grader and not self.takes_programs:
            return False
        return not file_name.lower().endswith(TABLE_ENDINGS) and _is_source_ending(Path(file_name).suffix)

    def accepts_file(self, file_name: str) -> bool:
        if self._must_run(file_name):
            return self.takes_programs
        ending = Path(file_name).suffix.lower()
        if ending == ".zip" and (self.takes_programs or self._has_several_outputs):
            return True
        if self.settings.entries == "programs":
            return False
        if not self._file_grader:
            return file_name.lower().endswith(TABLE_ENDINGS)
        endings = [Path(name).suffix.lower() for name in as_list(self.settings.output)]
        if self.settings.output == DEFAULT_OUTPUT:  # The task does not say which kind of file it wants.
            endings += [*TABLE_ENDINGS, *OTHER_DATA_ENDINGS, self._key_path.suffix.lower()]
        return ending in endings

    def read(self, path: Path) -> Submission:
        """A folder is a program here even if a contest would take each of its files for an attempt."""
        if path.is_dir() and self.takes_programs:
            submission = self._programs.read(path)
            self.require_suitable(submission)
            return submission
        return super().read(path)

    def _read_files(self, path: Path) -> Submission:
        if path.is_dir() or self._must_run(path.name):
            return self._programs.read(path) if self.takes_programs else read_submission(path)
        with open_input(path) as file:
            if self._file_grader or (self.takes_programs and path.suffix.lower() == ".zip"):
                content = file.read(self.max_submission_bytes + 1)
            else:
                content = read_enough(file, self._max_file_bytes)
        return Submission(path, {path.name: content})

    def _as_program(self, submission: Submission) -> Submission | None:
        """Return the submission, unzipped if need be, or None if it is not a program."""
        # If the output is itself a zip, then one that is handed in is that output, even with code inside.
        wants_zip = self.output_name.lower().endswith(".zip") and self.settings.entries != "programs"
        if self.takes_programs and not wants_zip:
            with suppress(UserError):  # Grading the file will report what is wrong with it.
                files = _unzipped(submission.files, MAX_SOURCE_BYTES, _MAX_ZIPPED_PROGRAM_FILES)
                submission = replace(submission, files=files)
        return submission if any(map(self._must_run, submission.files)) else None

    def is_program(self, submission: Submission) -> bool:
        return self._as_program(submission) is not None

    def require_suitable(self, submission: Submission) -> None:
        program = self._as_program(submission)
        if program:
            if not self.takes_programs:
                reason = "takes none" if self.settings.data else "has no `data`"
                raise UserError(
                    f"{submission.path} is a program, but the task {reason}; hand in its predictions."
                )
            from gissa.programs.languages import detect_language

            detect_language(program.path, program.files)
        elif self.settings.entries == "programs":
            _unzipped(submission.files, MAX_SOURCE_BYTES, _MAX_ZIPPED_PROGRAM_FILES)  # It may name the fault.
            raise UserError(f"this task takes only programs and notebooks, and {submission.path} is neither.")
        elif len(submission.files) != 1 and not self._has_several_outputs:
            raise UserError(f"{submission.path} holds {len(submission.files)} files; hand in one.")

    # Running and grading.

    def _require_key(self) -> None:
        if self.settings.key is None:
            raise UserError(f"{self._folder} is a handout, which has no key; use `gissa check` to rehearse.")

    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> PredictionResult:
        self._require_key()
        return self._judge(submission)

    def _judge(self, submission: Submission) -> PredictionResult:
        if self.is_program(submission):
            return self.score(submission, self.run(submission))
        return self._grade_files(submission.files, self._facts_about(submission))

    def run(self, submission: Submission) -> StoredRun:
        """Run a program or a notebook on the task's data, and grade nothing."""
        return self._programs.run(self._as_program(submission) or submission)

    def export(self) -> "Export | None":
        from gissa.predictions.portable import export_task

        if not self.takes_programs:
            return None
        export = export_task(self.settings, self._location, self.options, self._programs)
        return export._replace(unpack=lambda submission: self._as_program(submission) or submission)

    def score(self, submission: Submission, run: StoredRun) -> PredictionResult:
        """Grade what a program wrote, without running it."""
        from gissa.programs.standalone import StandaloneRun

        record = msgspec.json.decode(run.record, type=StandaloneRun)
        notes = [*submission.notes, *record.notes]
        if not record.sandboxed and self.settings.key:
            notes.append(_NO_SANDBOX_NOTE)
        facts = dataclasses.replace(
            self._facts_about(submission), file_name=self.output_name, run=record, notes=notes
        )
        if record.verdict != "AC":
            return FailedResult(facts, record)
        return self._grade_files(run.outputs, facts)

    def _grade_files(self, files: dict[str, bytes], facts: ResultFacts) -> PredictionResult:
        if not self._has_several_outputs:
            (content,) = files.values()
            return self._grader_for(content).grade(content, facts)
        try:
            files = _pick_outputs(files, as_list(self.settings.output), self._max_file_bytes)
        except UserError as error:
            return FailedResult(facts, InvalidSubmission.of_whole_file(error))
        if isinstance(self._file_grader, FileGrader):
            return self._file_grader.grade_folder(files, facts)
        assert self._file_grader
        return self._file_grader.accept_unread(facts)

    def _facts_about(self, submission: Submission) -> ResultFacts:
        return ResultFacts(
            submission_name=display_name(submission.path),
            file_name=display_name(submission.path),
            task_title=self.title,
            key_name=self.key_name,
            key_note=self.settings.note,
            board=self.board,
            min_score=self.min_score,
            data_is_hidden=self._data_is_hidden,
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

    def _make_file_grader(self) -> "FileGrader | FormChecker | None":
        """Return None unless the task's scorer reads the files itself, or there is no key to read."""
        if self.settings.form is not None:
            from gissa.predictions.handouts import FormChecker

            return FormChecker(self.settings.form, self.settings, self._location)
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

    def _default_grader(self) -> "FileGrader | FormChecker | TableGrader":
        return self._file_grader or self.table_grader()

    def _grader_for(self, content: bytes) -> "FileGrader | FormChecker | TableGrader":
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
        with show_progress(f"Judging {submission.path}"):
            result = self._judge(submission)
        return WellFormedResult(result.facts) if isinstance(result, ScoredResult) else result

    def compare(self, a: Sequence[PredictionResult], b: Sequence[PredictionResult]) -> Comparison:
        from gissa.predictions.comparing import compare_results

        return compare_results(a[0], b[0])

    def run_fingerprint(self) -> str:
        return self._programs.fingerprint() if self.takes_programs else ""

    def fingerprint(self) -> str:
        """Grading is cheap, so this covers every setting, whether or not it changes a score."""
        from gissa.fingerprints import content_fingerprint, fingerprint_of

        self._require_key()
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

    # What students get.

    def statement(self) -> Statement:
        from gissa.predictions.handouts import public_path
        from gissa.predictions.programs import is_secret
        from gissa.statements import render_statement

        secrets = self._secret_paths()
        path = public_path("statement", self.settings, self._location, secrets)
        if self._data_is_hidden:
            secrets.append(self._location.path("data", self.settings.data or ""))
        text = render_statement(path, lambda file: is_secret(file, secrets))
        return Statement(text.html, text.files, [Facts(self._facts_for_students())])

    def _facts_for_students(self) -> dict[str, str]:
        facts = {"Hand in": self.describe_submission()}
        if not self._file_grader and not self._data_is_hidden:
            facts["Rows"] = f"{pluralise(len(self._key.table), 'row')}, under a line of headings"
        subtasks = self._default_grader().subtasks
        facts["Scoring"] = " ".join(subtask.describe(explains_scale=True) for subtask in subtasks)
        if not self._file_grader and self.table_grader().has_private_rows:
            facts["Final score"] = "It comes from private rows, whose score is hidden until the end."
        if self.takes_programs:
            facts |= self._programs.facts_for_students()
        facts["Note"] = self.settings.note
        return {label: text for label, text in facts.items() if text}

    def describe_submission(self) -> str:
        from gissa.predictions.handouts import describe_table

        form = self.settings.form if self._file_grader else describe_table(self.table_grader())
        if form and form.answer:
            headings = [*form.id, *form.answer]
            names = join_words(headings) if len(headings) <= _MAX_NAMED_COLUMNS else list_names(headings)
            output = f"a .csv file with the {'columns' if len(headings) > 1 else 'column'} {names}"
        elif self._has_several_outputs:
            output = f"a .zip with {join_words(as_list(self.settings.output))}"
        elif self.settings.output == DEFAULT_OUTPUT:
            output = "the file that the statement asks for"
        else:
            output = f"a {Path(self.output_name).suffix or self.output_name} file"
        if not self.takes_programs:
            return output
        program = "a notebook (.ipynb) or Python program (.py)"
        if self.may_have_driver:
            program += " that defines what the statement asks for"
        elif self._has_several_outputs or not (form and form.answer):
            program += f" that writes {self.output_name}"
        elif self.settings.entries == "programs":
            program += f" that writes {self.output_name}, {output}"
        else:
            program += f" that writes one, as {self.output_name}"
        return program if self.settings.entries == "programs" else f"{output}, or {program}"

    def handout_files(self) -> dict[str, Path | bytes]:
        from gissa.predictions.handouts import handout_files

        if not self._folder:
            return {}
        self._require_key()
        grader = None if self._file_grader else self.table_grader()
        return handout_files(self.settings, self._location, grader, self._secret_paths())

    def write_handout(self, target: Path) -> None:
        """Write the handout into a new folder."""
        from gissa.predictions.handouts import write_handout

        write_handout(self.handout_files(), self.settings, self._location, target)


@cache
def _is_source_ending(ending: str) -> bool:
    from gissa.programs.languages import load_languages

    return any(language.is_source(f"name{ending}") for language in load_languages().values())


def _unzipped(files: dict[str, bytes], max_bytes: int, max_files: int) -> dict[str, bytes]:
    """Return what a lone zip holds, without hidden files and the folder around it all, or else `files`."""
    if len(files) != 1 or not next(iter(files)).lower().endswith(".zip"):
        return files
    from gissa.archives import read_zip

    ((name, content),) = files.items()
    files = read_zip(display_name(name), content, max_bytes, max_files)
    files = {path: files[path] for path in files if not any(map(IGNORED_NAME.match, path.split("/")))}
    folder = os.path.commonpath([os.path.dirname(path) for path in files] or [""])
    return {os.path.relpath(path, folder or "."): content for path, content in files.items()}


def _pick_outputs(files: dict[str, bytes], names: list[str], max_bytes: int) -> dict[str, bytes]:
    """Return the files that have these names, or that lie in folders with these names."""
    names = [os.path.normpath(name) for name in names]
    if not files.keys() <= set(names):
        files = _unzipped(files, max_bytes, _MAX_ZIPPED_OUTPUT_FILES)
    # The folder that all of the outputs are in may have been left out.
    shared = os.path.commonpath(names)
    if shared and not any(Path(path).is_relative_to(shared) for path in files):
        files = {f"{shared}/{path}": content for path, content in files.items()}
    picked: dict[str, bytes] = {}
    for name in names:
        found = {path: content for path, content in files.items() if f"{path}/".startswith(f"{name}/")}
        if not found:
            raise UserError(f"{name} is missing; hand in a folder or a zip with {', '.join(names)}.")
        picked |= found
    if sum(map(len, picked.values())) > max_bytes:
        raise UserError(f"the files are over the limit of {max_bytes:,} bytes in all.")
    return picked


def _headings_of(content: bytes, max_bytes: int) -> frozenset[str]:
    """Return a table's headings, in the form in which they are compared."""
    try:
        header = find_header(open_document("", content, max_bytes))
    except UserError:
        return frozenset()  # Grading the file will report what is wrong with it.
    return header.names_without_index
