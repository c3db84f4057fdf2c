"""The wall limit: problemtools ends an interactive case as TLE after twice the time limit in wall time.

That time includes the validator's, so a program that asks many questions can pass it well within its own CPU
limit. Real wall time depends on what else this machine is doing. So we work out a case's *Kattis wall time*,
which is what it would take on a core that the program and the validator have to themselves.
"""

import math

from msgspec.structs import replace

from gissa.kattis.judgement import CaseResult, GroupResult
from gissa.programs.program import Limits
from gissa.sandbox.records import RunRecord
from gissa.views import list_names

_WALL_SECONDS_PER_CPU_SECOND = 2


def wall_limit_seconds(limits: Limits) -> int:
    return math.ceil(_WALL_SECONDS_PER_CPU_SECOND * limits.cpu_seconds)


def kattis_wall_seconds(record: RunRecord, limits: Limits) -> float:
    """The Kattis wall time of an interactive run. A slower processor slows the validator down too."""
    assert record.partner
    cpu_seconds = record.program.cpu_seconds + limits.slowdown * record.partner.cpu_seconds
    return cpu_seconds + record.program.idle_seconds + record.partner.idle_seconds


def is_over_wall_limit(case: CaseResult, limits: Limits) -> bool:
    return (case.kattis_wall_seconds or 0) > wall_limit_seconds(limits)


def _would_change_verdict(case: CaseResult, limits: Limits) -> bool:
    return case.verdict not in ("TLE", "JE") and is_over_wall_limit(case, limits)


def enforce_wall_limit(case: CaseResult, limits: Limits) -> CaseResult:
    if not _would_change_verdict(case, limits):
        return case
    message = (
        f"The program and the validator together took {case.kattis_wall_seconds:.2f} s, and the wall limit is"
        f" {wall_limit_seconds(limits)} s.\nAsk fewer questions, or watch time.monotonic() and hurry in time."
    )
    return replace(case, verdict="TLE", message=message)


def wall_limit_notes(root: GroupResult, limits: Limits) -> list[str]:
    """Warn of the cases whose verdict the wall limit would change."""
    names = [case.name for case in root.all_cases() if _would_change_verdict(case, limits)]
    if not names:
        return []
    return [
        f"Kattis may give TLE on {list_names(names, at_most=1)}: with the validator's share, a case takes up"
        f" to {root.kattis_wall_seconds:.2f} s, and problemtools allows {wall_limit_seconds(limits)} s of"
        " wall time. --wall-limit enforces that."
    ]
