"""Running one program on one test case."""

import shutil
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from gissa.files import MIB
from gissa.kattis import verdicts
from gissa.kattis.format.testdata import Case
from gissa.kattis.judgement import CaseResult
from gissa.kattis.validation import Desk, Validators
from gissa.programs.diagnosis import ExplainedVerdict, find_failure
from gissa.programs.program import Limits, Program
from gissa.sandbox.records import ProcessSpec, RunRecord, RunRequest

_NEXT_PASS = "nextpass.in"
_BETWEEN_PASSES = b"---\n"  # in a transcript


class Watch(NamedTuple):
    """What to observe of a run, beyond its result."""

    patience: float = 0  # seconds of CPU after which to stop it, if that is later than the limit
    tap: bool = False  # see its last lines
    transcript: Path | None = None
    feedback: Path | None = None  # receives a copy of the feedback folder


class Runner(Protocol):
    """A submission that is ready for cases. Threads may share it."""

    def run(self, case: Case, limits: Limits, watch: Watch) -> CaseResult:
        """Not yet scored."""


def case_result(case: Case, ruling: ExplainedVerdict, desk: Desk, watch: Watch) -> CaseResult:
    """As if nothing had run."""
    if watch.feedback:
        shutil.copytree(desk.feedback_folder, watch.feedback, dirs_exist_ok=True)
    return CaseResult(
        name=case.name,
        verdict=ruling.verdict,
        score=None,
        cpu_seconds=0,
        wall_seconds=0,
        memory_bytes=0,
        message=ruling.message,
        feedback=desk.feedback(),
    )


def _files_in(folder: Path) -> set[tuple[Path, int, int]]:
    statuses = ((path, path.stat()) for path in folder.rglob("*") if not path.is_symlink() and path.is_file())
    return {(path, status.st_size, status.st_mtime_ns) for path, status in statuses}


class _Pass(NamedTuple):
    spec: ProcessSpec
    outcome: RunRecord
    ruling: ExplainedVerdict


class ProgramRunner:
    def __init__(self, program: Program, language: str, validators: Validators) -> None:
        self._program, self._language, self._validators = program, language, validators
        self._metadata = validators.package.metadata

    def run(self, case: Case, limits: Limits, watch: Watch) -> CaseResult:
        program = self._program
        shown = program.folder if case.validators and self._metadata.validator_sees_submission else None
        with self._validators.launchers.lease() as launcher, launcher.workspace() as folder:
            desk = Desk(launcher, folder, shown)
            if case.is_static:
                ruling = self._validators.check_source(case, self._language, program.entry_point, desk)
                return case_result(case, ruling, desk, watch)
            passes, ruling = self._run_passes(case, limits, watch, desk)
            result = case_result(case, ruling, desk, watch)
        exits = [each.outcome.program for each in passes]  # the limits hold for each pass alone
        return replace(
            result,
            cpu_seconds=round(max(each.cpu_seconds for each in exits), 4),
            wall_seconds=round(max(each.wall_seconds for each in exits), 4),
            memory_bytes=max(each.memory_bytes for each in exits),
            stderr=program.readable_stderr(exits[-1], passes[-1].spec),
            exchange=tuple(line.decode(errors="replace") for line in passes[-1].outcome.exchange),
        )

    def _run_passes(
        self, case: Case, limits: Limits, watch: Watch, desk: Desk
    ) -> tuple[list[_Pass], ExplainedVerdict]:
        passes: list[_Pass] = []
        most, next_input = self._metadata.limits.validation_passes, desk.feedback_folder / _NEXT_PASS
        for number in range(1, most + 1):
            # A new working folder each time, so that a pass can leave nothing for the next.
            (folder := desk.folder / f"pass{number}").mkdir()
            passes.append(self._run_pass(case, limits, watch, desk, folder))
            ruling = passes[-1].ruling
            if watch.transcript and self._metadata.interactive:
                _add_to_transcript(watch.transcript, folder / "transcript", first=number == 1)
            if not self._metadata.multi_pass:
                return passes, ruling
            if ruling.verdict == "WA" and next_input.exists():
                return passes, ExplainedVerdict(
                    "JE", f"The validator rejected the output, but wrote {_NEXT_PASS}."
                )
            if ruling.verdict != "AC":
                return passes, ruling._replace(message=f"Pass {number}: {ruling.message}")
            if not next_input.exists():
                return passes, ruling
            case = replace(case, input=next_input.rename(folder / _NEXT_PASS))
        return passes, ExplainedVerdict(
            "JE", f"The validator asked for more than `validation_passes`, {most}."
        )

    def _run_pass(self, case: Case, limits: Limits, watch: Watch, desk: Desk, folder: Path) -> _Pass:
        spec = self._program.prepare_run(folder / "scratch", limits, case.args, case.files)
        spec = spec._replace(cpu_seconds=max(spec.cpu_seconds, watch.patience))
        counting_files = self._metadata.output_limit_covers_all and (
            not spec.jail or spec.jail.may_write_files
        )
        given = _files_in(Path(spec.cwd)) if counting_files else None
        if self._metadata.interactive:
            (partner,) = self._validators.specs(case, desk)
            transcript = str(folder / "transcript") if watch.transcript else None
            tap = watch.tap or bool(transcript)
            outcome = desk.launcher.run(
                RunRequest(
                    program=spec,
                    partner=partner,
                    partner_success_status=verdicts.ACCEPTED_STATUS,
                    partner_ends_input=self._metadata.validator_ends_input,
                    record_exchange=tap,
                    transcript=transcript,
                )
            )
            ruling = verdicts.interaction_verdict(outcome, spec, partner, desk.feedback())
            excess = self._excess_output(outcome, spec, given) if ruling.verdict == "AC" else None
            return _Pass(spec, outcome, excess or ruling)
        # A copy, since the path of stdin would give away the case's name and where its answer lies.
        stdin, stdout = shutil.copyfile(case.input, folder / "input"), folder / "output"
        spec = spec._replace(stdin=str(stdin), stdout=str(stdout))
        outcome = desk.launcher.run(RunRequest(spec))
        failure = find_failure(outcome.program, spec) or self._excess_output(outcome, spec, given)
        return _Pass(spec, outcome, failure or self._validators.check_output(case, stdout, desk))

    def _excess_output(
        self, outcome: RunRecord, spec: ProcessSpec, given: set[tuple[Path, int, int]] | None
    ) -> ExplainedVerdict | None:
        """`given` is what its working folder held at first, if it may write there."""
        if not self._metadata.output_limit_covers_all:
            return None
        written = outcome.program.stderr_bytes + (Path(spec.stdout).stat().st_size if spec.stdout else 0)
        if given is not None:
            written += sum(size for _, size, _ in _files_in(Path(spec.cwd)) - given)
        message = f"The program wrote more than {spec.output_bytes / MIB:g} MiB, counting stderr and files."
        return ExplainedVerdict("OLE", message) if written > spec.output_bytes else None


def _add_to_transcript(transcript: Path, part: Path, first: bool) -> None:
    transcript.parent.mkdir(parents=True, exist_ok=True)
    with transcript.open("wb" if first else "ab") as whole, part.open("rb") as file:
        whole.write(b"" if first else _BETWEEN_PASSES)
        shutil.copyfileobj(file, whole)
