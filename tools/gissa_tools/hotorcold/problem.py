"""Hotter or Colder as a problem: its Kattis package, played against the friend that the options choose."""

import sys
import textwrap
from functools import cached_property
from pathlib import Path

from gissa.errors import UserError, describe_os_error
from gissa.kattis import students
from gissa.kattis.format.package import Package
from gissa.kattis.format.testdata import Case
from gissa.kattis.judgement import Judgement
from gissa.kattis.problem import PackageProblem
from gissa.problem import Statement
from gissa.programs.notebooks import python_of
from gissa.render.terminal import Progress, ignore_progress
from gissa.submission import Submission
from gissa.views import View
from gissa_problems.hotorcold import FRIEND_TABLE
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.friend import ChosenFriend, choose_friend
from gissa_tools.hotorcold.options import GameOptions
from gissa_tools.hotorcold.recording import Recording, record_run, save_recording
from gissa_tools.hotorcold.result import HotOrColdResult

_STATEMENT = Path(__file__).with_name("statement.md")
_STARTER_LINE_CHARS = 1000
_STARTER = """\
# This player guesses the words in random order. Use the replies to do better!
import random

WORDS = {words}.split()

for _ in range(int(input())):
    start_word = input()
    random.shuffle(WORDS)
    for guess in WORDS:
        print(guess, flush=True)
        reply = input()
        if reply in ("YES", "NO"):
            break
        than_previous, than_best = reply.split()  # Each is "hotter" or "colder".
"""


class HotOrColdProblem(PackageProblem):
    options: GameOptions
    takes_folders = False
    takes_helpers = False

    def __init__(self, folder: Path, options: GameOptions, package: Package | None = None) -> None:
        super().__init__(folder, options, package)
        self.title = "Hotter or Colder"

    def input_paths(self) -> list[Path]:
        if not self.options.friend:
            return super().input_paths()
        from gissa_tools.vectors.sources import local_paths

        return [*super().input_paths(), *local_paths([self.options.friend])]

    @cached_property
    def friend(self) -> ChosenFriend:
        return choose_friend(self.options.friend, self.options.vocabulary, self.options.seed)

    def _validator_flags(self) -> tuple[str, ...]:
        flags = list(self.friend.validator_flags)
        if self.options.reply_time:
            flags.append(f"reply_time={self.options.reply_time}")
        if self.options.keep_for_replay:  # With `record`, the friend writes every guess to his feedback.
            flags.append("record")
        return tuple(flags)

    def _validator_files(self) -> list[Path]:
        return [] if self.friend.table_path == FRIEND_TABLE else [self.friend.table_path]

    def _check_player(self, submission: Submission) -> list[str]:
        """Refuse a player that was built for another vocabulary, or else return notes on its score."""
        ((name, content),) = submission.files.items()
        try:
            return self.friend.check_player(python_of(name, content))
        except UserError as error:
            raise UserError(f"{submission.path}: {error}") from None

    def require_suitable(self, submission: Submission) -> None:
        self._check_player(submission)
        super().require_suitable(submission)

    def judge(self, submission: Submission, progress: Progress = ignore_progress) -> HotOrColdResult:
        self._check_player(submission)
        recording = None
        if self.options.keep_for_replay:
            with self._judge.temporary_folder() as feedback_copies:
                judgement = self._run(submission, progress, feedback_copies)
                recording = record_run(judgement, feedback_copies, self.friend)
            try:
                save_recording(recording)
            except OSError as error:
                print(f"This run is not kept for replay: {describe_os_error(error)}.", file=sys.stderr)
        else:
            judgement = self._run(submission, progress)
        return self._result_of(submission, judgement, recording)

    def _result_of(
        self, submission: Submission, judgement: Judgement, recording: Recording | None = None
    ) -> HotOrColdResult:
        result = HotOrColdResult(
            judgement,
            self.package,
            self.friend,
            self.options.vocabulary,
            recording,
            submission.files,
            self.libraries,
        )
        result.notes = [*result.notes, *self._check_player(submission)]
        return result

    def find_objections(self, submission: Submission) -> tuple[list[str], list[str]]:
        header = vocabulary.parse_header(b"\n".join(submission.files.values()))
        if not header:
            return [], []
        word_list = self.options.vocabulary
        if word_list and header.digest != vocabulary.digest(vocabulary.read(word_list)):
            error = (
                f"It was built for other words than those of {word_list}, so Kattis would reject its guesses."
            )
            return [error], []
        if header.digest == vocabulary.digest(vocabulary.read(None)):
            warning = (
                "It knows gissa's stand-in vocabulary, so Kattis would reject its words. For the contest's"
                " words, run `gissa starter --vocabulary vocabulary.txt`, or `gissa kattis` for our player."
            )
            return [], [warning]
        return [], []

    def run_fingerprint(self) -> str:
        return f"{super().run_fingerprint()} {self.friend.fingerprint} {self.options.reply_time:g}"

    def describe_board(self, board: str = "") -> tuple[str, list[str]]:
        title, notes = super().describe_board()
        caveats = self.friend.caveats(own_vocabulary=bool(self.options.vocabulary))
        # A student who knew the friend's vectors could build a player from them.
        nameless = [caveat.replace(f" ({self.friend.name})", "") for caveat in caveats]
        return title, [*notes, "Every entry played the same games.", *nameless]

    def statement(self) -> Statement:
        """The package's own statement would not be true of another vocabulary, or of only some groups."""
        from gissa.statements import render_statement

        rows = []
        for group in self._with_chosen_groups.data.walk():
            cases = [item for item in group.items if isinstance(item, Case)]
            rounds = [int(case.input.read_text().split()[0]) for case in cases]
            if rounds and group.best_score:
                number = group.name.removeprefix("secret/group")
                rows.append(f"| {number} | {group.best_score:g} | at most {max(rounds):,} |")
        words = vocabulary.read(self.options.vocabulary)

        def fill_in(source: str) -> str:
            return source.replace("{{words}}", f"{len(words):,}").replace("{{groups}}", "\n".join(rows))

        views: list[View] = [self._facts_for_students()]
        if vocabulary.is_stand_in(words):
            views += students.sample_views(self.package)
        return Statement(render_statement(_STATEMENT, fill_in=fill_in).html, {}, views)

    def handout_files(self) -> dict[str, Path | bytes]:
        words = vocabulary.read(self.options.vocabulary)
        lines = textwrap.wrap(" ".join(words), _STARTER_LINE_CHARS, break_on_hyphens=False)
        literal = "".join(f"    {line + ' '!r}\n" for line in lines)
        return {
            "vocabulary.txt": "".join(f"{word}\n" for word in words).encode(),
            "starter.py": _STARTER.format(words=f"(\n{literal})").encode(),
        }
