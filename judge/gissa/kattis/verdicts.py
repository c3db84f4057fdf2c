"""The verdict on a case, from how its validator ended.

A validator accepts by exiting with status 42, and rejects with 43. Anything else is a judge error. In an
interactive run both processes can fail, and we follow Kattis's order of precedence: the validator failed; the
validator rejected before the program ended; time; memory; a crash; and last the validator's own verdict.
"""

from gissa.programs.diagnosis import ExplainedVerdict, describe_ending, find_failure, stderr_text
from gissa.sandbox.records import ProcessExit, ProcessSpec, RunRecord

ACCEPTED_STATUS = 42
REJECTED_STATUS = 43
# A validator explains itself in these files of its feedback folder.
JUDGE_MESSAGE = "judgemessage.txt"
TEAM_MESSAGE = "teammessage.txt"

_MAX_MESSAGE_LENGTH = 2000


def validator_verdict(ended: ProcessExit, spec: ProcessSpec, feedback: dict[str, str]) -> ExplainedVerdict:
    """Return what a validator decided. `feedback` holds the text of each file in its feedback folder."""
    if ended.stop_reason or ended.status not in (ACCEPTED_STATUS, REJECTED_STATUS):
        sentence = f"The validator {describe_ending(ended, spec)}"
        if not ended.stop_reason and ended.status >= 0:
            sentence += f", not {ACCEPTED_STATUS} or {REJECTED_STATUS}"
        details = stderr_text(ended) or feedback.get(JUDGE_MESSAGE, "")
        return ExplainedVerdict("JE", f"{sentence}.\n{details[-_MAX_MESSAGE_LENGTH:]}".strip())
    if ended.status == REJECTED_STATUS:
        return ExplainedVerdict("WA", _rejection_message(ended, feedback))
    return ExplainedVerdict("AC")


def _rejection_message(ended: ProcessExit, feedback: dict[str, str]) -> str:
    messages: list[str] = []
    for name in (TEAM_MESSAGE, JUDGE_MESSAGE):
        message = feedback.get(name, "").strip()
        if message and message not in messages:
            messages.append(message)
    if messages:
        return "\n".join(messages)[:_MAX_MESSAGE_LENGTH]
    return stderr_text(ended)[-_MAX_MESSAGE_LENGTH:] or "The validator rejected it."


def interaction_verdict(
    record: RunRecord, program_spec: ProcessSpec, validator_spec: ProcessSpec, feedback: dict[str, str]
) -> ExplainedVerdict:
    """Return the verdict on a run in which the program talked to a validator."""
    assert record.partner
    seconds = validator_spec.cpu_seconds
    if _program_exhausted_validator(record, record.partner, seconds):
        return ExplainedVerdict(
            "TLE", f"The program was still asking when the validator had used its {seconds:g} s."
        )
    decision = validator_verdict(record.partner, validator_spec, feedback)
    if record.partner_ended_first and decision.verdict != "AC":
        return decision
    failure = find_failure(record.program, program_spec, record.partner_state)
    # If we stopped the program in the middle of the conversation, the validator is not to blame for failing.
    if failure and (decision.verdict != "JE" or record.program.stop_reason):
        return failure
    return decision


def _program_exhausted_validator(record: RunRecord, validator: ProcessExit, limit_seconds: float) -> bool:
    """True if the validator ran out of time because the program kept asking, and not because it hung."""
    ran_out_of_time = validator.stop_reason in ("cpu", "idle") and validator.wall_seconds >= limit_seconds
    if not (record.partner_ended_first and ran_out_of_time):
        return False
    was_flooded = validator.stop_reason == "idle" and record.program.state == "writing"
    program_ran_lately = record.program_silent_seconds < validator.wall_seconds / 2
    return was_flooded or program_ran_lately
