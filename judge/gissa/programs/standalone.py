"""Running one program or notebook in the sandbox, without a package: it reads data, and writes its output.

Prediction tasks use this for a submission that is a program. A `RunSetup` says what the task gives the
program and wants back, `layout` puts the files in their places, and inside/task_runner.py runs Python code.
"""

import builtins
import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gissa.errors import MachineFault, UserError, raising_machine_faults
from gissa.files import GIB, KIB, MIB, cache_dir, display_name
from gissa.options import Options
from gissa.programs import inside
from gissa.programs.building import THREAD_VARIABLES, Builder
from gissa.programs.compiling import CompileError, CompileLimits
from gissa.programs.diagnosis import ExplainedVerdict, describe_oversize, find_failure, stderr_text
from gissa.programs.languages import detect_language
from gissa.programs.layout import DataFolder, Layout, is_untouched
from gissa.programs.notebooks import NotANotebook, is_notebook, read_sources, source_size
from gissa.programs.program import FolderQuota, Limits, Program
from gissa.result import Verdict
from gissa.sandbox.policy import Permissions
from gissa.sandbox.pool import LauncherPool
from gissa.sandbox.records import ProcessExit, ProcessSpec, RunRequest
from gissa.sandbox.system import remove_tree
from gissa.submission import Submission

# Besides its output, a program gets this much room for checkpoints and unpacked data.
_SPARE_BYTES = GIB
_MAX_FILES = 100_000
_STATUS_FILE = ".gissa-status"
_MAX_STATUS_BYTES = 64 * KIB
# There is no network, so these commands do nothing, in place of failing after many tries.
_INSTALLERS = ("pip", "pip3", "uv", "conda", "mamba", "apt", "apt-get")
_DOWNLOADERS = ("wget", "curl", "gdown", "kaggle")
# This matches a shell line or a magic, and not a Python string that tells the reader what to install.
_INSTALLING_LINE = re.compile(
    rf"^[ \t]*(?:[!%][^#\n]{{0,80}})?\b(?:{'|'.join(_INSTALLERS)}) (?:-\S+ )*install\b", re.MULTILINE
)
_MISSING_FILE_ADVICE = "The task's data is in ./data, and nothing can be downloaded."
_READ_ONLY_ADVICE = "The task's data is read-only, so save a changed file under a new name."


class RunSetup(Struct, frozen=True, kw_only=True):
    """What a task gives a program, and what it wants back. Most fields are the keys of task.yaml."""

    data: Path | None
    output: str | list[str]
    data_is_hidden: bool = False
    data_at: Mapping[str, str] = {}  # This maps a place to the part of the data that appears there.
    env: Mapping[str, str] = {}
    parameters: Mapping[str, Any] = {}
    driver: str | None = None  # This is its source code.
    models: Mapping[str, Path] = {}  # This maps a name on the hub to the folder that holds the model.
    cores: int = 1

    @property
    def output_names(self) -> list[str]:
        names = [self.output] if isinstance(self.output, str) else self.output
        return [os.path.normpath(name) for name in names]


class StandaloneRun(Struct, frozen=True, kw_only=True):
    """How a program's run went. The texts come from the student, so escape them before showing them.

    If `data_is_hidden`, a student must not see `error` or `stderr`, since either can quote the data.
    """

    verdict: Verdict  # This is AC if the program ended well and wrote the file, whatever the file holds.
    message: str = ""  # This explains any other verdict, and quotes nothing that the program printed.
    language: str
    runtime: str | None  # For Python, this describes the interpreter.
    protections: tuple[str, ...]
    sandboxed: bool
    cpu_seconds: float = 0
    wall_seconds: float = 0
    memory_bytes: int = 0
    stderr: str = ""  # This is the end of what it printed, on either stream.
    notes: tuple[str, ...] = ()
    data_is_hidden: bool = False
    # The rest says where a Python program failed, as far as that is known.
    cell: int | None = None
    file: str | None = None  # This is set if `line` is in one of the submission's files, and not in `cell`.
    line: int | None = None
    exception: str | None = None  # With hidden data, this is the nearest of Python's built-in classes.
    error: str = ""  # This is the student's own line of code, and the exception with its text.


class ProgramOutput(NamedTuple):
    """How a submitted program's run went, and the files that it wrote."""

    run: StandaloneRun
    files: dict[str, bytes]  # Empty unless the run's verdict is AC.


class _Plan(Struct):
    """What inside/task_runner.py is to do."""

    main: str
    cells: list[tuple[int, str]] | None  # This is None for a script.
    parameters: dict[str, Any]
    driver: str | None
    status_file: str


class _RunnerStatus(Struct):
    """How far inside/task_runner.py got. The program can write this too, so none of it is trusted."""

    cell: int | None = None
    file: str | None = None
    line: int | None = None
    in_driver: bool = False
    is_syntax_error: bool = False
    exceptions: list[str] = []  # These are the exception's class and then its base classes.
    error: str = ""


class _BadOutput(Exception):
    def __init__(self, verdict: Verdict, message: str) -> None:
        self.explained = ExplainedVerdict(verdict, message)


def visible_data(folder: Path, options: Options) -> DataFolder:
    """Return what a program may see of a task's data. A worker is sent just this."""
    return DataFolder(folder, [*options.hidden_paths, cache_dir()])


class StandaloneRunner:
    """Builds and runs programs. Threads may share it."""

    def __init__(self, options: Options, permissions: Permissions) -> None:
        self._options = options
        self._launchers = LauncherPool(ready=1, low_priority=options.low_priority)
        self.builder = Builder(options, permissions, CompileLimits(), self._launchers)

    def close(self) -> None:
        """End all of its processes."""
        self._launchers.close()

    def run(self, submission: Submission, limits: Limits, setup: RunSetup) -> ProgramOutput:
        cpu_seconds = self._options.time_limit or limits.cpu_seconds
        limits = replace(limits, cpu_seconds=cpu_seconds, slowdown=limits.slowdown * self._options.slowdown)
        language = detect_language(submission.path, submission.files, self.builder.languages)
        not_run = StandaloneRun(
            verdict="CE",
            language=language.name,
            runtime=self.builder.runtime.description if language.is_python else None,
            protections=self.builder.sandbox.protections,
            sandboxed=self.builder.sandbox.is_complete,
            data_is_hidden=setup.data_is_hidden,
        )
        try:
            size = source_size(submission.files)
            if size > limits.size_bytes:
                raise CompileError(describe_oversize(size, limits.size_bytes))
            if not language.is_python and (setup.driver is not None or setup.parameters):
                raise CompileError("This task calls into the submission, which must therefore be in Python.")
            # A program that came with its modules starts in the file that was named.
            named = submission.path.name if submission.packed_from else None
            with raising_machine_faults():
                program = self.builder.build_submission(
                    submission, language, entry_point=named, keeps_notebooks=True
                )
                return self._run_program(program, not_run, limits, setup)
        except CompileError as error:
            return ProgramOutput(replace(not_run, message=str(error)), {})
        except MachineFault as fault:
            return ProgramOutput(replace(not_run, verdict="JE", message=fault.for_report()), {})

    def _run_program(
        self, program: Program, not_run: StandaloneRun, limits: Limits, setup: RunSetup
    ) -> ProgramOutput:
        code = _PythonCode(program)
        with self._launchers.lease() as launcher, launcher.workspace() as workspace:
            layout = Layout(workspace, setup.data_at)
            spec = self._prepare_run(program, code, layout, limits, setup)
            ended = launcher.run(RunRequest(spec)).program
            run = replace(
                not_run,
                verdict="AC",
                cpu_seconds=round(ended.cpu_seconds, 4),
                wall_seconds=round(ended.wall_seconds, 4),
                memory_bytes=ended.memory_bytes,
                stderr=layout.restore(program.readable_stderr(ended, spec)),
                notes=code.notes(),
            )
            if find_failure(ended, spec):
                return ProgramOutput(_explain_failed_run(run, ended, spec, code, layout), {})
            try:
                return ProgramOutput(run, _collect_output(layout.working_folder, setup, limits.output_bytes))
            except _BadOutput as bad:
                return ProgramOutput(replace(run, **bad.explained._asdict()), {})

    def _prepare_run(
        self, program: Program, code: "_PythonCode", layout: Layout, limits: Limits, setup: RunSetup
    ) -> ProcessSpec:
        quota = FolderQuota(limits.output_bytes + _SPARE_BYTES, _MAX_FILES)
        spec = program.prepare_run(layout.working_folder, limits, quota=quota)
        for name in setup.output_names:  # The submission may have come with a file of that name.
            if name != program.entry_point:
                remove_tree(str(layout.working_folder / name))
        if setup.data:
            data = visible_data(setup.data, self._options)
            texts = [*code.texts(), setup.driver or "", *setup.env.values(), repr(setup.parameters)]
            is_guarded = bool(spec.jail and spec.jail.landlock_version)
            kept = [program.entry_point, *code.files]
            layout.add_data(data, "\n".join(texts), setup.output_names, kept, is_guarded)

        env = spec.env | dict.fromkeys(THREAD_VARIABLES, str(setup.cores))
        if setup.models:
            env |= layout.add_models(setup.models)
        if program.runtime:
            spec = spec._replace(argv=(program.runtime.python, *code.install(layout, setup)))
            env |= _add_commands(layout.judge_folder / "bin", program.runtime.python, env["PYTHONPATH"])
        env |= {name: layout.relocate_value(value) for name, value in setup.env.items()}
        return spec._replace(
            env=env,
            cores=setup.cores,
            folder_files=spec.folder_files + layout.added_files,
            folder_bytes=spec.folder_bytes + layout.added_bytes,
            jail=spec.jail and spec.jail.also_reading(*layout.readable),
        )


class _PythonCode:
    """The source of a program's Python files, and of its cells. In another language, there are none."""

    def __init__(self, program: Program) -> None:
        self._main = program.entry_point
        self.files: dict[str, str] = {}
        self.cells: dict[int, str] | None = None
        if not program.runtime:
            return
        for path in {*program.folder.rglob("*.py"), program.folder / self._main}:
            if path.is_file() and not is_notebook(path.name):
                text = path.read_bytes().decode(errors="surrogateescape")
                self.files[str(path.relative_to(program.folder))] = text
        if is_notebook(self._main):
            if "ipython" not in program.runtime.libraries:
                raise UserError("a notebook needs IPython, and this --runtime lacks it; install it there.")
            try:
                self.cells = dict(read_sources((program.folder / self._main).read_bytes()))
            except NotANotebook as error:
                raise CompileError(f"{self._main} {error}.") from None

    def texts(self) -> list[str]:
        return [*self.files.values(), *(self.cells or {}).values()]

    def notes(self) -> tuple[str, ...]:
        if any(_INSTALLING_LINE.search(source) for source in (self.cells or {}).values()):
            return (f"There is no network, so the lines that install packages were skipped in {self._main}.",)
        return ()

    def install(self, layout: Layout, setup: RunSetup) -> tuple[str, str]:
        """Put the code in the layout with its paths relocated, and return Python's arguments to run it."""
        for name, text in self.files.items():
            path = layout.working_folder / name
            relocated = layout.relocate(text)
            # The data may have taken the place of the file's folder, and we must not write there.
            if relocated != text and path.resolve() == path and path.is_file():
                path.unlink()
                path.write_bytes(relocated.encode(errors="surrogateescape"))
        cells = None
        if self.cells is not None:
            cells = [(number, layout.relocate(source)) for number, source in self.cells.items()]
        plan = _Plan(
            main=str(layout.working_folder / self._main),
            cells=cells,
            parameters={
                name: layout.relocate_value(value) if isinstance(value, str) else value
                for name, value in setup.parameters.items()
            },
            driver=setup.driver and layout.relocate(setup.driver),
            status_file=str(layout.working_folder / _STATUS_FILE),
        )
        runner, plan_file = layout.judge_folder / "task_runner.py", layout.judge_folder / "plan.json"
        runner.write_text(inside.read_script(runner.name), "utf-8")
        plan_file.write_bytes(msgspec.json.encode(plan))
        return str(runner), str(plan_file)


def _add_commands(folder: Path, python: str, python_path: str) -> dict[str, str]:
    """Provide `python` and idle installers and downloaders. Return the variables that make them found."""
    folder.mkdir()
    scripts = dict.fromkeys(_INSTALLERS, "") | dict.fromkeys(["python", "python3"], f'exec "{python}" "$@"')
    scripts |= {name: f"echo {name} was skipped, since there is no network. >&2" for name in _DOWNLOADERS}
    for name, command in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{command}\n")
        (folder / name).chmod(stat.S_IRWXU)
    (folder / "pip.py").touch()  # This is for `python -m pip`.
    return {"PATH": f"{folder}:/usr/bin:/bin", "PYTHONPATH": f"{python_path}:{folder}"}


def _explain_failed_run(
    run: StandaloneRun, ended: ProcessExit, spec: ProcessSpec, code: _PythonCode, layout: Layout
) -> StandaloneRun:
    """Add the verdict and the place. Of the status, only what names a real place gets into the message."""
    try:
        content = _read_written_file(layout.working_folder, _STATUS_FILE, _MAX_STATUS_BYTES)
        status = msgspec.json.decode(content, type=_RunnerStatus)
    except (_BadOutput, ValueError):
        status = _RunnerStatus()
    cells = code.cells or {}
    cell = status.cell if status.cell in cells else None
    file = status.file if status.file in code.files else None
    source = code.files.get(status.file, "") if status.file else cells.get(cell or 0, "")
    line = status.line if status.line and 0 < status.line <= len(source.splitlines()) else None
    names = [name for name in status.exceptions if name.isidentifier()]
    if run.data_is_hidden:  # A program could otherwise spell out the data in the name of a class.
        names = [name for name in names if isinstance(getattr(builtins, name, None), type)]
    exception = names[0] if names else None

    places = [f"cell {cell}" if cell else "", file, f"line {line}" if line else ""]
    place = ", ".join(filter(None, places))
    if status.in_driver:
        place = f"{place}, called by the task's driver" if place else "the task's driver"
    failure = find_failure(ended, spec, place=place, exception=exception)
    assert failure
    verdict, message = failure
    if status.is_syntax_error and verdict == "RTE":
        verdict, message = "CE", f"The notebook has a syntax error in {place or 'a cell'}."
    elif exception == "PermissionError" and _names_a_link(stderr_text(ended), layout.working_folder):
        message = f"{message} {_READ_ONLY_ADVICE}"
    elif exception == "FileNotFoundError":
        message = f"{message} {_MISSING_FILE_ADVICE}"
    return replace(
        run,
        verdict=verdict,
        message=message,
        cell=cell,
        file=file,
        line=line,
        exception=exception,
        error=layout.restore(status.error),
    )


def _names_a_link(stderr: str, working_folder: Path) -> bool:
    """True if the path at the end of an error leads through one of the working folder's links."""
    path = stderr.rpartition(": ")[2].strip("'")
    file = working_folder / path
    return any(
        os.path.islink(place) for place in (file, *file.parents) if place.is_relative_to(working_folder)
    )


def _collect_output(working_folder: Path, setup: RunSetup, max_bytes: int) -> dict[str, bytes]:
    """Read the files that the task wants. A name in a list may be that of a folder."""
    if isinstance(setup.output, str):
        return {setup.output: _read_written_file(working_folder, setup.output, max_bytes)}
    names = []
    for name in setup.output_names:
        path = working_folder / name
        inner = []
        if Path(os.path.realpath(path)).is_relative_to(working_folder):
            inner = [os.path.join(folder, file) for folder, _, files in os.walk(path) for file in files]
        names += sorted(os.path.relpath(file, working_folder) for file in inner) or [name]
    contents = {}
    bytes_left = max_bytes
    for name in dict.fromkeys(names):
        try:
            content = _read_written_file(working_folder, name, max_bytes)
        except _BadOutput as bad:
            if name in setup.output_names:
                raise
            # The program chose this file's name, so a message must not quote it.
            raise _BadOutput(bad.explained.verdict, "A file in the output is a link, or too large.") from None
        contents[display_name(name)] = content
        bytes_left -= len(content)
        if bytes_left < 0:
            raise _BadOutput("OLE", f"The output is larger than {max_bytes / MIB:g} MiB in all.")
    return contents


def _read_written_file(working_folder: Path, name: str, max_bytes: int) -> bytes:
    """The judge can read more than the program can, so it follows no link out of the working folder."""
    path = working_folder / name
    try:
        status = path.stat()
        if not path.resolve().is_relative_to(working_folder) or not stat.S_ISREG(status.st_mode):
            raise _BadOutput("WA", f"{name} is a link, a pipe or a folder; write it as an ordinary file.")
        if status.st_size > max_bytes:
            raise _BadOutput("OLE", f"{name} is larger than {max_bytes / MIB:g} MiB.")
        if is_untouched(status):
            raise FileNotFoundError
        file = path.open("rb")
    except OSError:
        raise _BadOutput("WA", f"The program ended without writing {name} in its working folder.") from None
    with file:
        return file.read()
