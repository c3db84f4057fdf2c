"""Taking a submission in: its language, the package's rules on its source, and its build."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from gissa.kattis import answers
from gissa.kattis.execute import ProgramRunner
from gissa.kattis.format.examples import ExampleSubmission
from gissa.kattis.format.folders import looks_like_program
from gissa.kattis.format.package import PLAIN_LANGUAGES, VARIANTS, files_with_constants
from gissa.kattis.judgement import GroupResult, Judgement
from gissa.kattis.trial import Built, Trial
from gissa.kattis.validation import Validators
from gissa.kattis.workers import Workers
from gissa.programs.building import Builder, has_driver
from gissa.programs.compiling import CompileError
from gissa.programs.diagnosis import describe_oversize
from gissa.programs.languages import Language, UnknownLanguage, detect_language, user_table_path
from gissa.programs.notebooks import source_size
from gissa.programs.program import Limits
from gissa.submission import Submission, list_files

_RUN_FOR_ANSWERS = "This problem takes answers, so the program was run for them."
_GMP_LINKER_FLAGS = {"cgmp": "-lgmp", "cppgmp": "-lgmpxx -lgmp"}
_GMP_HEADER = re.compile(rb'#\s*include\s*[<"]gmp(xx)?\.h[>"]')


def _includes_gmp(files: Mapping[str, bytes]) -> bool:
    return any(_GMP_HEADER.search(content) for content in files.values())


class Intake:
    def __init__(
        self, builder: Builder, validators: Validators, workers: Workers, best: float | None
    ) -> None:
        """`best` is the full score of the groups that are judged."""
        self._builder, self._validators, self._workers, self._best = builder, validators, workers, best
        self._package = validators.package

    def _holds_answers(self, names: Iterable[str]) -> bool:
        package = self._package
        return package.metadata.submit_answer and answers.has_secret_answer(names, list(package.data.cases()))

    def language_of(self, source: Submission) -> Language:
        """A submit-answer problem runs a program too, unless the program comes with its answers."""
        if self._holds_answers(source.files):
            return answers.ANSWERS
        try:
            return detect_language(source.path, source.files, self._builder.languages)
        except UnknownLanguage:
            if not self._package.metadata.submit_answer:
                raise
        if not answers.ANSWERS.source_names(source.files):
            raise UnknownLanguage(f"{source.path} holds no answers; they end in {' '.join(answers.ENDINGS)}.")
        return answers.ANSWERS

    def _language_code(self, source: Submission, example: ExampleSubmission | None) -> str:
        """The code that submissions.yaml states, or else the one that suits the files and the package."""
        if example and example.language:
            return example.language
        detected = self.language_of(source).code
        needs_gmp = VARIANTS.get(detected) in _GMP_LINKER_FLAGS and _includes_gmp(source.files)
        return self._package.language_code(detected, needs_variant=needs_gmp)

    def _language(self, code: str, source: Submission, included: Mapping[str, bytes]) -> Language:
        """A variant is built and run as its plain language, unless the user's table has an entry for it."""
        if code == answers.ANSWERS.code and self._package.metadata.submit_answer:
            return answers.ANSWERS
        languages = self._builder.languages
        if code in languages:
            return languages[code]
        if code not in PLAIN_LANGUAGES:
            raise UnknownLanguage(
                f"{source.path} is in {code}, which gissa does not know; add it in {user_table_path()}."
            )
        plain = languages[PLAIN_LANGUAGES[code]]
        # Only a program that uses GMP is linked with it, so that the others build where it is not installed.
        if code in _GMP_LINKER_FLAGS and _includes_gmp({**source.files, **included}):
            return replace(plain, compile=f"{plain.compile} {_GMP_LINKER_FLAGS[code]}")
        return plain

    def is_program(self, example: ExampleSubmission) -> bool:
        """True if it is source code, whether or not this machine can run it; False for answers or notes."""
        if example.language:
            return True
        names = list_files(example.path)
        if self._holds_answers(names):
            return False
        known = any(
            language.is_source(name) for language in self._builder.languages.values() for name in names
        )
        return known or looks_like_program(example.path)

    def trial(
        self,
        source: Submission,
        example: ExampleSubmission | None,
        transcripts: Path | None = None,
        feedback: Path | None = None,
    ) -> Trial:
        if example:
            source = replace(source, files=files_with_constants(source, self._package.constants))
        code = self._language_code(source, example)
        included = self._package.included_files(code)
        language = self._language(code, source, included)
        runtime = self._builder.runtime.description if language.is_python else None
        score = 0.0 if self._package.scoring else None

        def blank(limits: Limits) -> Judgement:
            return Judgement(
                problem=self._package.name,
                submission=str(source.path),
                language=language.name,
                runtime=runtime,
                size_bytes=source_size(source.files),
                limits=limits,
                protections=self._builder.sandbox.protections,
                sandboxed=self._builder.sandbox.is_complete,
                allows_processes=has_driver(language, included),
                root=GroupResult(name="", verdict="CE", score=score, max_score=self._best),
            )

        build = partial(
            self._build, source, language, code, included, example.entrypoint if example else None
        )
        return Trial(blank, build, self._validators, self._workers, transcripts, feedback)

    def _build(
        self,
        source: Submission,
        language: Language,
        code: str,
        included: dict[str, bytes],
        entry_point: str | None,
    ) -> Built:
        package = self._package
        if source_size(source.files) > package.max_source_bytes:
            raise CompileError(describe_oversize(source_size(source.files), package.max_source_bytes))
        if language is answers.ANSWERS:
            return answers.prepare(source, self._validators)
        if not package.metadata.allows(code):
            name = language.name if code == language.code else code
            allowed = ", ".join(package.metadata.languages or ())
            raise CompileError(f"This problem does not take {name}, only {allowed}.")
        program = self._builder.build_submission(source, language, included, entry_point)
        notes = (*program.notes, _RUN_FOR_ANSWERS) if package.metadata.submit_answer else program.notes
        return Built(ProgramRunner(program, code, self._validators), notes)
