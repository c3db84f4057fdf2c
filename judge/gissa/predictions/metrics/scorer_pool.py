"""A task's own scorer, kept loaded in processes of its own, so that a crash or a hang harms nothing else."""

import json
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from gissa.errors import JudgeError
from gissa.predictions.faults import Fault, InvalidSubmission
from gissa.predictions.settings import Origin, Scoring

_SCRIPT = Path(__file__).with_name("scorer_process.py")
_LEAST_SECONDS_TO_LOAD = 20  # for its imports, however short its own limit is
_LONGEST_MESSAGE = 1000

Process = subprocess.Popen[bytes]


class ScorerPool:
    """Threads may share it: each call has a process to itself."""

    def __init__(self, path: Path, seconds: float) -> None:
        self._path, self._seconds = path.resolve(), seconds
        self._lock = threading.Lock()
        self._idle: list[Process] = []
        self._started: set[Process] = set()
        self._closed = False
        self.form = ""  # the name of the function that it defines, once it is loaded
        self._required: list[str] = []  # the further arguments that have no default
        self._accepted: list[str] | None = None  # all further arguments, or None if it takes any

    def load(self) -> None:
        """So that a broken one fails at once."""
        self._idle.append(self._start())

    def _start(self) -> Process:
        seconds = max(self._seconds, _LEAST_SECONDS_TO_LOAD)
        with self._lock:
            if self._closed:
                raise JudgeError("the scorer was stopped.")
            process = subprocess.Popen(
                [sys.executable, "-B", _SCRIPT, self._path, str(seconds)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=self._path.parent,
                start_new_session=True,
            )
            self._started.add(process)
        reply = self._reply(process, seconds)
        if "value" not in reply:
            self._stop(process)
            raise JudgeError(f"the scorer {self._path.name} cannot be loaded: {' '.join(reply.values())}")
        function = reply["value"]
        self.form, self._required, self._accepted = (
            function["form"],
            function["required"],
            function["accepted"],
        )
        return process

    def with_arguments(self, settings: Scoring, origin: Origin) -> Callable[..., Any]:
        """The loaded scorer as a function, with these settings' `scorer_arguments` checked and filled in."""
        arguments, scorer = settings.scorer_arguments or {}, self._path.name
        for name in arguments:
            if self._accepted is not None and name not in self._accepted:
                choices = f"only {', '.join(self._accepted)}" if self._accepted else "nor any other"
                raise origin.error("scorer_arguments", f"{scorer} takes no argument {name!r}, {choices}")
        if missing := [name for name in self._required if name not in arguments]:
            example = ", ".join(f"{name}: …" for name in missing)
            problem = (
                f"{scorer} needs a value for {', '.join(missing)}; add `scorer_arguments: {{{example}}}`"
            )
            raise origin.error("scorer_arguments", problem)
        return partial(self._call, arguments)

    def _reply(self, process: Process, seconds: float) -> dict[str, Any]:
        assert process.stdout
        waiting = select.poll()
        waiting.register(process.stdout, select.POLLIN)
        answered = waiting.poll(seconds * 1000)
        if answered and (line := process.stdout.readline()).endswith(b"\n"):
            return dict(json.loads(line))
        self._stop(process)
        problem = f"ended with status {process.returncode}" if answered else f"took over {seconds:g} s"
        raise JudgeError(f"the scorer {self._path.name} {problem}.")

    def _call(self, *arguments: object) -> Any:
        """Raises InvalidSubmission for a ParticipantVisibleError, and JudgeError for any other failure."""
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        process = idle or self._start()
        assert process.stdin
        with suppress(BrokenPipeError):  # then there is no reply
            pickle.dump(arguments, process.stdin)
            process.stdin.flush()
        reply = self._reply(process, self._seconds)
        self._idle.append(process)
        if "visible" in reply:
            message = reply["visible"][:_LONGEST_MESSAGE] or "the scorer refused it"
            raise InvalidSubmission([Fault("scorer", None, message)])
        if "error" in reply:
            raise JudgeError(f"the scorer {self._path.name} failed: {reply['error'][:_LONGEST_MESSAGE]}")
        return reply["value"]

    def _stop(self, process: Process) -> None:
        """With all that it started."""
        with self._lock:
            if process not in self._started:
                return
            self._started.remove(process)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(BrokenPipeError), process:
            pass  # closes its pipes, and waits

    def close(self) -> None:
        with self._lock:
            self._closed, self._idle = True, []
        for process in list(self._started):
            self._stop(process)
