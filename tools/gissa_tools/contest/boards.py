"""Ranking marks."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from gissa.problem import Problem
from gissa.result import Mark

_TIE_DIGITS = 12  # significant ones, so that the order in which scores were added breaks no tie


class BoardRow(NamedTuple):
    rank: int | None
    name: str
    mark: Mark


class Board(NamedTuple):
    title: str
    notes: list[str]
    best: float | None  # the highest score, if there is one
    rows: list[BoardRow]

    @property
    def columns(self) -> list[str]:
        """In the order of the entry that has the most."""
        figures = sorted((row.mark.figures for row in self.rows), key=len, reverse=True)
        return list(dict.fromkeys(column for each in figures for column in each))


def rounded(standing: float) -> float:
    return float(f"{standing:.{_TIE_DIGITS}g}")


def ranks(standings: Iterable[float | None]) -> Callable[[float | None], int | None]:
    """Gives each its rank, highest first. Equals share one."""
    ordered = sorted(-rounded(standing) for standing in standings if standing is not None)
    return lambda standing: None if standing is None else 1 + bisect_left(ordered, -rounded(standing))


def board_of(task: Problem[Any], marked: Sequence[tuple[str, Mark]], key: str = "") -> Board:
    rank = ranks(mark.standing for _, mark in marked)
    rows = [BoardRow(rank(mark.standing), name, mark) for name, mark in marked]
    rows.sort(key=lambda row: (row.rank is None, row.rank, row.name))
    return Board(*task.describe_board(key), task.max_score, rows)


def boards_of(task: Problem[Any], marked: Sequence[tuple[str, Mark]]) -> list[Board]:
    """One for each key, so that answers to the open practice set never outrank real ones."""
    counts = Counter(sorted(mark.board for _, mark in marked if mark.board))
    keys = [key for key, _ in counts.most_common()] or [""]
    return [board_of(task, [m for m in marked if (m[1].board or keys[0]) == key], key) for key in keys]
