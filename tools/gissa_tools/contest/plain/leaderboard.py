"""A folder's boards as views, as JSON and as a gradebook."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from gissa.result import Report
from gissa.views import Text, View
from gissa_tools.contest.board_views import board_section, left_out_section
from gissa_tools.contest.boards import Board
from gissa_tools.contest.entries import LeftOut
from gissa_tools.contest.gradebook import Cell, as_spreadsheet
from gissa_tools.contest.marking import JUDGE_ERROR

_COUNTS = ("judged", "unchanged", "refused")
_MARK_KEYS = ("verdict", "partly", "score", "figures", "reason", "detail", "sha256")


class Leaderboard(Report):
    """As the class sees it."""

    FOR_COACH = False

    def __init__(self, name: str, boards: list[Board], left_out: list[LeftOut], counts: Counter[str]) -> None:
        self.title, self._boards, self._left_out, self._counts = name, boards, left_out, counts
        broken = any(row.mark.verdict == JUDGE_ERROR for board in boards for row in board.rows)
        self.verdict = JUDGE_ERROR if broken else "AC"

    def views(self) -> Iterator[View]:
        yield from (board_section(board, self.FOR_COACH) for board in self._boards)
        yield from left_out_section(self._left_out)
        if self.FOR_COACH:
            yield Text(", ".join(f"{self._counts[how]} {how}" for how in _COUNTS) + ".")

    def json_fields(self) -> dict[str, Any]:
        boards = [
            {
                "title": board.title,
                "notes": board.notes,
                "entries": [
                    {"rank": rank, "name": name} | {key: getattr(mark, key) for key in _MARK_KEYS}
                    for rank, name, mark in board.rows
                ],
            }
            for board in self._boards
        ]
        counts = {how: self._counts[how] for how in _COUNTS}
        return {**counts, "left_out": [item.name for item in self._left_out], "boards": boards}


class CoachsLeaderboard(Leaderboard):
    FOR_COACH = True

    def gradebook(self) -> bytes:
        columns = list(dict.fromkeys(column for board in self._boards for column in board.columns))
        rows: list[list[Cell]] = []
        for board in self._boards:
            for rank, name, mark in sorted(board.rows, key=lambda row: row.name.casefold()):
                outcome = rank, mark.verdict, mark.score, *map(mark.figures.get, columns)
                rows.append([name, board.title, *outcome, mark.reason, mark.detail, mark.sha256])
        header = ["entry", "problem", "rank", "verdict", "score", *map(str.lower, columns)]
        return as_spreadsheet([*header, "reason", "detail", "sha256"], rows)
