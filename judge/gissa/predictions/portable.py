"""A prediction task on another machine, which gets only what the task's programs can see anyway.

So the key, the scorers and task.yaml itself stay behind, and the output comes back to be graded.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gissa.files import MIB
from gissa.options import TaskOptions
from gissa.portable import Export, PortableProblem, RemoteRun, RunProgram, may_be_due_to_machine
from gissa.predictions.programs import TaskPrograms, permissions_for
from gissa.predictions.settings import TASK_FILE, SettingsLocation, TaskSettings, as_list, is_data_hidden
from gissa.programs.building import runtime_for
from gissa.programs.layout import DataFolder
from gissa.programs.standalone import StandaloneRun
from gissa.submission import Submission

# The names in the copy.
_DATA = "data"
_DRIVER = "driver.py"
_MODELS = "models"


@dataclass(frozen=True)
class PortableTask(PortableProblem):
    settings: TaskSettings
    options: TaskOptions

    @property
    def memory_bytes(self) -> int:
        return self.settings.limits.memory * MIB

    @property
    def max_cpu_seconds(self) -> float:
        return self.options.time_limit or self.settings.limits.time

    def python_versions(self) -> dict[str, str]:
        permissions = permissions_for(self.settings, has_models=bool(self.settings.models))
        return runtime_for(self.options, permissions).versions()

    @contextmanager
    def open(self, folder: Path, hidden_paths: Sequence[Path], jobs: int) -> Iterator[RunProgram]:
        def run(submission: Submission, speed: float) -> RemoteRun:
            stored = programs.run(submission, speed)
            record = msgspec.json.decode(stored.record, type=StandaloneRun)
            return RemoteRun(stored, may_be_due_to_machine(record.verdict, record.message))

        options = replace(self.options, hidden_paths=tuple(hidden_paths))
        models = {name: folder / _MODELS / name for name in as_list(self.settings.models)}
        programs = TaskPrograms(self.settings, SettingsLocation(folder / TASK_FILE), options, [], models)
        with closing(programs):
            yield run


def export_task(
    settings: TaskSettings, location: SettingsLocation, options: TaskOptions, programs: TaskPrograms
) -> Export:
    folders = {_DATA: programs.visible_data()}
    for name, folder in programs.fetch_models(as_list(settings.models)).items():
        folders[f"{_MODELS}/{name}"] = DataFolder(folder, [])
    files = {}
    for place, content in folders.items():
        files[place] = content.path
        files |= {f"{place}/{name}": Path(path) for name, path in content.entries()}
    if settings.driver:
        files[_DRIVER] = location.path("driver", settings.driver)

    run_settings = TaskSettings(
        data=_DATA,
        # Any handout other than the data itself marks the data as hidden.
        handout="." if is_data_hidden(settings, location) else None,
        data_at=settings.data_at,
        env=settings.env,
        parameters=settings.parameters,
        driver=_DRIVER if settings.driver else None,
        models=settings.models,
        output=settings.output,
        libraries=settings.libraries,
        limits=settings.limits,
    )
    run_options = TaskOptions(
        runtime=options.runtime,
        libraries=options.libraries,
        slowdown=options.slowdown,
        time_limit=options.time_limit,
        sandbox="required",
    )
    return Export(PortableTask(run_settings, run_options), files)
