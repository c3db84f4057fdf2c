"""What the coach does with kept attempts: admits them, strikes them, or takes copies."""

from collections.abc import Sequence
from pathlib import Path

from gissa.errors import UserError
from gissa.files import OutputWriter
from gissa_tools.contest.entries import lies_in
from gissa_tools.contest.mock.history import Attempt, History, Ruling
from gissa_tools.contest.mock.rules import key_of

_ANY = "*"
_PARTS = ("student", "problem", "number")


def _matching(pattern: str, attempts: Sequence[Attempt]) -> list[Attempt]:
    parts = list(map(key_of, pattern.strip("/").split("/")))
    found = list(attempts)
    for part, field in zip(parts, _PARTS, strict=False):
        found = [attempt for attempt in found if part in (_ANY, str(getattr(attempt, field)))]
    if not found or len(parts) > len(_PARTS):
        raise UserError(
            f"no attempt matches {pattern}; write STUDENT, STUDENT/PROBLEM or STUDENT/PROBLEM/NUMBER."
        )
    return found


def rule(history: History, admit: Sequence[str], strike: Sequence[str]) -> None:
    """One that is admitted by its number counts whatever stood against it; others are only on time."""
    with history.transaction():
        for pattern in admit:
            by_number = pattern.strip("/").count("/") == len(_PARTS) - 1 and not pattern.endswith(_ANY)
            ruling: Ruling = "admitted" if by_number else "on time"
            matching = _matching(pattern, history.attempts())
            history.amend(each._replace(ruling=ruling) for each in matching if by_number or not each.ruling)
        for pattern in strike:
            history.amend(each._replace(ruling="struck") for each in _matching(pattern, history.attempts()))


def export(history: History, folder: Path, contest: Path, force: bool) -> int:
    """Each as STUDENT/PROBLEM/NUMBER/FILE. Gives how many."""
    if lies_in(folder, contest) or lies_in(contest, folder):
        raise UserError(f"the copies would mix with what is handed in; name a folder apart from {contest}.")
    writer = OutputWriter(force, [contest])
    attempts, names = history.attempts(), history.students()
    for attempt in attempts:
        place = folder / names[attempt.student] / attempt.problem / str(attempt.number)
        for name, content in history.source(attempt).files.items():
            writer.write(place / name, content)
    return len(attempts)
