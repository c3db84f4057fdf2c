"""The judge's handle on its launcher processes."""

import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gissa.errors import JudgeError, MachineFault, as_machine_fault
from gissa.sandbox.folders import remove_tree
from gissa.sandbox.records import Outcome, Request

_START = "import sys; sys.path.append(sys.argv[1]); from gissa.sandbox.serve import serve; serve(sys.argv[2])"


class Launcher:
    """One launcher process, and a private temporary folder that goes when it does."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="gissa-")).resolve()
        command = [sys.executable, "-I", "-S", "-c", _START, Path(__file__).parents[2], self._folder]
        # In a session of its own, Ctrl-C cannot end it before it has ended its children.
        self._process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """An empty folder for one run."""
        folder = tempfile.mkdtemp(dir=self._folder)
        try:
            yield Path(folder)
        finally:
            remove_tree(folder)

    def run(self, request: Request) -> Outcome:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()
            answer: Outcome | OSError = pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError):
            raise JudgeError("the process that runs programs has ended unexpectedly.") from None
        if isinstance(answer, OSError):
            raise as_machine_fault(answer) or JudgeError(f"{answer}.")
        for ended in (answer.program, answer.partner):
            if ended and ended.machine_fault:
                raise MachineFault(f"{ended.machine_fault}.")
        return answer

    def stop(self) -> None:
        """Have it kill what it runs, and exit. Any thread may call this."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def close(self) -> None:
        assert self._process.stdout
        self.stop()
        self._process.wait()
        self._process.stdout.close()
        remove_tree(str(self._folder))


_spares: list[Launcher] = []


@contextmanager
def head_start() -> Iterator[None]:
    """Let two launchers start up while the caller imports the rest of the judge: a fifth of a small run."""
    _spares.extend(Launcher() for _ in range(2))
    try:
        yield
    finally:
        while _spares:
            _spares.pop().close()


class Launchers:
    """Launchers for any number of threads, reused from run to run."""

    def __init__(self, ready: int = 0) -> None:
        self._lock = threading.Lock()
        self._all = [_spares.pop() if _spares else Launcher() for _ in range(ready)]
        self._idle = list(self._all)
        self._stopped = False

    @contextmanager
    def lease(self) -> Iterator[Launcher]:
        with self._lock:
            if self._stopped:
                raise JudgeError("the judge is closed.")
            if not self._idle:
                self._all.append(Launcher())
                self._idle.append(self._all[-1])
            launcher = self._idle.pop()
        try:
            yield launcher
        finally:
            self._idle.append(launcher)

    def stop(self) -> None:
        """Kill all that runs; the threads that wait for it get a JudgeError."""
        with self._lock:
            self._stopped = True
        for launcher in self._all:
            launcher.stop()

    def close(self) -> None:
        self.stop()
        for launcher in self._all:
            launcher.close()
