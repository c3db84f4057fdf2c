"""The friend as a real process on real pipes, against a plain restatement of the rules."""

import doctest
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gissa_problems.hotorcold import FRIEND_TABLE, PACKAGE
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_solutions.geometry import unit
from gissa_tools.hotorcold import regenerate, vocabulary
from gissa_tools.hotorcold.recording import (
    GUESSES_FILE,
    ROUNDS_FILE,
    FinishedRound,
    parse_rounds,
    split_guesses,
)
from gissa_tools.vectors import table

BUNDLED = table.load(FRIEND_TABLE)


@pytest.fixture
def friend(tmp_path):
    @contextmanager
    def start(case, *flags, stdout=subprocess.PIPE):
        (tmp_path / "case.in").write_text(case)
        command = [
            sys.executable,
            FRIEND_TABLE.with_name("main.py"),
            tmp_path / "case.in",
            "-",
            tmp_path,
            *flags,
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


@pytest.fixture
def play(friend):
    """Send everything at once; return the exit status and the friend's lines."""

    def run(case, output, *flags):
        with friend(case, *flags) as process:
            data = output if isinstance(output, bytes) else output.encode()
            lines = process.communicate(data, timeout=60)[0].decode().splitlines()
        return process.returncode, lines

    return run


def games(count, case, seed=None, of=BUNDLED):
    return [(of.words[s], of.words[t]) for s, t in rules.draw(rules.playable(of.vectors), count, case, seed)]


def played(folder):
    return parse_rounds((folder / ROUNDS_FILE).read_text(encoding="utf-8"))


def test_the_examples_in_the_rules():
    assert doctest.testmod(rules) == (0, 2)


@pytest.mark.parametrize(
    ("guesses", "points"), [(1, 100), (10, 98.84), (500, 51.40), (1000, 25.46), (10001, 0)]
)
def test_published_scores(guesses, points):
    assert rules.score(guesses) == pytest.approx(points, abs=0.005)


@given(st.lists(st.integers(), min_size=2, max_size=5, unique=True), st.integers(), st.none() | st.integers())
def test_the_start_word_is_never_the_target(playable, case, seed):
    for start, target in rules.draw(playable, 20, case, seed):
        assert start != target
        assert {start, target} <= set(playable)


def test_seeds_give_other_games():
    draws = [tuple(rules.draw(range(10001), 5, case, seed)) for case in (1, 2) for seed in (None, 0, 1)]
    assert len(set(draws)) == 6


def test_similarities_are_plain_cosines_whatever_the_batch():
    targets = list(range(0, 10001, 70))
    together = np.array(list(rules.similarities(BUNDLED.vectors, targets)))
    directions = unit(BUNDLED.vectors)
    assert np.allclose(together, directions[targets] @ directions.T, atol=1e-5)
    assert np.array_equal(together[-1], next(rules.similarities(BUNDLED.vectors, targets[-1:])))


def test_replies_follow_the_rules(play, tmp_path):
    random = np.random.default_rng(0)
    vectors = dict(zip(BUNDLED.words, BUNDLED.vectors.astype(float), strict=True))
    sent, expected = [], ["3"]
    for start, target in games(3, 9):
        guesses = [word for word in random.choice(BUNDLED.words, 99).tolist() if word != target]
        guesses = [start, *guesses, guesses[-1]]  # both are ties
        seen = [vectors[word] @ vectors[target] / np.linalg.norm(vectors[word]) for word in [start, *guesses]]
        expected.append(start)
        for at in range(1, len(seen)):
            hints = ("hotter" if seen[at] > other else "colder" for other in (seen[at - 1], max(seen[:at])))
            expected.append(" ".join(hints))
        expected.append("YES")
        sent.append([*guesses, target])
    output = "".join(f"{word}\r\n" for guesses in sent for word in guesses)
    assert play("3 9", output, "record", "points=40") == (42, expected)
    log = played(tmp_path)
    assert [(one.start, one.target) for one in log] == games(3, 9)
    assert float((tmp_path / "score.txt").read_text()) == pytest.approx(0.4 * np.mean([r.score for r in log]))
    recorded = split_guesses((tmp_path / GUESSES_FILE).read_bytes(), log, len(BUNDLED.words))
    assert [[BUNDLED.words[row] for row in rows] for rows in recorded] == sent


@pytest.mark.parametrize(("flags", "lines_a_write"), [((), [1] * 6), (("blocks",), [2, 4])])
def test_each_reply_is_a_write_of_its_own_unless_blocks_are_asked_for(friend, flags, lines_a_write):
    start, target = games(1, 5)[0]
    ours, his = socket.socketpair(type=socket.SOCK_DGRAM)  # unlike a pipe, it keeps writes apart
    ours.settimeout(60)
    with ours, his, friend("1 5", *flags, stdout=his) as process:
        process.communicate(f"{start} {start} {start} {target}\n".encode(), timeout=60)
        assert [ours.recv(999).count(b"\n") for _ in lines_a_write] == lines_a_write


def test_guess_10001_ends_the_round(play, tmp_path):
    (start, _), (second_start, second) = games(2, 5)
    status, lines = play("2 5", f"{start} " * 10001 + f"{second_start}\t" * 10000 + second)
    assert (status, lines[10002], lines[10003], lines[-1]) == (42, "NO", second_start, "YES")
    assert [one.guesses for one in played(tmp_path)] == [10001, 10001]
    assert float((tmp_path / "score.txt").read_text()) == 0


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (b"hund qqq\n", "round 2, guess 2: 'qqq' is not in the vocabulary\n"),
        (b"Hund\n", "round 2, guess 1: 'Hund' is not in the vocabulary, but 'hund' is\n"),
        (b"h\xe4st\n", "round 2, guess 1: 'h\ufffdst' is not valid UTF-8\n"),
        (b"\x1b[2J\n", "round 2, guess 1: '\\x1b[2J' is not in the vocabulary\n"),
        (b"hund\n", "round 2, guess 2: the output ended where a guess was expected\n"),
    ],
)
def test_wrong_answers_keep_the_finished_rounds(play, tmp_path, output, message):
    start, target = games(2, 5)[0]
    assert play("2 5", f"{target}\n".encode() + output)[0] == 43
    assert (tmp_path / "judgemessage.txt").read_text(encoding="utf-8") == message
    assert played(tmp_path) == [FinishedRound(start, target, 1)]
    assert not (tmp_path / "score.txt").exists()


@pytest.mark.parametrize(("after", "status"), [("\n\n \n", 42), ("\nhund\n", 43)])
def test_output_after_the_last_round(play, after, status):
    assert play("1 5", games(1, 5, seed=7)[0][1] + after, "seed=7")[0] == status


def test_an_endless_line_is_rejected_while_it_lasts(friend, tmp_path):
    with friend("1 5") as process:
        process.stdin.write(b"a" * 5000)
        process.stdin.flush()
        assert process.wait(60) == 43
    assert f"'{'a' * 40}...'" in (tmp_path / "judgemessage.txt").read_text()


def test_a_guess_may_arrive_in_pieces(friend):
    start, target = games(1, 5)[0]
    with friend("1 5") as process:
        process.stdin.write(f"{start}\n{target[:1]}".encode())
        process.stdin.flush()
        assert [process.stdout.readline() for _ in range(3)][-1] == b"colder colder\n"
        assert process.communicate(f"{target[1:]}\n".encode(), timeout=60)[0] == b"YES\n"
    assert process.returncode == 42


def test_guesses_far_beyond_the_pipes_capacity_need_no_reader(friend):
    output = "".join(f"{start}\n" * 10000 + f"{target}\n" for start, target in games(20, 5))
    with friend("20 5") as process:
        writer = subprocess.run(
            [sys.executable, "-c", COPY], input=output.encode(), stdout=process.stdin, timeout=60
        )
        lines = process.communicate(timeout=60)[0].splitlines()
    assert (writer.returncode, process.returncode, len(lines)) == (0, 42, 1 + 20 * 10002)


COPY = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"


def test_another_table_where_most_words_have_no_vector(play, tmp_path):
    vectors = np.zeros((70_000, 2), np.float32)
    vectors[[3, 69_999]] = np.eye(2)
    other = table.VectorTable([f"ö{row}" for row in range(70_000)], vectors, BUNDLED.provenance)
    table.save(other, tmp_path / "an other.npz")
    output = "".join(f"ö0 {target}\n" for _, target in games(9, 1, of=other))
    assert play("9 1", output, f"table={tmp_path / 'an other.npz'}", "record")[0] == 42
    log = played(tmp_path)
    assert {one.target for one in log} == {"ö3", "ö69999"}
    recorded = split_guesses((tmp_path / GUESSES_FILE).read_bytes(), log, 70_000)
    assert {rows[-1] for rows in recorded} == {3, 69_999}


def test_the_sample_interaction_is_a_real_game(play):
    lines = regenerate.SAMPLE.read_text(encoding="utf-8").splitlines()
    judge, contestant = ([line[1:] for line in lines if line[0] == side] for side in "<>")
    assert play(regenerate.SAMPLE.with_suffix(".in").read_text(), "\n".join(contestant)) == (42, judge)


def test_the_derived_files_agree():
    words = vocabulary.read(None)
    assert BUNDLED.words == words == sorted(set(words))
    assert len(words) == 10001
    assert BUNDLED.known.all()
    assert FRIEND_TABLE.stat().st_size < 8_000_000
    assert regenerate.sweep_source(words) == regenerate.SWEEP.read_text(encoding="utf-8")
    assert regenerate.sample_interaction(BUNDLED) == regenerate.SAMPLE.read_text(encoding="utf-8")


@pytest.mark.parametrize(("case", "status"), [("10 1\n", 42), ("11 1\n", 43), ("0 1\n", 43), ("10 1 \n", 43)])
def test_the_input_validator(case, status):
    command = [sys.executable, PACKAGE / "input_validators" / "validate.py", "rounds=10"]
    assert subprocess.run(command, input=case.encode()).returncode == status


def test_a_reply_time_costs_cpu_and_changes_no_reply(play):
    ((start, target),) = games(1, 1)
    guesses = f"{start}\n" * 499 + f"{target}\n"
    quick = play("1 1", guesses)
    before = os.times()
    slow = play("1 1", guesses, "reply_time=1000")
    after = os.times()
    assert slow == quick
    assert after.children_user + after.children_system - before.children_user - before.children_system >= 0.48
