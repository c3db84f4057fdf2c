"""Taking new content into the history, once it has stopped changing."""

import hashlib
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gissa.problem import Problem
from gissa_tools.contest.entries import Entry, LeftOut, Refusal, digests
from gissa_tools.contest.mock.handins import HandIn, survey
from gissa_tools.contest.mock.history import Attempt, History, Sighting, Slot

_GIB = 1 << 30
_LONGEST_NUMBER = 20  # digits, in a file's name
SETTLE_SECONDS = 1.0  # that a file must have been left alone
MOST_KEPT, MOST_BYTES_KEPT = 1000, 4 * _GIB  # for each student and problem
_FULL = f"No more is kept than {MOST_KEPT:,} files or {MOST_BYTES_KEPT // _GIB} GiB a problem."
_BLOCK = 512  # a copy advances by multiples of it


class _State(NamedTuple):
    stamp: str  # changes with the content, even if a copy keeps the time of modification
    modified: float
    changed: float


def _state(entry: Entry) -> _State | None:
    """None if it has gone."""
    try:
        statuses = entry.statuses()
    except FileNotFoundError:
        return None
    except OSError:
        statuses = []  # reading it will say why
    stamp = repr((entry.members, [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in statuses]))
    modified = max((status.st_mtime for status in statuses), default=0)
    return _State(stamp, modified, max((status.st_ctime for status in statuses), default=0))


def _natural(path: str) -> list[str]:
    """Sorts 2.csv before 10.csv."""
    return [part.zfill(_LONGEST_NUMBER) if part.isdecimal() else part for part in re.split(r"(\d+)", path)]


def _breaks_off(part: bytes, whole: bytes) -> bool:
    """Whether a copy stalled there. A student who adds to a file begins on a new line."""
    if not whole.startswith(part):
        return False
    between_lines = part.endswith(b"\n") or whole.startswith((b"\n", b"\r"), len(part))
    return len(part) == len(whole) or len(part) % _BLOCK == 0 or not between_lines


def _is_part(part: Mapping[str, bytes], whole: Mapping[str, bytes]) -> bool:
    return part != whole and all(name in whole and _breaks_off(part[name], whole[name]) for name in part)


class _Collection:
    """One look at the folder."""

    def __init__(self, history: History, handins: list[HandIn]) -> None:
        self._history, self.sightings, self._seen = history, history.sightings(), time.time()
        present = {handin.entry.path for handin in handins}
        gone = (sighting for path, sighting in self.sightings.items() if path not in present)
        self._moved = {(Slot(each.student, each.problem), each.content) for each in gone}
        self._full: set[Slot] = set()  # so that a flood of files is not read on every run

    def take(self, handin: HandIn, state: _State, most_bytes: int) -> None:
        (slot, entry), history = handin, self._history
        if slot in self._full:
            raise Refusal(_FULL)
        source = entry.read(most_bytes)
        if _state(entry) != state:
            raise Refusal("It is still being copied.")
        alone, sha256 = entry.members is None, digests(source)
        files = {"": next(iter(source.files.values()))} if alone else source.files
        # The ending tells the language, so a file that is given another is another program.
        identity = source.path.suffix.lower() if alone else list(files), sha256
        content = hashlib.sha256(ascii(identity).encode()).hexdigest()

        before, earlier = self.sightings.get(entry.path), history.attempts(slot)
        known = before.content == content if before else (slot, content) in self._moved
        if not known and not (earlier and earlier[-1].content == content):
            size = sum(map(len, files.values()))
            if len(earlier) >= MOST_KEPT or size + sum(each.size for each in earlier) > MOST_BYTES_KEPT:
                self._full.add(slot)
                raise Refusal(_FULL)
            replaced = next((each for each in reversed(earlier) if each.path == entry.name), None)
            if replaced and replaced.size < size and _is_part(history.files(replaced), files):
                history.amend([replaced._replace(cut_short=True)])
            attempt = Attempt(
                *slot, len(earlier) + 1, entry.name, content, sha256, size, self._seen, state.modified
            )
            history.add_attempt(attempt, files)
        history.keep_sighting(entry.path, Sighting(state.stamp, *slot, content))


def collect(folder: Path, tasks: Mapping[str, Problem[Any]], history: History) -> list[LeftOut]:
    """Reads only the files that have changed. Gives those that are no attempts."""
    with history.turn("collecting", aloud=False):
        handins, students, left_out = survey(folder, tasks)
        states = [(handin, state) for handin in handins if (state := _state(handin.entry))]
        collection, known = _Collection(history, handins), history.students()
        stamps = {path: sighting.stamp for path, sighting in collection.sightings.items()}
        fresh = [(handin, state) for handin, state in states if stamps.get(handin.entry.path) != state.stamp]
        fresh.sort(key=lambda each: (each[1].modified, _natural(each[0].entry.path)))
        if fresh:
            age = time.time() - max(state.changed for _, state in fresh)
            time.sleep(min(SETTLE_SECONDS, max(0, SETTLE_SECONDS - age)))
        with history.transaction():
            for key in students.keys() - known.keys():
                history.add_student(key, students[key])
            for handin, state in fresh:
                try:
                    collection.take(handin, state, tasks[handin.slot.problem].max_submission_bytes)
                except Refusal as refusal:
                    left_out.append(LeftOut(handin.entry.name, str(refusal)))
    return sorted(left_out)
