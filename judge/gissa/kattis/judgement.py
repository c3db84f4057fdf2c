"""What a run yields: one frozen report, which text, JSON and HTML render."""

from collections.abc import Iterator

from msgspec import Struct

from gissa.programs.program import Limits
from gissa.result import Verdict


class CaseResult(Struct, frozen=True, kw_only=True):
    """One test case. Its texts come from the contestant or the validator: escape them before showing them."""

    name: str  # its path under data/, such as secret/group1/03
    verdict: Verdict
    score: float | None  # None on a pass-fail problem
    cpu_seconds: float
    wall_seconds: float
    memory_bytes: int
    message: str = ""  # why it failed
    team_message: str = ""  # what the validator has to tell the contestant, whatever the verdict
    stderr: str = ""  # the end of it
    exchange: tuple[str, ...] = ()  # the last lines of an interactive case, in .interaction format
    feedback: dict[str, str] = {}  # the small files in the validator's feedback folder, by name


class GroupResult(Struct, frozen=True, kw_only=True):
    name: str  # its path under data/; empty for data/ itself
    verdict: Verdict
    score: float | None
    max_score: float | None  # its full score, if it has one
    cases: tuple[CaseResult, ...] = ()
    groups: tuple["GroupResult", ...] = ()
    skipped: int = 0  # cases below it that were not run, because it stopped at a rejection
    message: str = ""  # why its grader or the machine failed
    blocked_by: str = ""  # the group whose failure kept it from being run

    def walk(self) -> Iterator["GroupResult"]:
        """This group and all below it, parents first."""
        yield self
        for group in self.groups:
            yield from group.walk()

    def all_cases(self) -> list[CaseResult]:
        return [case for group in self.walk() for case in group.cases]

    @property
    def size(self) -> int:
        """The number of cases in and below it, run or not."""
        return sum(len(group.cases) + group.skipped for group in self.walk())

    @property
    def passed(self) -> int:
        return sum(case.verdict == "AC" for case in self.all_cases())

    @property
    def cpu_seconds(self) -> float:
        """Of its slowest case."""
        return max((case.cpu_seconds for case in self.all_cases()), default=0)

    @property
    def memory_bytes(self) -> int:
        return max((case.memory_bytes for case in self.all_cases()), default=0)


class Judgement(Struct, frozen=True, kw_only=True):
    problem: str
    submission: str
    language: str
    runtime: str | None  # the interpreter, for Python
    size_bytes: int
    limits: Limits
    protections: tuple[str, ...]  # what the sandbox enforced
    sandboxed: bool  # whether that was everything
    allows_processes: bool = False  # if so, the sandbox confined and counted them
    root: GroupResult
    compile_error: str = ""
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.root.verdict

    @property
    def score(self) -> float | None:
        return self.root.score

    @property
    def groups(self) -> list[GroupResult]:
        """The groups that hold cases of their own."""
        return [group for group in self.root.walk() if group.cases]
