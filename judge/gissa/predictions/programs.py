"""Submissions to a task that are programs: finding their files, and running them as task.yaml says.

Only tasks that take programs import this, since the sandbox takes time to load.
"""

import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gissa.errors import UserError
from gissa.files import MIB, lies_in, read_text
from gissa.options import TaskOptions
from gissa.predictions.settings import (
    MAX_SOURCE_BYTES,
    SettingsLocation,
    TaskSettings,
    as_list,
    data_places,
    is_data_hidden,
)
from gissa.programs.layout import DataFolder
from gissa.programs.packing.sources import find_modules
from gissa.programs.program import Limits
from gissa.programs.runtimes import MissingLibraries, load_runtime
from gissa.programs.standalone import RunSetup, StandaloneRunner, visible_data
from gissa.result import StoredRun
from gissa.sandbox.policy import Permissions
from gissa.submission import Submission, list_files, read_submission
from gissa.views import join_words, pluralise

# Notebooks take these for granted, so every task allows them.
_NOTEBOOK_LIBRARIES = ("ipython", "matplotlib", "tqdm")
_MODEL_LIBRARIES = ("torch", "transformers", "sentence-transformers")
_LIBRARY_OF_THE_HUB = re.compile(rb"transformers|huggingface_hub")
_PYTHON_ENDINGS = (".py", ".ipynb")


def is_secret(path: Path, secrets: Sequence[Path]) -> bool:
    """True if the path is one of the secrets under any name, or lies in one that is a folder."""
    return any(lies_in(path, secret) for secret in secrets)


def permissions_for(settings: TaskSettings, has_models: bool) -> Permissions:
    return Permissions(
        libraries=tuple(as_list(settings.libraries)),
        optional_libraries=_NOTEBOOK_LIBRARIES + (_MODEL_LIBRARIES if has_models else ()),
        processes=True,
    )


class TaskPrograms:
    """Reads and runs the programs of one task. Threads may share it."""

    def __init__(
        self,
        settings: TaskSettings,
        location: SettingsLocation,
        options: TaskOptions,
        secrets: Sequence[Path],
        model_folders: Mapping[str, Path] | None = None,
    ) -> None:
        """`secrets` are the task's own files, such as its key, which no program may read.

        The models come from the hub, unless their `model_folders` are given.
        """
        assert location.file and settings.data
        self._settings = settings
        self._location = location
        self._secrets = secrets
        self._model_folders = model_folders
        self._data = location.path("data", settings.data).resolve()
        self._driver = None
        if settings.driver:
            driver = location.path("driver", settings.driver)
            if is_secret(driver, secrets):
                raise location.error("driver", "must not be the scorer, since a program can read it")
            self._driver = read_text(driver, MAX_SOURCE_BYTES)
        hidden = [location.file.parent, *secrets, *options.hidden_paths]
        self._options = replace(options, hidden_paths=tuple(path.resolve() for path in hidden))
        self._lock = threading.Lock()
        self._runners: dict[bool, StandaloneRunner] = {}  # The key says if it has the models' libraries.

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close()

    def read(self, path: Path) -> Submission:
        """Read a folder, or a program with the modules beside it. The task's secrets never come along."""
        if path.is_dir():
            for file in list_files(path).values():
                if is_secret(file, self._secrets):
                    raise UserError(f"{path} holds {file}, which belongs to the task; name one program.")
            return read_submission(path)
        submission = read_submission(path)
        if path.suffix.lower() not in _PYTHON_ENDINGS:
            return submission
        modules = find_modules(
            path, submission.files[path.name], is_wanted=lambda file: not is_secret(file, self._secrets)
        )
        return replace(
            submission,
            files=submission.files | {module.name: module.content for module in modules},
            packed_from=tuple(module.path for module in modules),
        )

    def visible_data(self) -> DataFolder:
        return visible_data(self._data, self._options)

    def run(self, submission: Submission, speed: float = 1) -> StoredRun:
        """Each second of CPU time is charged as `speed` seconds, before the options' own slowdown."""
        settings = self._settings
        limits = Limits(
            cpu_seconds=settings.limits.time,
            cpu_origin="package",
            slowdown=speed,
            memory_bytes=settings.limits.memory * MIB,
            output_bytes=settings.limits.output * MIB,
            size_bytes=MAX_SOURCE_BYTES,
        )
        models = self.fetch_models(self._models_for(submission))
        setup = RunSetup(
            data=self._data,
            output=settings.output,
            data_is_hidden=is_data_hidden(settings, self._location),
            data_at=data_places(settings),
            env=settings.env,
            parameters=settings.parameters,
            driver=self._driver,
            models=models,
            cores=settings.limits.cores,
        )
        try:
            run, files = self._runner(bool(models)).run(submission, limits, setup)
        except MissingLibraries as error:
            if set(error.names).isdisjoint(as_list(settings.libraries)):  # They came from `--library`.
                raise
            raise self._location.error("libraries", str(error).rstrip(".")) from None
        return StoredRun(record=msgspec.json.encode(run), outputs=files, is_judge_error=run.verdict == "JE")

    def _models_for(self, submission: Submission) -> list[str]:
        """A program that has no way to load a model causes no download."""
        models = as_list(self._settings.models)
        if not models or self._settings.libraries != TaskSettings().libraries:
            return models
        codes = [*submission.files.values(), (self._driver or "").encode()]
        has_modules_in_data = any(self._data.glob("*.py")) or any(self._data.glob("*/*.py"))
        return models if has_modules_in_data or any(map(_LIBRARY_OF_THE_HUB.search, codes)) else []

    def fetch_models(self, names: Iterable[str]) -> dict[str, Path]:
        if self._model_folders:
            return {name: self._model_folders[name] for name in names}
        folders = {}
        for name in names:
            from gissa.hub import model_folder

            try:
                with self._lock:
                    folders[name] = model_folder(name)
            except UserError as error:
                raise self._location.error("models", str(error).rstrip(".")) from None
        return folders

    def _runner(self, has_models: bool) -> StandaloneRunner:
        with self._lock:
            if has_models not in self._runners:
                permissions = permissions_for(self._settings, has_models)
                self._runners[has_models] = StandaloneRunner(self._options, permissions)
            return self._runners[has_models]

    def facts_for_students(self) -> dict[str, str]:
        limits = self._settings.limits
        models = as_list(self._settings.models)
        permissions = permissions_for(self._settings, has_models=bool(models))
        libraries = [
            "numpy",
            *permissions.libraries,
            *self._options.libraries,
            *permissions.optional_libraries,
        ]
        is_hidden = is_data_hidden(self._settings, self._location)
        data = "hidden data in place of the handout's" if is_hidden else "the handout's data"
        seconds = self._options.time_limit or limits.time
        return {
            "Data": f"A program finds {data} in ./data, and has no network.",
            "Time": f"{seconds:g} s of CPU, on {pluralise(limits.cores, 'core')}",
            "Memory": f"{limits.memory:,} MiB",
            "Size": f"at most {MAX_SOURCE_BYTES // MIB} MiB of code and {limits.output:,} MiB of output",
            "Libraries": join_words(["the standard library", *dict.fromkeys(libraries)]),
            "Models": join_words(models),
        }

    def fingerprint(self) -> str:
        """Add a setting here only if a program can notice it, since a change runs every program again."""
        from gissa.fingerprints import content_fingerprint, fingerprint_of, running_conditions

        settings = self._settings
        cpu_seconds = float(self._options.time_limit or settings.limits.time)
        return fingerprint_of(
            content_fingerprint(self._data, left_out=self._secrets),
            settings.output,
            sorted(as_list(settings.libraries)),
            sorted(as_list(settings.models)),
            repr([data_places(settings), sorted(settings.env.items()), sorted(settings.parameters.items())]),
            # The record of a run on hidden data says less.
            [self._driver, is_data_hidden(settings, self._location)],
            [cpu_seconds, settings.limits.memory, settings.limits.output, settings.limits.cores],
            running_conditions(self._options, load_runtime(self._options.runtime, ()).description),
        )
