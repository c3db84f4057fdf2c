"""Turning source files into a `Program` that is ready to run.

A `Builder` builds two kinds of program: a submission, which is confined both while it is compiled and while
it runs, and a trusted program that belongs to the problem, such as a validator. For a submission it prepares
the files, chooses the entry point, compiles, and works out the command and the jail for a run.

A problem may add *included* files to every submission. If the program starts in one of those, that file is a
*driver*, which imports or calls the submission.
"""

import os
import re
import sys
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

from msgspec.structs import replace

from gissa.errors import JudgeError, UserError
from gissa.options import Options
from gissa.programs.compiling import (
    HEADER_WRAPPER,
    Argv,
    CompileError,
    CompileLimits,
    Compiler,
    can_use_precompiled_header,
)
from gissa.programs.languages import (
    Language,
    UnknownLanguage,
    detect_language,
    fill_command,
    find_tool,
    load_languages,
)
from gissa.programs.notebooks import NotANotebook, is_notebook, notebook_script
from gissa.programs.program import Program
from gissa.programs.runtimes import Runtime, load_runtime
from gissa.sandbox.policy import Permissions, Sandbox, toolchain_paths
from gissa.sandbox.pool import LauncherPool
from gissa.sandbox.records import Jail
from gissa.submission import Submission, list_files, read_submission

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ENVIRONMENT = {
    **dict.fromkeys(THREAD_VARIABLES, "1"),  # On one core, more threads would only multiply the CPU time.
    "KMP_AFFINITY": "disabled",  # LLVM's OpenMP otherwise aborts, since it may not choose its own cores.
    "MPLBACKEND": "Agg",  # There is no screen.
    "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",  # A fixed seed makes a run repeatable.
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "",  # Unbuffered output would hide a missing flush.
}
_COMPILER_PERMISSIONS = Permissions(processes=True)
_MAX_SHEBANG_BYTES = 200
# With these flags, inside/notebook_runner.py compiles a notebook's cells but does not run them.
_CHECK_NOTEBOOK_FLAGS = ("-I", "-S", "-X", "check-only")
# This is how the name `main` is stored in the constant pool of a JVM class file.
_MAIN_METHOD_NAME = b"\x01\x00\x04main"


def runtime_for(options: Options, permissions: Permissions) -> Runtime:
    """Return the Python that submissions run on, with the problem's libraries and those in the options."""
    libraries = dict.fromkeys((*permissions.libraries, *options.libraries))
    return load_runtime(options.runtime, tuple(libraries), permissions.optional_libraries)


class Builder:
    """Builds the programs of one problem. Threads may share it."""

    def __init__(
        self, options: Options, permissions: Permissions, limits: CompileLimits, launchers: LauncherPool
    ) -> None:
        self._options = options
        self._permissions = permissions
        self.compiler = Compiler(limits, launchers)
        self.sandbox = Sandbox(options.sandbox, options.hidden_paths)
        self.languages = load_languages()

    @cached_property
    def runtime(self) -> Runtime:
        return runtime_for(self._options, self._permissions)

    def build_submission(
        self,
        submission: Submission,
        language: Language,
        included: Mapping[str, bytes] | None = None,
        entry_point: str | None = None,
        keeps_notebooks: bool = False,
    ) -> Program:
        """Build a submission together with the problem's `included` files. Raises CompileError.

        `entry_point` is its main file or, on the JVM, its main class. By default we work that out.
        Notebooks are turned into scripts, unless the caller `keeps_notebooks` to run them in IPython.
        """
        included = included or {}
        is_driven = has_driver(language, included)
        prepared = _prepare_files(submission.files, language, is_driven, keeps_notebooks)
        main = _choose_main_file(language, prepared.files, included, entry_point)
        files = {**prepared.files, **included}
        runtime = self.runtime if language.is_python else None
        python = runtime.python if runtime else ""
        env = _ENVIRONMENT | (runtime.env if runtime else {})

        checked = {name: code for name, code in files.items() if not (keeps_notebooks and is_notebook(name))}
        commands = _build_commands(language, checked, main, python)
        commands += [(python, *_CHECK_NOTEBOOK_FLAGS, f"./{name}") for name in prepared.notebook_names]
        compiler_jail = self._make_jail(language, _COMPILER_PERMISSIONS, compiling=True)
        folder = self.compiler.build(files, commands, env, compiler_jail, _header_command(language, files))

        argv = _run_command(language, folder, language.source_names(files), main, python)
        permissions = replace(self._permissions, processes=self._permissions.processes or is_driven)
        if not permissions.processes:
            env["JOBLIB_MULTIPROCESSING"] = "0"  # scikit-learn's n_jobs then starts no processes.
        return Program(
            name=submission.path.name,
            argv=argv,
            env=env,
            folder=folder,
            jail=self._make_jail(language, permissions, compiling=False, also=[str(folder), argv[0]]),
            runtime=runtime,
            notes=tuple(prepared.notes),
            entry_point=main,
        )

    def build_trusted(self, path: Path) -> Program:
        """Build one of the problem's own programs, such as a validator. It is not confined."""
        try:
            return self._build_trusted(path)
        except UnknownLanguage as error:
            raise UserError(f"the package cannot be run: {error}") from None
        except CompileError as error:
            lines = str(error).splitlines()
            errors = [line for line in lines if "error" in line]
            reason = errors[0] if errors else lines[-1]
            raise JudgeError(f"{path} does not build: {reason!r}") from None

    def _build_trusted(self, path: Path) -> Program:
        env = dict(os.environ) | _ENVIRONMENT
        paths = list_files(path)
        if path.is_dir() and ("build" in paths or "run" in paths):  # It brings its own scripts.
            scripts = [("./build",)] if "build" in paths else []
            folder = self.compiler.build(read_submission(path).files, scripts, env, jail=None)
            return Program(path.name, (str(folder / "run"),), env, folder)

        # A program that needs no compiling runs where it is. Its data may be large, so we read little of it.
        first_lines = {name: _read_first_line(file) for name, file in paths.items() if not is_notebook(name)}
        language = detect_language(path, first_lines, self.languages)
        if language.compile:
            files = read_submission(path).files
            main = _choose_main_file(language, files, included={})
            commands = _build_commands(language, files, main, sys.executable)
            folder = self.compiler.build(files, commands, env, jail=None)
        else:
            main = _choose_main_file(language, first_lines, included={})
            folder = path if path.is_dir() else path.parent
        argv = _run_command(language, folder, language.source_names(first_lines), main, sys.executable)
        return Program(path.name, argv, env, folder)

    def _make_jail(
        self, language: Language, permissions: Permissions, compiling: bool, also: Iterable[str] = ()
    ) -> Jail | None:
        """Return a jail in which the language's tools work, and in which the paths in `also` are readable."""
        readable = [*also, *language.readable_paths()]
        templates = [language.compile, language.check, language.run] if compiling else [language.run]
        for template in templates:
            tool = find_tool(template, language) if template else None
            if tool:
                readable += toolchain_paths(tool, compiling)
        hidden: tuple[str, ...] = ()
        if language.is_python:
            readable += self.runtime.readable
            hidden = self.runtime.hidden
        return self.sandbox.make_jail(readable, hidden, permissions)


def _read_first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(_MAX_SHEBANG_BYTES)


def _build_commands(language: Language, files: Mapping[str, bytes], main: str, python: str) -> list[Argv]:
    template = language.compile or language.check
    sources = language.source_names(files)
    if not template or not sources:
        return []
    return [fill_command(template, language, folder=".", sources=sources, main=main, python=python)]


def _header_command(language: Language, files: Mapping[str, bytes]) -> Argv | None:
    """Return the command that precompiles the C++ header with the program's flags, if it can use that."""
    if language.code != "cpp" or not can_use_precompiled_header(files, language.source_names(files)):
        return None
    return fill_command(language.compile, language, folder=".", sources=[HEADER_WRAPPER], main=HEADER_WRAPPER)


def _run_command(language: Language, folder: Path, sources: list[str], main: str, python: str) -> Argv:
    main_class = ""
    if language.runs_a_class:
        # If `main` is not a file, it is a class that the problem named as the entry point.
        main_class = _find_main_class(folder, main) if main in sources else main
    return fill_command(
        language.run,
        language,
        folder=str(folder),
        sources=sources,
        main=main,
        python=python,
        main_class=main_class,
    )


class _PreparedFiles(NamedTuple):
    """A submission's files as its compiler or interpreter gets them."""

    files: dict[str, bytes]
    notebook_names: list[str]  # These files are now scripts that run a notebook's cells.
    notes: list[str]


def _prepare_files(
    files: Mapping[str, bytes], language: Language, must_be_importable: bool, keeps_notebooks: bool
) -> _PreparedFiles:
    """Give source files the extensions that the tools expect, and turn notebooks into scripts.

    A notebook is renamed to .py only if it `must_be_importable`, since torch.ipynb would then hide torch.
    """
    if not language.source_names(files):  # The language was not detected, but stated by the problem.
        if len(files) != 1:
            raise CompileError(f"None of its files ends in {' '.join(language.extensions)}.")
        files = {PurePath(name).stem + language.extensions[0]: code for name, code in files.items()}

    prepared = _PreparedFiles(files={}, notebook_names=[], notes=[])
    for name, content in files.items():
        if not language.is_source(name):
            prepared.files[name] = content
            continue
        path = PurePath(name)
        new_name = name
        if is_notebook(name) and must_be_importable:
            new_name = str(path.with_suffix(".py"))
        elif path.suffix not in language.extensions:
            new_name = str(path.with_suffix(path.suffix.lower()))
        if new_name in files:
            new_name = name
        if is_notebook(name) and not keeps_notebooks:
            try:
                content, notes = notebook_script(name, content)
            except NotANotebook as error:
                raise CompileError(f"{name} {error}.") from None
            prepared.notes.extend(notes)
            prepared.notebook_names.append(new_name)
        prepared.files[new_name] = content
    return prepared


def has_driver(language: Language, included: Mapping[str, bytes]) -> bool:
    """True if a problem's included files run the submission, and not the other way round."""
    sources = language.source_names(included)
    return bool(_named_main(sources) if language.has_entry_point else sources)


def _choose_main_file(
    language: Language, files: Mapping[str, bytes], included: Mapping[str, bytes], stated: str | None = None
) -> str:
    """Return the file in which a program starts: a driver if there is one, or else one of its own `files`.

    `stated` is an entry point that the problem names. On the JVM it may be a class, which we return as it is.
    """
    sources = language.source_names(files)
    if stated and not has_driver(language, included):
        if stated in sources or language.runs_a_class:
            return stated
        sources = [name for name in sources if PurePath(name).stem == PurePath(stated).stem]
        if not sources:
            raise CompileError(f"Its entry point, {stated}, is none of its source files.")

    if any(is_notebook(name) for name in sources):
        likely = [name for name in sources if not _is_imported(name, files)]
    else:
        likely = [name for name in sources if re.search(language.entry.encode(), files[name])]
    best_first = _named_main(language.source_names(included)) + _named_main(sources) + likely + sources
    return best_first[0]


def _named_main(names: Collection[str]) -> list[str]:
    """Return the names that Kattis takes for an entry point: __main__.py first, then the least nested."""
    mains = [name for name in names if name != "__main__.py" and PurePath(name).stem.lower() == "main"]
    mains.sort(key=lambda name: (name.count("/"), name))
    return ["__main__.py", *mains] if "__main__.py" in names else mains


def _is_imported(name: str, files: Mapping[str, bytes]) -> bool:
    """Roughly, true if an import statement in any file mentions this file, or the package that holds it."""
    if is_notebook(name):
        return False
    module = re.escape(PurePath(name).parts[0].removesuffix(".py").encode())
    statement = re.compile(rb"\b(from|import) [\w, ]{0,200}\b%s\b" % module)
    return any(statement.search(code) for code in files.values())


def _find_main_class(folder: Path, main_file: str) -> str:
    """Return the full name of a compiled JVM class with a `main`, preferably one named after `main_file`."""
    classes = sorted(
        name.removesuffix(".class") for name, code in _read_class_files(folder) if _MAIN_METHOD_NAME in code
    )
    if not classes:
        raise CompileError("No class has a main method.")
    stem = PurePath(main_file).stem.lower()
    named_after_file = [name for name in classes if PurePath(name).name.lower() in (stem, f"{stem}kt")]
    best_first = named_after_file + _named_main(classes) + classes
    return best_first[0].replace("/", ".")


def _read_class_files(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each class file, loose or in a jar, except for Kotlin's own library."""
    for path in folder.rglob("*.class"):
        yield path.relative_to(folder).as_posix(), path.read_bytes()
    for path in folder.glob("*.jar"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as jar:
                for name in jar.namelist():
                    if name.endswith(".class") and not name.startswith("kotlin/"):
                        yield name, jar.read(name)
