"""The patterns of submissions.yaml: `*` within a name, and `{a,b}`."""

import re
from fnmatch import fnmatchcase
from typing import Self

from msgspec import Struct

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
