"""Running a package's own programs: its validators, and its grader."""

import shutil
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from gissa.files import MIB
from gissa.kattis import verdicts
from gissa.kattis.format import default_validator
from gissa.kattis.format.package import Package
from gissa.kattis.format.testdata import Case
from gissa.kattis.workers import Workers
from gissa.programs.building import Builder
from gissa.programs.diagnosis import ExplainedVerdict
from gissa.programs.program import Program
from gissa.sandbox.pool import Launcher, LauncherPool
from gissa.sandbox.records import ProcessSpec, RunRequest

SCORE_FILE, MULTIPLIER_FILE = "score.txt", "score_multiplier.txt"
_ALWAYS_READ = (SCORE_FILE, MULTIPLIER_FILE, verdicts.JUDGE_MESSAGE, verdicts.TEAM_MESSAGE)
_SMALL_FEEDBACK = 256 << 10
_MOST_FEEDBACK_FILES = 32


class Desk:
    """The folders of one case, which last through all of its passes."""

    def __init__(self, launcher: Launcher, folder: Path, submission: Path | None = None) -> None:
        """The validator's working folder gets a copy of the files in `submission`.

        Links would not do: `grep -r` and `find -type f` pass over them, and a validator that wrote to one
        would change the cached program.
        """
        self.launcher, self.folder, self.feedback_folder = launcher, folder, folder / "feedback"
        self.feedback_folder.mkdir()
        self.working_folder = folder / "submission" if submission else folder
        if submission:
            shutil.copytree(submission, self.working_folder, copy_function=shutil.copy)

    def feedback(self) -> dict[str, str]:
        """Each small file but those ending in .bin, and the start of any that the format names."""
        feedback = {}
        paths = sorted(
            self.feedback_folder.iterdir(), key=lambda p: (p.name not in _ALWAYS_READ, p.suffix != ".txt")
        )
        for path in paths[:_MOST_FEEDBACK_FILES]:
            if path.suffix == ".bin" or not path.is_file():
                continue
            if path.stat().st_size <= _SMALL_FEEDBACK or path.name in _ALWAYS_READ:
                with path.open("rb") as file:
                    feedback[path.name] = file.read(_SMALL_FEEDBACK).decode(errors="replace")
        return feedback


class Validators:
    """Threads may share it."""

    def __init__(
        self,
        package: Package,
        flags: tuple[str, ...],
        builder: Builder,
        launchers: LauncherPool,
        workers: Workers,
    ) -> None:
        """An output validator gets `flags` after the package's own."""
        self.package, self.launchers = package, launchers
        self.flags, self._builder, self._workers = flags, builder, workers
        self._lock = threading.Lock()
        self._builds: dict[Path, Future[Program]] = {}

    def build(self) -> list[Future[Program]]:
        """Start building them, once. Wait for that before running any from a job."""
        with self._lock:
            if not self._builds:
                for path in self.package.programs:
                    self._builds[path] = self._workers.submit(partial(self._builder.build_trusted, path))
        return list(self._builds.values())

    def spec(self, path: Path, arguments: Sequence[str], cwd: Path) -> ProcessSpec:
        program, limits = self._builds[path].result(), self.package.metadata.limits
        memory, output = int(limits.validation_memory * MIB), int(limits.validation_output * MIB)
        argv, seconds = (*program.command(memory), *arguments), limits.validation_time
        return ProcessSpec(argv, program.env, str(cwd), seconds, seconds, memory, output)

    def specs(self, case: Case, desk: Desk) -> list[ProcessSpec]:
        """Of a case's output validators."""
        files = (str(case.input), str(case.answer), f"{desk.feedback_folder}/")
        arguments = (*files, *case.validator_args, *self.flags)
        return [self.spec(path, arguments, desk.working_folder) for path in case.validators]

    def check_output(self, case: Case, output: Path, desk: Desk) -> ExplainedVerdict:
        if case.token_rules:
            wrong = default_validator.find_difference(
                output.read_bytes(), case.answer.read_bytes(), case.token_rules
            )
            return ExplainedVerdict("WA", wrong) if wrong else ExplainedVerdict("AC")
        rulings = (_rule(spec._replace(stdin=str(output)), desk) for spec in self.specs(case, desk))
        return next((ruling for ruling in rulings if ruling.verdict != "AC"), ExplainedVerdict("AC"))

    def check_source(self, case: Case, language: str, entry_point: str, desk: Desk) -> ExplainedVerdict:
        arguments = (language, entry_point, f"{desk.feedback_folder}/", *case.validator_args)
        return _rule(self.spec(case.validators[0], arguments, desk.working_folder), desk)


def _rule(validator: ProcessSpec, desk: Desk) -> ExplainedVerdict:
    result = desk.launcher.run(RunRequest(validator)).program
    return verdicts.validator_verdict(result, validator, desk.feedback())
