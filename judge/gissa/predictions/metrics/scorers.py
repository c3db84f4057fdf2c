"""A task's own scorer, which is a Python file that computes the value.

The file defines either Kaggle's `score(solution, submission, row_id_column_name)`, which `ScorerMetric` turns
into a metric, or `score_files(key, submission)`, which `FileGrader` calls. `ScorerPool` keeps the scorer
loaded in processes of its own, so that a crash or a hang harms nothing else. `scorer_process.py` is the
script that those processes run.
"""

import json
import math
import os
import pickle
import re
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gissa.errors import JudgeError
from gissa.intervals import Interval
from gissa.predictions.cells import is_number
from gissa.predictions.matching import ExpectedColumn, FileFault, InvalidSubmission, MatchedTable, is_filled
from gissa.predictions.metrics.base import Evaluation, Metric, MetricDefinition, SubtaskKey
from gissa.predictions.settings import ScoringSettings, SettingsLocation, as_list
from gissa.predictions.tables import CsvColumn, Rows, take

if TYPE_CHECKING:
    from gissa.halves import Floats, Halves
    from gissa.predictions.metrics.uncertainty import Selection

_SCRIPT = Path(__file__).with_name("scorer_process.py")
_MIN_LOADING_SECONDS = 20  # A scorer's imports get this long, however short its own time limit is.
_MAX_MESSAGE_CHARACTERS = 1000
_MAX_SECONDS_FOR_INTERVAL = 0.25  # For one call. An interval takes thirty more calls.
_ROW_NUMBER_HEADING = "row_id"  # A key without ids gets this column.
_WHOLE = re.compile(r"[-+]?[0-9]{1,100}")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_SEVERAL_NUMBERS = re.compile(r"\[?[-+.0-9]+([ ,;|]+[-+.0-9e]+)+\]?")
_TRUTH_VALUES = {"true": True, "false": False}
# The cells that `pandas.read_csv` takes for missing values. Importing its list would take half a second.
MISSING_CELLS = frozenset(
    {"", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"}
    | {"NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)

Process = subprocess.Popen[bytes]
Frame = dict[str, dict[int, Any]]  # A table's values, by heading and then by the key's row.


class ScorerPool:
    """The processes that run one scorer. Threads may share the pool: each call has a process to itself."""

    def __init__(self, path: Path, max_seconds: float) -> None:
        self._path = path.resolve()
        self._max_seconds = max_seconds
        self._lock = threading.Lock()
        self._running: set[Process] = set()
        self._idle: list[Process] = []
        self._is_closed = False
        # A process reports these facts about the scorer's function once it has loaded it.
        self.function_name = ""
        self._required_arguments: list[str] = []
        self._accepted_arguments: list[str] | None = None  # None means that it takes any.

    def load(self) -> None:
        """Start the first process, so that a broken scorer fails at once."""
        self._idle.append(self._start_process())

    def with_arguments(self, settings: ScoringSettings, location: SettingsLocation) -> Callable[..., Any]:
        """Return the scorer as a function, with the settings' `scorer_arguments` checked and filled in."""
        arguments = settings.scorer_arguments or {}
        accepted = self._accepted_arguments
        for name in arguments:
            if accepted is not None and name not in accepted:
                choices = f"only {', '.join(accepted)}" if accepted else "nor any other"
                raise location.error(
                    "scorer_arguments", f"{self._path.name} takes no argument {name!r}, {choices}"
                )
        if missing := [name for name in self._required_arguments if name not in arguments]:
            example = ", ".join(f"{name}: …" for name in missing)
            advice = f"add `scorer_arguments: {{{example}}}`"
            raise location.error(
                "scorer_arguments", f"{self._path.name} needs a value for {', '.join(missing)}; {advice}"
            )
        return partial(self._call, arguments)

    def _call(self, *request: object) -> Any:
        """Raise InvalidSubmission for a ParticipantVisibleError, and JudgeError for any other failure."""
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        process = idle or self._start_process()
        assert process.stdin
        with suppress(BrokenPipeError):  # If the process has died, we learn so when we wait for its reply.
            pickle.dump(request, process.stdin)
            process.stdin.flush()
        reply = self._await_reply(process, self._max_seconds)
        self._idle.append(process)
        if "visible" in reply:
            message = reply["visible"][:_MAX_MESSAGE_CHARACTERS] or "the scorer refused it"
            raise InvalidSubmission([FileFault("scorer", None, message)])
        if "error" in reply:
            raise JudgeError(
                f"the scorer {self._path.name} failed: {reply['error'][:_MAX_MESSAGE_CHARACTERS]}"
            )
        return reply["value"]

    def _start_process(self) -> Process:
        seconds = max(self._max_seconds, _MIN_LOADING_SECONDS)
        with self._lock:
            if self._is_closed:
                raise JudgeError("the scorer was stopped.")
            process = subprocess.Popen(
                [sys.executable, "-B", _SCRIPT, self._path, str(seconds)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=self._path.parent,
                start_new_session=True,
            )
            self._running.add(process)
        greeting = self._await_reply(process, seconds)
        if "value" not in greeting:
            self._stop_process(process)
            raise JudgeError(f"the scorer {self._path.name} cannot be loaded: {' '.join(greeting.values())}")
        self.function_name = greeting["value"]["name"]
        self._required_arguments = greeting["value"]["required"]
        self._accepted_arguments = greeting["value"]["accepted"]
        return process

    def _await_reply(self, process: Process, seconds: float) -> dict[str, Any]:
        assert process.stdout
        poll = select.poll()
        poll.register(process.stdout, select.POLLIN)
        if not poll.poll(seconds * 1000):
            self._stop_process(process)
            raise JudgeError(f"the scorer {self._path.name} took over {seconds:g} s.")
        line = process.stdout.readline()
        if not line.endswith(b"\n"):
            self._stop_process(process)
            raise JudgeError(f"the scorer {self._path.name} ended with status {process.returncode}.")
        return dict(json.loads(line))

    def _stop_process(self, process: Process) -> None:
        """Kill a process, together with every process that it started."""
        with self._lock:
            if process not in self._running:
                return
            self._running.remove(process)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(BrokenPipeError), process:
            pass  # Leaving the block closes the process's pipes and waits for it.

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._idle = []
        for process in list(self._running):
            self._stop_process(process)


class ScorerMetric(Metric[Frame]):
    """The scorer gets all of the key's columns but Usage, and the ids and predictions in the same order."""

    def __init__(
        self, definition: MetricDefinition, subtask_key: SubtaskKey, pool: ScorerPool, with_intervals: bool
    ) -> None:
        super().__init__(definition, subtask_key)
        self.with_intervals = with_intervals
        self._score = pool.with_arguments(subtask_key.settings, self.location)
        self._id_headings = [column.heading for column in self.key.id_columns]
        self._key_frame: Frame = {}
        if not self._id_headings:
            self._id_headings = [_ROW_NUMBER_HEADING]
            self._key_frame[_ROW_NUMBER_HEADING] = _by_row(self.rows, self.rows)
        for column in self.key.columns:
            self._key_frame[column.heading] = _by_row(
                self.rows, _as_pandas_reads(column, self.rows, MISSING_CELLS)
            )

        headings = []
        for heading in as_list(subtask_key.settings.answer):
            # A submission may have columns that the key has not, such as a probability for each class.
            in_key = self.key.table.find(heading)
            headings.append(in_key.heading if in_key else heading)
        headings = headings or [column.heading for column in self.key.guess_answer_columns()]
        self._numeric_headings = set(filter(self._holds_numbers, headings))
        self.expected_columns = [
            ExpectedColumn(heading, is_number if heading in self._numeric_headings else is_filled)
            for heading in headings
        ]

    def _holds_numbers(self, heading: str) -> bool:
        if heading not in self._key_frame:
            return False
        # `isinstance` would count True and False as numbers.
        return all(type(value) in (int, float) for value in self._key_frame[heading].values())

    def read(self, table: MatchedTable, rows: Rows) -> Frame:
        frame = {heading: self._key_frame[heading] for heading in self._id_headings}
        file_rows = table.file_rows(rows)
        for expected in self.expected_columns:
            heading = expected.heading
            column = table.answers[heading]
            cells = zip(rows, column.cells(file_rows), take(column.numbers, file_rows), strict=True)
            words = {row: cell for row, cell, number in cells if not math.isfinite(number)}
            bad_rows = self._unusable_rows(heading, words, has_numbers=len(words) < len(rows))
            table.reject(heading, bad_rows, "number", f"the {heading} must be a finite number, not")
            if not words:
                table.csv.warn(*column.number_warnings(file_rows))
            frame[heading] = _by_row(rows, _as_pandas_reads(column, file_rows, missing=()))
        return frame

    def _unusable_rows(self, heading: str, words: dict[int, str], has_numbers: bool) -> list[int]:
        """Of the cells that are not finite numbers, return the rows of those that the scorer must not get."""
        # Where the key has numbers, a ranked list of numbers is the only other thing that may answer them.
        is_usable = _SEVERAL_NUMBERS.fullmatch if heading in self._numeric_headings else is_filled
        if bad_rows := [row for row, word in words.items() if not is_usable(word)]:
            return bad_rows
        # pandas skips NaN in a mean, so missing values among numbers would reward leaving hard rows out.
        distinct = set(words.values())
        are_gaps = all(word in MISSING_CELLS or _INFINITY.fullmatch(word) for word in distinct)
        key_answers = self._key_frame.get(heading, {}).values()
        if words and has_numbers and are_gaps and distinct.isdisjoint(key_answers):
            return list(words)
        return []

    def score(self, predictions: Frame, rows: Rows) -> float:
        """Call the scorer on some rows of the key."""
        solution = _only_rows(self._key_frame, rows)
        return float(self._score(solution, _only_rows(predictions, rows), self._id_headings[-1]))

    def evaluate(self, table: MatchedTable, predictions: Frame, rows: Rows) -> Evaluation:
        return ScorerEvaluation(self, table, predictions, rows)


class ScorerEvaluation(Evaluation):
    """The interval is computed at once, since the scorer's processes may be gone when a report is shown."""

    def __init__(self, metric: ScorerMetric, table: MatchedTable, predictions: Frame, rows: Rows) -> None:
        super().__init__(table, rows)
        self._metric = metric
        self._predictions = predictions
        self.value = metric.score(predictions, rows)
        self.interval = self._compute_interval() if metric.with_intervals else None

    def _value_on(self, selection: "Selection") -> float:
        import numpy as np

        return self._metric.score(self._predictions, np.asarray(self.rows)[selection].tolist())

    def _compute_interval(self) -> Interval | None:
        """A scorer that is slow, or that needs all of its rows, just has no interval."""
        from gissa.predictions.metrics.uncertainty import jackknife_interval

        durations: list[float] = []

        def timed_value_on(selection: "Selection") -> float:
            if min(durations, default=0) > _MAX_SECONDS_FOR_INTERVAL:
                raise TimeoutError
            start = time.monotonic()
            value = self._value_on(selection)
            durations.append(time.monotonic() - start)
            return value

        try:
            return jackknife_interval(timed_value_on, self.value, len(self.rows))
        except (TimeoutError, JudgeError, InvalidSubmission):
            return None

    def on_halves(self, halves: "Halves") -> "Floats | None":
        """The task must still be open. A scorer that was too slow for an interval is not asked again."""
        if self.interval is None:
            return None
        try:
            return halves.values(self._value_on)
        except (JudgeError, InvalidSubmission):
            return None


def _by_row(rows: Rows, values: Iterable[Any]) -> dict[int, Any]:
    return dict(zip(rows, values, strict=True))


def _only_rows(frame: Frame, rows: Rows) -> dict[str, list[Any]]:
    return {heading: [values[row] for row in rows] for heading, values in frame.items()}


def _as_pandas_reads(column: CsvColumn, rows: Rows, missing: Collection[str]) -> list[Any]:
    """Return the cells as `pandas.read_csv` would: as whole numbers, numbers, truth values, or else text.

    The `missing` cells become NaN among numbers and truth values. Among texts only an empty cell does,
    although pandas makes no such exception, since the classes `NA` and `null` would become one answer.
    """
    cells = column.cells(rows)
    if all(map(_WHOLE.fullmatch, cells)):
        return list(map(int, cells))
    if any(cell not in missing for cell in cells):
        numbers = [
            float(cell) if math.isnan(number) and _INFINITY.fullmatch(cell) else number
            for number, cell in zip(take(column.numbers, rows), cells, strict=True)
        ]
        if all(cell in missing for number, cell in zip(numbers, cells, strict=True) if math.isnan(number)):
            return numbers
        if all(cell.lower() in _TRUTH_VALUES or cell in missing for cell in cells):
            return [_TRUTH_VALUES.get(cell.lower(), math.nan) for cell in cells]
    return [cell or math.nan for cell in cells]
