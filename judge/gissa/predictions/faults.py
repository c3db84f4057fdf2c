"""Why a submission gets no score."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct

from gissa.errors import UserError
from gissa.predictions.cells import quote

FaultKind = Literal[
    "file", "numbering", "cells", "empty", "class", "number", "unknown", "duplicate", "missing", "scorer"
]


class Fault(Struct, frozen=True, gc=False):
    kind: FaultKind
    line: int | None
    message: str
    cell: str | None = None  # the one at fault; apart from the message, so that a million faults share one

    @property
    def position(self) -> float:
        """What concerns the whole file comes first, and missing ids last."""
        return math.inf if self.kind == "missing" else self.line or 0

    def __str__(self) -> str:
        found = self.message if self.cell is None else f"{self.message} {quote(self.cell)}"
        return f"line {self.line}: {found}" if self.line else found


class InvalidSubmission(Exception):
    """The submission's own fault, so no `UserError`."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = faults


@contextmanager
def as_fault() -> Iterator[None]:
    """What is a mistake in the user's own file is a fault in a submission."""
    try:
        yield
    except UserError as error:
        raise InvalidSubmission([Fault("file", None, str(error))]) from None
