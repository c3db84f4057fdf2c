"""The two failures that are not a contestant's. A contestant's fault is a verdict, never an exception."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

# The system reports these when the machine has run out of something, or its disk fails.
_MACHINE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


class UserError(Exception):
    """A mistake of the person at the keyboard. The message names the cause and says what to do."""


class JudgeError(Exception):
    """A fault of the judge or of the problem package."""


class MachineFault(JudgeError):
    """A fault of this machine, such as a full disk. Trying again later may work."""

    def for_report(self) -> str:
        return f"This is a fault of the machine, and not of the program: {self}"


def describe(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def as_machine_fault(error: OSError) -> MachineFault | None:
    """Return the fault of the machine that an error shows, or None if the error has another cause."""
    return MachineFault(f"{describe(error)}.") if error.errno in _MACHINE_ERRORS else None


@contextmanager
def raising_machine_faults() -> Iterator[None]:
    """Turn the errors of the system that are neither the user's nor the program's into MachineFault."""
    try:
        yield
    except OSError as error:
        raise as_machine_fault(error) or error from None
