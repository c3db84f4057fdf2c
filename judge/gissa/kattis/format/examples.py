"""The programs under submissions/, and what is expected of each: by its folder, and by submissions.yaml."""

import re
from fnmatch import fnmatchcase
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from gissa.config import bad_key, convert, read_yaml
from gissa.errors import UserError
from gissa.result import Verdict
from gissa.submission import visible_entries

_BRACES = re.compile(r"\{([^{}]*)\}")  # an innermost pair
_MOST_ALTERNATIVES, _LONGEST = 1000, 1000


class Glob(Struct, frozen=True):
    text: str
    alternatives: tuple[tuple[str, ...], ...]  # each with the braces expanded, and split at its slashes

    @classmethod
    def parse(cls, text: str) -> Self:
        if "**" in text or "[" in text or "?" in text:
            raise ValueError("a pattern has `*` and `{a,b}`, but no `**`, `?` or `[ab]`")
        if len(text) > _LONGEST:
            raise ValueError(f"a pattern has at most {_LONGEST:,} characters")
        pending, expanded = [text], []
        while pending:
            pattern = pending.pop()
            if braces := _BRACES.search(pattern):
                before, after = pattern[: braces.start()], pattern[braces.end() :]
                pending += [before + choice.strip() + after for choice in braces[1].split(",")]
            else:
                expanded.append(tuple(pattern.rstrip("/").split("/")))
            if len(pending) + len(expanded) > _MOST_ALTERNATIVES:
                raise ValueError(f"its braces give over {_MOST_ALTERNATIVES:,} alternatives")
        return cls(text, tuple(expanded))

    def names(self, path: str) -> bool:
        """Whether it matches the path itself."""
        parts = path.split("/")
        return any(len(own) == len(parts) and all(map(fnmatchcase, parts, own)) for own in self.alternatives)

    def covers(self, path: str) -> bool:
        """Whether it matches the path, or a folder above it."""
        parts = path.split("/")
        return any(len(own) <= len(parts) and all(map(fnmatchcase, parts, own)) for own in self.alternatives)


ANY_VERDICT: tuple[Verdict, ...] = ("AC", "WA", "TLE", "RTE")
_FINAL_VERDICTS: dict[str, tuple[Verdict, ...]] = {
    "accepted": ("AC",),
    "partially_accepted": ("AC",),
    "wrong_answer": ("WA",),
    "time_limit_exceeded": ("TLE",),
    "run_time_error": ("RTE", "MLE"),  # the format has no folder for memory
    "rejected": ("WA", "TLE", "RTE", "MLE", "OLE"),
    "brute_force": ("TLE", "RTE", "MLE"),
}
_CASE_VERDICTS: dict[str, dict[str, Any]] = {
    "accepted": {"permitted": ["AC"]},
    "rejected": {"required": ["RTE", "TLE", "WA"]},
    "wrong_answer": {"permitted": ["AC", "WA"], "required": ["WA"]},
    "time_limit_exceeded": {"permitted": ["AC", "TLE"], "required": ["TLE"]},
    "run_time_error": {"permitted": ["AC", "RTE"], "required": ["RTE"]},
    "brute_force": {"permitted": ["AC", "RTE", "TLE"], "required": ["RTE", "TLE"]},
}
_ABOUT_THE_PROGRAM = ("language", "entrypoint", "authors", "model_solution")
_MOST_PATTERNS = 5000
_NOWHERE = "no such program"  # the path of a pattern that matches nothing, which verify reports
_CaseVerdict = Literal["AC", "WA", "TLE", "RTE"]


class Requirement(Struct, frozen=True, kw_only=True):
    scope: Glob | None = None  # the cases or groups that it is about; None for all
    permitted: tuple[Verdict, ...] = ANY_VERDICT  # every case gets one of these
    required: tuple[Verdict, ...] = ANY_VERDICT  # and some case one of these
    score: tuple[float, float] | None = None
    message: str = ""  # stands in some case's judgemessage.txt
    bounds: Literal["lower", "upper"] | None = None  # how its slowest case bounds the time limit

    def covers(self, case: str) -> bool:
        return not self.scope or self.scope.covers(case)


class Example(Struct, frozen=True, kw_only=True):
    name: str  # such as accepted/short.py
    path: Path
    language: str | None = None
    entrypoint: str | None = None
    final_verdicts: tuple[Verdict, ...] = ()  # it must get one of these, if any are given
    score: Literal["full", "partial"] | None = None
    requirements: tuple[Requirement, ...] = ()
    has_expectations: bool = True  # whether its folder or submissions.yaml says anything of it


class _Keys(Struct, frozen=True, forbid_unknown_fields=True):
    permitted: tuple[_CaseVerdict, ...] | None = None
    required: tuple[_CaseVerdict, ...] | None = None
    score: float | tuple[float, float] | None = None
    message: str | int = ""
    use_for_time_limit: bool | Literal["lower", "upper"] = True


class _Entry(Struct, frozen=True):
    pattern: Glob
    language: str | None
    entrypoint: str | None
    requirements: tuple[Requirement, ...]


def _check_patterns(contents: dict[str, dict[str, Any]], file: Path) -> None:
    """Each alternative is matched against each submission or case."""
    scopes = (key for content in contents.values() for key in content if isinstance(content[key], dict))
    counts = (len(_glob(pattern, file).alternatives) for pattern in chain(contents, scopes))
    if any(total > _MOST_PATTERNS for total in accumulate(counts)):
        raise UserError(f"{file} holds over {_MOST_PATTERNS:,} patterns, with their braces written out.")


def _glob(text: str, file: Path) -> Glob:
    try:
        return Glob.parse(text)
    except ValueError as error:
        raise bad_key(file, text[:80], str(error)) from None


def _requirement(content: object, scope: Glob | None, file: Path, key: str) -> Requirement:
    keys = convert(content, _Keys, file, key)
    use = keys.use_for_time_limit
    permitted: tuple[Verdict, ...] = keys.permitted or ANY_VERDICT
    required: tuple[Verdict, ...] = keys.required or ANY_VERDICT
    if use == "lower":
        permitted = tuple(verdict for verdict in permitted if verdict != "TLE")
    elif use == "upper":
        required = tuple(verdict for verdict in required if verdict == "TLE")
    if not set(permitted) & set(required):
        raise bad_key(file, key, "no verdict is both permitted and required")
    score = (keys.score, keys.score) if isinstance(keys.score, float) else keys.score
    requirement = Requirement(
        scope=scope, permitted=permitted, required=required, score=score, message=str(keys.message)
    )
    if use and "TLE" not in permitted:
        return replace(requirement, bounds="lower")
    return replace(requirement, bounds="upper") if use and required == ("TLE",) else requirement


def _entry(pattern: str, content: dict[str, Any], file: Path, scoring: bool) -> _Entry:
    own = {key: value for key, value in content.items() if key in _Keys.__struct_fields__}
    requirements = [_requirement(own, None, file, pattern)] if own else []
    for key, value in content.items():
        if key not in own and key not in _ABOUT_THE_PROGRAM:
            if not isinstance(value, dict):
                raise bad_key(file, f"{pattern}.{key}", "unknown key")
            requirements.append(_requirement(value, _glob(key, file), file, f"{pattern}.{key}"))
    if not scoring and any(requirement.score for requirement in requirements):
        raise bad_key(file, pattern, "`score` needs `type: scoring` in problem.yaml")
    language, entrypoint = (
        convert(content[key], str, file, f"{pattern}.{key}") if content.get(key) else None
        for key in ("language", "entrypoint")
    )
    return _Entry(_glob(pattern, file), language, entrypoint, tuple(requirements))


def _agreed(values: list[str | None], file: Path, name: str, key: str) -> str | None:
    given = sorted({value for value in values if value})
    if len(given) > 1:
        raise bad_key(file, key, f"{name} is given both {given[0]} and {given[1]}")
    return given[0] if given else None


def read_examples(submissions: Path, by_case: bool, scoring: bool) -> list[Example]:
    """`by_case`: the usual folders name verdicts of cases, as in 2025-09, and not the final verdict."""
    file = submissions / "submissions.yaml"
    contents = dict(_CASE_VERDICTS) if by_case else {}
    for pattern, content in (read_yaml(file) if file.exists() else {}).items():
        name = pattern.rstrip("/")
        contents[name] = contents.get(name, {}) | convert(content, dict[str, Any], file, pattern)
    _check_patterns(contents, file)
    table = [_entry(pattern, content, file, scoring) for pattern, content in contents.items()]

    def example(folder: str, path: Path) -> Example:
        name = f"{folder}/{path.name}"
        matching = [entry for entry in table if entry.pattern.covers(name)]
        requirements = tuple(requirement for entry in matching for requirement in entry.requirements)
        final_verdicts = () if by_case and requirements else _FINAL_VERDICTS.get(folder, ())
        example = Example(
            name=name,
            path=path,
            language=_agreed([entry.language for entry in matching], file, name, "language"),
            entrypoint=_agreed([entry.entrypoint for entry in matching], file, name, "entrypoint"),
            final_verdicts=final_verdicts,
            requirements=requirements,
            has_expectations=bool(matching or final_verdicts),
        )
        if folder == "partially_accepted" and final_verdicts:
            return replace(example, score="partial")
        scored = any(requirement.score for requirement in requirements)
        return replace(example, score="full") if folder == "accepted" and not scored else example

    usual = list(_FINAL_VERDICTS)
    folders = sorted(
        visible_entries(submissions),
        key=lambda path: usual.index(path.name) if path.name in usual else len(usual),
    )
    examples = [example(folder.name, path) for folder in folders for path in visible_entries(folder)]
    return examples + [
        Example(name=entry.pattern.text, path=submissions / _NOWHERE)
        for entry in table
        if entry.pattern.text not in usual and not any(entry.pattern.covers(each.name) for each in examples)
    ]
