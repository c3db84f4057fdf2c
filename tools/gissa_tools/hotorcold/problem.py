"""Hotter or Colder as a task: its package, against a friend whom the options choose."""

import shutil
import sys
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from gissa.errors import UserError, describe_os_error
from gissa.kattis.judge import Judge
from gissa.kattis.problem import PackageProblem
from gissa.options import PackageOptions
from gissa.programs.notebooks import python_of
from gissa.render.terminal import Progress, ignore_progress
from gissa.submission import Submission
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.friend import ChosenFriend, choose_friend
from gissa_tools.hotorcold.options import GameOptions
from gissa_tools.hotorcold.recording import record_run, save_recording
from gissa_tools.hotorcold.result import HotOrColdResult
from gissa_tools.hotorcold.vocabulary import parse_header


class HotOrColdProblem(PackageProblem):
    options: GameOptions
    takes_folders = False

    def __init__(self, folder: Path, options: GameOptions) -> None:
        super().__init__(folder, options)
        self.title = "Hotter or Colder"
        self._feedback: Path | None = None  # receives the guesses of a run that is kept

    def input_paths(self) -> list[Path]:
        if not self.options.friend:
            return super().input_paths()
        from gissa_tools.vectors.sources import local_paths

        return [*super().input_paths(), *local_paths([self.options.friend])]

    @cached_property
    def friend(self) -> ChosenFriend:
        return choose_friend(self.options.friend, self.options.vocabulary, self.options.seed)

    def _start_judge(self, options: PackageOptions) -> Judge:
        flags = self.friend.flags
        if self.options.keep_for_replay:
            flags, self._feedback = (*flags, "record"), self._scratch()
        return Judge(self.package, options, flags, self._feedback)

    def _inspect(self, submission: Submission) -> list[str]:
        try:
            return self.friend.inspect(*map(python_of, submission.files, submission.files.values()))
        except UserError as error:
            raise UserError(f"{submission.path}: {error}") from None

    def require_suitable(self, submission: Submission) -> None:
        self._inspect(submission)
        super().require_suitable(submission)

    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> HotOrColdResult:
        notes = self._inspect(submission)
        report, recording = self._report(submission, progress), None
        if self._feedback:
            recording = record_run(report, self._feedback, self.friend)
            shutil.rmtree(self._feedback, ignore_errors=True)
            try:
                save_recording(recording)
            except OSError as error:
                print(f"This run is not kept for replay: {describe_os_error(error)}.", file=sys.stderr)
        report = replace(report, notes=(*report.notes, *notes))
        return HotOrColdResult(report, self.package, self.friend, self.options.vocabulary, recording)

    def find_objections(self, submission: Submission) -> tuple[list[str], list[str]]:
        built, words = parse_header(b"\n".join(submission.files.values())), self.options.vocabulary
        if built and words and built.digest != vocabulary.digest(vocabulary.read(words)):
            return [
                f"It was built for other words than those of {words}, so Kattis would reject its guesses."
            ], []
        if built and built.digest == vocabulary.digest(vocabulary.read(None)):
            return [], [
                "It knows gissa's stand-in vocabulary, so Kattis would reject its words. Build it with the"
                " contest's own: --vocabulary vocabulary.txt, or `gissa kattis`."
            ]
        return [], []

    def fingerprint(self) -> str:
        return f"{super().fingerprint()} {self.friend.fingerprint}"

    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        title, notes = super().describe_board()
        stand_ins = self.friend.caveats(own_vocabulary=bool(self.options.vocabulary))
        return title, [*notes, "Every entry played the same games.", *stand_ins]
