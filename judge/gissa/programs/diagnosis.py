"""Telling from how a program ended whether it failed, and explaining why to its author.

`find_failure` gives the verdict with its message. The message says which limit was passed, who was waiting
for whom in a deadlock, or what the likely cause of a crash is if the sandbox or the machine had a part in it.
"""

import re
import signal
from typing import NamedTuple

from gissa.files import MIB
from gissa.result import Verdict
from gissa.sandbox.records import (
    MAX_PROCESSES,
    MAX_THREADS,
    Jail,
    ProcessExit,
    ProcessSpec,
    ProcessState,
    StopReason,
)

_VERDICT_FOR_STOP: dict[StopReason | None, Verdict] = {
    "cpu": "TLE",
    "wall": "TLE",
    "idle": "TLE",
    "memory": "MLE",
    "threads": "RTE",
    "processes": "RTE",
    "output": "OLE",
    "folder": "OLE",
}
_STATE_IN_WORDS: dict[ProcessState, str] = {
    "reading": "waited for input",
    "writing": "waited for its output to be read",
    "sleeping": "slept",
    "blocked": "waited for a lock or a signal",
    "stopped": "had stopped itself",
    "running": "ran",
    "gone": "had finished",
}
_SIGNAL_MEANINGS = {
    signal.SIGSEGV: "a bad memory access",
    signal.SIGABRT: "a failed assertion or an uncaught exception",
    signal.SIGFPE: "an integer division by zero",
}
_STACK_OVERFLOW_STATUSES = (-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGILL)

# These patterns are looked for in the last line of stderr.
_OUT_OF_MEMORY = re.compile(rb"^[\w.]*MemoryError\b|std::bad_alloc|DefaultCPUAllocator: can't allocate")
_DENIED = re.compile(rb"PermissionError|Operation not permitted|Permission denied|No usable temporary dir")
# These are looked for in all of it. Java and Rust print more lines after saying that memory ran out.
_JAVA_OR_RUST_OUT_OF_MEMORY = re.compile(
    rb'^(Exception in thread ".*" java.lang.OutOfMemoryError|memory allocation of \d+ bytes failed)',
    re.MULTILINE,
)
_NOTEBOOK_FRAME = re.compile(rb'^  File "(cell \d+)", line (\d+)', re.MULTILINE)
_STARTING_A_PROCESS = re.compile(rb"\bos\.fork\(|\bin _execute_child\b|/popen_\w+\.py")
_USING_SHARED_MEMORY = re.compile(rb"SemLock|shm_open|shared memory|/dev/shm|/multiprocessing/")

_FLUSH_ADVICE = (
    "Flush after every line: print(..., flush=True) in Python, std::endl in C++, fflush(stdout) in C."
)
_NO_PROCESSES_ADVICE = (
    "The sandbox denies new processes, as Kattis does, unless the problem is a prediction task or has a"
    " driver in include/.\nGive a DataLoader num_workers=0, and use threads in place of multiprocessing."
)
_NO_BROKER_ADVICE = (
    "This machine is the cause: something else already answers system calls here (a seccomp listener), so"
    " the sandbox cannot offer the shared memory that multiprocessing needs.\nOn WSL2, remove"
    " networkingMode=mirrored from .wslconfig. For your own programs, --sandbox off works too."
)


class ExplainedVerdict(NamedTuple):
    """A verdict, with the message that says why it was given."""

    verdict: Verdict
    message: str = ""


def find_failure(
    ended: ProcessExit,
    spec: ProcessSpec,
    validator_state: ProcessState | None = None,
    place: str | None = None,
    exception: str | None = None,
) -> ExplainedVerdict | None:
    """Return the verdict on a submission that crashed or passed a limit, or None if it did neither.

    In an interactive run, `validator_state` is what the validator was doing when the program was found idle.
    A caller that knows may give the `place` in the code, such as "cell 3", and the `exception` raised there.
    """
    if ended.status == -signal.SIGXCPU and not ended.stop_reason:  # The kernel's own CPU limit ended it.
        ended = ended._replace(stop_reason="cpu")
    verdict: Verdict
    if ended.stop_reason in _VERDICT_FOR_STOP:
        verdict = _VERDICT_FOR_STOP[ended.stop_reason]
    elif ended.status == 0:
        return None
    elif _failed_for_lack_of_broker(ended, spec):
        verdict = "JE"
    elif _was_refused_memory(ended):
        verdict = "MLE"
    else:
        verdict = "RTE"
    sentence = f"The program {describe_ending(ended, spec)}"
    if ended.stop_reason == "idle" and validator_state:
        return ExplainedVerdict(verdict, _explain_idleness(sentence, ended.state, validator_state))
    if exception and verdict == "RTE" and not ended.stop_reason:
        sentence = f"The program raised {exception}"
    if place is None:
        place = _place_in_traceback(ended)
    if place:
        sentence += f" in {place}"
    advice = "" if ended.stop_reason else _likely_cause_of_crash(ended, spec)
    return ExplainedVerdict(verdict, f"{sentence}. {advice}".rstrip())


def describe_ending(ended: ProcessExit, spec: ProcessSpec) -> str:
    """Say how a process ended, in words that complete a sentence such as "The compiler ..."."""
    if ended.stop_reason:
        phrases: dict[StopReason, str] = {
            "cpu": f"used more than {spec.cpu_seconds:g} s of CPU",
            "wall": f"was still not done after {ended.wall_seconds:.0f} s of wall time",
            "idle": f"was idle: it {_STATE_IN_WORDS[ended.state]}",
            "memory": f"used more than {spec.memory_bytes / MIB:g} MiB of memory",
            "threads": f"started more than {MAX_THREADS} threads",
            "processes": f"ran more than {MAX_PROCESSES} processes at once",
            "output": f"wrote more than {spec.output_bytes / MIB:g} MiB of output",
            "folder": (
                f"kept more than {spec.folder_bytes // MIB} MiB, or too many files, in its working folder"
            ),
            "partner": "was stopped",
        }
        return phrases[ended.stop_reason]
    if _was_refused_memory(ended):
        return f"asked for more than {spec.memory_bytes / MIB:g} MiB of memory"
    if ended.status >= 0:
        return f"exited with status {ended.status}"
    return f"was ended by {_describe_signal(-ended.status)}"


def describe_oversize(size: int, limit: int) -> str:
    """The message for source code that is over the size limit."""
    return f"The source is {size:,} bytes, {size - limit:,} over the limit of {limit:,}. Make it smaller."


def stderr_text(ended: ProcessExit) -> str:
    return ended.stderr.decode(errors="replace").rstrip()


def _describe_signal(number: int) -> str:
    try:
        known = signal.Signals(number)
    except ValueError:
        return f"signal {number}"
    if known in _SIGNAL_MEANINGS:
        return f"{known.name}, which means {_SIGNAL_MEANINGS[known]}"
    return known.name


def _place_in_traceback(ended: ProcessExit) -> str:
    """Return the cell and the line in which a notebook crashed, if it did."""
    frames = _NOTEBOOK_FRAME.findall(ended.stderr)
    if ended.stop_reason or not frames:
        return ""
    cell, line = frames[-1]
    return f"{cell.decode()}, line {line.decode()}"


def _explain_idleness(sentence: str, program_state: ProcessState, validator_state: ProcessState) -> str:
    """Say who waited for whom. Problem statements call an interactive validator "the judge", so we do too."""
    if validator_state == "sleeping":  # A system without /proc tells no more than this about a wait.
        return f"The program was idle, and so was the judge.\n{_FLUSH_ADVICE} Exit when done."
    if validator_state == "reading" and program_state == "reading":
        return f"Deadlock: the program was idle. It and the judge waited for each other.\n{_FLUSH_ADVICE}"
    if validator_state == "reading":
        return f"{sentence}, while the judge waited for its output.\n{_FLUSH_ADVICE} Exit when done."
    if validator_state == "writing":
        return f"{sentence}, while the judge waited for it to read the replies. Send less ahead."
    return f"{sentence}, while the judge {_STATE_IN_WORDS[validator_state]}. Exit when done."


def _likely_cause_of_crash(ended: ProcessExit, spec: ProcessSpec) -> str:
    """Return advice if the sandbox or this machine may have caused the crash, or else an empty string."""
    if _failed_for_lack_of_broker(ended, spec):
        return _NO_BROKER_ADVICE
    if spec.jail and _DENIED.search(_last_line(ended)):
        return _explain_denial(ended, spec.jail)
    if _last_line(ended).startswith(b"ModuleNotFoundError"):
        return "It may import the standard library, numpy and the problem's libraries; --library allows more."
    if ended.status in _STACK_OVERFLOW_STATUSES and ended.stack_limit_bytes < spec.memory_bytes:
        return (
            "Deep recursion may be the cause: this machine limits the stack to"
            f" {ended.stack_limit_bytes / MIB:.0f} MiB, while on Kattis it may use all of the memory."
        )
    return ""


def _explain_denial(ended: ProcessExit, jail: Jail) -> str:
    if not jail.may_start_processes and _STARTING_A_PROCESS.search(ended.stderr):
        return _NO_PROCESSES_ADVICE
    the_rest = (
        "the network and signals" if jail.may_start_processes else "the network, new processes and signals"
    )
    if jail.may_write_files:
        return f"The sandbox denies other files, {the_rest}."
    return (
        f"The sandbox denies writing files, reading others, {the_rest}."
        " `allow_file_writing: true` in problem.yaml allows writing."
    )


def _was_refused_memory(ended: ProcessExit) -> bool:
    """A request far beyond the limit fails at once, without ever showing as memory in use."""
    said_so = _OUT_OF_MEMORY.search(_last_line(ended)) or _JAVA_OR_RUST_OUT_OF_MEMORY.search(ended.stderr)
    return ended.status != 0 and bool(said_so)


def _failed_for_lack_of_broker(ended: ProcessExit, spec: ProcessSpec) -> bool:
    """True if the program crashed on something that it may use, but that only the broker can provide."""
    needs_broker = spec.jail and spec.jail.landlock_version and spec.jail.may_start_processes
    if ended.had_broker or ended.stop_reason or not needs_broker:
        return False
    return bool(_DENIED.search(_last_line(ended)) and _USING_SHARED_MEMORY.search(ended.stderr))


def _last_line(ended: ProcessExit) -> bytes:
    _, _, line = ended.stderr.rstrip().rpartition(b"\n")
    return line
