"""How one case gets its verdict. Start at `CaseRunner.run`, and read downwards.

The program runs on the case's input, and a validator then checks its output. In an interactive problem the
two run at once and talk to each other. In a multi-pass problem the validator may ask for further runs, called
passes, on input that it writes. A validator explains itself with files in a feedback folder.

A validator accepts by exiting with status 42, and rejects with 43. Anything else is a judge error.

Three later steps can still change the verdict. `schedule.CaseRun.result_under` gives TLE to a run that was
allowed past the time limit, `wall_limit.enforce_wall_limit` gives TLE under --wall-limit, and
`judgement.score_case` gives JE if the validator's score breaks the rules.
"""

import re
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, cast

from msgspec import Struct
from msgspec.structs import replace

from gissa.files import KIB, MIB
from gissa.kattis.format import default_validator
from gissa.kattis.format.package import Package
from gissa.kattis.format.testdata import Case, ScoredVerdict, to_format_verdict
from gissa.kattis.judgement import MULTIPLIER_FILE, SCORE_FILE, CaseResult, ScoringError
from gissa.kattis.submission import Answers
from gissa.kattis.wall_limit import kattis_wall_seconds
from gissa.programs.diagnosis import ExplainedVerdict, describe_ending, find_failure, stderr_text
from gissa.programs.program import Limits, Program
from gissa.result import Verdict
from gissa.sandbox.pool import Launcher, LauncherPool
from gissa.sandbox.records import ProcessExit, ProcessSpec, RunRecord, RunRequest

JUDGE_MESSAGE = "judgemessage.txt"
TEAM_MESSAGE = "teammessage.txt"
_NEXT_PASS = "nextpass.in"
_STANDARD_FEEDBACK = (SCORE_FILE, MULTIPLIER_FILE, JUDGE_MESSAGE, TEAM_MESSAGE)
_ACCEPTED_STATUS = 42
_REJECTED_STATUS = 43
_MAX_FEEDBACK_BYTES = 256 * KIB
_MAX_FEEDBACK_FILES = 32
_MAX_MESSAGE_CHARS = 2000
_VERDICT_AND_SCORE = r"\s*(AC|WA|TLE|MLE|OLE|RTE|JE)\s+([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*"


class CaseWorkspace(Struct, frozen=True):
    """The launcher and the folders of one case, which last through all of its passes."""

    launcher: Launcher
    folder: Path
    feedback_folder: Path
    validator_folder: Path  # The validator's working folder.

    def read_feedback(self) -> dict[str, str]:
        """Read each small file that does not end in .bin, and the start of each that the format names."""
        paths = sorted(
            self.feedback_folder.iterdir(),
            key=lambda path: (path.name not in _STANDARD_FEEDBACK, path.suffix != ".txt"),
        )
        feedback = {}
        for path in paths[:_MAX_FEEDBACK_FILES]:
            if path.suffix == ".bin" or not path.is_file():
                continue
            if path.stat().st_size <= _MAX_FEEDBACK_BYTES or path.name in _STANDARD_FEEDBACK:
                with path.open("rb") as file:
                    feedback[path.name] = file.read(_MAX_FEEDBACK_BYTES).decode(errors="replace")
        return feedback


class _FileVersion(NamedTuple):
    """A file as it was at one moment. Writing to the file gives another version."""

    path: Path
    size_bytes: int
    modified_ns: int


class _Pass(Struct, frozen=True):
    """One run of the program on a case. Only a multi-pass problem has more than one."""

    spec: ProcessSpec
    record: RunRecord
    decision: ExplainedVerdict


class CaseRunner(Struct, frozen=True):
    """Runs one built submission on one case at a time. Threads may share it."""

    validators: "Validators"
    built: Program | Answers
    language_code: str
    transcripts: Path | None = None  # Receives all that was said in each interactive case.
    feedback_copies: Path | None = None  # Receives a copy of each case's feedback folder.
    records_exchange: bool = False  # True to keep the last lines that were said, which slows a run down.
    enforces_wall_limit: bool = False

    def run(self, case: Case, limits: Limits, stop_seconds: float = 0) -> CaseResult:
        """Return the case's verdict and usage, but no score yet.

        The program is stopped at the time limit or after `stop_seconds` of CPU, whichever is later.
        """
        program = self.built if isinstance(self.built, Program) else None
        source_folder = None
        if program and case.validators and self.validators.package.metadata.validator_sees_submission:
            source_folder = program.folder
        passes: list[_Pass] = []
        with self.validators.workspace(source_folder) as workspace:
            if isinstance(self.built, Answers):
                decision = self._check_answer(self.built, case, workspace)
            elif case.is_static:
                entry_point = self.built.entry_point
                decision = self.validators.check_source(case, self.language_code, entry_point, workspace)
            else:
                passes = self._run_passes(self.built, case, limits, stop_seconds, workspace)
                decision = self._verdict_of_passes(passes, workspace)
            feedback = workspace.read_feedback()
            if self.feedback_copies:
                copy = self.feedback_copies / case.name
                shutil.copytree(workspace.feedback_folder, copy, dirs_exist_ok=True)

        # The limits hold for each pass alone, so the usage of a case is that of its worst pass.
        exits = [one_pass.record.program for one_pass in passes]
        result = CaseResult(
            name=case.name,
            verdict=decision.verdict,
            score=None,
            cpu_seconds=round(max((ended.cpu_seconds for ended in exits), default=0), 4),
            wall_seconds=round(max((ended.wall_seconds for ended in exits), default=0), 4),
            memory_bytes=max((ended.memory_bytes for ended in exits), default=0),
            message=decision.message,
            feedback=feedback,
        )
        if not (program and passes):
            return result
        if self.validators.package.metadata.interactive:
            longest = max(kattis_wall_seconds(one_pass.record, limits) for one_pass in passes)
            result = replace(result, kattis_wall_seconds=round(longest, 4))
        last = passes[-1]
        return replace(
            result,
            stderr=program.readable_stderr(last.record.program, last.spec),
            exchange=tuple(line.decode(errors="replace") for line in last.record.exchange),
        )

    def _check_answer(self, answers: Answers, case: Case, workspace: CaseWorkspace) -> ExplainedVerdict:
        if case.input not in answers.by_input:
            return ExplainedVerdict("WA", f"No file answers it; name one {case.name}.ans.")
        output = workspace.folder / "output"
        output.write_bytes(answers.by_input[case.input])
        return self.validators.check_output(case, output, workspace)

    def _run_passes(
        self, program: Program, case: Case, limits: Limits, stop_seconds: float, workspace: CaseWorkspace
    ) -> list[_Pass]:
        """Run the program once, and again for as long as a multi-pass validator accepts and writes input."""
        metadata = self.validators.package.metadata
        next_input = workspace.feedback_folder / _NEXT_PASS
        passes: list[_Pass] = []
        while True:
            # Each pass gets a new folder, so that it can leave nothing for the next.
            folder = workspace.folder / f"pass{len(passes) + 1}"
            folder.mkdir()
            spec = program.prepare_run(folder / "scratch", limits, case.args, case.files)
            spec = spec._replace(cpu_seconds=max(spec.cpu_seconds, stop_seconds))
            if metadata.interactive:
                passes.append(self._run_interactive(spec, case, workspace, folder))
                if self.transcripts:
                    transcript = self.transcripts / f"{case.name}.interaction"
                    _add_to_transcript(transcript, folder / "transcript", is_first=len(passes) == 1)
            else:
                passes.append(self._run_batch(spec, case, workspace, folder))
            wants_another = (
                metadata.multi_pass and passes[-1].decision.verdict == "AC" and next_input.exists()
            )
            if not wants_another or len(passes) == metadata.limits.validation_passes:
                return passes
            case = replace(case, input=next_input.rename(folder / _NEXT_PASS))

    def _run_batch(self, spec: ProcessSpec, case: Case, workspace: CaseWorkspace, folder: Path) -> _Pass:
        files_before = self._files_counted_as_output(spec)
        # The program reads a copy, since the path of stdin would give away where the answer lies.
        stdin = shutil.copyfile(case.input, folder / "input")
        stdout = folder / "output"
        spec = spec._replace(stdin=str(stdin), stdout=str(stdout))
        record = workspace.launcher.run(RunRequest(spec))
        failure = find_failure(record.program, spec) or self._find_excess_output(record, spec, files_before)
        return _Pass(spec, record, failure or self.validators.check_output(case, stdout, workspace))

    def _run_interactive(
        self, spec: ProcessSpec, case: Case, workspace: CaseWorkspace, folder: Path
    ) -> _Pass:
        files_before = self._files_counted_as_output(spec)
        (validator,) = self.validators.output_validator_specs(case, workspace)
        request = RunRequest(
            program=spec,
            partner=validator,
            partner_success_status=_ACCEPTED_STATUS,
            partner_ends_input=self.validators.package.metadata.validator_ends_input,
            record_exchange=self.records_exchange or bool(self.transcripts),
            transcript=str(folder / "transcript") if self.transcripts else None,
        )
        record = workspace.launcher.run(request)
        decision = _interaction_verdict(record, spec, validator, workspace.read_feedback())
        if decision.verdict == "AC":
            decision = self._find_excess_output(record, spec, files_before) or decision
        return _Pass(spec, record, decision)

    def _verdict_of_passes(self, passes: list[_Pass], workspace: CaseWorkspace) -> ExplainedVerdict:
        decision = passes[-1].decision
        if not self.validators.package.metadata.multi_pass:
            return decision
        has_next_input = (workspace.feedback_folder / _NEXT_PASS).exists()
        if decision.verdict == "WA" and has_next_input:
            return ExplainedVerdict("JE", f"The validator rejected the output, but wrote {_NEXT_PASS}.")
        if decision.verdict != "AC":
            return decision._replace(message=f"Pass {len(passes)}: {decision.message}")
        if has_next_input:
            return ExplainedVerdict(
                "JE", f"The validator asked for more than `validation_passes`, {len(passes)}."
            )
        return decision

    def _files_counted_as_output(self, spec: ProcessSpec) -> set[_FileVersion]:
        """The files in the program's folder, or none if what it writes there does not count as output."""
        may_write = not spec.jail or spec.jail.may_write_files
        if not (may_write and self.validators.package.metadata.output_limit_covers_all):
            return set()
        files = set()
        for path in Path(spec.cwd).rglob("*"):
            if not path.is_symlink() and path.is_file():
                status = path.stat()
                files.add(_FileVersion(path, status.st_size, status.st_mtime_ns))
        return files

    def _find_excess_output(
        self, record: RunRecord, spec: ProcessSpec, files_before: set[_FileVersion]
    ) -> ExplainedVerdict | None:
        """The sandbox limits stdout alone, but a package may count stderr and new files too."""
        if not self.validators.package.metadata.output_limit_covers_all:
            return None
        written = record.program.stderr_bytes
        if spec.stdout:
            written += Path(spec.stdout).stat().st_size
        written += sum(file.size_bytes for file in self._files_counted_as_output(spec) - files_before)
        if written <= spec.output_bytes:
            return None
        return ExplainedVerdict(
            "OLE", f"The program wrote more than {spec.output_bytes / MIB:g} MiB, counting stderr and files."
        )


def _add_to_transcript(transcript: Path, part: Path, is_first: bool) -> None:
    transcript.parent.mkdir(parents=True, exist_ok=True)
    with transcript.open("wb" if is_first else "ab") as whole, part.open("rb") as file:
        if not is_first:
            whole.write(b"---\n")
        shutil.copyfileobj(file, whole)


class Validators(Struct, frozen=True):
    """Runs the package's own programs, which are its validators and its grader. Threads may share it."""

    package: Package
    flags: tuple[str, ...]  # An output validator gets these after the package's own arguments.
    builds: dict[Path, Future[Program]]
    launchers: LauncherPool

    @contextmanager
    def workspace(self, source_folder: Path | None = None) -> Iterator[CaseWorkspace]:
        """Set up the folders of one case. The validator works in a copy of `source_folder`, if there is one.

        Links would not do: `grep -r` and `find -type f` pass over them, and a validator that wrote to one
        would change the cached program.
        """
        with self.launchers.lease() as launcher, launcher.workspace() as folder:
            (folder / "feedback").mkdir()
            validator_folder = folder
            if source_folder:
                validator_folder = folder / "submission"
                shutil.copytree(source_folder, validator_folder, copy_function=shutil.copy)
            yield CaseWorkspace(launcher, folder, folder / "feedback", validator_folder)

    def check_output(self, case: Case, output: Path, workspace: CaseWorkspace) -> ExplainedVerdict:
        if case.token_rules:
            difference = default_validator.find_difference(
                output.read_bytes(), case.answer.read_bytes(), case.token_rules
            )
            return ExplainedVerdict("WA", difference) if difference else ExplainedVerdict("AC")
        for spec in self.output_validator_specs(case, workspace):
            decision = _run_validator(spec._replace(stdin=str(output)), workspace)
            if decision.verdict != "AC":
                return decision
        return ExplainedVerdict("AC")

    def check_source(
        self, case: Case, language_code: str, entry_point: str, workspace: CaseWorkspace
    ) -> ExplainedVerdict:
        arguments = (language_code, entry_point, f"{workspace.feedback_folder}/", *case.validator_args)
        spec = self._spec(case.validators[0], arguments, workspace.validator_folder)
        return _run_validator(spec, workspace)

    def output_validator_specs(self, case: Case, workspace: CaseWorkspace) -> list[ProcessSpec]:
        files = (str(case.input), str(case.answer), f"{workspace.feedback_folder}/")
        arguments = (*files, *case.validator_args, *self.flags)
        return [self._spec(path, arguments, workspace.validator_folder) for path in case.validators]

    def run_grader(self, items: Sequence[ScoredVerdict], arguments: Sequence[str]) -> ScoredVerdict:
        """Ask the package's grader for a group's verdict and score. Raises ScoringError if it fails."""
        assert self.package.grader
        with self.launchers.lease() as launcher, launcher.workspace() as folder:
            stdin = folder / "input"
            stdout = folder / "output"
            stdin.write_text("".join(f"{to_format_verdict(verdict)} {score}\n" for verdict, score in items))
            spec = self._spec(self.package.grader, arguments, folder)
            ended = launcher.run(RunRequest(spec._replace(stdin=str(stdin), stdout=str(stdout)))).program
            if ended.status or ended.stop_reason:
                raise ScoringError(
                    f"The grader {describe_ending(ended, spec)}.\n{stderr_text(ended)}".strip()
                )
            output = stdout.read_text(errors="replace")
        match = re.fullmatch(_VERDICT_AND_SCORE, output)
        if not match:
            raise ScoringError(f"The grader printed {output[:60]!r}, not a verdict and a score.")
        return ScoredVerdict(cast(Verdict, match[1]), float(match[2]))

    def _spec(self, path: Path, arguments: Sequence[str], cwd: Path) -> ProcessSpec:
        program = self.builds[path].result()
        limits = self.package.metadata.limits
        seconds = limits.validation_time
        memory_bytes = int(limits.validation_memory * MIB)
        output_bytes = int(limits.validation_output * MIB)
        argv = (*program.command(memory_bytes), *arguments)
        return ProcessSpec(argv, program.env, str(cwd), seconds, seconds, memory_bytes, output_bytes)


def _run_validator(spec: ProcessSpec, workspace: CaseWorkspace) -> ExplainedVerdict:
    ended = workspace.launcher.run(RunRequest(spec)).program
    return _validator_verdict(ended, spec, workspace.read_feedback())


def _validator_verdict(ended: ProcessExit, spec: ProcessSpec, feedback: dict[str, str]) -> ExplainedVerdict:
    """Return what a validator decided. `feedback` holds the text of each file in its feedback folder."""
    if ended.stop_reason or ended.status not in (_ACCEPTED_STATUS, _REJECTED_STATUS):
        sentence = f"The validator {describe_ending(ended, spec)}"
        if not ended.stop_reason and ended.status >= 0:
            sentence += f", not {_ACCEPTED_STATUS} or {_REJECTED_STATUS}"
        details = stderr_text(ended) or feedback.get(JUDGE_MESSAGE, "")
        return ExplainedVerdict("JE", f"{sentence}.\n{details[-_MAX_MESSAGE_CHARS:]}".strip())
    if ended.status == _REJECTED_STATUS:
        return ExplainedVerdict("WA", _rejection_message(ended, feedback))
    return ExplainedVerdict("AC")


def _rejection_message(ended: ProcessExit, feedback: dict[str, str]) -> str:
    messages: list[str] = []
    for name in (TEAM_MESSAGE, JUDGE_MESSAGE):
        message = feedback.get(name, "").strip()
        if message and message not in messages:
            messages.append(message)
    if messages:
        return "\n".join(messages)[:_MAX_MESSAGE_CHARS]
    return stderr_text(ended)[-_MAX_MESSAGE_CHARS:] or "The validator rejected it."


def _interaction_verdict(
    record: RunRecord, program_spec: ProcessSpec, validator_spec: ProcessSpec, feedback: dict[str, str]
) -> ExplainedVerdict:
    """Return the verdict on a run in which the program talked to a validator.

    Both processes can fail, and we follow Kattis's order of precedence: the validator failed; the validator
    rejected before the program ended; time; memory; a crash; and last the validator's own verdict.
    """
    assert record.partner  # The sandbox calls the validator the program's partner.
    seconds = validator_spec.cpu_seconds
    if _program_exhausted_validator(record, record.partner, seconds):
        return ExplainedVerdict(
            "TLE", f"The program was still asking when the validator had used its {seconds:g} s."
        )
    decision = _validator_verdict(record.partner, validator_spec, feedback)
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
