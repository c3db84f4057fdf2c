"""`gissa compare` for programs: two of them, A and B, on the same cases of a package.

Both meet the same draws (see `PackageResult`), so we subtract their scores draw by draw. That cancels the
luck which they share, and gives a far narrower interval than comparing two totals would.
"""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from gissa.comparison import Comparison, Total, gap_fields
from gissa.halves import sum_of_mean_gaps
from gissa.intervals import Draws, Estimate
from gissa.kattis.judgement import GroupResult
from gissa.kattis.result import PackageResult, failure_sections, is_same_score, sandbox_line, short_name
from gissa.options import MAX_SEEDS
from gissa.render.terminal import as_lines
from gissa.result import first_failure
from gissa.views import Section, Table

Results = Sequence[PackageResult]  # One program's results, one for each seed.
# A true gap of this many margins of error is detected four times in five.
_DETECTABLE_MARGINS = 1.43


class GroupScore(NamedTuple):
    """How one program did in one group."""

    score: float  # The mean over the seeds.
    verdict: str  # The first failure, if there is one.
    failed_cases: int

    def __str__(self) -> str:
        return f"{self.score:.2f}" if self.verdict == "AC" else f"{self.verdict} {self.score:.2f}"


class GroupComparison(NamedTuple):
    name: str
    cases: int
    a: GroupScore
    b: GroupScore
    differences: Draws | None  # A minus B for each draw, if both scores are means of draws.

    @property
    def draw_count(self) -> int:
        return len(self.differences.values) if self.differences else 0

    @property
    def gap(self) -> Estimate | None:
        return sum_of_mean_gaps(self.differences) if self.differences else None

    def row(self) -> list[object]:
        gap = self.gap
        interval = "{:+.2f} to {:+.2f}".format(*gap.interval) if gap else "-"
        draws = f"{self.draw_count:,}" if self.draw_count else "-"
        return [self.name, draws, self.a, self.b, f"{self.a.score - self.b.score:+.2f}", interval]

    def json_fields(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "cases": self.cases,
            "a": self.a._asdict(),
            "b": self.b._asdict(),
            "rounds": self.draw_count,
            "gap": gap_fields(self.gap),
        }


def compare_programs(a: Results, b: Results) -> Comparison:
    first = a[0]
    groups = _compare_groups(a, b)
    total_a = _total("A", a, groups)
    total_b = _total("B", b, groups)
    gap = _total_gap(a, b, groups)
    failures = [*_explain_first_failure("A", a), *_explain_first_failure("B", b)]
    comparison = Comparison(
        a=first.title,
        b=b[0].title,
        subtitle=first.judgement.problem,
        gap=gap,
        unit="points",
        maximising=first.package.maximising,
        verdict=first_failure(section.verdict for section in failures),
        totals=[total_a, total_b] if first.package.scoring else [],
        without_gap=_conclusion_without_gap(total_a, total_b, [*a, *b]),
        evidence=[_table(groups, total_a.score, total_b.score, first), *failures],
        advice=list(_advice(gap, groups, a)) if gap else [],
        figures={
            "seeds": [result.seed for result in a],
            "reused": {"a": _count_reused(a), "b": _count_reused(b)},
            "score_a": total_a.score,
            "score_b": total_b.score,
            "groups": [group.json_fields() for group in groups],
            "failures": as_lines(failures),
        },
        notes=[*_reuse_notes("A", a), *_reuse_notes("B", b), *_notes(first, b[0])],
    )
    comparison.mask = first.mask
    return comparison


def _groups_by_name(result: PackageResult) -> dict[str, GroupResult]:
    return {group.name: group for group in result.judgement.root.walk()}


def _compare_groups(a: Results, b: Results) -> list[GroupComparison]:
    """Compare the groups that both programs reached. A package may stop at a failure, and a CE has none."""
    results = [*a, *b]
    trees = [_groups_by_name(result) for result in results]
    reached = [name for name in trees[0] if all(name in tree for tree in trees)]
    names = [name for name in reached if any(tree[name].cases for tree in trees)]

    def add_up_to_totals(names: list[str]) -> bool:
        return bool(names) and all(
            is_same_score(sum(tree[name].score or 0 for name in names), result.score)
            for tree, result in zip(trees, results, strict=True)
        )

    without_sample = [name for name in names if name != "sample"]
    if add_up_to_totals(without_sample):
        names = without_sample
    is_additive = add_up_to_totals(names)
    return [
        GroupComparison(
            name=short_name(trees[0][name]),
            cases=max(len(tree[name].cases) + tree[name].skipped for tree in trees) * len(a),
            a=_group_score(a, name),
            b=_group_score(b, name),
            differences=_differences(a, b, name) if is_additive else None,
        )
        for name in names
    ]


def _group_score(results: Results, name: str) -> GroupScore:
    groups = [_groups_by_name(result)[name] for result in results]
    failures = [case.verdict for group in groups for case in group.cases if case.verdict != "AC"]
    score = statistics.fmean(group.score or 0 for group in groups)
    return GroupScore(score, failures[0] if failures else groups[0].verdict, len(failures))


def _differences(a: Results, b: Results, name: str) -> Draws | None:
    """A minus B, draw by draw. Every random draw of a failed case scores 0, as it does in the total."""
    parts_a = _draws_in_parts(a, name)
    parts_b = _draws_in_parts(b, name)
    known = [part for part in (*parts_a, *parts_b) if part]
    if not known or len(parts_a) != len(parts_b):
        return None
    if not a[0].HAS_RANDOM_DRAWS and None in (*parts_a, *parts_b):
        return None
    zeros = known[0]._replace(values=[0.0] * len(known[0].values))
    parts = [
        (part_a or zeros).minus(part_b or zeros) for part_a, part_b in zip(parts_a, parts_b, strict=True)
    ]
    return parts[0]._replace(values=[value for part in parts for value in part.values])


def _draws_in_parts(results: Results, name: str) -> list[Draws | None]:
    """A group's draws for each seed. Random draws are also split by case, with None for a failed case."""
    parts: list[Draws | None] = []
    for result in results:
        group = _groups_by_name(result)[name]
        if result.HAS_RANDOM_DRAWS:
            parts += [result.draws(replace(group, cases=(case,))) for case in group.cases]
        else:
            parts.append(result.draws(group))
    return parts


def _total(label: str, results: Results, groups: list[GroupComparison]) -> Total:
    sentences = []
    for group in groups:
        score = group.a if label == "A" else group.b
        if score.failed_cases:
            cases = f"{score.failed_cases} of {group.cases} cases"
            sentences.append(f"{label} failed {cases} in {group.name} ({score.verdict}).")
    verdict = first_failure(result.failure for result in results)
    if verdict != "AC" and not sentences:
        sentences.append(f"{label} failed ({verdict}).")
    return Total(label, statistics.fmean(result.score or 0 for result in results), " ".join(sentences))


def _total_gap(a: Results, b: Results, groups: list[GroupComparison]) -> Estimate | None:
    """The gap with its interval, or None where one would mislead."""
    if _rewards_failure([*a, *b]):
        return None
    if a[0].HAS_RANDOM_DRAWS and not (_passed_any_case(a) and _passed_any_case(b)):
        return None
    differences = [group.differences for group in groups if group.differences]
    is_whole_gap = all(group.differences or is_same_score(group.a.score, group.b.score) for group in groups)
    return sum_of_mean_gaps(*differences) if differences and is_whole_gap else None


def _passed_any_case(results: Results) -> bool:
    return any(case.verdict == "AC" for result in results for case in result.cases)


def _rewards_failure(results: Results) -> bool:
    """True if a program was rejected where lower is better, so that its score of 0 could pass for a win."""
    return not results[0].package.maximising and any(result.verdict != "AC" for result in results)


def _conclusion_without_gap(a: Total, b: Total, results: Results) -> str:
    package = results[0].package
    if not package.scoring:
        return (
            f"{a.failures} {b.failures} The problem is pass-fail, so there are no scores to compare.".strip()
        )
    if _rewards_failure(results):
        return "Lower is better, but the score of a rejected program cannot be compared."
    lead = a.score - b.score
    if is_same_score(lead, 0):
        conclusion = "A and B score the same"
    else:
        better = "A" if (lead > 0) == package.maximising else "B"
        conclusion = f"{better} is {abs(lead):.2f} points better"
    if results[0].HAS_RANDOM_DRAWS:
        reason = "A program that passed no case has no interval."
    else:
        reason = "Only a sum or a mean over cases has an interval."
    return f"{conclusion} on these cases. {'Higher' if package.maximising else 'Lower'} is better. {reason}"


def _table(groups: list[GroupComparison], score_a: float, score_b: float, first: PackageResult) -> Table:
    if not first.package.scoring:
        verdicts = [[group.name, group.a.verdict, group.b.verdict] for group in groups]
        return Table(["Group", "A", "B"], verdicts)
    draw_count = sum(group.draw_count for group in groups)
    draws = f"{draw_count:,}" if draw_count else "-"
    total = ["Total", draws, f"{score_a:.2f}", f"{score_b:.2f}", f"{score_a - score_b:+.2f}", ""]
    header = ["Group", first.DRAWS_NAME.title(), "A", "B", "A - B", "95% interval"]
    return Table(header, [*(group.row() for group in groups), total])


def _explain_first_failure(label: str, results: Results) -> list[Section]:
    for result in results:
        if result.failure != "AC":
            sections = list(failure_sections(result.judgement))
            return [Section(f"Why {label} failed", sections, verdict=result.failure)]
    return []


def _advice(gap: Estimate, groups: list[GroupComparison], results: Results) -> Iterator[str]:
    if not any(any(group.differences.values) for group in groups if group.differences):
        yield f"A and B scored the same in every one of these {results[0].DRAWS_NAME}."
    if results[0].HAS_RANDOM_DRAWS and gap.value and not gap.excludes_zero:
        # The margin of error falls with the square root of the number of seeds.
        seeds = len(results) * (_DETECTABLE_MARGINS * gap.margin / gap.value) ** 2
        if seeds <= MAX_SEEDS:
            yield f"If a gap of this size is real, --seeds {math.ceil(seeds)} would probably show it."


def _count_reused(results: Results) -> int:
    return sum(result.is_reused for result in results)


def _reuse_notes(label: str, results: Results) -> list[str]:
    reused = _count_reused(results)
    if not reused:
        return []
    scope = f" for {reused} of the {len(results)} seeds" if len(results) > 1 else ""
    return [f"{label} is unchanged, so its earlier result was reused{scope}. --rejudge runs it again."]


def _notes(a: PackageResult, b: PackageResult) -> list[str]:
    shared = [note for note in a.notes if note in b.notes]
    notes = [f"A: {note}" for note in a.notes if note not in shared]
    notes += [f"B: {note}" for note in b.notes if note not in shared]
    notes += shared
    if not a.judgement.sandboxed:
        notes.append(sandbox_line(a.judgement))
    return notes
