import pytest

from gissa.errors import UserError
from gissa.kattis.format import load_package

ECHO = "print(input())"
SCORING = "type: scoring"
# The program prints the validator's exit status, then pairs of a file's name and its content.
OBEDIENT = """
    import sys
    status, *words = sys.stdin.read().split()
    for name, text in zip(words[::2], words[1::2]):
        open(sys.argv[3] + name, "w").write(text)
    sys.exit(int(status))
"""


def groups(**settings):
    return {f"data/{name.replace('_', '/')}/test_group.yaml": text for name, text in settings.items()}


def summary(judgement):
    return {group.name: (group.verdict, group.score, group.max_score) for group in judgement.root.walk()}


def test_each_aggregation(modern, run):
    files = groups(
        secret_a="max_score: 10",
        secret_b="max_score: 20",
        secret_c="{max_score: 30, score_aggregation: sum}",
        secret_d="{max_score: 40, score_aggregation: min}",
    )
    folders = {"secret_a": "yy", "secret_b": "yn", "secret_c": "ny", "secret_c_plain": "y", "secret_d": "yn"}
    assert summary(run(modern(SCORING, files, sample="n", **folders), ECHO)) == {
        "": ("AC", 30, 100),
        "sample": ("WA", 0, 0),
        "secret": ("AC", 30, 100),
        "secret/a": ("AC", 10, 10),
        "secret/b": ("WA", 0, 20),
        "secret/c": ("AC", 20, 30),
        "secret/d": ("WA", 0, 40),
    }


@pytest.mark.parametrize(("letters", "score"), [("y", 100), ("n", 0)])
def test_a_pass_fail_secret_is_all_or_nothing(letters, score, modern, run):
    files = groups(secret="score_aggregation: pass-fail", secret_a="max_score: 1", secret_b="max_score: 1")
    assert run(modern(SCORING, files, secret_a="y", secret_b=letters), ECHO).score == score


def test_a_group_is_run_only_if_those_that_it_requires_pass(modern, run):
    files = groups(
        secret_a="max_score: 10",
        secret_b="{max_score: 20, require_pass: secret/a}",
        secret_c="{max_score: 30, require_pass: [secret/b]}",
        secret_d="{max_score: 40, require_pass: sample}",
    )
    package = modern(SCORING, files, sample="y", secret_a="n", secret_b="y", secret_c="y", secret_d="y")
    judgement = run(package, ECHO)
    assert (judgement.score, [group.name for group in judgement.groups]) == (
        40,
        ["sample", "secret/a", "secret/d"],
    )
    assert "data/secret/c was not run, since it requires that data/secret/b" in judgement.notes[1]
    assert summary(run(package, ECHO, groups=("c",)))[""] == ("WA", 0, 60)


@pytest.mark.parametrize(
    ("settings", "printed", "score", "fault"),
    [
        ("", "42 score_multiplier.txt 0.25", 25, ""),
        ("", "42 score.txt 7", 14, ""),
        ("max_score: unbounded", "42 score.txt 700", 1400, ""),
        ("score_aggregation: min", "42 score.txt 70", 70, ""),
        ("", "42 score.txt 51", 0, "not from 0 to 50"),
        ("", "42 score.txt -1", 0, "not from 0 to 50"),
        ("", "42 score_multiplier.txt 1.5", 0, "not from 0 to 1"),
        ("", "42 score_multiplier.txt half", 0, "no number"),
        ("", "42 score.txt 1 score_multiplier.txt 1", 0, "both"),
        ("", "43 score.txt 0", 0, "rejected the output, but wrote"),
        ("max_score: unbounded", "42", 0, "must write score.txt"),
        ("max_score: unbounded", "42 score_multiplier.txt 1", 0, "must write score.txt"),
        ("score_aggregation: pass-fail", "42 score.txt 1", 0, "does not let it score"),
    ],
)
def test_a_validators_score(settings, printed, score, fault, modern, run):
    files = groups(secret=settings) | {"output_validator/v.py": OBEDIENT}
    judgement = run(modern(SCORING, files, secret="yy"), f"print({printed!r})")
    assert (judgement.verdict, judgement.score) == ("JE" if fault else "AC", score)
    assert fault in judgement.root.all_cases()[0].message


def test_a_score_on_the_sample_is_ignored(modern, run):
    package = modern(SCORING, {"output_validator/v.py": OBEDIENT}, sample="y", secret="y")
    assert run(package, "print('42 score.txt 7')").score == 7


def test_groups_that_exceed_the_maximum_are_a_judge_error(modern, run):
    files = groups(secret_a="max_score: 60", secret_b="max_score: 60")
    judgement = run(modern(SCORING, files, secret_a="y", secret_b="y"), ECHO)
    assert (judgement.verdict, "over its `max_score`" in judgement.root.groups[0].message) == ("JE", True)


STATIC = """
    import sys
    language, entry_point, feedback, banned = sys.argv[1:]
    sys.exit(43 if language != "python3" or banned in open(entry_point).read() else 42)
"""


@pytest.mark.parametrize(("code", "score"), [(ECHO, 60), (ECHO + " # goto", 40)])
def test_a_static_validator_earns_its_share(code, score, modern, run):
    files = groups(secret="{static_validation_score: 20, static_validator_args: [goto]}")
    assert run(modern(SCORING, files | {"static_validator/v.py": STATIC}, secret="yn"), code).score == score


def test_a_static_validator_can_fail_a_pass_fail_problem(modern, run):
    files = groups(secret="{static_validation_score: pass-fail, static_validator_args: [input]}")
    assert run(modern("", files | {"static_validator/v.py": STATIC}, secret="y"), ECHO).verdict == "WA"


def test_the_keys_of_the_drafts_are_read(modern, run):
    files = {"data/secret/a/testdata.yaml": "scoring: {score: 30, aggregation: min}"}
    assert run(modern(SCORING, files, secret_a="yy"), ECHO).score == 30


def test_a_draft_with_legacy_groups_is_scored_by_them(modern, run):
    files = {
        "problem.yaml": f"problem_format_version: 2023-07-draft\n{SCORING}",
        "data/testdata.yaml": "accept_score: 3",
    }
    assert run(modern(files=files, secret="yy"), ECHO).score == 6


@pytest.mark.parametrize(
    ("problem", "files", "named"),
    [
        ("", groups(secret_a="max_score: 5"), "needs `type: scoring`"),
        (SCORING, groups(secret_a=""), "`max_score`"),
        (SCORING, groups(secret_a="max_score: -5"), "`max_score`"),
        (SCORING, groups(secret_a="score_aggregation: sum"), "unless that of data/secret"),
        (SCORING, groups(secret="score_aggregation: avg"), "`score_aggregation`"),
        (SCORING, groups(sample="max_score: 5"), "not for the sample"),
        (SCORING, groups(secret_a="{max_score: 5, require_pass: secret/a}"), "`require_pass`"),
        (SCORING, groups(secret_a="max_score: 5", secret_a_b=""), "directly in data/secret"),
        (SCORING, groups(secret_a="max_score: 5", secret_b="max_score: 5"), "no test cases"),
        (
            SCORING,
            groups(secret_a="max_score: 5") | {"data/secret/1.in": "", "data/secret/1.ans": ""},
            "both",
        ),
        (SCORING, groups(secret="static_validation_score: 5"), "static_validator/"),
        (SCORING, groups(secret="static_validator_args: [a]"), "needs `static_validation_score`"),
        (SCORING, {"data/secret/testdata.yaml": "accept_score: 5"}, "`accept_score`: unknown key"),
        ("", groups(secret="output_validator_args: [float_tolerance, 1, float_tolerance, 2]"), "set already"),
        ("", {"data/secret/a/0.yaml": "arguments: [a]"}, "`arguments`"),
        ("type: [scoring, pass-fail]", {}, "cannot be both"),
        ("limits: {time_multipliers: {ac_to_time_limit: 0.5}}", {}, "ac_to_time_limit"),
    ],
)
def test_what_the_format_forbids_is_named(problem, files, named, modern):
    with pytest.raises(UserError, match=named):
        load_package(modern(problem, files, secret_a="y"))


@pytest.mark.parametrize("later", ["small-hard", "small.2"])
def test_a_group_comes_before_one_whose_name_extends_its_own(later, modern, run):
    files = {
        "data/secret/small/test_group.yaml": "max_score: 40",
        f"data/secret/{later}/test_group.yaml": "{max_score: 60, require_pass: secret/small}",
    }
    judgement = run(modern(SCORING, files, secret_small="y", **{f"secret_{later}": "y"}), ECHO)
    assert (judgement.verdict, judgement.score) == ("AC", 100)
    assert [group.name for group in judgement.groups] == ["secret/small", f"secret/{later}"]
