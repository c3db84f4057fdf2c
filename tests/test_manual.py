"""Follow the README and the two tutorials as a reader does, so that they stay true.

Commands, files, edits and expected output are read from the Markdown. Commands run as real processes, and the
steps on the site are done in Chromium. These things differ from what a reader does:

- `make` runs with `-n`, which prints the commands and runs none. `make test` cannot run inside itself, and
  `make judge` takes 25 s. The README's `gissa judge` plays only the sample, with a quick player.
- There is no network, so `git clone` is replaced by a tiny stand-in for the published task, and
  `pip install .` is not run.
- The site takes a free port.
"""

import csv
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections import deque
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
HEADING_OR_BLOCK = re.compile(r"^## (?P<heading>.+?)$|^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.M | re.S)
NUMBER = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?)")
# What differs between machines or runs: the port, time and memory, and the guesses of the worst round.
UNSTABLE = re.compile(
    r"(?<=127\.0\.0\.1:)\d+|[\d,]+ [\d.]+ / 8 \d+(?= / 1024)|CPU [\d.]+ of 8 s \S+ memory \d+"
)
NEEDS_BROWSER = pytest.mark.needs("sandbox", "make", "playwright", "chromium")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")


def published_task_stand_in():
    """The names and columns of AI Termika's files. Each submission has the same RMSE as the real one."""

    def table(header, cells):
        return f"{header}\n" + "".join(f"{row},{cells}\n" for row in range(10))

    files = {
        "ai_termika.md": "Predict the temperature.\n",
        "ai_termika_dataset/student/train_measurements.csv": table("x,t,u", "0.5,0.5"),
        "ai_termika_dataset/student/test_points.csv": table("id,x,t", "0.1,0.2"),
        "ai_termika_dataset/organizer/test_ground_truth.csv": table("id,u", 0),
    }
    for name, rmse in {"submission_baseline.csv": 0.083543280533, "submission.csv": 0.04027910458}.items():
        files[name] = table("id,u", rmse)
    return files


def is_same_line(shown, printed, tolerance):
    """A shown line that ends with `...` is the beginning of the printed line."""
    shown, printed = (UNSTABLE.sub("?", " ".join(line.split())) for line in (shown, printed))
    if shown.endswith("..."):
        return printed.startswith(shown.removesuffix("..."))
    shown_parts, printed_parts = NUMBER.split(shown), NUMBER.split(printed)
    if shown_parts[::2] != printed_parts[::2]:
        return False
    shown_numbers, printed_numbers = (
        [float(number.replace(",", "")) for number in parts[1::2]] for parts in (shown_parts, printed_parts)
    )
    return printed_numbers == pytest.approx(shown_numbers, **tolerance)


class Reader:
    """Somebody who follows one page, and starts in a clone of gissa."""

    def __init__(self, page, scratch):
        self.text = (ROOT / page).read_text("utf-8")
        self.unread = deque(HEADING_OR_BLOCK.finditer(self.text))
        self.folder = scratch / "clone"
        self.folder.mkdir()
        for name in ("Makefile", "pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, self.folder)
        # Options of an outer `make test` would otherwise reach the inner make.
        self.environment = {key: os.environ[key] for key in os.environ.keys() - {"MAKEFLAGS", "ARGS"}}
        self.environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.tolerance = {"abs": 0}
        self.output = ""
        self.site = self.url = self.coach_link = None

    def read_until(self, heading=None):
        """Do what each block says, up to this heading or else to the end of the page."""
        while self.unread:
            part = self.unread.popleft()
            if part["heading"]:
                if part["heading"] == heading:
                    return
            elif part["language"] == "sh":
                self.output = "".join(self.run(line) for line in part["body"].splitlines())
            elif part["language"] == "text":
                self.expect(part["body"].splitlines())
            elif part["language"] == "diff":
                self.edit(self.file_named_before(part), part["body"])
            else:
                write(self.folder, {self.file_named_before(part): part["body"]})
        assert heading is None, f"The page has no heading {heading!r}."

    def file_named_before(self, block):
        return re.search(r"`([^`]+)`:\n\n\Z", self.text[: block.start()])[1]

    def edit(self, name, diff):
        old, new = ("".join(re.findall(rf"^[{sign} ](.*\n)", diff, re.M)) for sign in "-+")
        content = (self.folder / name).read_text("utf-8")
        assert content.count(old) == 1
        write(self.folder, {name: content.replace(old, new)})

    def expect(self, lines):
        """The lines must have been printed in this order, perhaps with others between them."""
        printed = iter(re.sub(r"^\d+> |\ufeff", "", self.output, flags=re.M).splitlines())
        for line in lines:
            if line and not re.match(r"\d+> ", line):
                is_found = any(is_same_line(line, each, self.tolerance) for each in printed)
                assert is_found, f"The page shows\n{line}\nbut the output was\n{self.output}"

    def run(self, line):
        """Run one command, which must succeed, and return what it printed."""
        match command := shlex.split(line, comments=True):
            case ["cd", folder]:
                self.folder = (self.folder / folder).resolve(strict=True)
            case [".", ".venv/bin/activate"]:
                assert "-m venv .venv" in self.run("make setup")
            case ["git", "clone", _url, folder]:
                write(self.folder / folder / "ai-termika", published_task_stand_in())
            case ["gissa", "serve", *_]:
                return self.start_site(command)
            case ["gissa", "play", *_]:
                return self.execute(command, typed="".join(re.findall(r"^\d+> (.+\n)", self.text, re.M)))
            case ["make", *arguments]:
                return self.execute(["make", "-n", *arguments])
            case _:
                return self.execute(command)
        return ""

    def start(self, command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, encoding="utf-8", **pipes)

    def execute(self, command, typed=""):
        process = self.start(command)
        output, _ = process.communicate(typed, timeout=240)
        assert process.returncode == 0, f"{shlex.join(command)}\n{output}"
        return output

    def start_site(self, command):
        self.site = self.start([*command, "--port", "0"])
        output = ""
        while not (link := re.search(r"(http\S+)/join/\S+\n", output)):
            printed = os.read(self.site.stdout.fileno(), 65536).decode()
            assert printed, output
            output += printed
        self.url, self.coach_link = link[1], link[0].strip()
        return output

    def stop_site(self):
        """A background job ignores Ctrl-C, so send SIGTERM, which the site treats in the same way."""
        self.site.send_signal(signal.SIGTERM)
        output, _ = self.site.communicate(timeout=60)
        assert self.site.returncode == 130, output

    def code_of(self, team):
        with (self.folder / "round-leaderboard/codes.csv").open(encoding="utf-8-sig") as file:
            return next(row["code"] for row in csv.DictReader(file) if row["student"] == team)

    @property
    def bold_names(self):
        """A tutorial writes in bold what the reader finds on the screen, and nothing else."""
        return set(re.findall(r"\*\*(.+?)\*\*", self.text))


class Window:
    """A browser's window with cookies of its own. It adds each name that it finds to `names`."""

    def __init__(self, browser, url, names):
        self.page, self.names = browser.new_context().new_page(), names
        self.page.set_default_timeout(60_000)
        self.page.goto(url)

    def see(self, text):
        self.names.add(text)
        self.page.locator("main").get_by_text(text).filter(visible=True).first.wait_for()

    def control(self, name):
        self.names.add(name)
        link, button = (self.page.get_by_role(role, name=name, exact=True) for role in ("link", "button"))
        return link.or_(button).first

    def press(self, name):
        self.control(name).click()

    def field(self, label):
        self.names.add(label)
        return self.page.get_by_label(label)

    def sign_in(self, code):
        self.field("Your code").fill(code)
        self.press("Sign in")
        self.see("How to begin")

    def hand_in(self, problem, file, verdict):
        self.press(problem)
        self.page.set_input_files("#file", file)
        self.press("Hand in")
        self.see(f"{file.name} is stored")
        self.see_soon(verdict)

    def see_soon(self, text):
        """Update the page more often than its own timer does."""
        for _ in range(300):
            if text in self.page.inner_text("main"):
                break
            self.page.wait_for_timeout(200)
            self.page.reload()
        assert text in self.page.inner_text("main")


@pytest.fixture
def reader(request, tmp_path):
    reader = Reader(request.param, tmp_path)
    yield reader
    if reader.site:
        with reader.site:
            reader.site.kill()


def follows(page):
    return pytest.mark.parametrize("reader", [page], indirect=True)


@pytest.mark.needs("sandbox", "make")
@follows("README.md")
def test_the_readme(reader):
    reader.read_until("Hotter or Colder")
    for step in ("gissa build -o submission.py", 'gissa judge "submission.py"', "ruff", "mypy", "pytest"):
        assert f".venv/bin/{step}" in reader.output

    quick_player = ROOT / "problems/gissa_problems/hotorcold/submissions/accepted/sweep.py"
    shutil.copy(quick_player, reader.folder / "submission.py")
    write(reader.folder, {"key.csv": "id,y\na,1\nb,2\n", "submission.csv": "id,y\na,4\nb,5\n"})
    reader.output = ""
    for line in re.findall(r"`((?:gissa|make|\.) [^`]+)`", reader.text):
        for command in line.split(" && "):
            quick_option = " --group sample" if command.startswith("gissa judge") else ""
            reader.output += reader.run(command + quick_option)
    reader.stop_site()

    # The rows of the README's table are those of our own player, so only the headings can be compared.
    [table] = [part["body"] for part in reader.unread if part["language"]]
    reader.expect([table.splitlines()[0], "RMSE 3.000 ...", "Mock round is at ..."])


@NEEDS_BROWSER
@follows("docs/first-hour.md")
def test_the_first_hour(reader, chromium):
    # Another processor rounds the starter's floats differently, which changes a few of its guesses.
    reader.tolerance = {"rel": 0.02, "abs": 0.05}
    reader.read_until()
    names = set()
    report = Window(chromium, (reader.folder / "report.html").as_uri(), names)
    report.see("Guesses, and what they earn")
    report.see("The rounds that cost most")

    rules = "problems: {hotorcold: {problem: hotorcold, group: 2}}\nstudents: [red]\n"
    write(reader.folder, {"round/contest.yaml": rules})
    reader.run("gissa serve round")
    student = Window(chromium, reader.url, names)
    student.sign_in(reader.code_of("red"))
    student.hand_in("hotorcold", reader.folder / "submission.py", "Accepted")
    student.see("Your attempts")
    reader.stop_site()
    assert reader.bold_names <= names


@NEEDS_BROWSER
@follows("docs/first-round.md")
def test_the_first_round(reader, chromium):
    reader.read_until("8. Show the standings")
    names = set()
    coach = Window(chromium, reader.coach_link, names)
    coach.press("Students")
    coach.field("Add students").fill("red\nblue")
    coach.press("Add")
    coach.see("Added 2 students.")
    coach.press("Print the codes")
    coach.see("Cut the slips apart")
    codes = {
        team: coach.page.locator(".slip", has_text=team).locator(".code").inner_text()
        for team in ("red", "blue")
    }

    attempts = re.findall(r"^\| (red|blue) \| (\w+) \| `(.+)` \| (.+) \|$", reader.text, re.M)
    teams = Window(chromium, reader.url, names)
    for team, code in codes.items():
        teams.sign_in(code)
        for problem, file, verdict in (row[1:] for row in attempts if row[0] == team):
            teams.press("Problems")
            teams.hand_in(problem, reader.folder / file, verdict)
        if team == "blue":
            teams.see('answers = train["label"]')
            teams.see("9 attempts left")
        teams.press("Sign out")

    public, private = re.search(r"change from (\S+) to (\S+),", reader.text).groups()
    coach.press("Overview")
    with coach.page.expect_popup() as projector:
        coach.press("Open the projector")
    projector.value.get_by_text(public).first.wait_for()
    coach.press("Attempts")
    coach.see("Run-time error")

    coach.press("Final")
    coach.field("The class may see its private scores").check()
    coach.press("Publish the final")
    coach.see("The final is published")
    coach.see_soon(private)
    with coach.page.expect_download() as download:
        coach.press("Download the final gradebook")
    reader.stop_site()
    reader.read_until()
    assert download.value.path().read_text("utf-8") == reader.output
    assert reader.bold_names <= names
