"""One running process and its descendants, held to their limits."""

import os
import signal
import sys
import time
from contextlib import ExitStack, suppress

from gissa.sandbox import family, observe
from gissa.sandbox.broker import Broker
from gissa.sandbox.folders import bytes_held
from gissa.sandbox.machine import MachineMonitor
from gissa.sandbox.meters import MemoryMeter, Throttle
from gissa.sandbox.records import Exit, Spec, State, Stop
from gissa.sandbox.spawn import spawn, stack_limit

_STDERR_KEPT = 8192
_LARGEST_READ = 1 << 20
_SCRATCH_PERIOD = 0.2
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Child:
    def __init__(self, spec: Spec, stdin: int, stdout: int | None) -> None:
        self.spec = spec
        # The writing end is held, so that the pipe is never at its end and always fit to poll.
        self._stderr_reader, self._stderr_writer = os.pipe()
        os.set_blocking(self._stderr_reader, False)
        self._stderr, self._stderr_bytes = b"", 0
        self._stop: Stop = ""
        self._status: int | None = None
        self._reaped_cpu = self._cpu = 0.0
        self._memory, self._scratch_scans = MemoryMeter(spec.memory), Throttle(_SCRATCH_PERIOD)
        self.sample = observe.Sample("running")
        self.idle = 0.0
        self.exit: Exit | None = None
        self._started = self.last_ran = time.monotonic()
        self._machine = MachineMonitor(spec)
        self._lifeline = family.Lifeline()
        self._until_closed = ExitStack()
        streams = stdin, self._stderr_writer if stdout is None else stdout, self._stderr_writer
        try:
            self.pid, listener = spawn(spec, streams, self._lifeline, self._until_closed)
        except OSError:
            self._close_descriptors()
            raise
        self._broker = None if listener is None else Broker(listener, spec, self.pid, self._admit_process)

    @property
    def state(self) -> State:
        return "gone" if self.exit else self.sample.state

    def waits_for(self) -> list[int]:
        """The descriptors on which `attend` would read."""
        return [self._stderr_reader, *(self._broker.waits_for() if self._broker else [])]

    def attend(self, ready: list[int]) -> None:
        if self._stderr_reader in ready:
            self._read_stderr()
        if self._broker:
            self._broker.attend(ready)

    def _read_stderr(self) -> None:
        with suppress(BlockingIOError):
            new = os.read(self._stderr_reader, _LARGEST_READ)
            self._stderr_bytes += len(new)
            text = self._stderr + new
            self._stderr = text[:_STDERR_KEPT] if self.spec.stderr_from_start else text[-_STDERR_KEPT:]

    def _look(self, closely: bool = False) -> observe.Sample:
        return observe.sample([self.pid, *family.orphans(self.pid)], closely)

    def _admit_process(self) -> bool:
        if self._look().has_more_processes_than(observe.MOST_PROCESSES - 1):
            self.stop("processes")
        return not self.exit

    def _files_over_limit(self) -> Stop:
        spec = self.spec
        if spec.stdout and os.path.getsize(spec.stdout) > spec.output:
            return "output"
        tasks = [process.folder for process in self.sample.processes] if self._status is None else []
        if spec.scratch and bytes_held(spec.cwd, tasks, spec.scratch, spec.scratch_files) > spec.scratch:
            return "scratch"
        return ""

    def _usage_over_limit(self) -> Stop:
        if self._cpu * self.spec.slowdown > self.spec.cpu:
            return "cpu"
        return "memory" if self._memory.peak > self.spec.memory else ""

    def _shared_bytes(self) -> int:
        return self._broker.shared_memory.bytes_held() if self._broker else 0

    def watch(self, closely: bool) -> None:
        """Take a sample, and stop the process if it is over a limit."""
        if self.exit:
            return
        sample = self._look(closely)
        if sample.cpu != self.sample.cpu:
            self.last_ran = time.monotonic()
            if not observe.HAS_PROC:
                sample = sample._replace(state="running")  # ps is too slow to catch a quick exchange at work
        self.sample = sample
        self._machine.sample()
        self._cpu = max(self._cpu, self._reaped_cpu + sample.cpu)
        self._memory.add(sample, self._shared_bytes())
        reason = self._usage_over_limit()
        if sample.has_more_processes_than(observe.MOST_PROCESSES):
            reason = reason or "processes"
        if sample.threads > observe.MOST_THREADS:
            reason = reason or "threads"
        if not reason and self._scratch_scans.is_due:
            with self._scratch_scans.working():
                reason = self._files_over_limit()
        if reason:
            self.stop(reason)

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses for a group of zombies
            os.killpg(self.pid, signal.SIGKILL)

    def stop(self, reason: Stop) -> None:
        if not self.exit:
            self._stop = reason
            os.kill(self.pid, signal.SIGKILL)  # by itself too, in case it has left its group
            self._kill_group()
            self.reap(wait=True)

    def _collect(self, target: int, wait: bool) -> None:
        """Add up what the ended processes have used: one by its id, or a group by minus its id."""
        with suppress(ChildProcessError):
            while (ended := os.wait4(target, 0 if wait else os.WNOHANG))[0]:
                pid, status, usage = ended
                self._reaped_cpu += usage.ru_utime + usage.ru_stime
                self._memory.peak = max(self._memory.peak, usage.ru_maxrss * _MAXRSS_UNIT)
                if pid == self.pid:
                    self._status = os.waitstatus_to_exitcode(status)

    def reap(self, wait: bool = False) -> None:
        """Set `exit` if the process has ended. Whatever it left running then ends too."""
        if self.exit:
            return
        self._collect(self.pid, wait)
        self._collect(-self.pid, wait=False)
        if self._status is None:
            return
        wall = time.monotonic() - self._started
        self._kill_group()
        self._collect(-self.pid, wait=True)
        self._read_stderr()
        self._cpu = max(self._cpu, self._reaped_cpu)
        self._memory.peak = max(self._memory.peak, self._shared_bytes())
        ended = Exit(
            status=self._status,
            # A process can pass a limit and end between two samples.
            stop=self._stop or self._usage_over_limit() or self._files_over_limit(),
            state=self.sample.state,
            cpu=self._cpu * self.spec.slowdown,
            wall=wall,
            memory=self._memory.peak,
            stderr=self._stderr,
            stderr_bytes=self._stderr_bytes,
            stack_limit=stack_limit(),
            had_broker=not self.spec.jail or self._broker is not None,
        )
        self.exit = ended._replace(machine_fault=self._machine.find_fault(ended))

    def _close_descriptors(self) -> None:
        os.close(self._stderr_reader)
        os.close(self._stderr_writer)
        self._lifeline.close()
        self._until_closed.close()

    def close(self) -> None:
        self.stop("partner")
        self._close_descriptors()
        if self._broker:
            self._broker.close()
