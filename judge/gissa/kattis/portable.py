"""A package on another machine. Its validators take part in every run, so its tests and answers go along."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from gissa.kattis.format import load_package
from gissa.kattis.format.package import Package
from gissa.kattis.judge import Judge
from gissa.kattis.result import as_stored_run
from gissa.options import PackageOptions
from gissa.portable import Export, PortableProblem, RemoteRun, RunProgram, may_be_due_to_machine
from gissa.programs.building import runtime_for
from gissa.programs.layout import DataFolder
from gissa.programs.program import Limits
from gissa.sandbox.policy import Permissions
from gissa.submission import Submission

_NEVER_JUDGED = ("submissions", "statement", "problem_statement", "solution", "generators", ".git")


@dataclass(frozen=True)
class PortablePackage(PortableProblem):
    name: str
    options: PackageOptions
    limits: Limits  # These are found once, since another machine would derive another time limit.
    libraries: tuple[str, ...]
    case_count: int
    validator_flags: tuple[str, ...]
    validator_files: dict[str, str]  # For each file that the flags name, its path in the copy.

    @property
    def memory_bytes(self) -> int:
        return self.limits.memory_bytes

    @property
    def max_cpu_seconds(self) -> float:
        return self.case_count * self.limits.cpu_seconds

    def python_versions(self) -> dict[str, str]:
        return runtime_for(self.options, Permissions(libraries=self.libraries)).versions()

    @contextmanager
    def open(self, folder: Path, hidden_paths: Sequence[Path], jobs: int) -> Iterator[RunProgram]:
        package = load_package(folder / "package" / self.name)
        options = replace(self.options, hidden_paths=(folder, *hidden_paths), jobs=jobs)
        flags = self.validator_flags
        for original, copy in self.validator_files.items():
            flags = tuple(flag.replace(original, str(folder / copy)) for flag in flags)

        def run(submission: Submission, speed: float) -> RemoteRun:
            limits = replace(self.limits, slowdown=self.limits.slowdown * speed)
            judgement = replace(judge.judge(submission, limits=limits), limits=self.limits)
            cases = judgement.root.all_cases()
            is_doubtful = any(may_be_due_to_machine(case.verdict, case.message) for case in cases)
            return RemoteRun(as_stored_run(judgement, package), is_doubtful)

        with Judge(package, options, flags) as judge:
            for build in judge.start_validators().builds.values():
                build.result()  # This raises if the machine lacks a validator's compiler.
            yield run


def export_package(
    package: Package, options: PackageOptions, limits: Limits, flags: tuple[str, ...], flag_files: list[Path]
) -> Export:
    """`flags` are the validator's further arguments, and `flag_files` are the files that they name."""
    copies = {str(path): f"validator-files/{number}/{path.name}" for number, path in enumerate(flag_files)}
    files = {copy: Path(original) for original, copy in copies.items()}
    for name, path in DataFolder(package.path, options.hidden_paths).entries():
        if name.partition("/")[0] not in _NEVER_JUDGED:
            files[f"package/{package.name}/{name}"] = Path(path)
    run_options = PackageOptions(
        runtime=options.runtime,
        libraries=options.libraries,
        groups=options.groups,
        wall_limit=options.wall_limit,
        explain_failures=options.explain_failures,
        sandbox="required",
    )
    case_count = len(list(package.data.cases()))
    portable = PortablePackage(
        package.name, run_options, limits, package.libraries, case_count, flags, copies
    )
    return Export(portable, files)
