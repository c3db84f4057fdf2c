"""A program or a notebook as the entry: it reads ./data, and writes the file that is graded."""

import tempfile
from pathlib import Path

from msgspec.structs import replace

from gissa.files import MIB
from gissa.options import TaskOptions
from gissa.predictions.factory import GraderFactory
from gissa.predictions.settings import MOST_SOURCE_BYTES, as_list
from gissa.programs.program import Limits
from gissa.programs.standalone import StandaloneRun, StandaloneRunner
from gissa.sandbox.policy import Permissions
from gissa.submission import Submission

_NO_SANDBOX = "The sandbox is off or incomplete here, so the program could have read the key."


class Programs:
    def __init__(self, factory: GraderFactory, options: TaskOptions) -> None:
        settings, file = factory.settings, factory.origin.file
        assert file
        self._output = settings.output
        self._data = factory.origin.path("data", settings.data).resolve() if settings.data else None
        secrets = (file.parent, file, factory.key_path, *factory.scorers, *options.hidden_paths)
        self.runner = StandaloneRunner(
            replace(options, hidden_paths=tuple(path.resolve() for path in secrets)),
            Permissions(libraries=tuple(as_list(settings.libraries)), processes=True),
        )
        self._limits = Limits(
            cpu_seconds=settings.limits.time,
            cpu_origin="package",
            memory_bytes=settings.limits.memory * MIB,
            output_bytes=settings.limits.output * MIB,
            size_bytes=MOST_SOURCE_BYTES,
        )

    def run(self, source: Submission) -> tuple[StandaloneRun, bytes, list[str]]:
        """How it went, the file that it wrote, and notes for the report."""
        with tempfile.TemporaryDirectory(prefix="gissa-") as folder:
            kept = Path(folder, "output")
            run = self.runner.run(source, self._limits, self._data, self._output, kept)
            content = kept.read_bytes() if run.verdict == "AC" else b""
        return run, content, [*run.notes, *([] if run.sandboxed else [_NO_SANDBOX])]
