"""The failures that are not a submission's. A submission's failure is a verdict, and never an exception."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """A mistake of the person who runs gissa. The message names the cause and says what to do."""


class JudgeError(Exception):
    """A fault of the judge or of the problem."""


class MachineFault(JudgeError):
    """A fault of this machine, such as a full disk. Trying again later may work."""

    def for_report(self) -> str:
        return f"This is a fault of the machine, and not of the program: {self}"


# The system reports these errors when the machine has run out of something, or when its disk fails.
_MACHINE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE)

# For each optional library, the extra in pyproject.toml that installs it.
EXTRA_OF_LIBRARY = {
    "cryptography": "cluster",
    "dask": "cluster",
    "distributed": "cluster",
    "gensim": "vectors",
    "huggingface_hub": "buzz",
    "papermill": "peers",
    "problemtools": "peers",
    "rattler": "conda",
    "sentence_transformers": "buzz",
    "simplemma": "sources",
    "spacy": "sources",
    "svlang": "sources",
    "torch": "buzz",
    "transformers": "buzz",
    "wordfreq": "sources",
}
# Where an extra leaves a library out, because the library has no wheel there.
_NOT_PUBLISHED = {
    "gensim": "for Python 3.14 or later",
    "problemtools": "except for Linux on x86-64",
    "sentence_transformers": "for Intel Macs",
    "torch": "for Intel Macs",
    "transformers": "for Intel Macs",
}


def describe_os_error(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)


def as_machine_fault(error: OSError) -> MachineFault | None:
    """Return the fault of the machine that an error shows, or None if the error has another cause."""
    return MachineFault(f"{describe_os_error(error)}.") if error.errno in _MACHINE_ERRORS else None


@contextmanager
def raising_machine_faults() -> Iterator[None]:
    """Turn the errors of the system that are neither the user's nor the program's into MachineFault."""
    try:
        yield
    except OSError as error:
        raise as_machine_fault(error) or error from None


@contextmanager
def explaining_errors() -> Iterator[None]:
    """Turn a system error or a missing optional library into an error that a user can act on.

    Every command and every call of the Python API runs inside this block.
    """
    try:
        yield
    except OSError as error:
        raise as_machine_fault(error) or UserError(describe_os_error(error)) from None
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library not in EXTRA_OF_LIBRARY:
            raise
        extra = EXTRA_OF_LIBRARY[library]
        message = (
            f"this needs {library}, from the {extra} extra. In a checkout run `make setup EXTRA={extra}`;"
            f" otherwise install gissa again with [{extra}] after its path."
        )
        if library in _NOT_PUBLISHED:
            message += f" It is not published {_NOT_PUBLISHED[library]}."
        raise UserError(message) from None
