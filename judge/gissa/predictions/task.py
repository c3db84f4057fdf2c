"""Predictions, graded against a key, as a task."""

import threading
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gissa.comparison import Comparison
from gissa.errors import UserError
from gissa.files import display_name, open_input, tree_digest
from gissa.options import TaskOptions
from gissa.predictions.documents import find_header, is_index, open_document, read_enough
from gissa.predictions.factory import GraderFactory
from gissa.predictions.graded import Graded
from gissa.predictions.grader import Grader
from gissa.predictions.result import About, Grade, Refused, WellFormed
from gissa.predictions.settings import DEFAULT_OUTPUT, MOST_SOURCE_BYTES
from gissa.predictions.table_grader import TableGrader
from gissa.problem import Problem
from gissa.render.terminal import Progress, ignore_progress
from gissa.result import Report
from gissa.submission import OTHER_DATA_ENDINGS, TABLE_ENDINGS, Submission, read_submission

if TYPE_CHECKING:
    from gissa.predictions.programs import Programs

_OWN_ENDINGS = (".html", ".md", ".pyc")  # of files beside a scorer that cannot change a score


@cache
def _is_source(ending: str) -> bool:
    from gissa.programs.languages import load_languages

    return any(language.is_source(f"name{ending}") for language in load_languages().values())


def is_program(file_name: str) -> bool:
    return not file_name.lower().endswith(TABLE_ENDINGS) and _is_source(Path(file_name).suffix)


class PredictionTask(Problem[Grade]):
    options: TaskOptions

    def __init__(self, folder: Path | None, options: TaskOptions) -> None:
        super().__init__(folder, options)
        self.factory = factory = GraderFactory(folder, options, self._resources)
        self.name = folder.resolve().name if folder else "predictions"
        self.title = factory.settings.name or (self.name if folder else "")
        self.key_name = display_name(options.labels or factory.settings.key)
        self._lock = threading.RLock()
        self._grader: Grader | None = None
        self._programs: Programs | None = None
        self._takes_programs = factory.settings.data is not None
        self.max_score = factory.most_points
        self.min_score = None if self.max_score is None else 0.0
        try:
            self.max_submission_bytes = max(
                factory.most_bytes, MOST_SOURCE_BYTES if self._takes_programs else 0
            )
            if folder:
                self._check_data(self.grader())
        except BaseException:
            self._resources.close()
            raise

    def input_paths(self) -> list[Path]:
        return [*super().input_paths(), self.factory.key_path, *self.factory.scorers]

    def _check_data(self, grader: Grader) -> None:
        if self.factory.settings.data:
            from gissa.predictions.exposed_keys import refuse_exposed_keys

            key = grader.key if isinstance(grader, TableGrader) else None
            refuse_exposed_keys(self.factory.settings, self.factory.origin, key)

    def grader(self, content: bytes | None = None) -> Grader:
        """With no set-up, the first file's header may settle which of the key's columns are meant."""
        with self._lock:
            if self._grader is None:
                self._grader = self.factory.grader(
                    cache(partial(self._headings, content)) if content else None
                )
            return self._grader

    def _headings(self, content: bytes) -> list[str]:
        try:
            header = find_header(open_document("", content, self.max_submission_bytes))
        except UserError:
            return []  # grading it will say why
        return [name for name in header.names if not is_index(name)]

    def _runner(self) -> "Programs":
        from gissa.predictions.programs import Programs

        with self._lock:
            if self._programs is None:
                self._programs = Programs(self.factory, self.options)
                self._resources.enter_context(self._programs.runner)
            return self._programs

    def _runs(self, file_name: str) -> bool:
        """A task may also ask for a file of code, such as a model's class."""
        return is_program(file_name) and (self._takes_programs or not self.factory.takes_any_file)

    def accepts_file(self, file_name: str) -> bool:
        if self._runs(file_name):
            return self._takes_programs
        if self.factory.takes_any_file:
            endings = [Path(self.factory.settings.output).suffix.lower()]
            if self.factory.settings.output == DEFAULT_OUTPUT:  # so the task does not say
                endings += [*TABLE_ENDINGS, *OTHER_DATA_ENDINGS, self.factory.key_path.suffix.lower()]
            return Path(file_name).suffix.lower() in endings
        return file_name.lower().endswith(TABLE_ENDINGS)

    def _read_files(self, path: Path) -> Submission:
        if self._runs(path.name):
            return read_submission(path)
        limit = self.factory.most_bytes
        with open_input(path) as file:
            content = file.read(limit + 1) if self.factory.takes_any_file else read_enough(file, limit)
        return Submission(path, {path.name: content})

    def require_suitable(self, submission: Submission) -> None:
        if any(map(self._runs, submission.files)):
            if not self._takes_programs:
                raise UserError(
                    f"{submission.path} is a program, but the task has no `data`; hand in its predictions."
                )
            from gissa.programs.languages import detect_language

            detect_language(submission.path, submission.files)
        elif len(submission.files) != 1:
            raise UserError(f"{submission.path} holds {len(submission.files)} files; hand in one.")

    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> Grade:
        name, note = display_name(submission.path), self.factory.settings.note
        about = About(name, name, self.title, self.key_name, note, self.board, self.min_score)
        about.notes += submission.notes
        if any(map(self._runs, submission.files)):
            about.file = self.factory.settings.output
            about.run, content, notes = self._runner().run(submission)
            about.notes += notes
            if about.run.verdict != "AC":
                return Refused(about, None)
        else:
            (content,) = submission.files.values()
        return self.grader(content).grade(content, about)

    def check(self, path: Path, run: bool = True) -> Report:
        submission = self.read(path)
        if not run and self._runs(path.name):
            raise UserError("--no-run leaves nothing to check in a program for a prediction task.")
        grade = self.judge_with_progress(submission)
        grade.about.remarks.clear()
        return WellFormed(grade.about) if isinstance(grade, Graded) else grade

    def compare(self, a: Sequence[Grade], b: Sequence[Grade]) -> Comparison:
        from gissa.predictions.pairing import pair

        return pair(a[0], b[0])

    def fingerprint(self) -> str:
        import hashlib

        self.grader()
        factory, options = self.factory, self.options
        places = [factory.key_path, *filter(None, [options.train])]
        for scorer in factory.scorers:
            beside = filter(Path.is_file, scorer.parent.iterdir())
            places += sorted(path for path in beside if path.suffix not in _OWN_ENDINGS)
        how: list[object] = [factory.settings, options.baseline, options.committee, options.best]
        if factory.settings.data:
            from gissa.programs.runtimes import load_runtime

            places.append(factory.origin.path("data", factory.settings.data))
            how += [
                options.slowdown,
                options.libraries,
                options.time_limit,
                load_runtime(options.runtime, ()).description,
            ]
        return hashlib.sha256(repr((how, list(map(tree_digest, places)))).encode()).hexdigest()

    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        notes = [subtask.describe() for subtask in self.grader().subtasks]
        return self.title or "Predictions", [*notes, *filter(None, [self.factory.settings.note])]
