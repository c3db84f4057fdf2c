"""Seeing one run through: a program alone, or a program and its validator."""

import os
import select
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from math import inf

from gissa.sandbox import observe
from gissa.sandbox.process import Child
from gissa.sandbox.records import Outcome, Request, Spec, State
from gissa.sandbox.wires import Recorder, TappedWire, Wire

ACCEPTED = 42
_PERIOD = 0.02 if observe.HAS_PROC else 0.1
_HURRIED_PERIOD = 0.002
# How long a hopeless wait must last, with nobody having run, to be believed.
_PATIENCE = 0.05
# Idleness and CPU time end every run; wall time is for a process stuck in the kernel or starved of a core.
_WALL_PER_CPU = 20


class Abandoned(Exception):
    """The judge has gone, or wants no more results."""


class Supervisor:
    def __init__(self, children: Sequence[Child], wires: Sequence[Wire], wakeup: int) -> None:
        self._children, self._wires, self._wakeup = children, wires, wakeup
        self._sampled = self._hopeful = time.monotonic()
        self._deadline = self._sampled + sum(_WALL_PER_CPU * c.spec.cpu + c.spec.idle for c in children)
        self._sleeps: list[int] = []
        self.holding_input = True
        self.states: list[State] = ["gone"] * len(children)  # when one was stopped for idling

    def step(self, period: float = _PERIOD) -> bool:
        """Wait for something to happen, and deal with it. True if there are fresh samples."""
        reads, writes = [0, self._wakeup, *(fd for child in self._children for fd in child.waits_for())], []
        for wire in self._wires:
            readers, writers = wire.waits_for()
            reads += readers
            writes += writers
        ready = select.select(reads, writes, [], max(0, self._sampled + period - time.monotonic()))[0]
        if 0 in ready:
            raise Abandoned
        if self._wakeup in ready:
            os.read(self._wakeup, 4096)
        for child in self._children:
            child.attend(ready)
            if self._wakeup in ready:
                child.reap()
        if sum(wire.pump() for wire in self._wires):
            self._hopeful = time.monotonic()
        now = time.monotonic()
        if now < self._sampled + period:
            return False
        for child in self._children:
            child.watch(closely=False)
        if observe.HAS_PROC and all(child.state != "running" for child in self._children):
            for child in self._children:
                child.watch(closely=True)
        self._judge_idleness(now, min(now - self._sampled, 2 * period))
        self._sampled = now
        return True

    def _judge_idleness(self, now: float, elapsed: float) -> None:
        """Time in which nobody can run is charged to the one that the other is waiting for."""
        alive = [child for child in self._children if not child.exit]
        if not alive:
            return
        if now > self._deadline:
            alive[0].stop("wall")
            return
        # One that is left alone, and waits for input, waits for the launcher to close the pipe.
        held = self.holding_input and len(alive) < len(self._children) and _wants_input(alive[0])
        if held or any(child.state == "running" for child in alive):
            self._hopeful, self._sleeps = now, []
            return
        holding_up = [child for child in alive if child.state not in ("reading", "writing")]
        culprit = (holding_up or alive)[0]
        culprit.idle += elapsed
        wakes_in = min((child.sample.wakes_in for child in alive), default=inf)
        sleeps = [child.sample.sleeps for child in alive]
        if wakes_in <= culprit.spec.idle or sleeps != self._sleeps:
            self._hopeful, self._sleeps = now, sleeps
        if culprit.idle > culprit.spec.idle or now - self._hopeful > _PATIENCE:
            if not any(child.exit and child.exit.stop for child in self._children):
                self.states = [child.state for child in self._children]
            culprit.stop("idle")
            self._hopeful = now


def run_alone(spec: Spec, wakeup: int) -> Outcome:
    with ExitStack() as stack:
        stdin = stack.enter_context(open(spec.stdin or os.devnull, "rb")).fileno()
        stdout = stack.enter_context(open(spec.stdout, "wb")).fileno() if spec.stdout else None
        child = stack.enter_context(closing(Child(spec, stdin, stdout)))
        supervisor = Supervisor([child], [], wakeup)
        while not child.exit:
            supervisor.step()
        return Outcome(child.exit)


def run_pair(request: Request, partner: Spec, wakeup: int) -> Outcome:
    with ExitStack() as stack:
        recorder = Recorder(
            stack.enter_context(open(request.transcript, "wb")) if request.transcript else None
        )
        down, up = (
            stack.enter_context(closing(TappedWire(recorder, mark) if request.tap else Wire()))
            for mark in (b"<", b">")
        )
        validator = stack.enter_context(closing(Child(partner, up.reader, down.writer)))
        program = stack.enter_context(closing(Child(request.program, down.reader, up.writer)))
        if request.partner_ends_input:
            down.let_writer_end()
        supervisor = Supervisor([program, validator], [up, down], wakeup)
        while not (program.exit or validator.exit):
            supervisor.step()
        silence = time.monotonic() - program.last_ran

        if program.exit:
            down.discard()
            # If the program failed, a wrong line that it sent before decides the verdict. So the validator
            # reads all that was sent before it is told that no more will come.
            while (program.exit.status or program.exit.stop) and not validator.exit:
                was_empty = up.is_empty()
                fresh = supervisor.step(_HURRIED_PERIOD)
                if fresh and was_empty and _wants_input(validator):
                    break
        validator_first = validator.exit is not None
        if validator.exit and (validator.exit.status != ACCEPTED or validator.exit.stop):
            program.stop("partner")
        (down if validator_first else up).end()
        supervisor.holding_input = False
        while not (program.exit and validator.exit):
            supervisor.step()
        while up.pump() or down.pump():
            pass
        return Outcome(
            program.exit, validator.exit, validator_first, supervisor.states[1], recorder.finish(), silence
        )


def _wants_input(child: Child) -> bool:
    """Where the system does not tell what a process waits for, any wait counts."""
    return child.state == "reading" or (child.state == "sleeping" and not child.sample.wakes_in)
