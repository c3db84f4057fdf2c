import pytest
from hypothesis import given
from hypothesis import strategies as st

from gissa.errors import JudgeError, UserError
from gissa.kattis.format import default_validator, load_package
from gissa.kattis.format.legacy import parse_grader_flags
from gissa.kattis.format.testdata import Group
from gissa.kattis.judge import Judge
from gissa.options import PackageOptions
from gissa.submission import read_submission
from gissa_problems.hotorcold import PACKAGE

ECHO = "print(input())"
SCORING = {"problem.yaml": "type: scoring"}
DRAFT = "problem_format_version: 2023-07-draft\n"


def cases(**groups):
    """For each group a string with a letter a case: ECHO passes `y` and fails `n`."""
    return {
        f"data/{name.replace('_', '/')}/{number}.{ending}": text
        for name, letters in groups.items()
        for number, letter in enumerate(letters)
        for ending, text in (("in", "y\n"), ("ans", f"{letter}\n"))
    }


def summary(judgement):
    return {group.name: (group.verdict, group.score, len(group.cases)) for group in judgement.root.walk()}


def test_rules_are_inherited_key_by_key(batch, run):
    rules = {
        "data/testdata.yaml": "on_reject: continue\ngrader_flags: ignore_sample",
        "data/secret/testdata.yaml": "grader_flags: sum accept_if_any_accepted\naccept_score: 10",
        "data/secret/a/testdata.yaml": "grader_flags: avg\nreject_score: -2",
        "data/secret/b/testdata.yaml": "on_reject: break\ngrader_flags: min",
        "data/secret/c/testdata.yaml": "grader_flags: max",
    }
    tree = cases(sample="n", secret_a="yny", secret_b="yny", secret_c_deep="yy")
    judgement = run(batch(SCORING | rules | tree), ECHO)
    assert summary(judgement) == {
        "": ("AC", 16, 0),
        "sample": ("WA", 0, 1),
        "secret": ("AC", 16, 0),
        "secret/a": ("WA", 6, 3),
        "secret/b": ("WA", 0, 2),
        "secret/c": ("AC", 10, 0),
        "secret/c/deep": ("AC", 10, 2),
    }
    assert [group.skipped for group in judgement.groups] == [0, 0, 1, 0]


def test_pass_fail_stops_at_the_first_rejection(batch, run):
    judgement = run(batch(cases(sample="y", secret="ynyyy")), ECHO, jobs=4)
    assert summary(judgement) == {"": ("WA", None, 0), "sample": ("AC", None, 1), "secret": ("WA", None, 2)}


@pytest.mark.parametrize("choice", ["2", "b", "secret/b"])
def test_one_group_can_be_chosen(choice, batch, run):
    judgement = run(batch(cases(sample="n", secret_a="n", secret_b="y")), ECHO, groups=(choice,))
    assert ([group.name for group in judgement.groups], judgement.verdict) == (["secret/b"], "AC")


def test_a_linked_case_runs_once_and_scores_in_each_group(batch, run):
    package = batch(SCORING | cases(secret_a="y") | {"data/secret/b/testdata.yaml": "accept_score: +5."})
    for name in ("0.in", "0.ans"):
        (package / "data/secret/b" / name).symlink_to(f"../a/{name}")
    judgement = run(package, "import os, sys; print(input()); print(os.getpid(), file=sys.stderr)")
    first, second = judgement.root.all_cases()
    assert (judgement.score, second.name, second.stderr) == (6, "secret/b/0", first.stderr)


def test_an_answer_without_input_is_left_out_and_named(batch, run):
    judgement = run(batch(cases(secret="y") | {"data/secret/lone.ans": ""}), ECHO)
    assert (judgement.verdict, "secret/lone" in judgement.notes[0]) == ("AC", True)


SCORER = """
    import sys
    open(sys.argv[3] + "score.txt", "w").write(sys.stdin.read())
    sys.exit(42 if sys.argv[4:] == ["first", "second"] else 43)
"""


@pytest.mark.parametrize(
    ("printed", "validation", "expected"),
    [("2.5", "custom score", ("AC", 2.5)), ("nan", "custom score", ("JE", 0)), ("1", "custom", ("JE", 0))],
)
def test_a_validator_gets_flags_and_gives_scores(printed, validation, expected, batch, run):
    files = {
        "problem.yaml": f"type: scoring\nvalidation: {validation}\nvalidator_flags: first",
        "data/testdata.yaml": "output_validator_flags: second",
        "output_validators/scorer.py": SCORER,
    }
    judgement = run(batch(files), f"print({printed!r})")
    assert (judgement.verdict, judgement.score) == expected


@pytest.mark.parametrize(("rules", "verdict"), [("", "WA"), ("output_validator_flags: {name: kind}", "AC")])
def test_all_validators_must_accept_unless_one_is_named(rules, verdict, batch, run):
    files = {"output_validators/kind.py": "exit(42)", "output_validators/strict.py": "exit(43)"}
    package = batch(files | {"problem.yaml": "validation: custom", "data/testdata.yaml": rules})
    assert run(package, ECHO).verdict == verdict


@pytest.mark.parametrize(
    ("grader", "expected"),
    [
        ("import sys; print('AC', sys.stdin.read().count('AC 1.0') * int(sys.argv[1]))", ("AC", 14)),
        ("print('fine')", ("JE", 0)),
        ("print('AC 1'); exit(1)", ("JE", 0)),
    ],
)
def test_a_custom_grader(grader, expected, batch, run):
    rules = "grading: custom\ngrader_flags: '7'\non_reject: continue"
    files = {"graders/grader.py": grader, "data/secret/testdata.yaml": rules}
    judgement = run(batch(SCORING | files | cases(secret="yny")), ECHO)
    assert (judgement.verdict, judgement.score) == expected


def test_a_score_outside_its_range_is_named(batch, run):
    judgement = run(batch(SCORING | cases(secret="yy") | {"data/secret/testdata.yaml": "range: 0 1"}), ECHO)
    assert "data/secret scored 2" in judgement.notes[0]


def test_included_code_can_be_the_main_file(batch, run):
    package = batch({"include/python3/main.py": "import program; print(program.answer)"})
    assert run(package, "answer = 'ok'").verdict == "AC"


def test_a_folder_is_one_program(batch, write):
    files = {"a.py": "word = open('word.txt').read()", "word.txt": "ok", "main.py": "import a; print(a.word)"}
    with Judge(load_package(batch()), PackageOptions()) as judge:
        judgement = judge.judge(read_submission(write("folder", files)))
    assert (judgement.verdict, judgement.size_bytes) == ("AC", sum(map(len, files.values())))


@pytest.mark.needs("g++")
def test_c_and_cpp_are_compiled_once(batch, run, monkeypatch):
    validator = "#include <cstdio>\nint main() { return std::getchar() == 'o' ? 42 : 43; }"
    package = batch({"problem.yaml": "validation: custom", "output_validators/v/v.cc": validator})
    code = '#include <stdio.h>\nint main() { char deep[50 << 20]; sprintf(deep, "%c", 111); puts(deep); }'
    assert run(package, code, "-odd name.c").verdict == "AC"
    assert "error" in run(package, "int main( {", "bad.cpp").compile_error
    monkeypatch.setattr("gissa.programs.compiling.Compiler._run", None)
    assert run(package, code, "-odd name.c").verdict == "AC"


def test_build_and_run_scripts(batch, run):
    build = "#!/bin/sh\nprintf '#!/bin/sh\\nexit 42' > run; chmod +x run"
    package = batch({"problem.yaml": "validation: custom", "output_validators/v/build": build})
    assert run(package, ECHO).verdict == "AC"
    (package / "output_validators/v/build").write_text("#!/bin/sh\necho no luck; exit 1")
    with pytest.raises(JudgeError, match="no luck"):
        run(package, ECHO)


def test_users_can_add_a_language(batch, run, write, monkeypatch):
    with pytest.raises(UserError, match="no known language"):
        run(batch(), "echo ok", "program.sh")
    table = write("config", {"languages.yaml": "shell: {name: Shell, extensions: [.sh], run: 'sh {main}'}"})
    monkeypatch.setenv("GISSA_LANGUAGES", str(table / "languages.yaml"))
    assert run(batch(), "echo ok", "program.sh").verdict == "AC"


def test_the_time_limit_is_derived_once(batch, run, monkeypatch):
    slow = "import time\nwhile time.process_time() < 0.21: pass\nprint('ok')"
    package = batch({"problem.yaml": "limits: {time_multiplier: 10}", "submissions/accepted/slow.py": slow})
    (package / ".timelimit").unlink()
    limits = run(package, ECHO).limits
    assert (limits.cpu_seconds, limits.cpu_origin) == (3, "derived")
    monkeypatch.setattr("gissa.kattis.judge.Judge._derive_time_limit", None)
    assert run(package, ECHO).limits == limits


def test_the_draft_format_is_read(batch, run):
    settings = DRAFT + "type: [scoring]\ncredits: Someone\nlimits: {time_limit: 1.5}"
    judgement = run(batch({"problem.yaml": settings, "output_validator/v.py": "exit(42)"}), ECHO)
    assert (judgement.verdict, judgement.score, judgement.limits.cpu_seconds) == ("AC", 100, 1.5)


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("problem.yaml", "problem_format_version: 2031-01", "2031-01"),
        ("problem.yaml", DRAFT + "type: multi-pass", "output_validator/"),
        ("problem.yaml", DRAFT + "constants: {1n: 1}", "`constants.1n`"),
        ("problem.yaml", "colour: red", "`colour`"),
        ("problem.yaml", "type: contest", "`type`"),
        ("problem.yaml", "limits: {memory: lots}", "`limits.memory`"),
        ("problem.yaml", "limits: {memory: -1}", "`limits.memory`"),
        ("problem.yaml", "limits: {speed: 1}", "`limits.speed`"),
        ("problem.yaml", "validation: custom", "`validation`"),
        ("problem.yaml", "validation: interactive", "`validation`"),
        ("problem.yaml", "validation: custom score", "`validation`"),
        ("problem.yaml", "validation: custom multipass", "multipass"),
        ("problem.yaml", "validator_flags: float_tolerance", "`validator_flags`"),
        ("problem.yaml", "name: a\nlimits: [", "line 2"),
        ("problem.yaml", "- a list", "key: value"),
        ("data/secret/testdata.yaml", "on_reject: maybe", "`on_reject`"),
        ("data/secret/testdata.yaml", "range: 5 1", "`range`"),
        ("data/secret/testdata.yaml", "range: 5", "`range`"),
        ("data/secret/testdata.yaml", "accept_score: ten", "`accept_score`"),
        ("data/secret/testdata.yaml", "grader_flags: average", "average"),
        ("data/secret/testdata.yaml", "grading: custom", "`grading`"),
        ("data/secret/testdata.yaml", "output_validator_flags: exact", "exact"),
        (".timelimit", "soon", "seconds"),
    ],
)
def test_a_malformed_file_is_named_with_its_key(file, text, named, batch):
    with pytest.raises(UserError) as error:
        load_package(batch({file: text}))
    assert file in str(error.value)
    assert named in str(error.value)


def test_a_missing_answer_is_named(batch):
    with pytest.raises(UserError, match=r"1\.ans is missing"):
        load_package(batch({"data/secret/1.in": ""}))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", ("RTE", 6)),
        ("first_error avg", ("WA", 2)),
        ("always_accept max min", ("AC", 1)),
        ("accept_if_any_accepted max", ("AC", 3)),
    ],
)
def test_default_grader(flags, expected):
    assert parse_grader_flags(flags.split()).aggregate([("AC", 1), ("WA", 2), ("RTE", 3)]) == expected


def compare(output, answer, flags=""):
    return default_validator.find_difference(
        output, answer, default_validator.parse_flags(flags.split(), legacy=True)
    )


@pytest.mark.parametrize(
    ("output", "answer", "flags", "accepted"),
    [
        (b" A\r\n b", b"a b\n", "", True),
        (b"A", b"a", "case_sensitive", False),
        (b"a b", b"a b\n", "space_change_sensitive", False),
        (b"A b\n", b"a b\n", "space_change_sensitive", True),
        (b"1.0", b"1", "", False),
        (b"3.14000000e-2", b"0.0314", "float_tolerance 1e-9", True),
        (b"101", b"100", "float_relative_tolerance 0.01", True),
        (b"101", b"100", "float_absolute_tolerance 0.01", False),
        (b"0x10", b"16", "float_tolerance 0", True),
        (b"1_0", b"10", "float_tolerance 1", False),
        (b"nan", b"1", "float_tolerance 1", False),
        (b"a", b"a b", "", False),
        (b"a b", b"a", "", False),
    ],
)
def test_default_validator(output, answer, flags, accepted):
    assert (compare(output, answer, flags) is None) == accepted


def test_the_first_difference_is_located():
    assert compare(b"1\n" * 200_000 + b"2", b"1 " * 200_001) == "Line 200001: expected '1', got '2'."


TEXTS = st.text("aA1 \n", max_size=8).map(str.encode)


@given(TEXTS, TEXTS, st.integers(1, 4))
def test_blocks_do_not_change_the_comparison(output, answer, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(default_validator, "_BLOCK_BYTES", block)
        assert compare(b" " + output.upper(), output) is None
        assert (compare(output, answer) is None) == (output.lower().split() == answer.lower().split())
        assert (compare(output, answer, "space_change_sensitive") is None) == (
            output.lower() == answer.lower()
        )


def test_an_accepted_case_keeps_its_message_to_the_team(batch, run):
    validator = "import sys; open(sys.argv[3] + 'teammessage.txt', 'w').write('Well done.\\n'); exit(42)"
    judgement = run(batch({"problem.yaml": "validation: custom", "output_validators/v.py": validator}), ECHO)
    assert judgement.root.all_cases()[0].team_message == "Well done."


def test_a_rejected_group_that_keeps_a_score_is_named(batch, run):
    judgement = run(batch(SCORING | cases(secret="yn")), ECHO)
    assert (judgement.verdict, judgement.score, "as in problemtools" in judgement.notes[0]) == ("WA", 1, True)


@given(st.lists(st.booleans(), min_size=20, max_size=20))
def test_no_rejected_group_of_the_bundled_problem_has_a_score(passes):
    """So it does not matter whether a judge keeps such a score."""
    outcomes = iter(passes)

    def grade(item):
        if not isinstance(item, Group):
            return ("AC", 1) if next(outcomes) else ("WA", item.scoring.reject_score)
        verdict, score = item.grading.aggregate([grade(inner) for inner in item.items])
        assert verdict == "AC" or score == 0
        return verdict, score

    grade(load_package(PACKAGE).data.items[-1])
