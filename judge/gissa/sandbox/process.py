"""One running process with its descendants, held to its limits.

The launcher enforces limits by sampling, and not through the kernel, so that it can tell which limit was
passed. A `MonitoredProcess` takes those samples and finally gives a `ProcessExit`. Its descendants form one
process group. The rest of this file measures memory and the working folder, and notices when a run failed
because of the machine.
"""

import os
import re
import signal
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from math import inf

from gissa.sandbox import procfs
from gissa.sandbox.broker import Broker
from gissa.sandbox.procfs import ThreadInfo, UsageSample
from gissa.sandbox.records import (
    MAX_PROCESSES,
    MAX_THREADS,
    ProcessExit,
    ProcessSpec,
    ProcessState,
    StopReason,
)
from gissa.sandbox.spawn import spawn, stack_limit_bytes

_MAX_STDERR_BYTES_KEPT = 8192
_STDERR_READ_BYTES = 1 << 20
_MIN_SECONDS_BETWEEN_FOLDER_SCANS = 0.2
_BYTES_PER_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024
# A costly measurement may take at most a tenth of the core that the launcher shares with the program.
_REST_PER_SECOND_OF_WORK = 9
# Memory is measured exactly only when it may have grown to this many times the peak so far.
_GROWTH_WORTH_MEASURING = 1.1
# With less free space than this, a write may have failed without the program saying so.
_MIN_FREE_BYTES = 1 << 20
_NO_SPACE_MESSAGE = re.compile(rb"No space left on device|Disk quota exceeded")


class MonitoredProcess:
    """Starts a process and watches it. When the process has ended, `exit` is set."""

    def __init__(self, spec: ProcessSpec, stdin: int, stdout: int | None) -> None:
        """If `stdout` is None, the output goes to stderr."""
        self.spec = spec
        self.sample = UsageSample("running")
        self.idle_seconds = 0.0
        self.exit: ProcessExit | None = None

        self._stderr = b""
        self._stderr_bytes = 0
        self._status: int | None = None
        self._stop_reason: StopReason | None = None
        self._cpu_seconds = 0.0
        self._reaped_cpu_seconds = 0.0
        self._memory = _MemoryMeter(spec.memory_bytes)
        self._folder_scans = _Throttle(_MIN_SECONDS_BETWEEN_FOLDER_SCANS)
        self._machine = _MachineMonitor(spec)
        self._broker: Broker | None = None
        self._started_at = time.monotonic()
        self.last_ran_at = self._started_at

        with ExitStack() as resources:
            # We hold the writing end open too, so that the pipe never ends and is readable only with data.
            self._stderr_reader, stderr = os.pipe()
            resources.callback(os.close, self._stderr_reader)
            resources.callback(os.close, stderr)
            os.set_blocking(self._stderr_reader, False)
            streams = (stdin, stderr if stdout is None else stdout, stderr)
            self._pid, listener = spawn(spec, streams, resources)
            if listener is not None:
                broker = Broker(listener, spec.cwd, self._pid, self._admit_new_process)
                self._broker = resources.enter_context(closing(broker))
            self._resources = resources.pop_all()  # The process has started, so these stay open.

    @property
    def state(self) -> ProcessState:
        return "gone" if self.exit else self.sample.state

    @property
    def is_waiting_for_input(self) -> bool:
        """If the system does not tell what the process waits for, any wait counts."""
        return self.state == "reading" or (self.state == "sleeping" and not self.sample.wakes_in)

    def fds_to_read(self) -> list[int]:
        """The descriptors that `handle_readable` deals with."""
        fds = [self._stderr_reader]
        if self._broker and self._broker.is_listening:
            fds.append(self._broker.listener)
        return fds

    def handle_readable(self, readable: list[int]) -> None:
        if self._stderr_reader in readable:
            self._read_stderr()
        if self._broker and self._broker.listener in readable:
            self._broker.answer_next_call()

    def take_sample(self, inspect_waits: bool) -> None:
        """Update `sample`, and stop the process if it is over a limit."""
        if self.exit:
            return
        sample = self._sample_group(inspect_waits)
        if sample.cpu_seconds != self.sample.cpu_seconds:
            self.last_ran_at = time.monotonic()
            if not procfs.HAS_PROC:  # `ps` is too slow to catch a process running during a quick exchange.
                sample = sample._replace(state="running")
        self.sample = sample
        self._machine.check_disk()
        self._cpu_seconds = max(self._cpu_seconds, self._reaped_cpu_seconds + sample.cpu_seconds)
        self._memory.add(sample, self._shared_memory_bytes())

        reason = self._exceeded_usage_limit() or self._exceeded_count_limit()
        if not reason and self._folder_scans.is_due:
            with self._folder_scans.measuring():
                reason = self._exceeded_file_limit()
        if reason:
            self.stop(reason)

    def stop(self, reason: StopReason) -> None:
        """Kill the process and its descendants, unless it has already ended."""
        if self.exit:
            return
        self._stop_reason = reason
        os.kill(self._pid, signal.SIGKILL)  # It is killed by itself too, in case it has left its group.
        self._kill_group()
        self.reap(wait=True)

    def reap(self, wait: bool = False) -> None:
        """Set `exit` if the process has ended, and then kill whatever it left running."""
        if self.exit:
            return
        self._collect_ended(self._pid, wait)
        self._collect_ended(-self._pid, wait=False)
        if self._status is None:
            return
        wall_seconds = time.monotonic() - self._started_at
        self._kill_group()
        self._collect_ended(-self._pid, wait=True)
        self._read_stderr()
        self._cpu_seconds = max(self._cpu_seconds, self._reaped_cpu_seconds)
        self._memory.raise_peak_to(self._shared_memory_bytes())
        ended = ProcessExit(
            status=self._status,
            # The limits are checked again because a process can pass one and end between two samples.
            stop_reason=self._stop_reason or self._exceeded_usage_limit() or self._exceeded_file_limit(),
            state=self.sample.state,
            cpu_seconds=self._cpu_seconds * self.spec.slowdown,
            wall_seconds=wall_seconds,
            memory_bytes=self._memory.peak_bytes,
            stderr=self._stderr,
            stderr_bytes=self._stderr_bytes,
            idle_seconds=self.idle_seconds,
            stack_limit_bytes=stack_limit_bytes(),
            had_broker=not self.spec.jail or self._broker is not None,
        )
        self.exit = ended._replace(machine_fault=self._machine.find_fault(ended))

    def close(self) -> None:
        self.stop("partner")
        self._resources.close()

    def _read_stderr(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self._stderr_reader, _STDERR_READ_BYTES)
            self._stderr_bytes += len(data)
            text = self._stderr + data
            if self.spec.keep_start_of_stderr:
                self._stderr = text[:_MAX_STDERR_BYTES_KEPT]
            else:
                self._stderr = text[-_MAX_STDERR_BYTES_KEPT:]

    def _sample_group(self, inspect_waits: bool = False) -> UsageSample:
        roots = [self._pid]
        for pid in procfs.launcher_children():  # A descendant whose parent has ended is the launcher's child.
            with suppress(ProcessLookupError):
                if pid != self._pid and os.getpgid(pid) == self._pid:
                    roots.append(pid)
        return procfs.sample_usage(roots, inspect_waits)

    def _admit_new_process(self) -> bool:
        """The broker asks this before each fork, so that a fork bomb is stopped before the next sample."""
        if self._sample_group().has_more_processes_than(MAX_PROCESSES - 1):
            self.stop("processes")
        return not self.exit

    def _shared_memory_bytes(self) -> int:
        return self._broker.shared_memory.bytes_held() if self._broker else 0

    def _exceeded_usage_limit(self) -> StopReason | None:
        if self._cpu_seconds * self.spec.slowdown > self.spec.cpu_seconds:
            return "cpu"
        if self._memory.peak_bytes > self.spec.memory_bytes:
            return "memory"
        return None

    def _exceeded_count_limit(self) -> StopReason | None:
        if self.sample.has_more_processes_than(MAX_PROCESSES):
            return "processes"
        if self.sample.thread_count > MAX_THREADS:
            return "threads"
        return None

    def _exceeded_file_limit(self) -> StopReason | None:
        spec = self.spec
        if spec.stdout and os.path.getsize(spec.stdout) > spec.output_bytes:
            return "output"
        live_processes = self.sample.processes if self._status is None else ()
        if spec.folder_bytes and _measure_folder(spec, live_processes) > spec.folder_bytes:
            return "folder"
        return None

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses if the group has only zombies.
            os.killpg(self._pid, signal.SIGKILL)

    def _collect_ended(self, target: int, wait: bool) -> None:
        """Add up what ended processes have used. `target` is a process's id, or minus a group's id."""
        with suppress(ChildProcessError):
            while True:
                pid, status, usage = os.wait4(target, 0 if wait else os.WNOHANG)
                if not pid:
                    return
                self._reaped_cpu_seconds += usage.ru_utime + usage.ru_stime
                self._memory.raise_peak_to(usage.ru_maxrss * _BYTES_PER_MAXRSS_UNIT)
                if pid == self._pid:
                    self._status = os.waitstatus_to_exitcode(status)


class _Throttle:
    """Spaces out a measurement that costs too much to take with every sample."""

    def __init__(self, min_rest_seconds: float) -> None:
        self._min_rest_seconds = min_rest_seconds
        self._due_at = time.monotonic() + min_rest_seconds

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """The longer this block takes, the later the next measurement is due."""
        start = time.process_time()
        yield
        rest_seconds = _REST_PER_SECOND_OF_WORK * (time.process_time() - start)
        self._due_at = time.monotonic() + max(self._min_rest_seconds, rest_seconds)


class _MemoryMeter:
    """Tracks the peak memory of a group of processes. A page that several of them share counts once."""

    def __init__(self, limit_bytes: int) -> None:
        self._limit_bytes = limit_bytes
        self._throttle = _Throttle(min_rest_seconds=0)
        self._previous_total = 0
        self.peak_bytes = 0

    def raise_peak_to(self, size: int) -> None:
        self.peak_bytes = max(self.peak_bytes, size)

    def add(self, sample: UsageSample, shared_bytes: int) -> None:
        self.raise_peak_to(max(sample.largest_memory_bytes, shared_bytes))
        upper_bound = shared_bytes + sample.summed_memory_bytes
        if upper_bound <= min(self._limit_bytes, _GROWTH_WORTH_MEASURING * self.peak_bytes):
            self._previous_total = 0
        elif self._throttle.is_due:
            with self._throttle.measuring():
                total = shared_bytes + sum(map(procfs.proportional_memory_bytes, sample.processes))
            # Pages count twice between a vfork and its exec, so a total must be seen twice in a row.
            self.raise_peak_to(min(total, self._previous_total))
            self._previous_total = total


def _measure_folder(spec: ProcessSpec, processes: Iterable[ThreadInfo]) -> float:
    """Return the bytes in the working folder, or infinity if it has too many files or hides some.

    A deleted file still takes up space while one of `processes` has it open or mapped, so it counts too.
    """
    sizes = _file_sizes_by_inode(spec.cwd, spec.folder_files)
    if sizes is None:
        return inf
    mapped_inodes: set[int] = set()
    for process in processes:
        with suppress(OSError):
            mapped_inodes |= procfs.deleted_mapped_inodes(process, spec.cwd)
            sizes |= procfs.open_file_sizes_by_inode(process, spec.cwd)
    # We cannot see the size of a file that is only mapped, so we assume the largest that is allowed.
    unseen = mapped_inodes - sizes.keys()
    return sum(sizes.values()) + spec.folder_bytes * len(unseen)


def _file_sizes_by_inode(folder: str, max_entries: int) -> dict[int, int] | None:
    """Return None if the folder has more than `max_entries` files and folders, or cannot all be read."""
    sizes: dict[int, int] = {}
    pending = [folder]
    entry_count = 0
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    entry_count += 1
                    if entry_count > max_entries:
                        return None
                    with suppress(FileNotFoundError):
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(entry.path)
                        else:
                            sizes[entry.inode()] = entry.stat(follow_symlinks=False).st_size
        except (FileNotFoundError, NotADirectoryError):
            continue  # The program has just removed this subfolder.
        except OSError:
            return None
    return sizes


class _MachineMonitor:
    """Watches the machine's disk and memory, so that a program is not blamed when they run out."""

    def __init__(self, spec: ProcessSpec) -> None:
        self._allowed_bytes = max(spec.output_bytes, spec.folder_bytes)
        # The program may remove or lock its working folder, but not the folder around it.
        self._folder = os.path.dirname(spec.cwd)
        self._disk_was_full = False
        self._kills_at_start = procfs.count_out_of_memory_kills()

    def check_disk(self) -> None:
        """This is called during the run too, because a compiler that fails removes its temporary files."""
        self._disk_was_full = self._disk_was_full or _is_nearly_full(self._folder)

    def find_fault(self, ended: ProcessExit) -> str:
        """Describe what was wrong with the machine during this run, or return an empty string."""
        self.check_disk()
        # Any program can print that the disk is full, so we believe it only if the disk really lacks room
        # for what the program is allowed to write.
        complained = ended.status != 0 and _NO_SPACE_MESSAGE.search(ended.stderr)
        if self._disk_was_full or (complained and not _has_room_for(self._allowed_bytes, self._folder)):
            return f"the disk that holds {self._folder} is full; free some space and try again"
        was_killed = ended.status == -signal.SIGKILL and not ended.stop_reason
        if was_killed and procfs.count_out_of_memory_kills() > self._kills_at_start:
            return "this machine ran out of memory; close other programs or lower --jobs, and try again"
        return ""


def _is_nearly_full(folder: str) -> bool:
    disk = os.statvfs(folder)
    has_no_inodes_left = disk.f_files > 0 and disk.f_favail == 0  # Some file systems report no inode count.
    return disk.f_bavail * disk.f_frsize < _MIN_FREE_BYTES or has_no_inodes_left


def _has_room_for(size: int, folder: str) -> bool:
    """Try to reserve the space, because the free space of a disk does not show the user's quota."""
    if sys.platform != "linux":
        disk = os.statvfs(folder)
        return disk.f_bavail * disk.f_frsize >= size
    import tempfile

    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            os.posix_fallocate(file.fileno(), 0, size)
    except OSError:
        return False
    return True
