"""Finding the problem that `--problem` names: a registered problem by its name, or any other by its path."""

import os
import pkgutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from gissa.errors import UserError
from gissa.files import cache_dir, write_bytes
from gissa.options import Choices, PackageOptions, TaskOptions
from gissa.problem import Problem, ProblemDefinition
from gissa.submission import OTHER_DATA_ENDINGS, TABLE_ENDINGS

ENTRY_POINT_GROUP = "gissa.problems"
DEFAULT_FOR_PROGRAMS = "hotorcold"
DEFAULT_FOR_PREDICTIONS = "buzz"

# The file that makes a folder a problem of each kind.
_PACKAGE_FILE = "problem.yaml"
_TASK_FILE = "task.yaml"


# Each kind of problem is imported only when it is opened, so that grading a file starts quickly.
def _open_package(folder: Path, options: PackageOptions) -> Problem[Any]:
    from gissa.kattis.problem import PackageProblem

    return PackageProblem(folder, options)


def _open_task(folder: Path | None, options: TaskOptions) -> Problem[Any]:
    from gissa.predictions.task import PredictionTask

    return PredictionTask(folder, options)


TASK_FROM_LABELS = ProblemDefinition(None, TaskOptions, _open_task)


class _SavedEntryPoints(msgspec.Struct):
    search_path: list[tuple[str, int]]  # Each folder that Python imports from, with its modification time.
    locations: dict[str, str]


@cache
def _registered_locations() -> dict[str, str]:
    """Return the `module:attribute` of each registered problem, by its name.

    Searching the installed distributions takes a fifth of a short command's time. So we save the answer,
    and use it until an installation changes one of the folders that Python imports from.
    """
    search_path = [(folder, os.stat(folder).st_mtime_ns) for folder in sys.path if os.path.exists(folder)]
    file = cache_dir() / "entry-points.json"
    with suppress(OSError, msgspec.DecodeError):
        saved = msgspec.json.decode(file.read_bytes(), type=_SavedEntryPoints)
        if saved.search_path == search_path:
            return saved.locations
    from importlib.metadata import entry_points

    locations = {entry.name: entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}
    with suppress(OSError, UnicodeError):  # The cache may be read-only, or a folder's name not be UTF-8.
        write_bytes(file, msgspec.json.encode(_SavedEntryPoints(search_path, locations)))
    return locations


def registered_problem(name: str) -> ProblemDefinition | None:
    """Return the problem that is registered under this name, if there is one and its code is installed."""
    if name not in _registered_locations():
        return None
    try:
        definition: ProblemDefinition = pkgutil.resolve_name(_registered_locations()[name])
    except ModuleNotFoundError:
        return None
    return definition


def registered_problems() -> dict[str, ProblemDefinition]:
    definitions = {name: registered_problem(name) for name in sorted(_registered_locations())}
    return {name: definition for name, definition in definitions.items() if definition}


def problem_at(path: Path) -> ProblemDefinition:
    """Define the problem in a folder, or in the zip file of a package."""
    if path.is_file():
        return ProblemDefinition(path, PackageOptions, _open_package)
    registered = registered_problem(path.resolve().name)
    if registered and registered.folder and path.samefile(registered.folder):
        return registered
    if (path / _PACKAGE_FILE).is_file():
        return ProblemDefinition(path, PackageOptions, _open_package)
    if (path / _TASK_FILE).is_file():
        return ProblemDefinition(path, TaskOptions, _open_task)
    raise UserError(f"{path} is not a problem: name the folder that holds {_PACKAGE_FILE} or {_TASK_FILE}.")


def find_problem(name_or_path: str) -> ProblemDefinition:
    """Find the problem that a user has named."""
    path = Path(name_or_path)
    if registered := registered_problem(name_or_path):
        is_also_a_folder = (path / _PACKAGE_FILE).is_file() or (path / _TASK_FILE).is_file()
        if is_also_a_folder and problem_at(path) != registered:
            raise UserError(
                f"{path} names both a bundled problem and your own folder;"
                f" write ./{path} for yours, or {registered.folder} for the bundled one."
            )
        return registered
    if not path.exists():
        names = ", ".join(registered_problems())
        advice = f"name {names} or a problem's folder" if names else "name a problem's folder"
        raise UserError(f"there is no problem {name_or_path}; {advice}.")
    return problem_at(path.parent if path.name in (_PACKAGE_FILE, _TASK_FILE) else path)


def choose_problem(name_or_path: str | None, choices: Choices, default: str) -> ProblemDefinition:
    """Choose the problem that `--problem` names, or else the task of `--labels`, or else the default."""
    if name_or_path:
        return find_problem(name_or_path)
    if "labels" in choices:
        return TASK_FROM_LABELS
    if definition := registered_problem(default):
        return definition
    raise UserError(f"the default problem, {default}, is not installed; name a problem's folder.")


def default_problem_for(submission: Path) -> str:
    holds_data = submission.name.lower().endswith((*TABLE_ENDINGS, *OTHER_DATA_ENDINGS))
    return DEFAULT_FOR_PREDICTIONS if holds_data else DEFAULT_FOR_PROGRAMS
