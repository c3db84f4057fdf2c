"""Large files on the site, and its benchmark."""

import json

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
