"""A contest's standings as views."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from msgspec.structs import replace

from gissa.predictions.points import format_value
from gissa.views import Badge, Meter, Section, Table, Text, View, format_points, pluralise
from gissa_tools.contest.board_views import board_section, digits_for, list_section, verdict_badge, why
from gissa_tools.contest.mock.attempts import Status, Tallied
from gissa_tools.contest.mock.standings import ProblemStandings, Standings

_MEANINGS = {
    Status.WAITING: "It is in line to be judged.",
    Status.HALF_COPIED: "It broke off while it was being copied, and cost no attempt.",
    Status.LATE: "It came after the deadline, and is not judged.",
    Status.OVER_THE_CAP: "No attempts were left, so it is not judged.",
    Status.STRUCK: "The coach has struck it out. It cost no attempt.",
}


@lru_cache(maxsize=1024)
def timestamp(moment: float) -> str:
    """In this machine's time, with its offset."""
    try:
        return datetime.fromtimestamp(moment).astimezone().isoformat(" ", "seconds")
    except (ValueError, OverflowError, OSError):  # a file can claim any time
        return ""


def _rules_in_words(standings: Standings) -> str:
    rules = standings.rules
    chosen = "best attempt" if rules.counts == "best" else "last attempt"
    if standings.final:
        by = ", by its public score," if rules.counts == "best" else ""
        words = [f"Each student's {chosen}{by} is scored on the private tests, where a problem has them."]
    else:
        words = [f"Each student's {chosen} counts. These scores are public ones; the final may differ."]
    if rules.attempts:
        words.append(f"Each student has {pluralise(rules.attempts, 'attempt')} a problem.")
    if rules.deadline:
        words.append(f"Deadline: {rules.deadline:%Y-%m-%d %H:%M %Z}.")
    for problem in standings.problems:
        if problem.relative and any(row.mark.standing for row in problem.board.rows):
            scale = f"the best result earns {problem.most_points:g} points, and the others in proportion"
            words.append(f"{problem.name} has no scale of its own, so {scale}.")
    return "\n".join(words)


def totals(standings: Standings) -> Section:
    problems, placings = standings.problems, standings.placings
    digits = digits_for(placing.total for placing in placings)
    maxima = [problem.most_points or 0 for problem in problems]
    most = sum(maxima) if all(maxima) else None

    def cells(student: str) -> Iterator[str]:
        for problem in problems:
            record = problem.records.get(student)
            yield format_points(problem.points.get(student, 0) if record and record.mark else None)

    rows = [
        [rank, name, Meter(f"{total:,.{digits}f}", total, most), *cells(name)]
        for rank, name, total in placings
    ]
    names = [problem.name for problem in problems]
    table = Table(["#", "Student", f"Total / {most:g}" if most else "Total", *names], rows, "><", names)
    empty = f"Nobody has handed in yet. Save your work as YOURNAME/{names[0]}, with its usual ending."
    title = "Final standings" if standings.final else "Standings"
    return Section(title, [table if rows else Text(empty), Text(_rules_in_words(standings))])


def _latest_row(student: str, latest: Tallied) -> list[object]:
    attempt, status, mark = latest
    seen = timestamp(attempt.seen)
    if not mark:
        status = Status.WAITING if status == Status.REPEATED else status
        return [student, "-", Badge("skipped", status.value, _MEANINGS[status]), seen, ""]
    value = (
        format_points(mark.score)
        if mark.score is not None or not mark.standing
        else format_value(abs(mark.standing))
    )
    return [student, value, verdict_badge(mark), seen, mark.reason]


def _latest(problem: ProblemStandings) -> Iterator[View]:
    """So that a student learns what became of an attempt that is not the chosen one."""
    rows = []
    for student, record in problem.records.items():
        latest = record.tallied[-1]
        if not (record.chosen and latest.mark and latest.attempt.content == record.chosen.content):
            rows.append(_latest_row(student, latest))
    if rows:
        table = Table(["Student", "Public score", "Verdict", "Seen", "Why"], rows, "<><<<", ["Seen", "Why"])
        yield Section(f"{problem.name}: latest attempts that are not on its board", [table])


def problem_sections(problem: ProblemStandings) -> Iterator[View]:
    board, rows = problem.board, []
    for row in board.rows:
        figures = row.mark.figures | {"Attempts": problem.records[row.name].used}
        rows.append(row._replace(mark=replace(row.mark, figures=figures)))
    title = board.title if board.title == problem.name else f"{problem.name}: {board.title}"
    if rows:
        yield board_section(board._replace(title=title, rows=rows), False, "Student")
    yield from _latest(problem)


def for_coach(standings: Standings) -> Iterator[View]:
    """What is late; and why the chosen or the latest attempt failed, or the judge on any."""
    failures, late = [], []
    for problem in standings.problems:
        for student, record in problem.records.items():
            shown = record.chosen, record.tallied[-1].attempt
            for attempt, status, public in record.tallied:
                name = f"{student}/{problem.name}/{attempt.number}"
                mark = record.mark if attempt == record.chosen else public
                if status == Status.LATE:
                    seen, modified = timestamp(attempt.seen), timestamp(attempt.modified)
                    late.append(f"{name}: seen {seen}; its file says {modified}")
                elif mark and mark.reason and (attempt in shown or status == Status.JUDGE_ERROR):
                    failures.append(f"{name}: {why(mark, for_coach=True)}")
    yield from list_section("Failures", failures, "attempts.csv lists all")
    yield from list_section("Late", late, "attempts.csv lists all")
    if late:
        yield Text("To count late attempts, add --admit STUDENT, or --admit '*' for everyone's.")
