"""Large files on the site, and its benchmark."""

import json
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

ROWS = 8000  # A file with this many rows is graded in a process of its own.


def table(heading, cell):
    return "\n".join([heading, *(f"{row},{cell}" for row in range(ROWS))])


def test_a_large_file_is_graded_apart_and_follows_a_corrected_key(site):
    def points():
        return [attempt["points"] for attempt in anna.judged_attempts()]

    def graders():
        return [child for child in server.children() if "spawn_main" in " ".join(child.cmdline())]

    site.write({"prices/key.csv": table("id,y", 0)})
    anna = site.start().student("anna")
    server = psutil.Process(site.process.pid)
    anna.hand_in(table("id,y", 30))
    assert points() == [70] and len(graders()) >= 1

    site.write({"prices/key.csv": table("id,y", 10)})
    site.until(lambda: points() == [80])

    graders()[0].kill()  # As the kernel does when memory runs out. The attempt is then tried again.
    anna.hand_in(table("id,y", 15))
    site.until(lambda: points() == [80, 95])

    left = graders()
    site.kill()
    site.until(lambda: not any(each.is_running() and each.status() != "zombie" for each in left))
    assert left


@pytest.mark.needs("sandbox")
def test_the_benchmark_accounts_for_every_upload(gissa):
    result = gissa("bench", "serve", "--students", 2, "--seconds", 1, "--handout", 1, "--json")
    figures = json.loads(result.stdout)
    assert figures["counted"] + figures["late"] == figures["uploads"] == 2
    assert (figures["lost"], figures["open_pages"], figures["failed_pages"]) == (0, 5, 0)


@pytest.mark.needs("sandbox")
def test_a_program_has_a_lower_priority_than_the_site(site):
    task = (site.root / "prices/task.yaml").read_text() + "data: data\nlibraries: []"
    site.write({"prices/task.yaml": task, "prices/data/test.csv": "id\na\nb\n"})
    site.start().student("anna").hand_in("import time; time.sleep(60)", "a.py")
    server = psutil.Process(site.process.pid)

    def find_program():
        with suppress(psutil.Error):
            return [each for each in server.children(recursive=True) if "task_runner" in str(each.cmdline())]

    (program,) = site.until(find_program)
    assert program.nice() == max(5, server.nice())
    autogroup = Path(f"/proc/{program.pid}/autogroup")
    assert not autogroup.exists() or autogroup.read_text().endswith("nice 5\n")
