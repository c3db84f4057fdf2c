"""Why cases failed, and what the sandbox denied, in words."""

import re
from collections.abc import Iterator

from gissa.kattis.judgement import CaseResult, Judgement
from gissa.views import VERDICT_NAMES, Listing, Section, Text, View, list_names, pluralise

_STDERR_LINES, _MESSAGE_LINES = 12, 30
_MOST_KINDS, _LONGEST_LINE = 8, 500
_TRACEBACK_END = r'^  File (?P<place>".*", line \d+).*\n(?:  (?!File).*\n)*(?P<raised>[\w.<>]+(?::.*)?)$'
_NAMED = r"^(?:[\w.]*(?:Error|Exception|Interrupt|Iteration)\b|terminate called|thread .* panicked).*"
_EXCEPTION = re.compile(f"{_TRACEBACK_END}|{_NAMED}", re.MULTILINE)
_ESCAPED_BYTE = re.compile(r"\\udc([89a-f][0-9a-f])")  # as a traceback spells a file name in Latin-1
_PROTECTIONS = {
    "files": "other files",
    "network": "the network",
    "processes": "new processes",
    "signals": "signals",
}


def exception_of(case: CaseResult) -> tuple[str, str]:
    """The last line of stderr that names one, and where it was raised, if a traceback says."""
    found = [
        (match["raised"] or match[0], match["place"] or "") for match in _EXCEPTION.finditer(case.stderr)
    ]
    return found[-1] if found else ("", "")


def failure_kinds(report: Judgement) -> list[tuple[CaseResult, str]]:
    """One failed case of each verdict and exception, with a title that counts the others like it."""
    alike: dict[tuple[str, str, str], list[CaseResult]] = {}
    for case in report.root.all_cases():
        if case.verdict != "AC":
            exception, place = exception_of(case)
            alike.setdefault((case.verdict, exception.partition(": ")[0], place), []).append(case)
    found = []
    for cases in alike.values():
        case = max(cases, key=lambda case: bool(case.exchange))
        more = f" and {len(cases) - 1} more" if cases[1:] else ""
        found.append((case, f"{VERDICT_NAMES[case.verdict]} on {case.name}{more}"))
    return found


def _unescaped(text: str) -> str:
    return _ESCAPED_BYTE.sub(lambda byte: chr(int(byte[1], 16)), text)


def _explained(case: CaseResult) -> Iterator[View]:
    if exception := exception_of(case)[0]:
        yield Listing([exception])
    usage = f"It used {case.cpu_seconds:.2f} s of CPU in {case.wall_seconds:.2f} s of wall time."
    lines = [line[:_LONGEST_LINE] for line in case.message.splitlines()[:_MESSAGE_LINES]]
    yield Text("\n".join([*lines, usage] if case.wall_seconds else lines))
    if case.exchange:
        yield Listing(case.exchange, "Last lines (< judge, > program)")
    if case.stderr:
        yield Listing(_unescaped(case.stderr).split("\n")[-_STDERR_LINES:], "End of stderr")


def failures(report: Judgement) -> Iterator[Section]:
    if report.compile_error:
        lines = _unescaped(report.compile_error).splitlines()[:_MESSAGE_LINES]
        yield Section("It was not run", [Listing(lines)], verdict="CE")
    kinds = failure_kinds(report)
    for case, title in kinds[:_MOST_KINDS]:
        yield Section(title, list(_explained(case)), verdict=case.verdict)
    if rest := kinds[_MOST_KINDS:]:
        lines = [f"{title}. {exception_of(case)[0]}"[:_LONGEST_LINE] for case, title in rest]
        yield Section("Other failures", [Listing(lines)], verdict=rest[0][0].verdict)
    for group in report.root.walk():
        if group.message:
            lines = group.message.splitlines()[:_MESSAGE_LINES]
            title = f"The grader failed on {group.name or 'data'}" if group.size else "It was not judged"
            yield Section(title, [Listing(lines)], verdict="JE")


def team_messages(report: Judgement) -> Iterator[Section]:
    """What the validator told the contestant on accepted cases. A failure's message holds its own."""
    alike: dict[str, list[str]] = {}
    for case in report.root.all_cases():
        if case.verdict == "AC" and case.team_message:
            alike.setdefault(case.team_message, []).append(case.name)
    lines = [
        line[:_LONGEST_LINE]
        for message, names in alike.items()
        for line in f"{list_names(names, at_most=1)}: {message}".splitlines()[:_MESSAGE_LINES]
    ]
    if more := lines[_MESSAGE_LINES:]:
        lines[_MESSAGE_LINES:] = [f"... and {pluralise(len(more), 'more line')}; --json has them all."]
    if lines:
        yield Section("From the validator", [Listing(lines)])


def sandbox_line(report: Judgement) -> str:
    permitted = ("processes",) if report.allows_processes else ()
    names = [_PROTECTIONS[name] for name in report.protections if name not in permitted]
    denied = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    if report.sandboxed:
        return f"Sandbox on: it denies {denied}."
    if denied:
        return f"Partial sandbox: it denies only {denied}. Run only programs that you trust."
    return "No sandbox: the limits apply, but the program can do all that you can. Run only your own."
