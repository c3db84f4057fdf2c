"""The launcher process, which reads requests on stdin, carries out each run, and replies on stdout.

`serve` is its main loop. During a run, a `Supervisor` waits for events, samples the processes, and detects
idleness and deadlock. A program and its partner talk through one `Channel` in each direction.
"""

import fcntl
import os
import pickle
import select
import signal
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from typing import BinaryIO

from gissa.sandbox import procfs
from gissa.sandbox.process import MonitoredProcess
from gissa.sandbox.records import ProcessSpec, ProcessState, RunRecord, RunRequest
from gissa.sandbox.spawn import raise_launcher_limits
from gissa.sandbox.system import IS_LINUX, pinned_to_cores, prctl, remove_tree

_STDIN = 0
_PR_SET_CHILD_SUBREAPER = 36
_SAMPLE_SECONDS = 0.02 if procfs.HAS_PROC else 0.1
_QUICK_SAMPLE_SECONDS = 0.002
# Seconds for which all processes must be blocked, with none of them having run, before we report a deadlock.
_DEADLOCK_SECONDS = 0.05
# The limits on CPU time and idleness end every ordinary run. The limit on wall time is only for a process
# that is stuck in the kernel or gets no core, so it is generous.
_WALL_SECONDS_PER_CPU_SECOND = 20
_WAKEUP_READ_BYTES = 4096

_PIPE_BYTES = 1 << 20
_RELAY_READ_BYTES = 1 << 16
_MAX_LINES_KEPT = 10
_MAX_BYTES_KEPT_PER_LINE = 400
_MAX_TRANSCRIPT_BYTES = 256 << 20
# In Kattis's .interaction format, each line starts with a sign that says who wrote it.
_FROM_PARTNER = b"<"
_FROM_PROGRAM = b">"


class _JudgeLeft(Exception):
    """The judge has closed our stdin, because it has ended or wants no more results."""


def serve(folder: str) -> None:
    """Serve requests until the judge leaves. Then remove `folder`, since a judge that was killed cannot."""
    wakeup_fd = _listen_for_signals()
    if IS_LINUX:
        # A descendant whose parent ends now becomes our child, and not init's, so we can measure and kill it.
        prctl(_PR_SET_CHILD_SUBREAPER, 1)
    raise_launcher_limits()
    with suppress(EOFError, BrokenPipeError, _JudgeLeft):
        while True:
            request = pickle.load(sys.stdin.buffer)
            pickle.dump(_run(request, wakeup_fd), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    remove_tree(folder)
    os._exit(0)


def _listen_for_signals() -> int:
    """Return a descriptor that becomes readable when a child ends, so that `select` can wait for that."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    # SIGIO comes if one of the broker's leases on shared memory is broken. Without a handler it would end us.
    for number in (signal.SIGCHLD, signal.SIGIO):
        signal.signal(number, lambda *_: None)
    return reader


def _run(request: RunRequest, wakeup_fd: int) -> RunRecord | OSError:
    """Carry out one run. An error is returned, so that it is sent to the judge and raised there."""
    try:
        with pinned_to_cores(request.program.cores):
            if request.partner:
                return _run_with_partner(request, request.partner, wakeup_fd)
            return _run_alone(request.program, wakeup_fd)
    except OSError as error:
        return error
    finally:
        _kill_remaining_descendants()


def _kill_remaining_descendants() -> None:
    """Kill the processes that left their program's process group, which only unconfined ones can do."""
    while children := procfs.launcher_children():
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        for pid in children:
            os.waitpid(pid, 0)


def _run_alone(spec: ProcessSpec, wakeup_fd: int) -> RunRecord:
    with ExitStack() as stack:
        stdin = stack.enter_context(open(spec.stdin or os.devnull, "rb")).fileno()
        stdout = stack.enter_context(open(spec.stdout, "wb")).fileno() if spec.stdout else None
        program = stack.enter_context(closing(MonitoredProcess(spec, stdin, stdout)))
        supervisor = Supervisor([program], [], wakeup_fd)
        while not program.exit:
            supervisor.step()
        return RunRecord(program.exit)


def _run_with_partner(request: RunRequest, partner_spec: ProcessSpec, wakeup_fd: int) -> RunRecord:
    with ExitStack() as stack:
        transcript = stack.enter_context(open(request.transcript, "wb")) if request.transcript else None
        recorder = ExchangeRecorder(transcript)

        def open_channel(sign: bytes) -> Channel:
            channel = RecordingChannel(recorder, sign) if request.record_exchange else Channel()
            return stack.enter_context(closing(channel))

        def start(spec: ProcessSpec, stdin: Channel, stdout: Channel) -> MonitoredProcess:
            return stack.enter_context(closing(MonitoredProcess(spec, stdin.reader, stdout.writer)))

        to_program = open_channel(_FROM_PARTNER)
        to_partner = open_channel(_FROM_PROGRAM)
        partner = start(partner_spec, stdin=to_partner, stdout=to_program)
        program = start(request.program, stdin=to_program, stdout=to_partner)
        if request.partner_ends_input:
            to_program.release_writer()
        supervisor = Supervisor([program, partner], [to_partner, to_program], wakeup_fd)

        while not (program.exit or partner.exit):
            supervisor.step()
        silent_seconds = time.monotonic() - program.last_ran_at

        if program.exit:
            to_program.discard_from_now_on()
            if program.exit.has_failed:
                _let_partner_catch_up(supervisor, partner, to_partner)

        # Only now does the process that is left learn that the other has ended.
        partner_ended_first = partner.exit is not None
        if partner.exit:
            if partner.exit.stop_reason or partner.exit.status != request.partner_success_status:
                program.stop("partner")
            to_program.end()
        else:
            to_partner.end()
        supervisor.is_holding_input_open = False

        while not (program.exit and partner.exit):
            supervisor.step()
        while to_partner.pump() or to_program.pump():
            pass
        return RunRecord(
            program=program.exit,
            partner=partner.exit,
            partner_ended_first=partner_ended_first,
            partner_state=supervisor.states_when_idle.get(partner, "gone"),
            exchange=recorder.finish(),
            program_silent_seconds=silent_seconds,
        )


def _let_partner_catch_up(supervisor: "Supervisor", partner: MonitoredProcess, to_partner: "Channel") -> None:
    """Wait until the partner has dealt with all that the program sent, or has ended.

    If a program sends a wrong line and then crashes, the wrong line decides the verdict. So the partner must
    get the chance to reject that line before it is told that no more will come.
    """
    while not partner.exit:
        was_empty = to_partner.is_empty()
        has_new_samples = supervisor.step(_QUICK_SAMPLE_SECONDS)
        if has_new_samples and was_empty and partner.is_waiting_for_input:
            return


class Supervisor:
    """The event loop of one run. It enforces the limits that concern all of its processes together."""

    def __init__(
        self, processes: Sequence[MonitoredProcess], channels: Sequence["Channel"], wakeup_fd: int
    ) -> None:
        self._processes = processes
        self._channels = channels
        self._wakeup_fd = wakeup_fd
        now = time.monotonic()
        self._sampled_at = now
        self._progress_at = now  # This is the last time that the run showed a sign of getting further.
        self._deadline = now
        for process in processes:
            self._deadline += _WALL_SECONDS_PER_CPU_SECOND * process.spec.real_cpu_seconds
            self._deadline += process.spec.idle_seconds
        self._sleep_counts: list[int] = []
        # While this is True, a process does not see the end of its input although the other has ended.
        self.is_holding_input_open = True
        # This is what each process was doing when one of them was stopped for being idle.
        self.states_when_idle: dict[MonitoredProcess, ProcessState] = {}

    def step(self, sample_seconds: float = _SAMPLE_SECONDS) -> bool:
        """Wait for an event or for the next sample, and deal with it. Return True if samples were taken."""
        next_sample_at = self._sampled_at + sample_seconds
        self._handle_events(timeout=max(0, next_sample_at - time.monotonic()))
        now = time.monotonic()
        if now < next_sample_at:
            return False
        for process in self._processes:
            process.take_sample(inspect_waits=False)
        if procfs.HAS_PROC and all(process.state != "running" for process in self._processes):
            for process in self._processes:
                process.take_sample(inspect_waits=True)
        # If the launcher itself was held up, the processes are not charged for that.
        elapsed = min(now - self._sampled_at, 2 * sample_seconds)
        self._check_idleness(now, elapsed)
        self._sampled_at = now
        return True

    def _handle_events(self, timeout: float) -> None:
        to_read = [_STDIN, self._wakeup_fd]
        to_write: list[int] = []
        for process in self._processes:
            to_read += process.fds_to_read()
        for channel in self._channels:
            to_read += channel.fds_to_read()
            to_write += channel.fds_to_write()
        readable, _, _ = select.select(to_read, to_write, [], timeout)
        if _STDIN in readable:
            raise _JudgeLeft
        was_signalled = self._wakeup_fd in readable
        if was_signalled:
            os.read(self._wakeup_fd, _WAKEUP_READ_BYTES)
        for process in self._processes:
            process.handle_readable(readable)
            if was_signalled:
                process.reap()
        for channel in self._channels:
            if channel.pump():
                self._progress_at = time.monotonic()

    def _check_idleness(self, now: float, elapsed: float) -> None:
        """Charge time in which no process can run to the process that the other is waiting for.

        That process is stopped when it has used up its idle time, or much sooner if there is a deadlock.
        """
        alive = [process for process in self._processes if not process.exit]
        if not alive:
            return
        if now > self._deadline:
            alive[0].stop("wall")
            return
        is_left_alone = len(alive) < len(self._processes)
        waits_for_launcher = self.is_holding_input_open and is_left_alone and alive[0].is_waiting_for_input
        if waits_for_launcher or any(process.state == "running" for process in alive):
            self._progress_at = now
            self._sleep_counts = []
            return

        # If both wait on the pipes between them, the first is blamed, which is the program.
        not_on_a_pipe = [process for process in alive if process.state not in ("reading", "writing")]
        culprit = not_on_a_pipe[0] if not_on_a_pipe else alive[0]
        culprit.idle_seconds += elapsed

        may_wake_in_time = any(process.sample.wakes_in <= culprit.spec.idle_seconds for process in alive)
        sleep_counts = [process.sample.sleep_count for process in alive]
        ran_between_samples = sleep_counts != self._sleep_counts
        if may_wake_in_time or ran_between_samples:
            self._progress_at = now
            self._sleep_counts = sleep_counts

        is_deadlocked = now - self._progress_at > _DEADLOCK_SECONDS
        if is_deadlocked or culprit.idle_seconds > culprit.spec.idle_seconds:
            # Once one process has been stopped, the state of the other no longer explains anything.
            if not any(process.exit and process.exit.stop_reason for process in self._processes):
                self.states_when_idle = {process: process.state for process in self._processes}
            culprit.stop("idle")
            self._progress_at = now


class Channel:
    """One direction of the conversation between a program and its partner, as a single pipe.

    The launcher holds both ends open too. So the reader sees the end of its input only when the launcher
    decides, the writer never gets SIGPIPE, and there is no race over which process ended first.
    """

    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        if sys.platform == "linux":
            with suppress(PermissionError):  # This user's pipes have used up their share of memory.
                fcntl.fcntl(self.writer, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._open_fds = {self.reader, self.writer}
        self._is_discarding = False

    def release_writer(self) -> None:
        """Give up our copy of the writing end, so that the reader notices when the writer closes its own."""
        self._close_fd(self.writer)

    def end(self) -> None:
        """Let the reader see the end of its input, now that the writer has ended."""
        self.release_writer()

    def discard_from_now_on(self) -> None:
        """Throw away all that is written, so that the writer does not block now that the reader has ended."""
        self._is_discarding = True
        os.set_blocking(self.reader, False)

    def is_empty(self) -> bool:
        return not _has_data(self.reader)

    def fds_to_read(self) -> list[int]:
        """The descriptors from which `pump` would read."""
        return [self.reader] if self._is_discarding else []

    def fds_to_write(self) -> list[int]:
        """The descriptors to which `pump` would write."""
        return []

    def pump(self) -> bool:
        """Move what can be moved without blocking. Return True if the reader was sent something new."""
        if self._is_discarding:
            with suppress(BlockingIOError):
                if not os.read(self.reader, _PIPE_BYTES):
                    self._is_discarding = False
        return False

    def close(self) -> None:
        for fd in list(self._open_fds):
            self._close_fd(fd)

    def _close_fd(self, fd: int) -> None:
        if fd in self._open_fds:
            self._open_fds.remove(fd)
            os.close(fd)


class RecordingChannel(Channel):
    """A channel of two pipes, with the launcher between them to record what passes.

    The data goes from `writer` to our `_inlet`, and then from our `_outlet` to `reader`.
    """

    def __init__(self, recorder: "ExchangeRecorder", sign: bytes) -> None:
        super().__init__()
        self._recorder = recorder
        self._sign = sign
        self._outlet = self.writer
        self._inlet, self.writer = os.pipe()
        self._open_fds |= {self._inlet, self.writer}
        os.set_blocking(self._inlet, False)
        os.set_blocking(self._outlet, False)
        self._unsent = b""
        self._is_ending = False

    @property
    def _is_relaying(self) -> bool:
        return self._outlet in self._open_fds

    def _has_relayed_all(self) -> bool:
        return not self._unsent and not _has_data(self._inlet)

    def end(self) -> None:
        self._is_ending = True
        self.pump()

    def is_empty(self) -> bool:
        return self._has_relayed_all() and super().is_empty()

    def fds_to_read(self) -> list[int]:
        fds = super().fds_to_read()
        if self._is_relaying and not self._unsent:
            fds.append(self._inlet)
        return fds

    def fds_to_write(self) -> list[int]:
        return [self._outlet] if self._is_relaying and self._unsent else []

    def pump(self) -> bool:
        super().pump()
        if not self._is_relaying:
            return False
        sent_bytes = 0
        with suppress(BlockingIOError):
            if not self._unsent:
                self._unsent = os.read(self._inlet, _RELAY_READ_BYTES)
                if not self._unsent:  # The writer has closed its end.
                    self._close_fd(self._outlet)
                    return False
                self._recorder.add(self._sign, self._unsent)
            sent_bytes = os.write(self._outlet, self._unsent)
            self._unsent = self._unsent[sent_bytes:]
        if self._is_ending and self._has_relayed_all():
            self._close_fd(self._outlet)
        return sent_bytes > 0


def _has_data(fd: int) -> bool:
    readable, _, _ = select.select([fd], [], [], 0)
    return bool(readable)


class ExchangeRecorder:
    """Keeps the last lines of a conversation, and writes all of them to a transcript if there is one."""

    def __init__(self, transcript: BinaryIO | None) -> None:
        self._transcript = transcript
        self._unfinished_lines = {_FROM_PARTNER: b"", _FROM_PROGRAM: b""}
        self._last_lines: deque[bytes] = deque(maxlen=_MAX_LINES_KEPT)

    def add(self, sign: bytes, data: bytes) -> None:
        *lines, unfinished = (self._unfinished_lines[sign] + data).split(b"\n")
        self._unfinished_lines[sign] = unfinished[:_PIPE_BYTES]
        self._last_lines.extend(sign + line[:_MAX_BYTES_KEPT_PER_LINE] for line in lines[-_MAX_LINES_KEPT:])
        if lines and self._transcript and self._transcript.tell() < _MAX_TRANSCRIPT_BYTES:
            self._transcript.write(sign + (b"\n" + sign).join(lines) + b"\n")

    def finish(self) -> tuple[bytes, ...]:
        """Record any line that lacks its line break, and return the last lines."""
        for sign, unfinished in self._unfinished_lines.items():
            if unfinished:
                self.add(sign, b"\n")
        return tuple(self._last_lines)
