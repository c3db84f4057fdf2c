"""Which problem each file in the folder is meant for."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gissa.errors import UserError
from gissa.problem import Problem
from gissa_tools.contest.entries import Entry, LeftOut, as_program, find_entries
from gissa_tools.contest.request import LeaderboardRequest
from gissa_tools.contest.results import GRADEBOOK, PAGE


def _entries(folder: Path, whole_folders: bool) -> Iterator[Entry]:
    for entry in find_entries(folder):
        if whole_folders or not entry.members:
            yield as_program(entry)
        else:
            yield from (Entry(entry.root, path) for path in entry.files.values())


def sort_entries(
    request: LeaderboardRequest, tasks: Sequence[Problem[Any]]
) -> tuple[list[list[Entry]], list[LeftOut]]:
    """For each task, the entries that no earlier one takes; and those that none takes."""
    folder, output = request.folder.resolve(), request.output
    own: list[Path | None] = [output, output / PAGE, output / GRADEBOOK]
    own += [request.choices.get(name) for name in ("labels", "train", "vocabulary")]
    own += [request.publish and request.publish / PAGE]
    ignored = {os.path.relpath(path.resolve(), folder) for path in own if path}
    # The coach's own work may lie in these, so it is not judged; but an entry may too, so it is listed.
    apart = [output, *([Path(request.problem)] if request.problem and "/" in request.problem else [])]
    aside = tuple(f"{os.path.relpath(path.resolve(), folder)}/" for path in apart)

    shares: list[list[Entry]] = [[] for _ in tasks]
    left_out, unreadable = [], []
    for entry in _entries(request.folder, whole_folders=all(task.takes_folders for task in tasks)):
        if entry.path in ignored:
            continue
        takers = (n for n, task in enumerate(tasks) if any(map(task.accepts_file, entry.files)))
        if f"{entry.path}/".startswith(aside):
            left_out.append(LeftOut(entry.name, "It lies among the coach's files."))
        elif entry.fault:
            unreadable.append(entry)
        elif (taker := next(takers, None)) is not None:
            shares[taker].append(entry)
        else:
            left_out.append(LeftOut(entry.name))
    if not any(shares):
        faults = "".join(f" {entry.name!r}: {entry.fault}" for entry in unreadable[:1])
        wanted = " or ".join(task.name for task in tasks)
        raise UserError(f"{request.folder} holds no entries for {wanted}.{faults}")
    max(shares, key=len).extend(unreadable)
    return shares, left_out
