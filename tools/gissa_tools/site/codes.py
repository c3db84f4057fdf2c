"""The secret codes that stand in for accounts. Each student has one, as do the coach and the projector."""

import hashlib
import re
import secrets
import threading
import time
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from gissa_tools.contest.history import History

Role = Literal["student", "coach", "projector"]

# This is Crockford's alphabet, in which no two characters look alike. Sixteen of them make 80 bits.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOKALIKES = str.maketrans("OIL", "011")
_GROUPS = 4
_CHARS_IN_GROUP = 4
_WRONG_CODES_PER_MINUTE = 20


class Visitor(NamedTuple):
    """Whom a code belongs to."""

    role: Role
    student: str = ""  # The student's key.


COACH = Visitor("coach")
PROJECTOR = Visitor("projector")


def digest_of_code(code: str) -> str:
    """Return a digest that is the same however the code is typed.

    Codes are looked up by their digests, so the time that this takes says nothing about any right code.
    """
    characters = re.sub(r"[\W_]", "", code.upper()).translate(_LOOKALIKES)
    return hashlib.sha256(characters.encode()).hexdigest()


def _draw_code() -> str:
    groups = ["".join(secrets.choice(_ALPHABET) for _ in range(_CHARS_IN_GROUP)) for _ in range(_GROUPS)]
    return "-".join(groups)


class Codes:
    """The codes in a history. Any thread may use them."""

    def __init__(self, history: History) -> None:
        self._lock = threading.Lock()
        self._load(history)

    def _load(self, history: History) -> None:
        rows = history.query("SELECT role, student, code FROM codes")
        self.by_holder = {Visitor(role, student): str(code) for role, student, code in rows}
        self._holders = {digest_of_code(code): holder for holder, code in self.by_holder.items()}

    def holder_of(self, digest: str) -> Visitor | None:
        return self._holders.get(digest)

    def renew(self, history: History, holders: Iterable[Visitor]) -> None:
        """Give each a new code. Whoever has signed in with an old one is signed out.

        Call this outside a transaction: another thread may hold the lock while it waits for the history.
        """
        with self._lock:
            with history.transaction():
                for holder in holders:
                    history.query("REPLACE INTO codes VALUES (?, ?, ?)", *holder, _draw_code())
            self._load(history)

    def draw_missing(self, history: History, students: Iterable[str]) -> None:
        holders = [COACH, PROJECTOR, *(Visitor("student", student) for student in students)]
        if missing := [holder for holder in holders if holder not in self.by_holder]:
            self.renew(history, missing)


class WrongCodes:
    """Counts the wrong codes that have come from each address during this minute.

    A right code is never held back, since a whole classroom may share one address.
    """

    def __init__(self) -> None:
        self._minute = 0
        self._counts: Counter[str] = Counter()

    def add(self, address: str) -> bool:
        """Count one, and return True if there have been too many."""
        minute = int(time.monotonic() // 60)
        if minute != self._minute:
            self._minute = minute
            self._counts = Counter()
        self._counts[address] += 1
        return self._counts[address] > _WRONG_CODES_PER_MINUTE
