"""Running one program or notebook in the sandbox, with no package: it reads ./data, and writes a file."""

import shutil
import stat
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from gissa.errors import MachineFault, raising_machine_faults
from gissa.files import MIB, cache_dir
from gissa.options import Options
from gissa.programs import verdicts
from gissa.programs.building import Builder
from gissa.programs.compiling import CompileError, CompileLimits
from gissa.programs.data_folder import VisibleData
from gissa.programs.diagnosis import oversize
from gissa.programs.notebooks import source_size
from gissa.programs.program import Limits, Program, Quota
from gissa.programs.verdicts import Ruling
from gissa.result import Verdict
from gissa.sandbox.folders import remove_tree
from gissa.sandbox.policy import Permissions
from gissa.sandbox.pool import Launchers
from gissa.sandbox.records import Request
from gissa.submission import Submission

_DATA = "data"
_SPARE_BYTES, _MOST_FILES = 1024 * MIB, 100_000  # besides the output: room for checkpoints and unpacked data


class Run(Struct, frozen=True, kw_only=True):
    """Its texts come from the contestant: escape them before showing them."""

    verdict: Verdict  # AC if it ended well and wrote the file, whatever that holds
    message: str = ""  # why not
    language: str
    runtime: str | None  # the interpreter, for Python
    protections: tuple[str, ...]
    sandboxed: bool
    cpu_seconds: float = 0
    wall_seconds: float = 0
    memory_bytes: int = 0
    stderr: str = ""  # the end of what it printed, on either stream
    notes: tuple[str, ...] = ()


class StandaloneRunner:
    """Threads may share it. Leaving its `with` block ends every process that it started."""

    def __init__(self, options: Options, permissions: Permissions) -> None:
        self._options = options
        self._launchers = Launchers()
        self.builder = Builder(options, permissions, CompileLimits(), self._launchers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._launchers.close()

    def run(self, source: Submission, limits: Limits, data: Path | None, output: str, keep: Path) -> Run:
        """Run it once. If the verdict is AC, `keep` is a copy of the file that it wrote as `output`."""
        options, builder = self._options, self.builder
        seconds = options.time_limit or limits.cpu_seconds
        limits = replace(limits, cpu_seconds=seconds, slowdown=options.slowdown)
        language = builder.language_of(source)
        unbuilt = Run(
            verdict="CE",
            language=language.name,
            runtime=builder.runtime.description if language.is_python else None,
            protections=builder.sandbox.protections,
            sandboxed=builder.sandbox.complete,
        )
        if source_size(source.files) > limits.size_bytes:
            return replace(unbuilt, message=oversize(source_size(source.files), limits.size_bytes))
        try:
            with raising_machine_faults():
                return self._run_built(
                    builder.submission(source, language), unbuilt, limits, data, output, keep
                )
        except CompileError as error:
            return replace(unbuilt, message=str(error))
        except MachineFault as fault:
            return replace(unbuilt, verdict="JE", message=fault.for_report())

    def _run_built(
        self, program: Program, unbuilt: Run, limits: Limits, data: Path | None, output: str, keep: Path
    ) -> Run:
        with self._launchers.lease() as launcher, launcher.workspace() as folder:
            working = folder / "scratch"
            quota = Quota(limits.output_bytes + _SPARE_BYTES, _MOST_FILES)
            spec = program.prepare(working, limits, quota=quota)
            if (working / output).is_symlink():  # one that was handed in with the program
                (working / output).unlink()
            if data:
                readable = VisibleData(data, [*self._options.hidden_paths, cache_dir()]).mirror(
                    folder / _DATA
                )
                remove_tree(str(working / _DATA))
                (working / _DATA).symlink_to(folder / _DATA)
                if spec.jail:
                    readable += [*spec.jail.readable, str(folder / _DATA)]
                    spec = spec._replace(jail=spec.jail._replace(readable=tuple(readable)))
            result = launcher.run(Request(spec)).program
            ruling = verdicts.of_program(result, spec) or _collect(working, output, limits.output_bytes, keep)
        return replace(
            unbuilt,
            verdict=ruling.verdict,
            message=ruling.message,
            cpu_seconds=round(result.cpu, 4),
            wall_seconds=round(result.wall, 4),
            memory_bytes=result.memory,
            stderr=program.stderr(result, spec),
            notes=program.notes,
        )


def _collect(working: Path, output: str, most_bytes: int, keep: Path) -> Ruling:
    """The judge can read more than the program, so it follows no link out of the working folder."""
    path = working / output
    try:
        status = path.stat()
        if not path.resolve().is_relative_to(working) or not stat.S_ISREG(status.st_mode):
            return Ruling("WA", f"{output} is a link, a pipe or a folder; write it as an ordinary file.")
        if status.st_size > most_bytes:
            return Ruling("OLE", f"{output} is larger than {most_bytes / MIB:g} MiB.")
        file = path.open("rb")
    except OSError:
        return Ruling("WA", f"The program ended without writing {output} in its working folder.")
    with file, keep.open("wb") as copy:
        shutil.copyfileobj(file, copy)
    return Ruling("AC")
