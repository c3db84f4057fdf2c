"""The process that runs a task's scorer. It is started as a script, and imports nothing of gissa.

It loads the scorer and describes its function. Then it reads pickled requests, and answers each with one line
of JSON: {"value": …}, {"visible": message} for a ParticipantVisibleError, or {"error": message}.
"""

import importlib.util
import inspect
import json
import math
import os
import pickle
import re
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

FIXED_ARGUMENT_COUNTS = {"score": 3, "score_files": 2}  # The two functions that a scorer may define.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*)")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")


def _load(path: Path) -> tuple[str, Callable[..., Any]]:
    """Import the scorer, and return its function with that function's name. `score_files` is preferred."""
    sys.path[0] = str(path.parent)
    spec = importlib.util.spec_from_file_location("task_scorer", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for name in ("score_files", "score"):
        function = getattr(module, name, None)
        if callable(function):
            return name, function
    raise TypeError("it defines neither score(solution, submission, row_id_column_name) nor score_files")


def _finite(value: Any) -> float:
    if isinstance(value, str) or not hasattr(value, "__float__") or not math.isfinite(value):
        raise TypeError(f"it returned {value!r:.100}, which is not a finite number")
    return float(value)


def _describe(function_name: str, function: Callable[..., Any]) -> dict[str, Any]:
    """The function's name, and which further arguments it takes. `accepted` is None if it takes any."""
    parameters = list(inspect.signature(function).parameters.values())
    positional = [parameter for parameter in parameters if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD]
    always_given = [parameter.name for parameter in positional[: FIXED_ARGUMENT_COUNTS[function_name]]]
    further = [
        parameter
        for parameter in parameters
        if parameter.name not in always_given
        and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    ]
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)
    return {
        "name": function_name,
        "required": [parameter.name for parameter in further if parameter.default is parameter.empty],
        "accepted": None if takes_any else [parameter.name for parameter in further],
    }


def _convert_argument(value: Any) -> Any:
    """task.yaml is read as text, so numbers and truth values are converted here. `no` and `010` stay text."""
    if isinstance(value, list):
        return [_convert_argument(item) for item in value]
    if isinstance(value, dict):
        return {_convert_argument(name): _convert_argument(item) for name, item in value.items()}
    if not isinstance(value, str):
        return value
    if _INTEGER.fullmatch(value):
        return int(value)
    if _DECIMAL.fullmatch(value):
        return float(value)
    return {"true": True, "false": False}.get(value.lower(), value)


def _keywords(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """The task's `scorer_arguments`. A parameter that is annotated `str` gets its value as it was typed."""
    parameters = inspect.signature(function).parameters.values()
    texts = {parameter.name for parameter in parameters if parameter.annotation in (str, "str")}
    return {name: value if name in texts else _convert_argument(value) for name, value in arguments.items()}


def _call(
    function_name: str,
    function: Callable[..., Any],
    arguments: dict[str, Any],
    key: Any,
    submission: Any,
    *rest: str,
) -> Any:
    keywords = _keywords(function, arguments)
    if function_name == "score":
        import pandas

        return _finite(function(pandas.DataFrame(key), pandas.DataFrame(submission), *rest, **keywords))
    value = function(Path(key), Path(submission), **keywords)
    if isinstance(value, dict) and value.keys() == {"public", "private"}:
        return {split: _finite(number) for split, number in value.items()}
    return _finite(value)


def _failure(error: BaseException) -> dict[str, str]:
    if any(kind.__name__ == "ParticipantVisibleError" for kind in type(error).__mro__):
        return {"visible": str(error)}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == sys.argv[1]]
    where = f"line {frames[-1].lineno}: " if frames else ""
    return {"error": f"{where}{type(error).__name__}: {error}"}


def main() -> None:
    path, seconds = Path(sys.argv[1]), float(sys.argv[2])
    # What the scorer prints or reads must not mix with our requests and replies.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    for stream in 0, 1:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def reply_to(action: Callable[[], Any]) -> Any:
        """The alarm ends a hung process even when the judge is gone."""
        signal.alarm(math.ceil(seconds) + 1)
        try:
            return {"value": action()}
        except BaseException as error:
            return _failure(error)
        finally:
            signal.alarm(0)

    loaded = reply_to(lambda: _load(path))
    greeting = reply_to(lambda: _describe(*loaded["value"])) if "value" in loaded else loaded
    print(json.dumps(greeting), file=replies, flush=True)
    while "value" in loaded and requests.peek():
        reply = reply_to(lambda: _call(*loaded["value"], *pickle.load(requests)))
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
