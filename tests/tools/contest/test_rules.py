"""contest.yaml, which the class can read and perhaps write."""

import io
import os
import sys

import pytest

from gissa_tools.contest.rules import parse_rules, read_rules

BOMB = "\n".join(["a0: &a0 [x, x]", *(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]" for n in range(30))])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("atempts: 3", "`atempts`: unknown key"),
        ("attempts: 0", "`attempts`"),
        ("counts: first", "`counts`"),
        ("deadline: 2027-03-01", "not a date with a time"),
        ("deadline: 01/03/2027 15:00", "not a date with a time"),
        ("deadline: 2040-07-01 13:00-15:00", "looks like a span of time"),
        ("deadline: 2040-07-01 09:00-11:00", "looks like a span of time"),
        ("deadline: 2040-07-01T13:00-15:00", "looks like a span of time"),
        (BOMB, "too large"),
    ],
)
def test_a_bad_rule_is_named_and_leaves_nothing_behind(contest, line, words):
    contest.rules(line)
    assert words in contest.refusal() and not contest.results.exists()


@pytest.mark.parametrize(
    ("problems", "words"),
    [
        ("{}", "from 1 to"),
        ("{a: ../none}", "../none does not exist"),
        ("{a: ../prices, A: buzz}", "same name"),
        ("{a: ../prices, a: buzz}", "'a' is given twice"),
        ("{a.b: ../prices}", "a name has"),
        ("{a: {problem: hotorcold, seed: 1}}", "`problems.a.seed`: unknown key"),
        ("{a: {problem: buzz, friend: news}}", "friend does not apply"),
        ("{a: {problem: hotorcold, time-limit: soon}}", "time_limit"),
        ("{a: anna/task}", "the class can read"),
        ("{a: anna/link}", "the class can read"),
        ("{a: ../alias/anna/task}", "the class can read"),
        ("{a: {problem: hotorcold, runtime: anna/task/key.csv}}", "the class can read"),
        ("{a: ../leaky}", "the class can read"),
    ],
)
def test_a_bad_problem_is_named(contest, write, tmp_path, problems, words):
    write(contest.folder / "anna/task", {"task.yaml": "key: key.csv", "key.csv": "id,y\na,0\nb,1\n"})
    write(tmp_path / "leaky", {"task.yaml": "key: ../round/anna/task/key.csv"})
    (contest.folder / "anna/link").symlink_to(contest.task)
    (tmp_path / "alias").symlink_to(contest.folder)
    contest.rules(problems=problems)
    assert words in contest.refusal()


def test_a_problem_has_options_of_its_own(contest, write, tmp_path):
    write(tmp_path, {"mine.vec": ""})
    game = "{problem: hotorcold, friend: ../mine.vec, group: 1, time-limit: 2.5, library: [scipy]}"
    contest.rules(
        "deadline: 2027-03-01 9.00 -05:00", "counts: Last", problems=f"{{game: {game}, hotorcold: }}"
    )
    rules = parse_rules(read_rules(contest.folder), contest.folder)
    own, plain = (each.problem.open().options for each in rules.problems.values())
    assert (own.friend, own.groups, own.time_limit, own.libraries) == (
        str(tmp_path / "mine.vec"),
        ("1",),
        2.5,
        ("scipy",),
    )
    assert (
        not plain.changed_names() and rules.deadline.timestamp() == 1_803_909_600 and rules.counts == "last"
    )


def test_other_problems_are_never_taken_unasked(contest, write, tmp_path):
    contest.hand_in("anna/prices.csv", 40)
    contest.run()
    write(tmp_path / "easy", {"task.yaml": contest.TASK, "key.csv": "id,y\na,60\nb,100\n"})
    contest.rules(problems="{prices: ../easy}")
    assert '"../prices"' in contest.refusal()
    assert contest.run("--accept-rules") == contest.run() == {"anna": 100}


@pytest.mark.parametrize(("answer", "total"), [("n", 0), ("y", 40)])
def test_a_coach_at_a_terminal_is_asked_about_any_change(contest, monkeypatch, answer, total):
    contest.rules("deadline: 2001-01-01T00:00Z")
    contest.hand_in("anna/prices.csv", 40)
    contest.run()
    contest.rules()
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{answer}\n"))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    result = contest.command()
    assert '`deadline` was "2001-01-01T00:00Z" and is now nothing' in result.stderr
    assert f" {total}.00 " in result.stdout


def test_rules_that_another_user_put_there_are_not_trusted(contest, monkeypatch):
    if os.getuid() == 0:
        os.chown(contest.folder / "contest.yaml", 1234, -1)
    else:
        monkeypatch.setattr(os, "getuid", lambda: -1)
    assert "another user" in contest.refusal() and contest.run("--accept-rules") == {}


def test_without_its_rules_a_contest_does_not_become_a_plain_folder(contest):
    contest.hand_in("anna/prices.csv", 40)
    contest.run()
    page = contest.page
    (contest.folder / "contest.yaml").rename(contest.folder / "Contest.yml")
    assert "rename it" in contest.refusal()
    (contest.folder / "Contest.yml").unlink()
    assert 'It last held: {"problems": {"prices": "../prices"}}' in contest.refusal() and contest.page == page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--problem", "buzz"], "--problem does not apply"),
        (["--friend", "news"], "--friend applies to none"),
        (["--show-seed"], "no secret seed"),
        (["--watch", "--final"], "do not go together"),
    ],
)
def test_options_that_mean_nothing_are_refused(contest, options, words):
    assert words in contest.refusal(*options)


def test_the_final_recalls_the_changes_of_rules(contest):
    contest.run()
    contest.rules("attempts: 9")
    assert "`attempts` was nothing" in contest.command("--accept-rules").stderr
    assert "attempts" not in contest.command().stderr
    assert "`attempts` was nothing" in contest.command("--final").stderr
