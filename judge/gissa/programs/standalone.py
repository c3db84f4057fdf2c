"""Running one program or notebook in the sandbox, without a package: it reads ./data, and writes a file.

Prediction tasks use this for a submission that is a program. The program's ./data is a mirror of the task's
data folder, which leaves out any secret that lies in that folder or that the folder links to.
"""

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from gissa.errors import MachineFault, raising_machine_faults
from gissa.files import MIB, cache_dir
from gissa.options import Options
from gissa.programs.building import Builder
from gissa.programs.compiling import CompileError, CompileLimits
from gissa.programs.diagnosis import ExplainedVerdict, describe_oversize, find_failure
from gissa.programs.languages import detect_language
from gissa.programs.notebooks import source_size
from gissa.programs.program import FolderQuota, Limits, Program
from gissa.result import Verdict
from gissa.sandbox.policy import Permissions
from gissa.sandbox.pool import LauncherPool
from gissa.sandbox.records import RunRequest
from gissa.sandbox.system import remove_tree
from gissa.submission import Submission

_DATA_FOLDER = "data"
# Besides its output, a program gets this much room for checkpoints and unpacked data.
_SPARE_BYTES = 1024 * MIB
_MAX_FILES = 100_000


class StandaloneRun(Struct, frozen=True, kw_only=True):
    """How a program's run went. The texts come from the student, so escape them before showing them."""

    verdict: Verdict  # This is AC if the program ended well and wrote the file, whatever the file holds.
    message: str = ""  # This explains any other verdict.
    language: str
    runtime: str | None  # For Python, this describes the interpreter.
    protections: tuple[str, ...]
    sandboxed: bool
    cpu_seconds: float = 0
    wall_seconds: float = 0
    memory_bytes: int = 0
    stderr: str = ""  # This is the end of what it printed, on either stream.
    notes: tuple[str, ...] = ()


class StandaloneRunner:
    """Builds and runs programs. Threads may share it. Leaving its `with` block ends all of its processes."""

    def __init__(self, options: Options, permissions: Permissions) -> None:
        self._options = options
        self._launchers = LauncherPool()
        self.builder = Builder(options, permissions, CompileLimits(), self._launchers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._launchers.close()

    def run(
        self, submission: Submission, limits: Limits, data: Path | None, output_name: str, copy_to: Path
    ) -> StandaloneRun:
        """Run a submission once. If the verdict is AC, its output file has been copied to `copy_to`."""
        cpu_seconds = self._options.time_limit or limits.cpu_seconds
        limits = replace(limits, cpu_seconds=cpu_seconds, slowdown=self._options.slowdown)
        language = detect_language(submission.path, submission.files, self.builder.languages)
        not_run = StandaloneRun(
            verdict="CE",
            language=language.name,
            runtime=self.builder.runtime.description if language.is_python else None,
            protections=self.builder.sandbox.protections,
            sandboxed=self.builder.sandbox.is_complete,
        )
        size = source_size(submission.files)
        if size > limits.size_bytes:
            return replace(not_run, message=describe_oversize(size, limits.size_bytes))
        try:
            with raising_machine_faults():
                program = self.builder.build_submission(submission, language)
                return self._run_program(program, not_run, limits, data, output_name, copy_to)
        except CompileError as error:
            return replace(not_run, message=str(error))
        except MachineFault as fault:
            return replace(not_run, verdict="JE", message=fault.for_report())

    def _run_program(
        self,
        program: Program,
        not_run: StandaloneRun,
        limits: Limits,
        data: Path | None,
        output_name: str,
        copy_to: Path,
    ) -> StandaloneRun:
        with self._launchers.lease() as launcher, launcher.workspace() as workspace:
            working_folder = workspace / "scratch"
            quota = FolderQuota(limits.output_bytes + _SPARE_BYTES, _MAX_FILES)
            spec = program.prepare_run(working_folder, limits, quota=quota)
            if (working_folder / output_name).is_symlink():  # The submission came with a file of that name.
                (working_folder / output_name).unlink()
            if data:
                mirror = workspace / _DATA_FOLDER
                readable = _DataMirror(data, [*self._options.hidden_paths, cache_dir()]).create(mirror)
                remove_tree(str(working_folder / _DATA_FOLDER))
                (working_folder / _DATA_FOLDER).symlink_to(mirror)
                if spec.jail:
                    spec = spec._replace(jail=spec.jail.also_reading(str(mirror), *readable))
            ended = launcher.run(RunRequest(spec)).program
            failure = find_failure(ended, spec)
            verdict, message = failure or _copy_output(
                working_folder, output_name, limits.output_bytes, copy_to
            )
        return replace(
            not_run,
            verdict=verdict,
            message=message,
            cpu_seconds=round(ended.cpu_seconds, 4),
            wall_seconds=round(ended.wall_seconds, 4),
            memory_bytes=ended.memory_bytes,
            stderr=program.readable_stderr(ended, spec),
            notes=program.notes,
        )


def _copy_output(working_folder: Path, name: str, max_bytes: int, copy_to: Path) -> ExplainedVerdict:
    """The judge can read more than the program can, so it follows no link out of the working folder."""
    path = working_folder / name
    try:
        status = path.stat()
        if not path.resolve().is_relative_to(working_folder) or not stat.S_ISREG(status.st_mode):
            return ExplainedVerdict(
                "WA", f"{name} is a link, a pipe or a folder; write it as an ordinary file."
            )
        if status.st_size > max_bytes:
            return ExplainedVerdict("OLE", f"{name} is larger than {max_bytes / MIB:g} MiB.")
        file = path.open("rb")
    except OSError:
        return ExplainedVerdict("WA", f"The program ended without writing {name} in its working folder.")
    with file, copy_to.open("wb") as copy:
        shutil.copyfileobj(file, copy)
    return ExplainedVerdict("AC")


class _MirroredFolder(NamedTuple):
    readable: list[str]  # A jail must grant these real paths.
    is_free_of_secrets: bool


class _DataMirror:
    """Makes a tree of folders and links that shows a data folder without its secrets."""

    def __init__(self, folder: Path, secrets: Iterable[Path]) -> None:
        self._root = folder.resolve()
        self._secrets = [secret.resolve() for secret in secrets if secret.exists()]
        hidden = [secret for secret in self._secrets if secret != self._root]
        for secret in list(hidden):
            if secret.is_dir() and secret.is_relative_to(self._root):
                hidden += [path for path in secret.rglob("*") if path.is_file()]
        self._secret_identities = {_identity(path.stat()) for path in hidden}

    def create(self, mirror: Path) -> list[str]:
        """Create the mirror, and return the real paths that a program must be able to read to use it."""
        return self._mirror_folder(str(self._root), str(mirror), ancestors=()).readable

    def _mirror_folder(self, folder: str, mirror: str, ancestors: tuple[str, ...]) -> _MirroredFolder:
        os.mkdir(mirror)
        ancestors = (folder, *ancestors)
        own_files: list[str] = []
        readable: list[str] = []
        is_free_of_secrets = True
        for entry in os.scandir(folder):
            if not (entry.is_dir() or entry.is_file()):
                continue
            if self._is_secret(entry):
                is_free_of_secrets = False
                continue
            path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            if entry.is_file():
                os.symlink(path, f"{mirror}/{entry.name}")
                if entry.is_symlink():
                    readable.append(path)
                else:
                    own_files.append(path)
            elif path not in ancestors:  # A link back to an ancestor would make the mirror endless.
                subfolder = self._mirror_folder(path, f"{mirror}/{entry.name}", ancestors)
                readable += subfolder.readable
                is_free_of_secrets = is_free_of_secrets and subfolder.is_free_of_secrets
        # A folder without secrets is granted by one rule, which is far cheaper than a rule for each file.
        readable += [folder] if is_free_of_secrets else own_files
        return _MirroredFolder(readable, is_free_of_secrets)

    def _is_secret(self, entry: os.DirEntry[str]) -> bool:
        if _identity(entry.stat()) in self._secret_identities:
            return True
        if not entry.is_symlink():
            return False
        target = Path(entry.path).resolve()
        secrets = self._secrets
        if target.is_relative_to(self._root):
            # A secret folder around the data, such as the task's own, hides all of itself except the data.
            secrets = [secret for secret in secrets if not self._root.is_relative_to(secret)]
        return any(target.is_relative_to(secret) for secret in secrets)


def _identity(status: os.stat_result) -> tuple[int, int]:
    """A value that is the same for all the names of one file, including hard links."""
    return status.st_dev, status.st_ino
