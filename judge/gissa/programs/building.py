"""Turning source into a program: a contestant's, which is confined, or a package's own."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from gissa.errors import JudgeError, UserError
from gissa.options import Options
from gissa.programs import precompiled
from gissa.programs.commands import fill, tool_of
from gissa.programs.compiling import CompileError, CompileLimits, Compiler
from gissa.programs.entry_points import has_driver, main_class, main_file
from gissa.programs.languages import Language, UnknownLanguage, detect, load_languages
from gissa.programs.notebooks import is_notebook
from gissa.programs.program import Program
from gissa.programs.runtimes import Runtime, load_runtime
from gissa.programs.staging import stage
from gissa.sandbox.policy import Permissions, Sandbox, toolchain
from gissa.sandbox.pool import Launchers
from gissa.sandbox.records import Jail
from gissa.submission import Submission, list_files, read_submission

# A second BLAS thread multiplies CPU time. A fixed hash seed makes a run repeatable.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "MPLBACKEND": "Agg",  # there is no screen
    "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "",  # it would hide a missing flush
}
_COMPILING = Permissions(processes=True)
_LONGEST_SHEBANG = 200
_CHECK_NOTEBOOK = ("-I", "-S", "-X", "check-only")  # see inside/notebook_runner.py


class Builder:
    """Builds the programs of one problem. Threads may share it."""

    def __init__(
        self, options: Options, permissions: Permissions, limits: CompileLimits, launchers: Launchers
    ) -> None:
        self._options, self._permissions = options, permissions
        self._compiler = Compiler(limits, launchers)
        self.sandbox = Sandbox(options.sandbox, options.hidden_paths)
        self.languages = load_languages()

    @cached_property
    def runtime(self) -> Runtime:
        """Python, with the problem's libraries and those of the options."""
        libraries = dict.fromkeys((*self._permissions.libraries, *self._options.libraries))
        return load_runtime(self._options.runtime, tuple(libraries))

    def language_of(self, source: Submission) -> Language:
        return detect(source.path, source.files, self.languages)

    def expect(self, programs: Iterable[Path], jobs: int) -> None:
        """Say that these are about to be built, `jobs` at a time, so that they can share work."""
        self._compiler.header.expect(programs, jobs)

    def submission(
        self,
        source: Submission,
        language: Language,
        included: Mapping[str, bytes] | None = None,
        entry_point: str | None = None,
    ) -> Program:
        """A contestant's program, with the problem's `included` files. Raises CompileError.

        `entry_point` is its main file or, on the JVM, its main class.
        """
        included = included or {}
        driven = has_driver(language, included)
        staged = stage(source.files, language, importable=driven)
        main = main_file(language, staged.files, included, entry_point)
        runtime = self.runtime if language.is_python else None
        values = {"python": runtime.python if runtime else "", "main": main}
        env = _ENVIRONMENT | (runtime.env if runtime else {})

        files = {**staged.files, **included}
        commands = _build_commands(language, files, values)
        commands += [(values["python"], *_CHECK_NOTEBOOK, f"./{name}") for name in staged.notebooks]
        jail = self._jail(language, _COMPILING, compiling=True)
        folder = self._compiler.build(files, commands, env, jail, _header_command(language, files))

        argv = _run_command(language, folder, language.sources(files), values)
        permissions = replace(self._permissions, processes=self._permissions.processes or driven)
        if not permissions.processes:
            env |= {"JOBLIB_MULTIPROCESSING": "0"}  # so that scikit-learn's n_jobs starts none
        jail = self._jail(language, permissions, compiling=False, own=[str(folder), argv[0]])
        return Program(source.path.name, argv, env, folder, jail, runtime, tuple(staged.notes), main)

    def _jail(
        self, language: Language, permissions: Permissions, compiling: bool, own: Iterable[str] = ()
    ) -> Jail | None:
        templates = (language.compile, language.check, language.run) if compiling else (language.run,)
        tools = filter(None, (tool_of(template, language) for template in templates if template))
        readable = [
            *own,
            *language.readable_paths(),
            *(path for tool in tools for path in toolchain(tool, compiling)),
        ]
        if language.is_python:
            return self.sandbox.jail([*readable, *self.runtime.readable], self.runtime.hidden, permissions)
        return self.sandbox.jail(readable, (), permissions)

    def trusted(self, path: Path) -> Program:
        """A validator or grader of the package. Python ones run in place, on gissa's own interpreter."""
        env = dict(os.environ) | _ENVIRONMENT
        paths = list_files(path)
        try:
            if path.is_dir() and ("build" in paths or "run" in paths):
                commands = [("./build",)] if "build" in paths else []
                folder = self._compiler.build(read_submission(path).files, commands, env, None)
                return Program(path.name, (str(folder / "run"),), env, folder)
            heads = {name: _first_line(file) for name, file in paths.items() if not is_notebook(name)}
            language = detect(path, heads, self.languages)
            sources = language.sources(heads)
            files = read_submission(path).files if language.compile else heads
            values = {"python": sys.executable, "main": main_file(language, files, {})}
            folder = path if path.is_dir() else path.parent
            if language.compile:
                folder = self._compiler.build(files, _build_commands(language, files, values), env, None)
            return Program(path.name, _run_command(language, folder, sources, values), env, folder)
        except UnknownLanguage as error:
            raise UserError(f"the package cannot be run: {error}") from None
        except CompileError as error:
            lines = str(error).splitlines()
            reason = next((line for line in lines if "error" in line), lines[-1])
            raise JudgeError(f"{path} does not build: {reason!r}") from None


def _build_commands(
    language: Language, files: Mapping[str, bytes], values: dict[str, str]
) -> list[tuple[str, ...]]:
    template = language.compile or language.check
    return [fill(template, language, ".", language.sources(files), values)] if template else []


def _header_command(language: Language, files: Mapping[str, bytes]) -> tuple[str, ...]:
    """With the flags that the program gets, or nothing if the precompiled header does not suit it."""
    if language.code != "cpp" or not precompiled.suits(files, language.sources(files)):
        return ()
    return fill(language.compile, language, ".", [precompiled.STAND_IN], {"main": precompiled.STAND_IN})


def _run_command(
    language: Language, folder: Path, sources: list[str], values: dict[str, str]
) -> tuple[str, ...]:
    if "{class}" in language.run:
        main = values["main"]
        if not (name := main_class(folder, main) if main in sources else main):
            raise CompileError("No class has a main method.")
        values = values | {"class": name}
    return fill(language.run, language, str(folder), sources, values)


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(_LONGEST_SHEBANG)
