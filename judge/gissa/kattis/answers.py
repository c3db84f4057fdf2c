"""A submission to a submit-answer problem: a file for each case, in place of a program."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from gissa.errors import UserError
from gissa.kattis.execute import Watch, case_result
from gissa.kattis.format import ARCHIVE_ENDINGS
from gissa.kattis.format.testdata import Case
from gissa.kattis.judgement import CaseResult
from gissa.kattis.trial import Built
from gissa.kattis.validation import Desk, Validators
from gissa.programs.compiling import CompileError
from gissa.programs.diagnosis import ExplainedVerdict, describe_oversize
from gissa.programs.languages import Language
from gissa.programs.notebooks import source_size
from gissa.programs.program import Limits
from gissa.submission import Submission, read_submission
from gissa.views import list_names

ENDINGS = (".ans", ".out", ".txt")
ANSWERS = Language(code="answers", name="Answers", extensions=(*ENDINGS, *ARCHIVE_ENDINGS), run="")


def _opened(source: Submission) -> Submission:
    """With the content of a zip file in place of that file."""
    if source.path.suffix.lower() not in ARCHIVE_ENDINGS or not source.path.is_file():
        return source
    from gissa.archives import unpack_zip

    return Submission(source.path, read_submission(unpack_zip(source.path)).files)


def _cases_for(file: str, cases: list[Case]) -> list[Case]:
    """Those that share the most of the end of their path with it. A secret case goes before a sample."""
    parts = PurePosixPath(file.lower()).with_suffix("").parts
    for start in range(len(parts)):
        tail = "/" + "/".join(parts[start:])
        if found := [case for case in cases if f"/{case.name.lower()}".endswith(tail)]:
            return [case for case in found if not case.name.startswith("sample/")] or found
    return []


def has_secret_answer(names: Iterable[str], cases: list[Case]) -> bool:
    """True if one of the files is named as the answer to a secret case."""
    answered = (case for name in names if name.lower().endswith(ENDINGS) for case in _cases_for(name, cases))
    return any(not case.name.startswith("sample/") for case in answered)


def _match(source: Submission, cases: list[Case]) -> tuple[dict[Path, bytes], list[str]]:
    """The answer to each input, and the files that answer none."""
    secret = [case for case in cases if not case.name.startswith("sample/")]
    lone = secret if len(source.files) == len({case.input for case in secret}) == 1 else []  # needs no name
    names: dict[Path, str] = {}
    unused = []
    for file in source.files:
        found = (_cases_for(file, cases) or lone) if file.lower().endswith(ENDINGS) else []
        if len({case.input for case in found}) > 1:
            raise UserError(
                f"{file} may answer {found[0].name} or {found[1].name};"
                " put it in a folder named after its group."
            )
        if not found:
            unused.append(file)
        elif source.files[other := names.setdefault(found[0].input, file)] != source.files[file]:
            raise UserError(f"Both {other} and {file} answer {found[0].name}; keep one.")
    if not names:
        raise UserError(f"No file answers a case; name each file after its case, as in {cases[-1].name}.ans.")
    return {given: source.files[file] for given, file in names.items()}, unused


class AnswerRunner:
    def __init__(self, answers: dict[Path, bytes], validators: Validators) -> None:
        self._answers, self._validators = answers, validators

    def run(self, case: Case, limits: Limits, watch: Watch) -> CaseResult:
        with self._validators.launchers.lease() as launcher, launcher.workspace() as folder:
            desk = Desk(launcher, folder)
            if case.input not in self._answers:
                ruling = ExplainedVerdict("WA", f"No file answers it; name one {case.name}.ans.")
            else:
                (folder / "output").write_bytes(self._answers[case.input])
                ruling = self._validators.check_output(case, folder / "output", desk)
            return case_result(case, ruling, desk, watch)


def prepare(source: Submission, validators: Validators) -> Built:
    """Raises CompileError if the files cannot be told apart, since that is the contestant's fault."""
    cases, limit = list(validators.package.data.cases()), validators.package.max_source_bytes
    try:
        source = _opened(source)
        matched, unused = _match(source, cases)
    except UserError as error:
        raise CompileError(str(error)) from None
    if source_size(source.files) > limit:
        raise CompileError(describe_oversize(source_size(source.files), limit))
    notes = (f"Not used, since no case has such a name: {list_names(unused, at_most=1)}.",) if unused else ()
    answers_sample = any(case.input in matched for case in cases if case.name.startswith("sample/"))
    return Built(AnswerRunner(matched, validators), notes, skips_sample=not answers_sample)
