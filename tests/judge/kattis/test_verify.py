import pytest
from hypothesis import given
from hypothesis import strategies as st

from gissa.errors import UserError
from gissa.kattis.execute import CaseRunner
from gissa.kattis.format import load_package
from gissa.kattis.format.examples import Glob
from gissa.programs.building import Builder

ECHO, OK = "print(input())", "print('ok')"


def burning(seconds, then=OK):
    return f"import time\nwhile time.process_time() < {seconds}: pass\n{then}"


def outcomes(checks):
    return {name: (check.status, check.remark) for name, check in checks.items()}


def test_what_is_no_program_is_skipped(batch, checks):
    files = {
        "problem.yaml": "validation: custom",
        "output_validators/README.md": "Notes",
        "output_validators/v.py": "exit(42)",
        "data/bad/1.in": "",
        "data/secret/1.in": "",
        "data/secret/1.ans": "",
        "submissions/accepted/a.py": OK,
        "submissions/accepted/notes.txt": "Notes",
        "submissions/wrong_answer/placeholder": "",
    }
    package = batch(files)
    (package / ".timelimit").unlink()
    assert [check.status for check in checks(package).values()] == ["ok", "skipped", "skipped"]


def test_a_failure_that_the_grader_hides_is_remarked(batch, checks):
    files = {"data/testdata.yaml": "grader_flags: always_accept", "submissions/accepted/crash.py": "exit(1)"}
    assert outcomes(checks(batch(files))) == {
        "accepted/crash.py": ("ok", "accepted, though it fails 1 of 1 cases: secret/1 gets RTE")
    }


def test_times_near_the_limit_are_remarked_and_no_case_is_run_twice(batch, checks, monkeypatch):
    files = {
        "problem.yaml": "limits: {time_safety_margin: 3}",
        "submissions/accepted/a.py": OK,
        "submissions/time_limit_exceeded/close.py": burning(0.2),
        "submissions/time_limit_exceeded/endless.py": burning(100),
    }
    runs, run = [], CaseRunner.run
    monkeypatch.setattr(CaseRunner, "run", lambda *arguments: runs.append(1) or run(*arguments))
    found = checks(batch(files), time_limit=0.15)
    assert [check.judgement.verdict for check in found.values()] == ["AC", "TLE", "TLE"]
    assert [check.remark[:18] for check in found.values()] == ["", "only just too slow", ""]
    assert len(runs) == 3


def test_every_example_is_built_before_any_case_is_run(batch, checks, monkeypatch):
    events, build, run = [], Builder.build_submission, CaseRunner.run
    monkeypatch.setattr(Builder, "build_submission", lambda *args: events.append("build") or build(*args))
    monkeypatch.setattr(CaseRunner, "run", lambda *args: events.append("run") or run(*args))
    names = ("accepted/a.py", "accepted/b.py", "accepted/c.py")
    checks(batch({f"submissions/{name}": OK for name in names}), jobs=1)
    assert events == ["build"] * 3 + ["run"] * 3


RULES = """
    accepted/folder: {entrypoint: start.py, secret/c: {permitted: [AC]}}
    accepted/*.txt: {language: python3}
    accepted/lost: {entrypoint: none.py}
    acepted/folder: {permitted: [AC]}
    other/{half,none}.py:
      score: [40, 60]
      secret/a: {permitted: [AC], score: 50}
      secret/b*: {required: [WA]}
    other/says.py: {message: never said}
    run_time_error: {permitted: [RTE, WA]}
"""


def test_submissions_yaml(modern, checks):
    mixed = "import sys; print('no'); exit(len(sys.argv) - 1)"
    programs = {
        "submissions.yaml": RULES,
        "accepted/folder/start.py": "import sys; print('n' if sys.argv[1:] else 'y')",
        "accepted/folder/main.py": "exit(1)",
        "accepted/plain.txt": "import sys; print('n' if sys.argv[1:] else 'y')",
        "accepted/lost/a.py": OK,
        "wrong_answer/crashes_later.py": mixed,
        "run_time_error/wrong_first.py": mixed,
        "other/half.py": ECHO,
        "other/none.py": OK,
        "other/says.py": OK,
        "unknown/a.py": OK,
    }
    files = {f"submissions/{name}": text for name, text in programs.items()} | {
        "data/secret/a/test_group.yaml": "max_score: 50",
        "data/secret/b/test_group.yaml": "max_score: 50\nargs: [b]",
    }
    assert outcomes(checks(modern("type: scoring", files, secret_a="y", secret_b="n"))) == {
        "accepted/folder": ("ok", "no case matches secret/c in submissions.yaml"),
        "accepted/plain.txt": ("ok", ""),
        "accepted/lost": ("failed", "expected it to compile"),
        "acepted/folder": ("skipped", "there is no such program"),
        "wrong_answer/crashes_later.py": ("failed", "expected only AC or WA, but secret/b/0 gets RTE"),
        "run_time_error/wrong_first.py": ("ok", ""),
        "other/half.py": ("ok", ""),
        "other/none.py": ("failed", "expected a score of 40 to 60"),
        "other/says.py": ("failed", "expected 'never said' in some case's judgemessage.txt"),
        "unknown/": ("skipped", "the package expects no verdict of what else it holds"),
    }


@pytest.mark.parametrize(("rules", "seconds"), [("", 2), ("wrong_answer: {use_for_time_limit: false}", 1)])
def test_a_wrong_answer_bounds_the_time_limit_from_below(rules, seconds, modern, checks):
    files = {
        "submissions/submissions.yaml": rules,
        "submissions/accepted/a.py": OK,
        "submissions/wrong_answer/slow.py": burning(0.21, "print('no')"),
    }
    package = modern("limits: {time_multipliers: {ac_to_time_limit: 5}}", files)
    (package / ".timelimit").unlink()
    assert checks(package)["accepted/a.py"].judgement.limits.cpu_seconds == seconds


def test_no_time_limit_may_fit(modern, checks):
    files = {"submissions/accepted/a.py": OK, "submissions/time_limit_exceeded/close.py": burning(0.35)}
    package = modern("limits: {time_resolution: 0.3, time_multipliers: {time_limit_to_tle: 2}}", files)
    (package / ".timelimit").unlink()
    check = checks(package)["time_limit_exceeded/close.py"]
    assert (check.status, "no time limit keeps both margins" in check.remark) == ("failed", True)


def test_known_outputs_test_the_validator(modern, checks):
    files = {"submissions/accepted/a.py": ECHO}
    for folder in ("valid_output", "invalid_output"):
        files |= {
            f"data/{folder}/{name}": text for name, text in (("1.in", ""), ("1.ans", "a"), ("1.out", "A"))
        }
    assert outcomes(checks(modern(files=files, secret="y"))) == {
        "accepted/a.py": ("ok", ""),
        "data/invalid_output/1.out": ("failed", "expected WA, got AC"),
    }


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ("accepted: {permited: [AC]}", "unknown key"),
        ("accepted: {permitted: [OK]}", "accepted.permitted"),
        ("accepted: {required: [WA]}", "both permitted and required"),
        ("accepted: {score: 5}", "type: scoring"),
        ("'**/a.py': {}", "no `\\*\\*`"),
        (f"'{'{a,b}' * 40}': {{}}", "alternatives"),
    ],
)
def test_a_malformed_rule_is_named(rules, named, modern):
    with pytest.raises(UserError, match=named):
        load_package(modern(files={"submissions/submissions.yaml": rules})).examples()


NAMES = st.text("ab.", min_size=1, max_size=3)


@given(NAMES, NAMES, NAMES)
def test_a_pattern_covers_what_lies_below_it(folder, name, other):
    path = f"{folder}/{name}"
    assert Glob.parse(f"{{{other},{{{folder}}}}}/*").matches(path)
    assert Glob.parse("*").covers(path)
    assert not Glob.parse("*").matches(path)
    assert Glob.parse(other).covers(path) == (other == folder)


def test_the_braces_of_a_whole_file_are_limited(modern):
    rules = "".join(f"'{number}{'{a,b}' * 9}': {{permitted: [AC]}}\n" for number in range(20))
    with pytest.raises(UserError, match="over 5,000 patterns"):
        load_package(modern(files={"submissions/submissions.yaml": rules})).examples()


def test_a_program_in_a_language_variant_is_checked(modern, checks):
    files = {
        "submissions/submissions.yaml": "accepted/*: {language: python3numpy}",
        "submissions/accepted/right.py": OK,
        "submissions/accepted/wrong.py": ECHO,
    }
    found = checks(modern(files=files))
    assert [(check.status, check.judgement.verdict) for check in found.values()] == [
        ("ok", "AC"),
        ("failed", "WA"),
    ]


def test_a_program_that_cannot_be_run_fails(modern, checks, write, monkeypatch):
    table = "absent: {name: Absent, extensions: [.absent], run: 'no-such-interpreter {main}'}"
    monkeypatch.setenv("GISSA_LANGUAGES", str(write("config", {"languages.yaml": table}) / "languages.yaml"))
    programs = {
        "submissions.yaml": "accepted/typo.py: {language: pyton3}",
        "accepted/a.py": OK,
        "accepted/b.absent": "ok",
        "accepted/c.hs": "main = pure ()",
        "accepted/old.py": "#!/usr/bin/python2\nprint 'ok'",
        "accepted/typo.py": OK,
    }
    package = modern(files={f"submissions/{name}": text for name, text in programs.items()})
    (package / "submissions/accepted/lost.py").symlink_to("nowhere.py")
    found = checks(package)
    assert found.pop("accepted/a.py").status == "ok"
    causes = ["no-such-interpreter", "no known language", "links to nothing", "Python 2", "pyton3"]
    for check, cause in zip(found.values(), causes, strict=True):
        assert (check.status, cause in check.remark) == ("failed", True)


def test_an_empty_source_file_is_judged(modern, checks):
    files = {
        "submissions/accepted/a.py": OK,
        "submissions/accepted/empty.py": "",
        "submissions/wrong_answer/empty.py": "",
    }
    assert [check.status for check in checks(modern(files=files)).values()] == ["ok", "failed", "ok"]
