"""What each group and case is worth, by `max_score`, `score_aggregation` and `require_pass`."""

import math
from pathlib import Path

from msgspec.structs import replace

from gissa.config import bad_key
from gissa.kattis.format.grading import REJECTIONS, Grading, ScoreMode, Worth
from gissa.kattis.format.testdata import Case, Group
from gissa.kattis.format.v2025.settings import GROUP_FILE, SCORING_KEYS, GroupSettings, as_list, parse_points

_FULL_SCORE = 100.0
_AGGREGATIONS: dict[str, ScoreMode] = {"pass-fail": "pass-fail", "sum": "sum", "min": "min"}
_STATIC_KEY = "static_validation_score"


def _maximum(settings: GroupSettings, default: float, file: Path) -> float:
    if settings.max_score is None:
        return default
    if settings.max_score == "unbounded":
        return math.inf
    return parse_points(settings.max_score, file, "max_score", "unbounded")


def _worth(maximum: float, aggregation: ScoreMode) -> Worth:
    return Worth(
        accepted=maximum if math.isfinite(maximum) else None,
        lowest=0,
        highest=maximum,
        validator_score="forbidden" if aggregation == "pass-fail" else "counts",
        score_with_rejection="forbidden",
    )


def _static_points(settings: GroupSettings, aggregation: ScoreMode, file: Path) -> float | None:
    given = settings.static_validation_score
    if given is not None and (given == "pass-fail") != (aggregation == "pass-fail"):
        raise bad_key(file, _STATIC_KEY, "must be `pass-fail` where the group is, and a number elsewhere")
    return None if given in (None, "pass-fail") else parse_points(str(given), file, _STATIC_KEY, "pass-fail")


def unscored(group: Group, settings: GroupSettings, file: Path, scoring: bool) -> Group:
    """A group of a pass-fail problem, or the sample of a scoring one."""
    for key in SCORING_KEYS:
        if getattr(settings, key) is not None:
            raise bad_key(file, key, "is not for the sample" if scoring else "needs `type: scoring`")
    _static_points(settings, "pass-fail", file)
    grading = Grading(verdict="first_error", score="pass-fail")
    if not scoring:
        return replace(group, grading=grading, stops_at=REJECTIONS)
    worth = Worth(accepted=0, validator_score="ignored")
    cases = tuple(replace(case, worth=worth) for case in group.cases())
    return replace(group, items=cases, grading=grading, best=0.0)


def scored(group: Group, settings: GroupSettings, secret: GroupSettings, file: Path) -> Group:
    """data/secret, or a group in it."""
    inner = group.name != "secret"
    aggregation = _AGGREGATIONS.get(settings.score_aggregation or ("pass-fail" if inner else "sum"))
    if not aggregation:
        raise bad_key(file, "score_aggregation", f"must be one of {', '.join(_AGGREGATIONS)}")
    maximum = _maximum(settings, math.inf if inner else _FULL_SCORE, file)
    if maximum == math.inf and aggregation == "pass-fail":
        raise bad_key(file, "max_score", "a pass-fail group needs a number here")
    if maximum == math.inf and secret.max_score != "unbounded":
        raise bad_key(file, "max_score", "needs a number, unless that of data/secret is `unbounded`")
    if secret.score_aggregation == "pass-fail" and aggregation != "pass-fail":
        raise bad_key(file, "score_aggregation", "must be pass-fail, as that of data/secret is")
    static_points = _static_points(settings, aggregation, file)
    if (static_points or 0) > maximum:
        raise bad_key(file, _STATIC_KEY, "is more than `max_score`")

    each = maximum
    if aggregation == "sum":
        each = (maximum - (static_points or 0)) / max(1, sum(not case.static for case in group.cases()))

    def with_worth(case: Case) -> Case:
        most = static_points if case.static and static_points is not None else each
        return replace(case, worth=_worth(most, aggregation))

    required = as_list(settings.require_pass)
    return replace(
        group,
        items=tuple(with_worth(item) if isinstance(item, Case) else item for item in group.items),
        # The format gives only a score. Our verdict is AC where a failure leaves the rest their points.
        grading=Grading(verdict="first_error", score=aggregation, accept_if_any=aggregation == "sum"),
        stops_at=() if aggregation == "sum" else REJECTIONS,
        requires=tuple(name if name == "sample" or "/" in name else f"secret/{name}" for name in required),
        best=maximum if math.isfinite(maximum) else None,
        range=(0.0, maximum),
        strict_range=True,
    )


def root(tree: Group, data: Path) -> Group:
    """The score is that of data/secret alone."""
    earlier = {"sample"}  # with no sample, there is nothing to fail
    for group in tree.walk():
        if unfit := set(group.requires) - earlier:
            problem = f"{min(unfit)} is neither the sample nor an earlier pass-fail group"
            raise bad_key(data / group.name / GROUP_FILE, "require_pass", problem)
        if group.grading.score == "pass-fail" and group.name != "secret":
            earlier.add(group.name)
    best = next((group.best for group in tree.walk() if group.name == "secret"), 0.0)
    return replace(tree, grading=replace(tree.grading, ignore_sample=True), stops_at=(), best=best)
