"""What must be alike on the coach's machine and on a worker, and how their speeds compare.

Both machines describe themselves with the same functions. A description maps a name to a version.
"""

import json
import math
import os
import platform
import re
import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import gissa
from gissa.errors import MachineFault
from gissa.fingerprints import content_fingerprint, fingerprint_of
from gissa.programs.building import THREAD_VARIABLES
from gissa.programs.languages import Language, UnknownLanguage, detect_language, find_tool
from gissa.submission import Submission

Versions = Mapping[str, str]

_MISSING = "missing"
_DIGEST_CHARS = 8
_MAX_DIFFERENCES_NAMED = 5
_TOOL_TIMEOUT_SECONDS = 60
_VERSION_NUMBER = re.compile(r"\d+(\.\d+)+")
_SAME_SPEED = 1.1  # Measurements differ by this factor even between equal machines.
# It prints the CPU time of a loop in Python and of some arithmetic in numpy, each at its best of several.
_SPEED_PROBE = """
import json, time, timeit, numpy
def interpret():
    counts = {}
    for number in range(100_000):
        counts[number * 7919 % 10007] = str(number)
matrix = numpy.random.default_rng(0).random((300, 300))
def calculate():
    for _ in range(4):
        numpy.sort(numpy.exp(matrix @ matrix / 300))
print(flush=True)
input()
best = lambda work: min(timeit.repeat(work, timer=time.process_time, number=1, repeat=12))
print(json.dumps([best(interpret), best(calculate)]))
"""


@cache
def describe_installation() -> Versions:
    """The digest tells apart two checkouts that have the same version number."""
    code = fingerprint_of(*(content_fingerprint(Path(file).parent) for file in (gissa.__file__, __file__)))
    return {
        "gissa": f"{version('gissa')} with code {code[:_DIGEST_CHARS]}",
        "Python": platform.python_version(),
        "dask": version("dask"),
        "distributed": version("distributed"),
    }


def language_of_program(program: Submission) -> Language | None:
    """Return None for what is in no language, such as a file of answers."""
    try:
        return detect_language(program.path, program.files)
    except UnknownLanguage:
        return None


@cache
def describe_language(language: Language | None) -> Versions:
    if not language:
        return {}
    commands = fingerprint_of(language.compile, language.check, language.run)
    versions = {f"the entry {language.code} of the language table": commands[:_DIGEST_CHARS]}
    for template in filter(None, (language.compile, language.run)):
        try:
            tool = find_tool(template, language)
        except UnknownLanguage:
            continue
        if tool:
            command = [tool, "-version" if language.runs_a_class else "--version"]
            printed = subprocess.run(command, input=b"", capture_output=True, timeout=_TOOL_TIMEOUT_SECONDS)
            number = _VERSION_NUMBER.search((printed.stdout + printed.stderr).decode(errors="replace"))
            versions[Path(tool).name] = number[0] if number else "of an unknown version"
    return versions


def name_differences(worker: Versions, coach: Versions) -> str:
    """Return a sentence, or nothing if the two are alike."""
    differences = [
        f"{name} is {worker.get(name, _MISSING)} on the worker and {coach.get(name, _MISSING)} at the coach"
        for name in {**coach, **worker}
        if worker.get(name) != coach.get(name)
    ]
    if len(differences) > _MAX_DIFFERENCES_NAMED:
        differences[_MAX_DIFFERENCES_NAMED:] = [f"{len(differences) - _MAX_DIFFERENCES_NAMED} more differ"]
    return "; ".join(differences) + "." if differences else ""


def time_probes(slots: int) -> list[float]:
    """Return the CPU seconds of each probe. One runs in every slot at once, since busy cores are slower."""
    env = os.environ | dict.fromkeys(THREAD_VARIABLES, "1")
    command = [sys.executable, "-P", "-c", _SPEED_PROBE]
    with ExitStack() as running:
        probes = [
            running.enter_context(
                subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
            for _ in range(slots)
        ]
        for probe in probes:  # They start together, once all have imported numpy.
            assert probe.stdout
            probe.stdout.readline()
        for probe in probes:
            assert probe.stdin
            os.write(probe.stdin.fileno(), b"\n")
        outputs = [probe.communicate()[0] for probe in probes]
    if not all(outputs):
        raise MachineFault("the speed of this machine could not be measured.")
    return [statistics.median(seconds) for seconds in zip(*map(json.loads, outputs), strict=True)]


class Speed(NamedTuple):
    """How many times as fast as the coach's machine a worker is."""

    usual: float
    lowest: float  # At the kind of work that suits the worker least.


def compare_speed(worker_seconds: Sequence[float], coach_seconds: Sequence[float]) -> Speed:
    ratios = [coach / worker for worker, coach in zip(worker_seconds, coach_seconds, strict=True)]
    usual = statistics.geometric_mean(ratios)
    is_alike = abs(math.log(usual)) < math.log(_SAME_SPEED)
    return Speed(1.0 if is_alike else usual, min(ratios))
