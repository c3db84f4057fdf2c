import json

import numpy as np
import pytest

from gissa.halves import sum_of_mean_gaps
from gissa.intervals import Draws
from gissa_problems.buzz import PRACTICE
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.friend import DEFAULT_FRIEND
from gissa_tools.hotorcold.vocabulary import write_header

WORDS = vocabulary.read(None)[::100]
SWEEP = """
rounds = int(input())
{opening}
for _ in range(rounds):
    input()
    for word in {words}:
        print(word, flush=True)
        if input() in ("YES", "NO"):
            break
"""
GAMES = ["--vocabulary", "words.txt", "--group", 1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    files = {
        "words.txt": "\n".join(WORDS),
        "up.py": write_header("mine", [DEFAULT_FRIEND], WORDS) + SWEEP.format(opening="", words=WORDS),
        "down.py": SWEEP.format(opening="", words=WORDS[::-1]),
        "slow.py": SWEEP.format(opening="", words=WORDS[:1] * 30 + WORDS),
        "frail.py": SWEEP.format(opening="assert rounds < 50", words=WORDS),
        "broken.py": "def f(:",
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    np.save(folder / "other.npy", np.random.default_rng(0).normal(size=(len(WORDS), 4)))
    return folder


def test_the_gap_is_paired_round_by_round_over_all_seeds(gissa, folder):
    def scores(name):
        runs = (gissa("judge", name, *GAMES, "--seed", seed, "--json", cwd=folder) for seed in (4, 5))
        cases = (case for run in runs for case in json.loads(run.stdout)["groups"][0]["cases"])
        return [0.3 * played["score"] for case in cases for played in case["rounds"]]

    result = gissa("compare", "up.py", "down.py", *GAMES, "--seed", 4, "--seeds", 2, "--json", cwd=folder)
    report = json.loads(result.stdout)
    differences = np.subtract(scores("up.py"), scores("down.py"))
    mean = differences.mean()
    assert report["gap"]["interval"] == pytest.approx(
        sum_of_mean_gaps(Draws(differences.tolist(), -30, 30)).interval
    )
    assert report["score_a"] - report["score_b"] == pytest.approx(mean, abs=1e-5)
    assert (result.returncode, report["seeds"], report["more_than_noise"]) == (0, [4, 5], False)


def test_a_real_gap_is_called_so(gissa, folder):
    assert "B is better" in gissa("compare", "slow.py", "up.py", *GAMES, cwd=folder).stdout


def test_the_conclusion_leads_with_the_totals_and_the_failure(gissa, folder):
    """A is the better player in group 1, but it crashes in group 2."""
    command = ("compare", "frail.py", "slow.py", *GAMES, "--group", 2)
    report = json.loads(gissa(*command, "--json", cwd=folder).stdout)
    assert report["groups"][0]["gap"]["interval"][0] > 0
    assert report["gap"]["difference"] == pytest.approx(report["score_a"] - report["score_b"], abs=1e-4)
    assert (report["better"], report["gap"]["interval"][1] < 0) == ("B", True)
    result = gissa(*command, cwd=folder)
    parts = [
        "AssertionError",
        f"A scores {report['score_a']:.2f}. A failed 4 of 4 cases in group2 (RTE).",
        f"B scores {report['score_b']:.2f}.",
        "B is better",
    ]
    places = [result.stdout.index(part) for part in parts]
    assert (result.returncode, places) == (1, sorted(places))


def test_only_the_same_source_is_called_identical(gissa, folder):
    (folder / "twin.py").write_bytes((folder / "up.py").read_bytes())
    assert "A and B are identical." in gissa("compare", "up.py", "twin.py", *GAMES, cwd=folder).stdout
    alike = gissa("compare", "up.py", "frail.py", *GAMES, cwd=folder).stdout
    assert "the same in every" in alike and "identical" not in alike


def test_nothing_is_claimed_when_a_program_does_not_compile(gissa, folder):
    result = gissa("compare", "broken.py", "up.py", *GAMES, "--json", cwd=folder)
    report = json.loads(result.stdout)
    assert (result.returncode, report["gap"], report["more_than_noise"]) == (1, None, None)


def test_the_file_built_for_other_words_is_named(gissa, folder):
    result = gissa("compare", "down.py", "up.py", cwd=folder)
    assert (result.returncode, "up.py: this file was built for another" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("spoiled", "part"), [(0, "are identical"), (2, "within noise"), (12, "A is better")]
)
def test_two_csvs(gissa, tmp_path, spoiled, part):
    rows = [line.split(",")[:2] for line in (PRACTICE / "key.csv").read_text().splitlines()[1:]]
    for name, count in (("a.csv", 0), ("b.csv", spoiled)):
        lines = [f"{row},{(int(label) + (n < count)) % 6}" for n, (row, label) in enumerate(rows)]
        (tmp_path / name).write_text("\n".join(["id,class", *lines]))
    result = gissa("compare", "a.csv", "b.csv", cwd=tmp_path)
    assert (result.returncode, part in result.stdout) == (0, True)
    assert f"A - B = {spoiled / 36:+.3f}" in result.stdout


def test_an_invalid_csv_fails(gissa, tmp_path):
    (tmp_path / "a.csv").write_text("id,class\npractice_00,1\n")
    result = gissa("compare", "a.csv", "a.csv", cwd=tmp_path)
    assert (result.returncode, "a.csv is not a valid submission" in result.stdout) == (1, True)


def test_the_matrix_leaves_a_shared_source_out_of_the_spread(gissa, folder):
    friends = ["--friend", DEFAULT_FRIEND, "--friend", "other.npy"]
    result = gissa("matrix", "up.py", "broken.py", *friends, *GAMES, "--json", cwd=folder)
    up, broken = json.loads(result.stdout)["rows"]
    alone = json.loads(gissa("judge", "up.py", *friends[2:], *GAMES, "--json", cwd=folder).stdout)["score"]
    assert [cell["shared_sources"] for cell in up["cells"]] == [[DEFAULT_FRIEND], []]
    assert up["spread"] == {"friends": 1, "mean": alone, "lowest": alone, "highest": alone}
    assert (result.returncode, broken["sources"], broken["cells"][1]["verdict"]) == (1, None, "CE")

    lines = gissa("matrix", "up.py", "broken.py", *friends[:2], *GAMES, cwd=folder).stdout.splitlines()
    assert lines[1].split() == ["up.py", f"*{up['cells'][0]['score']:.1f}", "-", "-"]
    assert lines[2].split()[:3] == ["broken.py", "?", "CE"]


def test_both_runs_of_a_comparison_can_be_replayed(gissa, folder):
    gissa("compare", "up.py", "down.py", "--vocabulary", "words.txt", "--group", "sample", cwd=folder)
    for name, first in ("up.py", WORDS[0]), ("down.py", WORDS[-1]):
        review = json.loads(gissa("replay", name, "--json", cwd=folder).stdout)
        assert (review["case"], review["guesses"][0]["word"]) == ("sample/1", first)


def test_the_kattis_conditions_enforce_the_wall_limit_and_yield_to_typed_options(gissa, folder):
    """The sample takes at least 60 guesses, which the slow judge is charged 0.1 s each for."""
    options = [
        "--vocabulary",
        "words.txt",
        "--group",
        "sample",
        "--friend",
        DEFAULT_FRIEND,
        "--kattis",
        "--json",
    ]
    slow_judge = ["--reply-time", 5000, "--slowdown", 20, "--time-limit", 2]
    report = json.loads(gissa("matrix", "slow.py", *options, *slow_judge, cwd=folder).stdout)
    (cell,) = report["rows"][0]["cells"]
    assert cell["verdict"] == "TLE" and cell["kattis_wall_seconds"] > 4

    report = json.loads(gissa("matrix", "slow.py", *options, "--slowdown", 1, cwd=folder).stdout)
    assert report["rows"][0]["cells"][0]["verdict"] == "AC"
    for part in ("at slowdown 1.", "at 20 microseconds a reply", "not run on PyPy"):
        assert part in " ".join(report["notes"])


def test_an_unchanged_player_is_not_played_again_on_the_same_games(gissa, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path))

    def compare(*options):
        games = ["--vocabulary", "words.txt", "--group", "sample", "--seed", 1]
        return json.loads(gissa("compare", "up.py", "down.py", *games, *options, "--json", cwd=folder).stdout)

    first, second = compare(), compare()
    assert (first.pop("reused"), second.pop("reused")) == ({"a": 0, "b": 0}, {"a": 1, "b": 1})
    assert "B is unchanged, so its earlier result was reused." in second["notes"][1]
    assert second | {"notes": second["notes"][2:]} == first
    assert len(list((tmp_path / "runs").iterdir())) == 2
    assert "reused for 1 of the 2 seeds" in compare("--seeds", 2)["notes"][0]
    for options in (["--friend", "other.npy"], ["--reply-time", 1]):
        assert compare(*options)["reused"] == {"a": 0, "b": 0}
