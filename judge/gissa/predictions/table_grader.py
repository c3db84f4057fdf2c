"""Grading a table against a key that is a table."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gissa.files import KIB, MIB
from gissa.predictions.cells import NO_MATCH, Spellings, canonical, fold, quote
from gissa.predictions.documents import MAX_BYTES, open_document
from gissa.predictions.faults import InvalidSubmission, as_fault
from gissa.predictions.grader import Grader, Split
from gissa.predictions.key import PRIVATE, PUBLIC, Key, rows_where
from gissa.predictions.metrics.base import Metric, Question
from gissa.predictions.result import About
from gissa.predictions.settings import Origin, Texts, as_list
from gissa.predictions.submission import MatchedPredictions
from gissa.predictions.subtask import subtask_of
from gissa.predictions.tables import Column, CsvTable, Rows

_SPARE_BYTES, _BYTES_PER_ROW = MIB, 32 * KIB  # room for long answers, or a thousand probabilities


class KeyedSubtask(NamedTuple):
    """A subtask together with its rows of the key."""

    name: str
    question: Question
    metric: Metric[Any]


def most_bytes_for(key: CsvTable) -> int:
    return min(MAX_BYTES, _SPARE_BYTES + _BYTES_PER_ROW * len(key))


def _cells_meant(column: Column, chosen: list[str], origin: Origin) -> set[str]:
    """The column's own spellings of the cells that a subtask chooses its rows by."""
    cells, _ = column.coded
    answers = list(dict.fromkeys(map(canonical, cells)))
    spellings, meant = Spellings.of(answers), set()
    for cell in chosen:
        if (place := spellings.find(cell)) != NO_MATCH:
            meant.add(answers[place])
        elif twins := [quote(answer) for answer in answers if fold(answer) == fold(cell)]:
            raise origin.error(
                "rows", f"{quote(cell)} could be {' or '.join(twins)}; spell it as the key does"
            )
    return {cell for cell in cells if canonical(cell) in meant}


def rows_of(key: Key, selection: dict[str, Texts], origin: Origin) -> Rows:
    rows = key.rows
    for column, cells in zip(key.named("rows", list(selection), origin), selection.values(), strict=True):
        rows = rows_where(column, rows, _cells_meant(column, as_list(cells), origin))
    if not rows:
        raise origin.error("rows", "no row of the key that counts has these cells")
    return rows


class TableGrader(Grader):
    def __init__(self, key: Key, parts: list[KeyedSubtask], ids_optional: bool = False) -> None:
        self.key, self.parts, self._ids_optional = key, parts, ids_optional
        self.most_bytes = most_bytes_for(key.table)
        self.subtasks = [
            subtask_of(name, metric.definition, question.settings, question.origin)
            for name, question, metric in parts
        ]
        self._wanted = list({each.heading: each for part in parts for each in part.metric.wanted}.values())
        self._splits = [key.splits(part.question.rows) for part in parts]
        for (_, question, metric), splits in zip(parts, self._splits, strict=True):
            for split, rows in splits.items():
                if reason := metric.undefined(rows):
                    where = f"the {split} rows" if split else "the rows"
                    problem = f"{metric.definition.name} is undefined on {where} of the key, since {reason}"
                    raise question.origin.error("metric", problem)
        self.all_private = all(list(splits) == [PRIVATE] for splits in self._splits)
        if any(PRIVATE in splits for splits in self._splits):
            for splits in self._splits:  # a subtask with only public rows counts in the end too
                splits.setdefault(PRIVATE, splits.get(PUBLIC, ()))

    def _read(self, content: bytes, about: About) -> tuple[MatchedPredictions, list[Any]]:
        with as_fault():
            document = open_document(about.file, content, self.most_bytes)
            submission = MatchedPredictions(document, self.key, self._wanted, self._ids_optional)
        answers = [
            metric.read(submission, submission.present(question.rows)) for _, question, metric in self.parts
        ]
        if submission.faults:
            raise InvalidSubmission(sorted(submission.faults, key=lambda fault: fault.position))
        about.id_columns = [column.heading for column in submission.id_columns]
        about.answer_columns = [column.heading for column in submission.answers.values()]
        about.quirks += submission.quirks
        key_notes = [note for part in self.parts for note in part.metric.key_notes]
        about.notes += dict.fromkeys([*submission.notes, *key_notes])
        return submission, answers

    def _measure(self, content: bytes, about: About) -> Iterator[Split]:
        submission, answers = self._read(content, about)
        for name in sorted({name for splits in self._splits for name in splits}, key=PRIVATE.__eq__):
            parts = zip(self.parts, answers, self._splits, strict=True)
            measures = [
                part.metric.measure(submission, parsed, splits[name]) if name in splits else None
                for part, parsed, splits in parts
            ]
            yield name, measures
