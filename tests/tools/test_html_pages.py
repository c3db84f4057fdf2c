"""What the pages of `--html` say. test_pages_in_a_browser.py checks how they look."""

import json
import re
from html.parser import HTMLParser

import pytest

from gissa_problems.buzz import PRACTICE
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.hotorcold import vocabulary
from gissa_tools.hotorcold.masking import is_offensive
from gissa_tools.hotorcold.masking import mask_offensive_words as masked

SWEEP = PACKAGE / "submissions" / "accepted" / "sweep.py"
MARKUP = "<script>x</script><img src=x>"
# The style, and what only repeats other text: the table of contents, and the cells moved under their rows.
NOT_CONTENT = re.compile(r'<style>.*?</style>|<nav.*?</nav>|<wbr>|<tr class="moved.*?</div>', re.DOTALL)


class Page(HTMLParser):
    """A page's text and tags. Reading it checks that it can neither run nor fetch anything."""

    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.text = ""
        html = path.read_text(encoding="utf-8")
        self.feed(NOT_CONTENT.sub("", html))
        self.text = " ".join(self.text.split())
        links = re.findall(r'<a href="(.*?)"', html)
        assert links == [f"#{anchor}" for anchor in re.findall(r'<section id="(.*?)"', html)]
        assert not re.search(r"url\(|@import|[\x1b\u202e]", html)

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "img", "link", "iframe")
        assert not any(name in ("src", "href") or name.startswith("on") for name, _ in attributes)
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += f" {data}"


def write_package(folder, cases, kind="pass-fail"):
    """Write a package whose cases all expect `ok`, and return the arguments that judge a.py on it."""
    (folder / "data" / "secret").mkdir(parents=True)
    (folder / "problem.yaml").write_text(f"type: {kind}")
    (folder / "data" / "testdata.yaml").write_text("on_reject: continue")
    for case in range(1, cases + 1):
        (folder / "data" / "secret" / f"{case}.in").write_text(f"{case}\n")
        (folder / "data" / "secret" / f"{case}.ans").write_text("ok")
    return "judge", "a.py", "--problem", ".", "--time-limit", 5, "--html", "r.html"


def test_the_page_of_a_game(short_game):
    folder, report = short_game
    page = Page(folder / "game.html")
    for part in (
        "up.py Partly accepted",
        f"Score {report['score']:.2f} / 70",
        f"group1 AC 8/8 {report['groups'][0]['score']:.2f} / 30",
        f"{report['headroom_bytes']:,} to spare",
        "Median guesses Most guesses",
        "AC Accepted WA Wrong answer",
        "not an official score",
    ):
        assert part in page.text
    assert re.search(r"· 20\d\d-\d\d-\d\d \d\d:\d\d", page.text)
    kinds = [attributes["class"].split()[0] for tag, attributes in page.tags if tag == "path"]
    assert (kinds.count("bars"), kinds.count("dots")) == (1, 2 + 6)


def test_the_costliest_rounds_are_those_that_lost_most_of_the_total(short_game):
    folder, report = short_game
    worth = {"secret/group1": 30 / 80, "secret/group2": 40 / 400}  # of a round
    rounds = [
        (worth[group["name"]] * (1 - played["score"] / 100), played, case["name"].removeprefix("secret/"), n)
        for group in report["groups"]
        for case in group["cases"]
        for n, played in enumerate(case["rounds"], 1)
    ]
    expected = [
        masked(f"{played['target']}: {lost:.3f} points lost {played['guesses']} guesses in {case}, round {n}")
        for lost, played, case, n in sorted(rounds, key=lambda one: -one[0])[:6]
    ]
    assert re.findall(r"\S+ \S+ points lost .*? round \d+", Page(folder / "game.html").text) == expected
    longest = sorted(rounds, key=lambda one: -one[1]["guesses"])[:6]
    assert any("group2" in case for _, _, case, _ in longest) and "group2" not in "".join(expected)


def test_the_replay_command_shows_that_very_game_or_refuses(gissa, short_game, tmp_path, monkeypatch):
    folder, _ = short_game
    monkeypatch.setenv("GISSA_CACHE", str(tmp_path))
    judge = "judge", "--vocabulary", "words.txt", "--group", 1
    gissa(*judge, "up.py", "--html", tmp_path / "r.html", cwd=folder)
    text = Page(tmp_path / "r.html").text
    score = re.search(r"Score (\S+) / 30 ", text)[1]
    assert f"{score} / 30" in text.partition("Groups")[2]
    target, guesses = re.search(r"(\S+): \S+ points lost (\d+) guesses", text).groups()
    command = re.search(r"gissa (replay --id \d+ --case \S+ --round \d+)", text)[1].split()

    gissa(*judge, "down.py", cwd=folder)
    shown = json.loads(gissa(*command, "--json").stdout)
    assert (shown["submission"], shown["target"], len(shown["guesses"])) == ("up.py", target, int(guesses))
    min((tmp_path / "runs").glob("*.run")).unlink()
    refused = gissa(*command)
    assert refused.returncode == 2 and "is not kept here" in refused.stderr


def test_a_page_masks_obscene_words_and_the_terminal_does_not(gissa, tmp_path):
    """Nearly half of the words are obscene, so they turn up as targets, guesses, neighbours and stderr."""
    obscene = list(filter(is_offensive, vocabulary.read(None)))
    words = sorted({*obscene, *vocabulary.read(None)[::160], "pröva"})
    (tmp_path / "words.txt").write_text("\n".join(words), encoding="utf-8")
    (tmp_path / "a.py").write_text(
        "import sys\n"
        "for _ in range(min(int(input()), 5)):\n"
        "    input()\n"
        f"    for word in {words}:\n"
        "        print(word, flush=True)\n"
        "        if input() == 'YES': break\n"
        "sys.exit('jävla pröva')\n",
        encoding="utf-8",
    )
    options = "--vocabulary words.txt --group 1 --html r.html"
    assert "jävla pröva" in gissa("judge", "a.py", *options.split(), cwd=tmp_path).stdout
    text = Page(tmp_path / "r.html").text
    assert set(re.findall(r"\w+", text)).isdisjoint(obscene)
    assert "j**** pröva" in text and "**" in text.partition("The rounds that cost most")[2]


def test_a_crash_after_one_guess_gives_a_tidy_page(gissa, tmp_path):
    (tmp_path / "G\udcf6ran.py").write_text("input(), print(input(), flush=True), input(), 1 / 0")
    gissa("judge", "G\udcf6ran.py", "--group", "sample", "--html", "r.html", cwd=tmp_path)
    page = Page(tmp_path / "r.html")
    assert "Göran.py Run-time error" in page.text and "udc" not in page.text
    assert "1 guesses" not in page.text and "svg" not in dict(page.tags)


def test_each_different_exception_is_shown_before_its_stderr(gissa, tmp_path):
    (tmp_path / "a.py").write_text(
        "import sys\n"
        "class Stuck(Exception): pass\n"
        "case = int(input())\n"
        "print('noise\\n' * 60, file=sys.stderr)\n"
        "if case < 3: raise KeyError(case)\n"
        "if case == 3: raise KeyError('elsewhere')\n"
        "if case == 4: raise Stuck('no words left')\n"
        "raise type(f'Kind{case}', (Exception,), {})()\n"
    )
    gissa(*write_package(tmp_path, 11), cwd=tmp_path)
    text = Page(tmp_path / "r.html").text
    assert "on secret/1 and 1 more KeyError: 1" in text
    assert "on secret/3 KeyError: 'elsewhere'" in text and "on secret/4 Stuck: no words left" in text
    assert all(f"Kind{case}" in text for case in range(5, 12))
    assert text.index("KeyError") < text.index("noise") < text.index("Groups")


def test_the_page_of_a_comparison_begins_with_its_conclusion(gissa, short_game):
    folder, _ = short_game
    options = "--vocabulary words.txt --group 1 --html gap.html"
    gissa("compare", "up.py", "down.py", *options.split(), cwd=folder)
    text = Page(folder / "gap.html").text
    assert (
        text.index("Within noise")
        < text.index("A - B")
        < text.index("Higher is better")
        < text.index("Group")
    )
    assert "hotorcold" in text


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        (f"input(), input(), print({MARKUP!r})", "'<script>x</script><img' is not in the vocabulary"),
        (f"import sys; sys.exit({MARKUP!r} + '\\x1b\\u202e')", f"{MARKUP}\\x1b\\u202e"),
        (MARKUP, MARKUP),
    ],
)
def test_a_failed_run_gets_a_page_on_which_its_text_is_text(gissa, tmp_path, code, shown):
    program = tmp_path / "<img src=x>\udcff.py"
    program.write_text(code)
    assert gissa("judge", program, "--group", "sample", "--html", tmp_path / "r.html").returncode == 1
    text = Page(tmp_path / "r.html").text
    assert shown in text and "<img src=x>ÿ.py" in text and "udc" not in text


@pytest.mark.parametrize(("kind", "shown"), [("pass-fail", "Cases passed 1 of 2"), ("scoring", "Score 1.00")])
def test_the_page_of_another_package(gissa, tmp_path, kind, shown):
    (tmp_path / "a.py").write_text("print('ok' if input() == '1' else 'no')")
    gissa(*write_package(tmp_path, 2, kind), cwd=tmp_path)
    text = Page(tmp_path / "r.html").text
    assert shown in text and "Wrong answer on secret/2" in text and "Guesses" not in text


@pytest.mark.parametrize("classes", [3, 30])
def test_the_page_of_a_grade(gissa, tmp_path, classes):
    labels = [MARKUP, *(f"c{n}" for n in range(1, classes))]
    rows = [f"m{n},{label},text {n} {MARKUP}" for n, label in enumerate(labels)]
    (tmp_path / "key.csv").write_text("\n".join(["id,class,text", *rows]))
    (tmp_path / "a.csv").write_text("\n".join(["id,class,text", "m0,c1,", *rows[1:]]))
    assert gissa("grade", "a.csv", "--labels", "key.csv", "--html", "r.html", cwd=tmp_path).returncode == 0
    page = Page(tmp_path / "r.html")
    assert f"m0 2 {MARKUP} c1 text 0 {MARKUP}" in page.text and "text 1" not in page.text
    assert (("table", {"class": "matrix"}) in page.tags) == (classes == 3)

    (tmp_path / "a.csv").write_text("id,class\nm0,<img src=y>")
    assert gissa("grade", "a.csv", "--labels", "key.csv", "--html", "r.html", cwd=tmp_path).returncode == 1
    assert "invalid class '<img src=y>'" in Page(tmp_path / "r.html").text


@pytest.mark.parametrize(("command", "submission"), [("judge", SWEEP), ("grade", PRACTICE / "key.csv")])
def test_a_page_never_replaces_the_users_work(gissa, tmp_path, command, submission):
    mine = tmp_path / submission.name
    mine.write_bytes(submission.read_bytes())
    assert "--force" in gissa(command, submission, "--html", mine).stderr
    assert gissa(command, mine, "--html", mine, "--force").returncode == 2
    assert mine.read_bytes() == submission.read_bytes()
