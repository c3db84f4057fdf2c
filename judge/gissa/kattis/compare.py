"""Two programs on the same cases of a package."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from gissa.comparison import Comparison, Total, gap_fields
from gissa.halves import sum_of_mean_gaps
from gissa.intervals import Draws, Estimate
from gissa.kattis.failures import failures, sandbox_line
from gissa.kattis.judgement import GroupResult
from gissa.kattis.result import PackageResult, same_score
from gissa.kattis.tables import short_name
from gissa.options import MAX_SEEDS
from gissa.render.terminal import as_lines
from gissa.result import first_failure
from gissa.views import Section, Table

Runs = Sequence[PackageResult]  # one program's, seed by seed
_POWER_MARGINS = 1.43  # four times in five, a true gap of so many margins shows


class Side(NamedTuple):
    """How one program did in one group."""

    score: float  # the mean over the seeds
    verdict: str  # the first failure, if any
    failed_cases: int

    def __str__(self) -> str:
        return f"{self.score:.2f}" if self.verdict == "AC" else f"{self.verdict} {self.score:.2f}"


class Paired(NamedTuple):
    name: str
    cases: int
    a: Side
    b: Side
    differences: Draws | None  # draw by draw, if both scores are means of draws

    @property
    def draws(self) -> int:
        return len(self.differences.values) if self.differences else 0

    @property
    def gap(self) -> Estimate | None:
        return self.differences and sum_of_mean_gaps(self.differences)

    def row(self) -> list[object]:
        interval = "{:+.2f} to {:+.2f}".format(*self.gap.interval) if self.gap else "-"
        difference = f"{self.a.score - self.b.score:+.2f}"
        return [self.name, f"{self.draws:,}" if self.draws else "-", self.a, self.b, difference, interval]

    def json_fields(self) -> dict[str, Any]:
        sides = {"a": self.a._asdict(), "b": self.b._asdict()}
        return {
            "name": self.name,
            "cases": self.cases,
            **sides,
            "rounds": self.draws,
            "gap": gap_fields(self.gap),
        }


def _by_name(run: PackageResult) -> dict[str, GroupResult]:
    return {group.name: group for group in run.report.root.walk()}


def _side(runs: Runs, name: str) -> Side:
    groups = [_by_name(run)[name] for run in runs]
    failed = [case.verdict for group in groups for case in group.cases if case.verdict != "AC"]
    score = statistics.fmean(group.score or 0 for group in groups)
    return Side(score, failed[0] if failed else groups[0].verdict, len(failed))


def _samples(runs: Runs, name: str) -> list[Draws | None]:
    """A group's draws: one sample for each case if they are random, with None for a failed case."""
    samples: list[Draws | None] = []
    for run in runs:
        group = _by_name(run)[name]
        parts = [replace(group, cases=[case]) for case in group.cases] if run.RANDOM_DRAWS else [group]
        samples += map(run.sample, parts)
    return samples


def _differences(runs_a: Runs, runs_b: Runs, name: str) -> Draws | None:
    """A minus B, draw by draw. Every random draw of a failed case scores 0, as it does in the total."""
    samples_a, samples_b = _samples(runs_a, name), _samples(runs_b, name)
    known = [sample for sample in (*samples_a, *samples_b) if sample]
    if not known or len(samples_a) != len(samples_b):
        return None
    if not runs_a[0].RANDOM_DRAWS and None in (*samples_a, *samples_b):
        return None
    failed = known[0]._replace(values=[0.0] * len(known[0].values))
    parts = [(a or failed).minus(b or failed) for a, b in zip(samples_a, samples_b, strict=True)]
    return parts[0]._replace(values=[value for part in parts for value in part.values])


def _paired_groups(runs_a: Runs, runs_b: Runs) -> list[Paired]:
    """Those that both reached: one that does not compile has none, and a package may stop at a failure."""
    runs = [*runs_a, *runs_b]
    trees = list(map(_by_name, runs))
    reached = [name for name in trees[0] if all(name in tree for tree in trees)]
    names = [name for name in reached if any(tree[name].cases for tree in trees)]

    def add_up(names: list[str]) -> bool:
        totals = (sum(tree[name].score or 0 for name in names) for tree in trees)
        return bool(names) and all(map(same_score, totals, (run.score for run in runs)))

    def paired(name: str, additive: bool) -> Paired:
        a, b = _side(runs_a, name), _side(runs_b, name)
        differences = _differences(runs_a, runs_b, name) if additive else None
        cases = max(len(tree[name].cases) + tree[name].skipped for tree in trees) * len(runs_a)
        return Paired(short_name(trees[0][name]), cases, a, b, differences)

    secret = [name for name in names if name != "sample"]
    counted = secret if add_up(secret) else names
    additive = add_up(counted)
    return [paired(name, additive) for name in counted]


def _gap(groups: list[Paired]) -> Estimate | None:
    """There is a gap only if it is the whole difference between the totals, since a part would mislead."""
    samples = [group.differences for group in groups if group.differences]
    whole = all(group.differences or same_score(group.a.score, group.b.score) for group in groups)
    return sum_of_mean_gaps(*samples) if samples and whole else None


def _table(groups: list[Paired], a: float, b: float, first: PackageResult) -> Table:
    if not first.package.scoring:
        return Table(
            ["Group", "A", "B"], [[group.name, group.a.verdict, group.b.verdict] for group in groups]
        )
    draws = sum(group.draws for group in groups)
    total = ["Total", f"{draws:,}" if draws else "-", f"{a:.2f}", f"{b:.2f}", f"{a - b:+.2f}", ""]
    header = ["Group", first.DRAWS.title(), "A", "B", "A - B", "95% interval"]
    return Table(header, [*(group.row() for group in groups), total])


def _total(label: str, runs: Runs, groups: list[Paired]) -> Total:
    sentences = []
    for group in groups:
        side = group.a if label == "A" else group.b
        if side.failed_cases:
            cases = f"{side.failed_cases} of {group.cases} cases"
            sentences.append(f"{label} failed {cases} in {group.name} ({side.verdict}).")
    verdict = first_failure(run.failure for run in runs)
    if verdict != "AC" and not sentences:
        sentences.append(f"{label} failed ({verdict}).")
    return Total(label, statistics.fmean(run.score or 0 for run in runs), " ".join(sentences))


def _passed_nothing(runs: Runs) -> bool:
    return all(case.verdict != "AC" for run in runs for case in run.cases)


def _rewards_failure(runs: Runs) -> bool:
    """True if a program was rejected where lower is better, so that its score of 0 could pass for a win."""
    return not runs[0].package.maximising and any(run.verdict != "AC" for run in runs)


def _conclusion_without_gap(a: Total, b: Total, runs: Runs) -> str:
    first = runs[0]
    if not first.package.scoring:
        return (
            f"{a.failures} {b.failures} The problem is pass-fail, so there are no scores to compare.".strip()
        )
    if _rewards_failure(runs):
        return "Lower is better, but the score of a rejected program cannot be compared."
    lead, maximising = a.score - b.score, first.package.maximising
    better = "A" if (lead > 0) == maximising else "B"
    outcome = (
        "A and B score the same" if same_score(lead, 0) else f"{better} is {abs(lead):.2f} points better"
    )
    reason = "Only a sum or a mean over cases has an interval."
    if first.RANDOM_DRAWS:
        reason = "A program that passed no case has no interval."
    return f"{outcome} on these cases. {'Higher' if maximising else 'Lower'} is better. {reason}"


def _failures(runs_a: Runs, runs_b: Runs) -> Iterator[Section]:
    for label, runs in ("A", runs_a), ("B", runs_b):
        if failed := next((run for run in runs if run.failure != "AC"), None):
            yield Section(f"Why {label} failed", list(failures(failed.report)), verdict=failed.failure)


def _advice(gap: Estimate, groups: list[Paired], runs: Runs) -> Iterator[str]:
    if not any(any(group.differences.values) for group in groups if group.differences):
        yield f"A and B scored the same in every one of these {runs[0].DRAWS}."
    if runs[0].RANDOM_DRAWS and gap.value and not gap.excludes_zero:
        wanted = len(runs) * (_POWER_MARGINS * gap.margin / gap.value) ** 2  # the margin falls with the root
        if wanted <= MAX_SEEDS:
            yield f"If a gap of this size is real, --seeds {math.ceil(wanted)} would probably show it."


def _notes(a: PackageResult, b: PackageResult) -> list[str]:
    shared = [note for note in a.notes if note in b.notes]
    own = [
        f"{label}: {note}" for label, run in (("A", a), ("B", b)) for note in run.notes if note not in shared
    ]
    return [*own, *shared, *([] if a.report.sandboxed else [sandbox_line(a.report)])]


def pair(runs_a: Runs, runs_b: Runs) -> Comparison:
    first, groups = runs_a[0], _paired_groups(runs_a, runs_b)
    a, b = _total("A", runs_a, groups), _total("B", runs_b, groups)
    never_played = first.RANDOM_DRAWS and (_passed_nothing(runs_a) or _passed_nothing(runs_b))
    runs, why = [*runs_a, *runs_b], list(_failures(runs_a, runs_b))
    gap = None if never_played or _rewards_failure(runs) else _gap(groups)
    comparison = Comparison(
        a=first.title,
        b=runs_b[0].title,
        subtitle=first.report.problem,
        gap=gap,
        unit="points",
        maximising=first.package.maximising,
        verdict=first_failure(section.verdict for section in why),
        totals=[a, b] if first.package.scoring else [],
        without_gap=_conclusion_without_gap(a, b, runs),
        evidence=[_table(groups, a.score, b.score, first), *why],
        advice=list(_advice(gap, groups, runs_a)) if gap else [],
        figures={
            "seeds": [run.json_fields().get("seed") for run in runs_a],
            "score_a": a.score,
            "score_b": b.score,
            "groups": [group.json_fields() for group in groups],
            "failures": as_lines(why),
        },
        notes=_notes(first, runs_b[0]),
    )
    comparison.mask = first.mask
    return comparison
