"""Finding the task that `--problem` names. Each kind is imported only when it is needed."""

from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gissa.errors import UserError
from gissa.options import Options
from gissa.outputs import protect
from gissa.problem import Problem

PROGRAM_DEFAULT, TABLE_DEFAULT = "hotorcold", "buzz"
_PACKAGE = "gissa.kattis.problem:PackageTask"
_PREDICTION = "gissa.predictions.task:PredictionTask"
# By the file that marks a folder as one.
_KINDS = {"problem.yaml": _PACKAGE, "task.yaml": _PREDICTION}
# The bundled problems that add to their kind.
EXTENDED = {
    PROGRAM_DEFAULT: "gissa_tools.hotorcold.problem:HotOrCold",
    TABLE_DEFAULT: "gissa_tools.buzz.problem:Buzz",
}
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".gz", ".zip")


def _is_problem(folder: Path) -> bool:
    return any((folder / marker).is_file() for marker in _KINDS)


def bundled_problems() -> dict[str, Path]:
    spec = find_spec("gissa_problems")
    assert spec and spec.origin
    folders = sorted(Path(spec.origin).resolve().parent.iterdir())
    return {folder.name: folder for folder in folders if _is_problem(folder)}


def locate(problem: str | None, default: str = PROGRAM_DEFAULT) -> Path:
    """Find a bundled problem by its name, or the user's own by the path of its folder or its settings."""
    bundled = bundled_problems()
    if not problem:
        return bundled[default]
    path = Path(problem)
    if problem in bundled:
        if _is_problem(path) and not path.samefile(bundled[problem]):
            raise UserError(
                f"{problem} names both a bundled problem and your own folder;"
                f" write ./{problem} for yours, or {bundled[problem]} for the bundled one."
            )
        return bundled[problem]
    if not path.exists():
        raise UserError(f"there is no problem {problem}; name {', '.join(bundled)} or a problem's folder.")
    return path.parent if path.name in _KINDS else path


def kind_of(folder: Path | None) -> type[Problem[Any]]:
    """With no folder, a task is made from `--labels`."""
    if folder is None:
        name = _PREDICTION
    elif folder.is_file():  # a zipped package
        name = _PACKAGE
    elif folder.resolve() in bundled_problems().values() and folder.resolve().name in EXTENDED:
        name = EXTENDED[folder.resolve().name]
    elif not (name := next((kind for marker, kind in _KINDS.items() if (folder / marker).is_file()), "")):
        raise UserError(f"{folder} is not a problem: name the folder that holds {' or '.join(_KINDS)}.")
    kind: type[Problem[Any]] = resolve_name(name)
    return kind


def default_for(submission: Path) -> str:
    return TABLE_DEFAULT if submission.suffix.lower() in _TABLE_ENDINGS else PROGRAM_DEFAULT


def open_problem(options: Options, default: str = PROGRAM_DEFAULT) -> Problem[Any]:
    """The task of `--problem`, else that of `--labels`, else the default."""
    folder = locate(options.problem, default) if options.problem or not options.labels else None
    protect(folder)
    return kind_of(folder)(folder, options)
