"""What students get of a task, and the rehearsal that it allows.

`handout_files` lists a task's folder that has no key and no scorer. Its task.yaml has a `form` instead,
which describes the output, and a `FormChecker` takes the place of the grader.
"""

import csv
import dataclasses
import io
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import yaml

from gissa.errors import UserError
from gissa.files import MIB, check_size, drafting_folder
from gissa.predictions.cells import is_number
from gissa.predictions.documents import MAX_TABLE_BYTES, find_header, open_document
from gissa.predictions.exposed_keys import refuse_exposed_keys
from gissa.predictions.grading import TableGrader
from gissa.predictions.key import Key
from gissa.predictions.matching import ExpectedColumn, FileFault, InvalidSubmission, MatchedTable, is_filled
from gissa.predictions.programs import is_secret
from gissa.predictions.results import FailedResult, PredictionResult, ResultFacts, Subtask, WellFormedResult
from gissa.predictions.settings import TASK_FILE, OutputForm, SettingsLocation, TaskSettings, is_data_hidden
from gissa.predictions.tables import CsvTable, read_table
from gissa.programs.layout import DATA_FOLDER, DataFolder

_ROWS_FILE = "rows.csv"
# Only these settings are handed out, so that a setting that is added later is secret until it is listed.
_PUBLIC_SETTINGS = ("data_at", "env", "parameters", "models", "output", "entries", "libraries")
_UNREAD_NOTE = "The output is there, but a handout has no scorer, so nothing checked what it holds."
_UNKNOWN_ROWS_NOTE = "The handout has no sample submission, so nothing checked that every id is answered."


class FormChecker:
    """Says whether an output has the form that a handout describes."""

    subtasks: Sequence[Subtask] = ()

    def __init__(self, form: OutputForm, settings: TaskSettings, location: SettingsLocation) -> None:
        self._form = form
        self._location = location
        self.max_bytes = MAX_TABLE_BYTES if form.answer else settings.limits.output * MIB
        self._rows = read_table(location.path("form.rows", form.rows)) if form.rows else None

    def grade(self, content: bytes, facts: ResultFacts) -> PredictionResult:
        try:
            check_size(facts.file_name, content, self.max_bytes)
            return self._check_table(content, facts) if self._form.answer else self.accept_unread(facts)
        except UserError as error:
            return FailedResult(facts, InvalidSubmission.of_whole_file(error))

    def accept_unread(self, facts: ResultFacts) -> PredictionResult:
        """Pass an output that only the task's scorer could read, and say so."""
        return WellFormedResult(dataclasses.replace(facts, notes=[*facts.notes, _UNREAD_NOTE]))

    def _check_table(self, content: bytes, facts: ResultFacts) -> PredictionResult:
        form = self._form
        rows = self._rows
        if rows is None:  # The table is then matched to itself, which still finds repeated ids.
            document = open_document(facts.file_name, content)
            rows = CsvTable(document, find_header(document))
            for heading in form.id:
                rows.column(heading)
        key = Key(rows, form.id, form.answer, self._location)
        columns = [
            ExpectedColumn(heading, is_number if heading in form.numbers else is_filled)
            for heading in form.answer
        ]
        table = MatchedTable(open_document(facts.file_name, content), key, columns, ids_are_optional=False)
        answered = table.answered(key.rows)
        for column in columns:
            cells = zip(answered, table.cells(column.heading, answered), strict=True)
            wrong = [row for row, cell in cells if not column.could_be_answer(cell)]
            table.reject(column.heading, wrong, "number", f"the {column.heading} must be a number, and not")
        if table.faults:
            return FailedResult(facts, InvalidSubmission(sorted(table.faults, key=FileFault.position)))
        facts = dataclasses.replace(
            facts,
            id_columns=[column.heading for column in table.id_columns],
            answer_columns=[column.heading for column in table.answers.values()],
            format_warnings=list(table.format_warnings),
            notes=[*facts.notes, *([] if form.rows else [_UNKNOWN_ROWS_NOTE])],
        )
        return WellFormedResult(facts)


def handout_files(
    settings: TaskSettings, location: SettingsLocation, grader: TableGrader | None, secrets: Sequence[Path]
) -> dict[str, Path | bytes]:
    """Return each file, or its content, by its path. There is no `grader` if a scorer reads the files."""
    data_files = _find_data_files(settings, location, grader, secrets)
    files: dict[str, Path | bytes] = {
        f"{DATA_FOLDER}/{name}": Path(path) for name, path in data_files.items()
    }
    assert location.file
    public: dict[str, Any] = {"name": settings.name or location.file.parent.resolve().name}
    for setting in ("statement", "driver"):
        if path := public_path(setting, settings, location, secrets):
            public[setting] = path.name
            files[path.name] = path
    if settings.data:
        public[DATA_FOLDER] = DATA_FOLDER
        public["limits"] = msgspec.to_builtins(settings.limits)
        del public["limits"]["scorer_time"]
    defaults = TaskSettings()
    for setting in _PUBLIC_SETTINGS:
        if getattr(settings, setting) != getattr(defaults, setting):
            public[setting] = getattr(settings, setting)
    if isinstance(settings.data_at, dict):  # A part of the hidden data may have no public counterpart.
        folder = location.path("handout", settings.handout or settings.data or "")
        public["data_at"] = {
            place: part for place, part in settings.data_at.items() if (folder / part).exists()
        }

    hides_rows = is_data_hidden(settings, location)
    form = OutputForm()
    if grader:
        form = describe_table(grader, _find_sample(data_files, grader) if hides_rows else _ROWS_FILE)
    public["form"] = msgspec.to_builtins(form)
    if grader and form.rows == _ROWS_FILE:
        files[_ROWS_FILE] = _rows_without_answers(grader.key, form).encode()
    files[TASK_FILE] = yaml.safe_dump(public, sort_keys=False, allow_unicode=True).encode()
    return files


def public_path(
    setting: str, settings: TaskSettings, location: SettingsLocation, secrets: Sequence[Path]
) -> Path | None:
    """Return the file that a setting names for students, if any, and refuse one that is secret."""
    written = getattr(settings, setting)
    path = location.path(setting, written) if written else None
    if path and is_secret(path, secrets):
        raise location.error(setting, f"{path} is the task's key, scorer or settings")
    return path


def write_handout(
    files: dict[str, Path | bytes], settings: TaskSettings, location: SettingsLocation, target: Path
) -> None:
    """Create the folder `target`, whole or not at all."""
    data = settings.handout or settings.data
    if data and target.resolve().is_relative_to(location.path("data", data).resolve()):
        raise UserError(f"{target} lies in the data that is handed out; name another folder.")
    with drafting_folder(target) as draft:
        if settings.data:
            (draft / DATA_FOLDER).mkdir()
        for name, source in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(source, Path):
                shutil.copyfile(source, draft / name)
            else:
                (draft / name).write_bytes(source)


def _find_data_files(
    settings: TaskSettings,
    location: SettingsLocation,
    grader: TableGrader | None,
    secrets: Sequence[Path],
) -> dict[str, str]:
    """Return the real path of each file of data to hand out, by its name."""
    setting = "handout" if settings.handout else "data"
    written = settings.handout or settings.data
    if not written:
        return {}
    folder = location.path(setting, written).resolve()
    refuse_exposed_keys(settings, location, grader.key if grader else None, setting)
    data = DataFolder(folder, secrets)
    if is_data_hidden(settings, location):
        # Single files and subfolders may be shared by links, as training data is, but not the whole.
        judged = location.path("data", settings.data or "").resolve()
        if any(judged.is_relative_to(path) for path in data.folders):
            raise location.error("handout", "must not hold the hidden `data`, or a link to it")
    return dict(data.files())


def describe_table(grader: TableGrader, rows: str | None = None) -> OutputForm:
    columns = [column for metric in grader.metrics for column in metric.expected_columns]
    # A test that is distinctive would tell of the key's classes, so those columns count as text.
    texts = {column.heading for column in columns if column.is_distinctive or column.could_be_answer("word")}
    headings = list(dict.fromkeys(column.heading for column in columns))
    return OutputForm(
        id=[column.heading for column in grader.key.id_columns],
        answer=headings,
        numbers=[heading for heading in headings if heading not in texts],
        rows=rows,
    )


def _find_sample(data_files: dict[str, str], grader: TableGrader) -> str | None:
    """Return the path in the handout of a sample submission, which has the ids of the handed-out rows."""
    for name, path in sorted(data_files.items()):
        if name.lower().startswith("sample") and name.lower().endswith(".csv"):
            with suppress(UserError):
                table = read_table(Path(path))
                if all(table.find(column.heading) for column in grader.key.id_columns):
                    return f"{DATA_FOLDER}/{name}"
    return None


def _rows_without_answers(key: Key, form: OutputForm) -> str:
    """The ids are sorted, since a key's own order may follow its answers."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*form.id, *form.answer])
    ids = sorted(zip(*key.id_columns, strict=True)) if key.id_columns else [()] * len(key.table)
    writer.writerows([*cells, *"?" * len(form.answer)] for cells in ids)
    return text.getvalue()
