"""The first step, Accept. Every submission becomes an attempt here, however it was handed in."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from gissa.files import GIB
from gissa.programs.notebooks import NotANotebook, is_notebook, read_sources
from gissa.submission import Submission
from gissa_tools.contest.history import Attempt, AttemptSeries, History, digests_of

# These limits hold for each student and problem.
MAX_ATTEMPTS_KEPT = 1000
MAX_BYTES_KEPT = 4 * GIB
ONE_FILE_ONLY = "The problem takes one file. `gissa pack` joins a program and its helpers."


class Refusal(Exception):
    """A submission cannot be taken at all. The whole class may see the message."""


class SeriesIsFull(Refusal):
    def __init__(self) -> None:
        super().__init__(
            f"No more is kept than {MAX_ATTEMPTS_KEPT:,} files or {MAX_BYTES_KEPT // GIB} GiB a problem."
        )


def accept_submission(
    history: History,
    series: AttemptSeries,
    submission: Submission,
    seen: float,
    modified: float | None = None,
) -> Attempt:
    """Store a submission that was handed in at the time `seen`, and return its attempt.

    No earlier attempt is ever changed. The rules are applied later, by `standings.py`, so a late attempt is
    stored like any other. If the series ends with an attempt of the same content, that one is returned.
    """
    content = content_key(submission)
    size = sum(map(len, submission.files.values()))
    with history.transaction():
        earlier = history.attempts(series)
        if earlier and earlier[-1].content == content:
            return earlier[-1]
        bytes_kept = sum(attempt.size for attempt in earlier)
        if len(earlier) >= MAX_ATTEMPTS_KEPT or bytes_kept + size > MAX_BYTES_KEPT:
            raise SeriesIsFull
        attempt = Attempt(
            student=series.student,
            problem=series.problem,
            number=earlier[-1].number + 1 if earlier else 1,
            path=submission.path.as_posix(),
            content=content,
            sha256=digests_of(submission.files),
            size=size,
            seen=seen,
            modified=seen if modified is None else modified,
            cut_short=False,
            ruling="",
            identity=identity_of(submission) or content,
        )
        files = {"": submission.files[submission.path.name]} if _is_one_file(submission) else submission.files
        history.add_attempt(attempt, files)
    return attempt


def modules_imported_by(files: Mapping[str, bytes]) -> set[str]:
    """Return the top-level modules that these Python files and notebooks import."""
    from gissa.programs.packing.sources import imported_modules

    return {parts[0] for name, content in files.items() for parts in imported_modules(name, content) if parts}


def with_helpers(program: Submission, helpers: Mapping[str, bytes]) -> Submission:
    """Join a Python file or a notebook with the files that it imports."""
    ((name, content),) = program.files.items()
    # Among several Python files, only this name makes sure that the program starts in the right one.
    files = {name if is_notebook(name) else "__main__.py": content, **helpers}
    return Submission(program.path, dict(sorted(files.items())))


def _is_one_file(submission: Submission) -> bool:
    return list(submission.files) == [submission.path.name]


def content_key(submission: Submission) -> str:
    """Return a digest of the content. Of one file's name only the ending counts, which tells its language."""
    names = submission.path.suffix.lower() if _is_one_file(submission) else list(submission.files)
    return hashlib.sha256(ascii((names, digests_of(submission.files))).encode()).hexdigest()


def identity_of(submission: Submission) -> str | None:
    """Return a digest of only the code, if there is a notebook. Jupyter saves outputs and counters too."""
    notebook_names = [name for name in submission.files if is_notebook(name)]
    if not notebook_names:
        return None
    files = dict(submission.files)
    for name in notebook_names:
        files[name] = ascii(code_of_notebook(files[name]) or files[name]).encode()
    return f"code-{content_key(Submission(submission.path, files))}"


def code_of_notebook(content: bytes) -> list[str]:
    """Return the code cells, with their magics and shell lines, or none if the file is no notebook."""
    with suppress(NotANotebook):
        return [source.rstrip() for _, source in read_sources(content) if source.strip()]
    return []
