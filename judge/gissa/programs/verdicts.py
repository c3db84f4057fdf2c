"""From how the processes ended to a verdict.

The precedence is Kattis's: the validator failed; it rejected first; time; memory; a crash; its own verdict.
"""

import signal
from typing import NamedTuple

from gissa.programs.diagnosis import ending, explain_failure, lacked_a_broker, stderr_of, was_refused_memory
from gissa.result import Verdict
from gissa.sandbox.records import Exit, Outcome, Spec, State, Stop

_ACCEPTED, _REJECTED = 42, 43
JUDGE_MESSAGE, TEAM_MESSAGE = "judgemessage.txt", "teammessage.txt"
_LONGEST_MESSAGE = 2000
_STOPPED_FOR: dict[Stop, Verdict] = {
    "cpu": "TLE",
    "wall": "TLE",
    "idle": "TLE",
    "memory": "MLE",
    "threads": "RTE",
    "processes": "RTE",
    "output": "OLE",
    "scratch": "OLE",
}


class Ruling(NamedTuple):
    verdict: Verdict
    message: str = ""


def of_program(result: Exit, spec: Spec, judge: State | None = None) -> Ruling | None:
    """The contestant's own failure, if any."""
    if result.status == -signal.SIGXCPU and not result.stop:
        result = result._replace(stop="cpu")
    verdict = "JE" if result.status and lacked_a_broker(result, spec) else _STOPPED_FOR.get(result.stop)
    if not verdict and result.status:
        verdict = "MLE" if was_refused_memory(result) else "RTE"
    return Ruling(verdict, explain_failure(result, spec, judge)) if verdict else None


def of_validator(result: Exit, spec: Spec, feedback: dict[str, str]) -> Ruling:
    if result.stop or result.status not in (_ACCEPTED, _REJECTED):
        expected = "" if result.stop or result.status < 0 else ", not 42 or 43"
        said = stderr_of(result) or feedback.get(JUDGE_MESSAGE, "")
        return Ruling(
            "JE", f"The validator {ending(result, spec)}{expected}.\n{said[-_LONGEST_MESSAGE:]}".strip()
        )
    if result.status == _REJECTED:
        messages = (feedback.get(name, "").strip() for name in (TEAM_MESSAGE, JUDGE_MESSAGE))
        message = "\n".join(dict.fromkeys(filter(None, messages)))[:_LONGEST_MESSAGE]
        return Ruling("WA", message or stderr_of(result)[-_LONGEST_MESSAGE:] or "The validator rejected it.")
    return Ruling("AC")


def _wore_out(outcome: Outcome, validator: Exit, seconds: float) -> bool:
    """Whether the validator ran out of time because the program kept asking, and not because it hung."""
    if not (outcome.partner_first and validator.stop in ("cpu", "idle") and validator.wall >= seconds):
        return False
    flooding = validator.stop == "idle" and outcome.program.state == "writing"
    return flooding or outcome.program_silence < validator.wall / 2


def of_interaction(outcome: Outcome, spec: Spec, partner: Spec, feedback: dict[str, str]) -> Ruling:
    assert outcome.partner
    if _wore_out(outcome, outcome.partner, partner.cpu):
        return Ruling(
            "TLE", f"The program was still asking when the validator had used its {partner.cpu:g} s."
        )
    validator = of_validator(outcome.partner, partner, feedback)
    if outcome.partner_first and validator.verdict != "AC":
        return validator
    own = of_program(outcome.program, spec, outcome.partner_state)
    # A validator that is cut off in mid-game, because we stopped the program, is not to blame for its end.
    if own and (validator.verdict != "JE" or outcome.program.stop):
        return own
    return validator
