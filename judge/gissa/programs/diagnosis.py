"""Saying in words how a process ended."""

import re
import signal

from gissa.files import MIB
from gissa.sandbox.observe import MOST_PROCESSES, MOST_THREADS
from gissa.sandbox.records import Exit, Spec, State

_FLUSH = "Flush after every line: print(..., flush=True) in Python, std::endl in C++, fflush(stdout) in C."
_DOING: dict[State, str] = {
    "reading": "waited for input",
    "writing": "waited for its output to be read",
    "sleeping": "slept",
    "blocked": "waited for a lock or a signal",
    "stopped": "had stopped itself",
    "running": "ran",
    "gone": "had finished",
}
_SIGNAL_HINTS = {
    "SIGSEGV": "a bad memory access",
    "SIGABRT": "a failed assertion or an uncaught exception",
    "SIGFPE": "an integer division by zero",
}
_OUT_OF_MEMORY = re.compile(rb"^[\w.]*MemoryError\b|std::bad_alloc|DefaultCPUAllocator: can't allocate")
_OUT_OF_MEMORY_WITH_TRACE = re.compile(
    rb'^(Exception in thread ".*" java.lang.OutOfMemoryError|memory allocation of \d+ bytes failed)',
    re.MULTILINE,
)
_STACK_OVERFLOWS = (-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGILL)
_CELL = re.compile(rb'^  File "(cell \d+)", line (\d+)', re.MULTILINE)
_DENIED = re.compile(rb"PermissionError|Operation not permitted|Permission denied|No usable temporary dir")
_STARTING_A_PROCESS = re.compile(rb"\bos\.fork\(|\bin _execute_child\b|/popen_\w+\.py")
_WITHOUT_PROCESSES = (
    "The sandbox denies new processes, as Kattis does, unless the problem is a prediction task or has a"
    " driver in include/.\nGive a DataLoader num_workers=0, and use threads in place of multiprocessing."
)
_NEEDING_A_BROKER = re.compile(rb"SemLock|shm_open|shared memory|/dev/shm|/multiprocessing/")
_WITHOUT_A_BROKER = (
    "This machine is the cause: something else already answers system calls here (a seccomp listener), so"
    " the sandbox cannot offer the shared memory that multiprocessing needs.\nOn WSL2, remove"
    " networkingMode=mirrored from .wslconfig. For your own programs, --sandbox off works too."
)


def stderr_of(result: Exit) -> str:
    return result.stderr.decode(errors="replace").rstrip()


def _last_line(result: Exit) -> bytes:
    return result.stderr.rstrip().rpartition(b"\n")[2]


def was_refused_memory(result: Exit) -> bool:
    """A request far beyond the limit fails at once, without ever showing as memory in use."""
    said_so = _OUT_OF_MEMORY.search(_last_line(result)) or _OUT_OF_MEMORY_WITH_TRACE.search(result.stderr)
    return result.status != 0 and bool(said_so)


def lacked_a_broker(result: Exit, spec: Spec) -> bool:
    """True if the program crashed on something that it may use, but that only the broker can provide."""
    if result.had_broker or result.stop or not (spec.jail and spec.jail.landlock and spec.jail.processes):
        return False
    return bool(_DENIED.search(_last_line(result)) and _NEEDING_A_BROKER.search(result.stderr))


def oversize(size: int, limit: int) -> str:
    return f"The source is {size:,} bytes, {size - limit:,} over the limit of {limit:,}. Make it smaller."


def ending(result: Exit, spec: Spec) -> str:
    """How it ended, as the rest of a sentence about it."""
    if result.stop:
        return {
            "cpu": f"used more than {spec.cpu:g} s of CPU",
            "wall": f"was still not done after {result.wall:.0f} s of wall time",
            "idle": f"was idle: it {_DOING[result.state]}",
            "memory": f"used more than {spec.memory / MIB:g} MiB of memory",
            "threads": f"started more than {MOST_THREADS} threads",
            "processes": f"ran more than {MOST_PROCESSES} processes at once",
            "output": f"wrote more than {spec.output / MIB:g} MiB of output",
            "scratch": f"kept more than {spec.scratch // MIB} MiB, or too many files, in its working folder",
            "partner": "was stopped",
        }[result.stop]
    if was_refused_memory(result):
        return f"asked for more than {spec.memory / MIB:g} MiB of memory"
    if result.status >= 0:
        return f"exited with status {result.status}"
    name = next(
        (known.name for known in signal.Signals if known == -result.status), f"signal {-result.status}"
    )
    return f"was ended by {name}" + (f", which means {_SIGNAL_HINTS[name]}" if name in _SIGNAL_HINTS else "")


def explain_failure(result: Exit, spec: Spec, judge: State | None) -> str:
    """Why a contestant failed. `judge` is what an interactive validator was doing when it was stopped."""
    sentence = f"The program {ending(result, spec)}"
    if result.stop == "idle" and judge == "sleeping":  # all that a system without /proc tells of a wait
        return f"The program was idle, and so was the judge.\n{_FLUSH} Exit when done."
    if result.stop == "idle" and judge == "reading":
        if result.state == "reading":
            return f"Deadlock: the program was idle, waiting for the judge, which waited for it.\n{_FLUSH}"
        return f"{sentence}, while the judge waited for its output.\n{_FLUSH} Exit when done."
    if result.stop == "idle" and judge == "writing":
        return f"{sentence}, while the judge waited for it to read the replies. Send less ahead."
    if result.stop == "idle" and judge:
        return f"{sentence}, while the judge {_DOING[judge]}. Exit when done."
    if result.stop:
        return f"{sentence}."
    if places := _CELL.findall(result.stderr):
        cell, line = places[-1]
        sentence += f" in {cell.decode()}, line {line.decode()}"
    return f"{sentence}. {_likely_cause(result, spec)}".rstrip()


def _likely_cause(result: Exit, spec: Spec) -> str:
    """Of a crash that the judge or this machine may have a part in."""
    if lacked_a_broker(result, spec):
        return _WITHOUT_A_BROKER
    if spec.jail and _DENIED.search(_last_line(result)):
        if not spec.jail.processes and _STARTING_A_PROCESS.search(result.stderr):
            return _WITHOUT_PROCESSES
        files = "other files" if spec.jail.file_writing else "writing files, reading others"
        processes = "" if spec.jail.processes else ", new processes"
        advice = (
            "" if spec.jail.file_writing else " `allow_file_writing: true` in problem.yaml allows writing."
        )
        return f"The sandbox denies {files}, the network{processes} and signals.{advice}"
    if _last_line(result).startswith(b"ModuleNotFoundError"):
        return "It may import the standard library, numpy and the problem's libraries; --library allows more."
    if result.status in _STACK_OVERFLOWS and result.stack_limit < spec.memory:
        return (
            "Deep recursion may be the cause: this machine limits the stack to"
            f" {result.stack_limit / MIB:.0f} MiB, while on Kattis it may use all of the memory."
        )
    return ""
