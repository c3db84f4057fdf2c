"""Whose each file in the contest's folder is, and which problem it is meant for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gissa.files import display_name
from gissa.problem import Problem
from gissa_tools.contest.entries import Entry, LeftOut, as_program, find_entries
from gissa_tools.contest.mock.history import Slot
from gissa_tools.contest.mock.rules import RULES_FILE, key_of
from gissa_tools.contest.results import PAGE

# What browsers, editors and sync clients call a file until it is whole, and editors' backups.
_TEMPORARY = re.compile(r"(\.(tmp|temp|part|partial|filepart|crdownload|download|crswap|!sync)|~)(/|$)", re.I)
# Dropbox's and Nextcloud's `(… conflicted copy …)`, in languages where it sounds alike, and Syncthing's.
_CONFLICT = re.compile(r"\([^/]*[ck]onfli[^/]*\)|\.sync-conflict-|_conflict-\d", re.I)
_NAME_AND_ENDING = re.compile(r"(?P<name>[^.]+)\.\w+(\.gz|\.zip)?", re.I)


class HandIn(NamedTuple):
    slot: Slot
    entry: Entry


class Survey(NamedTuple):
    handins: list[HandIn]
    students: dict[str, str]  # their names, by key
    left_out: list[LeftOut]


def _of_student(folder: Entry, tasks: Mapping[str, Problem[Any]]) -> Iterator[HandIn | LeftOut]:
    student = key_of(folder.name)
    programs: dict[tuple[str, str], list[str]] = defaultdict(list)  # members, by problem and folder
    for member in folder.members or ():
        entry, (first, *below) = Entry(folder.root, f"{folder.path}/{member}"), member.split("/", 2)
        named = _NAME_AND_ENDING.fullmatch(first)
        problem = key_of(display_name(first if below else named["name"] if named else ""))
        if _TEMPORARY.search(member):
            continue
        if _CONFLICT.search(entry.path):
            yield LeftOut(entry.name, "It is a sync client's copy of a conflict.")
        elif not (task := tasks.get(problem)):
            yield LeftOut(entry.name, "It is not named after a problem.")
        elif len(below) == 2 and task.takes_folders:
            programs[problem, f"{folder.path}/{first}/{below[0]}"].append(below[1])
        elif task.accepts_file(member.rpartition("/")[2]):
            yield HandIn(Slot(student, problem), entry)
        else:
            yield LeftOut(entry.name, "The problem takes no such file.")
    for (problem, path), members in programs.items():
        yield HandIn(Slot(student, problem), as_program(Entry(folder.root, path, tuple(members))))


def survey(folder: Path, tasks: Mapping[str, Problem[Any]]) -> Survey:
    """`tasks` are by their problem's key."""
    found = Survey([], {}, [])
    for entry in find_entries(folder):
        if entry.fault:
            found.left_out.append(LeftOut(entry.name, entry.fault))
        elif entry.members is None:
            if entry.path not in (RULES_FILE, PAGE) and not _TEMPORARY.search(entry.path):
                found.left_out.append(LeftOut(entry.name, "It is not in a student's folder."))
        else:
            for item in _of_student(entry, tasks):
                if isinstance(item, LeftOut):
                    found.left_out.append(item)
                    continue
                found.handins.append(item)
                found.students.setdefault(item.slot.student, unicodedata.normalize("NFC", entry.name))
    return found
