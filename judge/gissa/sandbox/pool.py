"""The judge's side of the sandbox: it starts launcher processes, and sends them requests.

A thread borrows a `Launcher` from a `LauncherPool`, makes a workspace with it, and runs programs there:

    with pool.lease() as launcher, launcher.workspace() as folder:
        record = launcher.run(request)
"""

import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gissa.errors import JudgeError, MachineFault, as_machine_fault
from gissa.sandbox.records import RunRecord, RunRequest
from gissa.sandbox.system import lower_priority, remove_tree

_LAUNCHER_CODE = (
    "import sys; sys.path.append(sys.argv[1]); from gissa.sandbox.launcher import serve; serve(sys.argv[2])"
)
_IMPORT_ROOT = Path(__file__).parents[2]


class Launcher:
    """One launcher process, and a private temporary folder that is removed when the process ends."""

    def __init__(self, low_priority: bool = False) -> None:
        self._folder = str(Path(tempfile.mkdtemp(prefix="gissa-")).resolve())
        command = [sys.executable, "-I", "-S", "-c", _LAUNCHER_CODE, str(_IMPORT_ROOT), self._folder]
        # The launcher gets its own session, so that Ctrl-C cannot end it before it has ended its children.
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )
        if low_priority:
            lower_priority(self._process.pid)
        assert self._process.stdin and self._process.stdout
        self._requests = self._process.stdin
        self._replies = self._process.stdout

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """Yield an empty folder for one run, and remove it afterwards."""
        folder = tempfile.mkdtemp(dir=self._folder)
        try:
            yield Path(folder)
        finally:
            remove_tree(folder)

    def run(self, request: RunRequest) -> RunRecord:
        """Carry out a run and wait for it to end. Raises JudgeError or MachineFault if we are at fault."""
        try:
            self._requests.write(pickle.dumps(request))
            self._requests.flush()
            reply: RunRecord | OSError = pickle.load(self._replies)
        except (EOFError, OSError, ValueError):
            raise JudgeError("the process that runs programs has ended unexpectedly.") from None
        if isinstance(reply, OSError):
            raise as_machine_fault(reply) or JudgeError(f"{reply}.")
        for ended in (reply.program, reply.partner):
            if ended and ended.machine_fault:
                raise MachineFault(f"{ended.machine_fault}.")
        return reply

    def stop(self) -> None:
        """Tell the launcher to kill what it is running, and to exit. Any thread may call this."""
        with suppress(OSError):
            self._requests.close()

    def close(self) -> None:
        """Stop the launcher, wait for it, and remove its folder."""
        self.stop()
        self._process.wait()
        self._replies.close()
        remove_tree(self._folder)


class LauncherPool:
    """Lends launchers to any number of threads, and reuses them from run to run."""

    def __init__(self, ready: int = 0, low_priority: bool = False) -> None:
        """Begin with `ready` launchers. More are started when they are needed."""
        self._lock = threading.Lock()
        self._low_priority = low_priority
        self._all = [Launcher(low_priority) for _ in range(ready)]
        self._idle = list(self._all)
        self._is_stopped = False

    @contextmanager
    def lease(self) -> Iterator[Launcher]:
        """Lend a launcher that no other thread is using."""
        with self._lock:
            if self._is_stopped:
                raise JudgeError("the judge is closed.")
            if self._idle:
                launcher = self._idle.pop()
            else:
                launcher = Launcher(self._low_priority)
                self._all.append(launcher)
        try:
            yield launcher
        finally:
            self._idle.append(launcher)

    def stop(self) -> None:
        """Kill everything that is running. The threads that wait for those runs get a JudgeError."""
        with self._lock:
            self._is_stopped = True
        for launcher in self._all:
            launcher.stop()

    def close(self) -> None:
        self.stop()
        for launcher in self._all:
            launcher.close()
