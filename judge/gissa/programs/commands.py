"""Filling in the commands of the language table for one program."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cache

from gissa.programs.languages import PLACEHOLDER, Language, UnknownLanguage

BINARY = "gissa-program"
MEMORY, HEAP = "{memory}", "{heap}"  # These stay in a command until a run's memory limit is known.
_JVM_MIB = 48  # A JVM needs about 40 MiB outside its heap, for its own code, classes and compiler.
_COLLECTOR_SHARE = 1 / 32  # The garbage collector's tables grow with the heap.


@cache
def _printed_path(command: str) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        printed = subprocess.check_output(
            shlex.split(command), stderr=subprocess.DEVNULL, cwd="/", timeout=60
        )
        return shutil.which(os.fsdecode(printed.strip()))
    return None


def tool_of(template: str, language: Language) -> str | None:
    """The installed program that a command starts with, unless it starts with a placeholder."""
    name = shlex.split(template)[0]
    if PLACEHOLDER.search(name):
        return None
    if not (found := shutil.which(name)):
        raise UnknownLanguage(f"{language.name} needs {name}, which is not on the PATH; install it.")
    behind_proxy = language.which and template == language.compile and _printed_path(language.which)
    return os.path.abspath(behind_proxy or found)


def fill(
    template: str, language: Language, folder: str, sources: list[str], values: Mapping[str, str]
) -> tuple[str, ...]:
    """`values` holds python, main and class. Paths start with `folder`, so none acts as an option."""
    files = [f"{folder}/{name}" for name in sources]
    values = {
        **values,
        "main": f"{folder}/{values['main']}",
        "files": " ".join(files),
        "binary": f"{folder}/{BINARY}",
        "folder": folder,
        "memory": MEMORY,
        "heap": HEAP,
    }
    argv: list[str] = []
    for word in shlex.split(template):
        argv += files if word == "{files}" else [PLACEHOLDER.sub(lambda match: values[match[1]], word)]
    return (tool_of(template, language) or argv[0], *argv[1:])


def fill_memory(argv: tuple[str, ...], limit_mib: int) -> tuple[str, ...]:
    """Fill in the memory limit, and the largest heap with which a JVM stays under that limit.

    A JVM lets garbage fill its heap before it collects any, so a heap as large as the limit would give MLE
    to a program that keeps little alive. Under a very small limit the heap still gets half.
    """
    heap_mib = max(limit_mib - _JVM_MIB - int(limit_mib * _COLLECTOR_SHARE), limit_mib // 2)
    return tuple(word.replace(MEMORY, str(limit_mib)).replace(HEAP, str(heap_mib)) for word in argv)
