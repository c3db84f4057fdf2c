"""A package's example submissions, and what is expected of each.

Example submissions are the programs that the package's author put under submissions/. `gissa verify` checks
that each gets the result that is expected of it, and their running times give the time limit.

Expectations have two sources. One is the name of the folder, such as `accepted` or `wrong_answer`. The other
is submissions.yaml, whose keys are glob patterns for submissions. `read_examples` is the entry point.
"""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, Self

from msgspec import Struct

from gissa.config import bad_key, convert, read_yaml
from gissa.errors import UserError
from gissa.result import Verdict
from gissa.submission import visible_entries

ANY_VERDICT: tuple[Verdict, ...] = ("AC", "WA", "TLE", "RTE")
_CaseVerdict = Literal["AC", "WA", "TLE", "RTE"]

# In the legacy format, each of the standard folders names the final verdict of its submissions.
_FINAL_VERDICTS_OF_FOLDER: dict[str, tuple[Verdict, ...]] = {
    "accepted": ("AC",),
    "partially_accepted": ("AC",),
    "wrong_answer": ("WA",),
    "time_limit_exceeded": ("TLE",),
    "run_time_error": ("RTE", "MLE"),  # The format has no folder for MLE.
    "rejected": ("WA", "TLE", "RTE", "MLE", "OLE"),
    "brute_force": ("TLE", "RTE", "MLE"),
}
# In the 2025-09 format, the folders name the verdicts of cases, as if submissions.yaml began like this.
_DEFAULT_SUBMISSIONS_YAML: dict[str, dict[str, Any]] = {
    "accepted": {"permitted": ["AC"]},
    "rejected": {"required": ["RTE", "TLE", "WA"]},
    "wrong_answer": {"permitted": ["AC", "WA"], "required": ["WA"]},
    "time_limit_exceeded": {"permitted": ["AC", "TLE"], "required": ["TLE"]},
    "run_time_error": {"permitted": ["AC", "RTE"], "required": ["RTE"]},
    "brute_force": {"permitted": ["AC", "RTE", "TLE"], "required": ["RTE", "TLE"]},
}
_KEYS_ABOUT_THE_PROGRAM = ("language", "entrypoint", "authors", "model_solution")
_MISSING_PROGRAM = "no such program"

_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")
_MAX_GLOB_CHARS = 1000
_MAX_ALTERNATIVES_IN_GLOB = 1000
_MAX_ALTERNATIVES_IN_FILE = 5000
_MAX_QUOTED_CHARS = 80


class Glob(Struct, frozen=True):
    """A pattern for paths. `*` matches any part of one name, and `{a,b}` gives alternatives."""

    text: str
    alternatives: tuple[tuple[str, ...], ...]  # Each has its braces expanded, and is split at its slashes.

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse a pattern, or raise a ValueError that says what is wrong with it."""
        if "**" in text or "[" in text or "?" in text:
            raise ValueError("a pattern has `*` and `{a,b}`, but no `**`, `?` or `[ab]`")
        if len(text) > _MAX_GLOB_CHARS:
            raise ValueError(f"a pattern has at most {_MAX_GLOB_CHARS:,} characters")
        pending = [text]
        alternatives = []
        while pending:
            pattern = pending.pop()
            braces = _INNERMOST_BRACES.search(pattern)
            if braces:
                before, after = pattern[: braces.start()], pattern[braces.end() :]
                pending += [before + choice.strip() + after for choice in braces[1].split(",")]
            else:
                alternatives.append(tuple(pattern.rstrip("/").split("/")))
            if len(pending) + len(alternatives) > _MAX_ALTERNATIVES_IN_GLOB:
                raise ValueError(f"its braces give over {_MAX_ALTERNATIVES_IN_GLOB:,} alternatives")
        return cls(text, tuple(alternatives))

    def matches(self, path: str) -> bool:
        """True if the pattern matches the path itself."""
        names = path.split("/")
        return any(
            len(patterns) == len(names) and all(map(fnmatchcase, names, patterns))
            for patterns in self.alternatives
        )

    def covers(self, path: str) -> bool:
        """True if the pattern matches the path, or a folder that holds it."""
        names = path.split("/")
        return any(
            len(patterns) <= len(names) and all(map(fnmatchcase, names, patterns))
            for patterns in self.alternatives
        )


class Requirement(Struct, frozen=True, kw_only=True):
    """What an example submission must get on some or all of the cases."""

    scope: Glob | None = None  # The cases or groups that this is about. None means all.
    permitted: tuple[Verdict, ...] = ANY_VERDICT  # Every case must get one of these.
    required: tuple[Verdict, ...] = ANY_VERDICT  # At least one case must get one of these.
    score_range: tuple[float, float] | None = None
    message: str = ""  # The validator must write this in judgemessage.txt for at least one case.
    # A submission that may not time out gives a lower bound on the time limit. One that must, an upper bound.
    time_limit_bound: Literal["lower", "upper"] | None = None

    def covers(self, case_name: str) -> bool:
        return not self.scope or self.scope.covers(case_name)


class ExampleSubmission(Struct, frozen=True, kw_only=True):
    """A program under submissions/, with what is expected of it."""

    name: str  # The path under submissions/, such as accepted/short.py.
    path: Path
    language: str | None = None
    entrypoint: str | None = None
    final_verdicts: tuple[Verdict, ...] = ()  # If any are given, the submission must get one of them.
    expected_score: Literal["full", "partial"] | None = None
    requirements: tuple[Requirement, ...] = ()
    has_expectations: bool = True  # False if neither its folder nor submissions.yaml says anything of it.

    def bounds_on_time_limit(self, side: Literal["lower", "upper"]) -> list[Requirement]:
        """The requirements that forbid a timeout (`lower`), or that demand one (`upper`)."""
        return [requirement for requirement in self.requirements if requirement.time_limit_bound == side]


class _RequirementKeys(Struct, frozen=True, forbid_unknown_fields=True):
    """A requirement as it is written in submissions.yaml."""

    permitted: tuple[_CaseVerdict, ...] | None = None
    required: tuple[_CaseVerdict, ...] | None = None
    score: float | tuple[float, float] | None = None
    message: str | int = ""
    use_for_time_limit: bool | Literal["lower", "upper"] = True


class _SubmissionRule(Struct, frozen=True):
    """One entry of submissions.yaml, which applies to every submission that its glob covers."""

    glob: Glob
    language: str | None
    entrypoint: str | None
    requirements: tuple[Requirement, ...]


def read_examples(submissions: Path, expects_by_case: bool, scoring: bool) -> list[ExampleSubmission]:
    """Read the folder submissions/. The two flags are those of the `Package`."""
    file = submissions / "submissions.yaml"
    rules = _read_rules(file, expects_by_case, scoring)
    examples = [
        _build_example(path, rules, expects_by_case, file)
        for folder in sorted(visible_entries(submissions), key=_folder_order)
        for path in visible_entries(folder)
    ]
    # A pattern that matches nothing is probably mistyped. It becomes a missing program, which verify reports.
    missing = [
        ExampleSubmission(name=rule.glob.text, path=submissions / _MISSING_PROGRAM)
        for rule in rules
        if rule.glob.text not in _FINAL_VERDICTS_OF_FOLDER
        and not any(rule.glob.covers(example.name) for example in examples)
    ]
    return examples + missing


def _folder_order(folder: Path) -> int:
    """The standard folders come first, starting with `accepted`."""
    standard = list(_FINAL_VERDICTS_OF_FOLDER)
    return standard.index(folder.name) if folder.name in standard else len(standard)


def _build_example(
    path: Path, all_rules: list[_SubmissionRule], expects_by_case: bool, file: Path
) -> ExampleSubmission:
    folder_name = path.parent.name
    name = f"{folder_name}/{path.name}"
    rules = [rule for rule in all_rules if rule.glob.covers(name)]
    requirements = tuple(requirement for rule in rules for requirement in rule.requirements)
    final_verdicts = _FINAL_VERDICTS_OF_FOLDER.get(folder_name, ())
    if expects_by_case and requirements:
        final_verdicts = ()
    expected_score: Literal["full", "partial"] | None = None
    if folder_name == "partially_accepted" and final_verdicts:
        expected_score = "partial"
    elif folder_name == "accepted" and not any(requirement.score_range for requirement in requirements):
        expected_score = "full"
    return ExampleSubmission(
        name=name,
        path=path,
        language=_single_value([rule.language for rule in rules], name, file, "language"),
        entrypoint=_single_value([rule.entrypoint for rule in rules], name, file, "entrypoint"),
        final_verdicts=final_verdicts,
        expected_score=expected_score,
        requirements=requirements,
        has_expectations=bool(rules or final_verdicts),
    )


def _single_value(values: list[str | None], example_name: str, file: Path, key: str) -> str | None:
    """Return the value that the rules give to a key, if any does. Two different values are an error."""
    distinct = sorted({value for value in values if value})
    if len(distinct) > 1:
        raise bad_key(file, key, f"{example_name} is given both {distinct[0]} and {distinct[1]}")
    return distinct[0] if distinct else None


def _read_rules(file: Path, expects_by_case: bool, scoring: bool) -> list[_SubmissionRule]:
    entries = dict(_DEFAULT_SUBMISSIONS_YAML) if expects_by_case else {}
    if file.exists():
        for written_pattern, content in read_yaml(file).items():
            pattern = written_pattern.rstrip("/")
            defaults = entries.get(pattern, {})
            entries[pattern] = defaults | convert(content, dict[str, Any], file, written_pattern)
    _check_number_of_patterns(entries, file)
    return [_parse_rule(pattern, content, scoring, file) for pattern, content in entries.items()]


def _check_number_of_patterns(entries: dict[str, dict[str, Any]], file: Path) -> None:
    """Refuse a file that would take too long, since each alternative is tried on each submission or case."""
    patterns = list(entries)
    for content in entries.values():
        patterns += [key for key, value in content.items() if isinstance(value, dict)]
    count = 0
    for pattern in patterns:
        count += len(_parse_glob(pattern, file).alternatives)
        if count > _MAX_ALTERNATIVES_IN_FILE:
            raise UserError(
                f"{file} holds over {_MAX_ALTERNATIVES_IN_FILE:,} patterns, with their braces written out."
            )


def _parse_rule(pattern: str, content: dict[str, Any], scoring: bool, file: Path) -> _SubmissionRule:
    """Parse an entry. A key that the format does not define is a glob for cases, with its own requirement."""
    for_all_cases = {
        key: value for key, value in content.items() if key in _RequirementKeys.__struct_fields__
    }
    requirements = []
    if for_all_cases:
        requirements.append(_parse_requirement(for_all_cases, None, file, pattern))
    for key, value in content.items():
        if key in for_all_cases or key in _KEYS_ABOUT_THE_PROGRAM:
            continue
        if not isinstance(value, dict):
            raise bad_key(file, f"{pattern}.{key}", "unknown key")
        requirements.append(_parse_requirement(value, _parse_glob(key, file), file, f"{pattern}.{key}"))
    if not scoring and any(requirement.score_range for requirement in requirements):
        raise bad_key(file, pattern, "`score` needs `type: scoring` in problem.yaml")

    def optional_text(key: str) -> str | None:
        return convert(content[key], str, file, f"{pattern}.{key}") if content.get(key) else None

    return _SubmissionRule(
        glob=_parse_glob(pattern, file),
        language=optional_text("language"),
        entrypoint=optional_text("entrypoint"),
        requirements=tuple(requirements),
    )


def _parse_requirement(content: object, scope: Glob | None, file: Path, key: str) -> Requirement:
    keys = convert(content, _RequirementKeys, file, key)
    permitted: tuple[Verdict, ...] = keys.permitted or ANY_VERDICT
    required: tuple[Verdict, ...] = keys.required or ANY_VERDICT
    if keys.use_for_time_limit == "lower":
        permitted = tuple(verdict for verdict in permitted if verdict != "TLE")
    elif keys.use_for_time_limit == "upper":
        required = tuple(verdict for verdict in required if verdict == "TLE")
    if set(permitted).isdisjoint(required):
        raise bad_key(file, key, "no verdict is both permitted and required")
    bound: Literal["lower", "upper"] | None = None
    if keys.use_for_time_limit and "TLE" not in permitted:
        bound = "lower"
    elif keys.use_for_time_limit and required == ("TLE",):
        bound = "upper"
    return Requirement(
        scope=scope,
        permitted=permitted,
        required=required,
        score_range=(keys.score, keys.score) if isinstance(keys.score, float) else keys.score,
        message=str(keys.message),
        time_limit_bound=bound,
    )


def _parse_glob(text: str, file: Path) -> Glob:
    try:
        return Glob.parse(text)
    except ValueError as error:
        raise bad_key(file, text[:_MAX_QUOTED_CHARS], str(error)) from None
