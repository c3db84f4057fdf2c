"""What the coach changes while the site runs: on its pages, in the files, and by commands beside it."""

import csv
import io
import json
import re
import time
import zipfile
from datetime import UTC, datetime

import pytest

FIRST_ATTEMPT = "/coach/attempt?student=anna&problem=prices&number=1"


def statuses(student):
    return [each["status"] for each in student.judged_attempts()]


def totals(visitor):
    return {line["student"]: line["total"] for line in visitor.api("/standings").json()["standings"]}


def test_a_late_upload_is_kept_until_it_is_admitted_or_the_deadline_is_extended(site):
    site.rules("deadline: 2001-01-01 10:00")
    anna, bo, coach = site.start().student("anna"), site.student("bo"), site.coach()
    for student in (anna, anna, bo):
        response = student.hand_in(site.answer(40))
        assert response.status_code == 403 and "Your file is kept" in response.text
    assert (statuses(anna), statuses(bo)) == (["late"], ["late"])

    coach.submit("/coach/deadline", student="bo", deadline="2099-01-01T10:00").raise_for_status()
    assert (statuses(anna), statuses(bo)) == (["late"], ["counted"])
    assert "2099-01-01" in bo.get("/").text and "2099-01-01" not in anna.get("/").text
    coach.submit("/coach/deadline/take-back", student="bo").raise_for_status()
    coach.submit("/coach/attempts?student=anna", action="admit").raise_for_status()
    assert (statuses(anna), statuses(bo)) == (["counted"], ["late"])

    for deadline in ("2000-01-01T10:00", "soon", "", "9999-12-31T23:59-12:00"):
        assert coach.submit("/coach/deadline", deadline=deadline).status_code == 400
    assert coach.submit("/coach/deadline", student="nobody", deadline="2099-01-01T10:00").status_code == 404
    coach.submit("/coach/deadline", deadline="2099-01-01T10:00").raise_for_status()
    assert bo.hand_in(site.answer(50)).status_code == 201
    assert statuses(bo) == ["counted"] * 2

    # An attempt's time is when all of it has arrived.
    coach.submit("/coach/deadline/take-back", student="").raise_for_status()
    connection, rest = bo.begin_upload(site.answer(60), 0.9)
    with connection:
        coach.get("/coach/")
        deadline = datetime.now(UTC).isoformat()
        coach.submit("/coach/deadline", deadline=deadline).raise_for_status()
        connection.sendall(rest)
        assert connection.recv(100).split()[1] == b"403"
    assert statuses(bo) == ["counted", "counted", "late"]


def test_students_and_their_codes(site, accept_rules):
    anna, bo, coach = site.start().student("anna"), site.student("bo"), site.coach()
    for names in ("", "ANNA", "cy\nCy", "a/b", "a／b", "..", "*", "x" * 61, "a\0"):
        assert coach.submit("/coach/students", names=names).status_code == 400, names
    coach.submit("/coach/students", names=" Åsa  Öst \r\n\r\ncy\r\n").raise_for_status()
    assert set(site.codes) == {"anna", "bo", "cy", "Åsa Öst"}
    assert coach.get("/coach/codes.csv").content == (site.results / "codes.csv").read_bytes()
    slips = coach.get("/coach/codes").text
    assert slips.count("<svg") == 4 and all(code in slips for code in site.codes.values())
    assert site.student("Åsa Öst").hand_in(site.answer(40)).status_code == 201

    cy = site.student("cy")
    assert coach.submit("/coach/students/remove", student="åsa öst").status_code == 400
    coach.submit("/coach/students/remove", student="cy").raise_for_status()
    coach.submit("/coach/students", names="cy").raise_for_status()
    coach.submit("/coach/codes", student="anna").raise_for_status()
    site.rules(students="[anna, ' ']")
    accept_rules(coach).raise_for_status()
    assert set(site.codes) == {"anna", "cy", "Åsa Öst"}
    for former in (anna, bo, cy):
        assert former.get("/problems/").status_code == former.hand_in(site.answer(1)).status_code == 401
    assert site.student("anna").hand_in(site.answer(40)).status_code == 201

    coach_elsewhere = site.coach()
    coach.submit("/coach/codes", role="coach").raise_for_status()
    assert coach.get("/coach/").ok and coach_elsewhere.get("/coach/").status_code == 401


def test_rulings_and_announcements_on_the_site_and_beside_it(site, gissa, tmp_path):
    site.rules("attempts: 1", students="[anna, bo, ../up]")
    site.write({"round/bo/prices/a\nb.csv": site.answer(30)})
    anna, bo, coach = site.start().student("anna"), site.student("bo"), site.coach()
    assert bo.get("/problems/prices/attempts/1/file").text == site.answer(30)
    anna.hand_in(site.answer(public=40, private=70), "-a b.csv")
    site.student("../up").hand_in(site.answer(10), "../c.csv")
    for action, status in [("strike", "struck"), ("admit", "counted"), ("rejudge", "counted")]:
        coach.submit(FIRST_ATTEMPT, action=action).raise_for_status()
        assert statuses(anna) == [status]
    assert coach.submit(FIRST_ATTEMPT + "0", action="strike").status_code == 404
    assert coach.get(FIRST_ATTEMPT.replace("?", "/file?")).text == site.answer(public=40, private=70)

    report = json.loads(gissa("leaderboard", site.folder, "--strike", "anna/prices/1", "--json").stdout)
    site.until(lambda: statuses(anna) == ["struck"])
    assert anna.api("/standings").json()["standings"] == [
        line | {"problems": {"prices": line["problems"]["prices"] | {"reason": None, "detail": None}}}
        for line in report["standings"]
    ]
    assert anna.hand_in(site.answer(public=50, private=60)).status_code == 201
    gissa("leaderboard", site.folder, "--export", tmp_path / "copies").check_returncode()
    copies = {path.relative_to(tmp_path / "copies").as_posix() for path in tmp_path.glob("copies/**/*.csv")}
    assert {"anna/prices/1/_-a b.csv", "_._up/prices/1/c.csv"} < copies

    coach.submit("/coach/announcements", text="Ten minutes left").raise_for_status()
    assert "Ten minutes left" in anna.get("/").text
    assert "Ten minutes left" not in site.visitor().get("/").text
    posted = re.search(r'name="remove" value="(.+?)"', coach.get("/coach/").text)[1]
    coach.submit("/coach/announcements", remove=posted).raise_for_status()
    assert "Ten minutes left" not in anna.get("/").text

    def gradebook():
        text = site.until(lambda: coach.get("/coach/gradebook.csv")).content.decode("utf-8-sig")
        row = next(row for row in csv.DictReader(io.StringIO(text)) if row["student"] == "anna")
        return row["scores"], float(row["total"])

    assert coach.submit("/coach/final", action="publish").status_code == 400
    assert gradebook() == ("public", 50)
    coach.submit("/coach/final", action="preview").raise_for_status()
    assert gradebook() == ("final", 60) and totals(anna)["anna"] == 50
    coach.submit("/coach/final", action="publish", yes="on").raise_for_status()
    gissa("leaderboard", site.folder, "--reopen").check_returncode()
    site.until(lambda: totals(anna)["anna"] == 50)
    assert bo.hand_in(site.answer(30)).status_code == 201


def test_edited_rules_hold_once_they_are_accepted(site, accept_rules):
    anna, coach = site.start().student("anna"), site.coach()
    anna.hand_in(site.answer(40))
    site.write({"more/task.yaml": "key: ../prices/key.csv\nmetric: mae\nstatement: s.md"})
    for lines, problems, words in [
        (["a: ["], "{prices: ../prices}", "contest.yaml"),
        (["start: tomorrow"], "{prices: ../prices}", "is not a date with a time"),
        (["start: 2099-01-02 10:00", "deadline: 2099-01-01 10:00"], "[../prices]", "before the deadline"),
        ([], "{prices: ../absent}", "does not exist"),
        ([], "{more: ../more}", "s.md"),
    ]:
        site.rules(*lines, problems=problems)
        response = accept_rules(coach)
        assert response.status_code == 400 and words in response.text, response.text
        assert anna.get("/problems/prices/").ok

    site.write({"more/s.md": "The first text"})
    site.rules(problems="{More Prices: ../more}", students="[anna, cy]")
    assert coach.submit("/coach/rules", changes="another change").status_code == 400
    assert anna.get("/problems/more prices/").status_code == 404
    accept_rules(coach).raise_for_status()
    assert "The first text" in anna.get("/problems/more prices/").text
    assert anna.hand_in(site.answer(50)).status_code == 404 and not anna.judged_attempts()
    assert site.student("cy").hand_in(site.answer(50), problem="More Prices").status_code == 201
    assert coach.get("/coach/attempts").ok and coach.get(FIRST_ATTEMPT).status_code == 404

    site.rules(f"start: {datetime.fromtimestamp(time.time() + 2, UTC).isoformat()}")
    accept_rules(coach).raise_for_status()
    site.until(lambda: anna.get("/problems/prices/"))
    assert statuses(anna) == ["counted"]


def test_an_edited_problem_shows_by_itself(site):
    task = (site.root / "prices/task.yaml").read_text() + "statement: s.md\nhandout: shown"
    site.write({"prices/task.yaml": task, "prices/s.md": "The first text", "prices/shown/a.txt": "old"})
    anna, coach = site.start().student("anna"), site.coach()

    def handout():
        with zipfile.ZipFile(io.BytesIO(anna.get("/problems/prices/handout.zip").content)) as archive:
            return archive.read("prices/data/a.txt")

    anna.hand_in(site.answer(40))
    assert handout() == b"old" and "The first text" in anna.get("/problems/prices/").text
    site.write({"prices/key.csv": "id,y,Usage\na,"})
    site.until(lambda: "key.csv" in coach.get("/coach/").text)
    assert anna.get("/problems/prices/").ok and anna.hand_in(site.answer(30)).status_code == 201
    site.write({"prices/s.md": "The second text", "prices/shown/a.txt": "new"})
    site.write({"prices/key.csv": "id,y,Usage\na,10,Public\nb,0,Private\n"})
    site.until(lambda: totals(anna)["anna"] == 50)
    assert handout() == b"new" and "The second text" in anna.get("/problems/prices/").text


@pytest.mark.needs("sandbox")
def test_programs_that_wait_hold_their_places_through_changes(site, accept_rules):
    """Nothing runs at first. The package has no time limit, so its example must be run to find one."""
    files = {"problem.yaml": "", "data/secret/1.in": "7", "data/secret/1.ans": "8"}
    files["submissions/accepted/a.py"] = "print(8)"
    site.write({f"echo/{name}": text for name, text in files.items()})
    anna, bo, coach = site.start("--jobs", "0").student("anna"), site.student("bo"), site.coach()
    site.rules("attempts: 1", "deadline: 2001-01-01 10:00", problems="[../prices, ../echo]")
    accept_rules(coach).raise_for_status()
    assert "s of CPU for each case" in anna.get("/problems/echo/").text
    assert anna.hand_in("print(7)", "a.py", "echo").status_code == 403
    coach.submit("/coach/deadline", deadline="2099-01-01T10:00").raise_for_status()
    assert bo.hand_in("print(8)", "a.py", "echo").status_code == 201
    site.until(lambda: bo.api("/attempts").json()["attempts"][0]["place_in_queue"] == 2)
    refused = bo.hand_in("print(9)", "a.py", "echo")
    assert refused.status_code == 403 and "you get it back" in refused.text
    assert "anna/echo/1" in coach.get("/coach/").text

    site.write({"echo/data/secret/1.ans": "7", "echo/submissions/accepted/a.py": "print(7)"})
    coach.submit("/coach/final", action="publish", yes="on").raise_for_status()
    assert not anna.api("/standings").json()["final"]
    assert coach.get("/coach/gradebook.csv").status_code == 409
    site.kill()
    site.start()
    site.until(lambda: anna.api("/standings").json()["final"])
    assert totals(anna) == {"anna": 100, "bo": 0}


def test_a_file_put_in_the_folder_after_the_final_waits_until_it_is_reopened(site):
    coach, anna = site.start().coach(), site.student("anna")
    coach.submit("/coach/final", action="publish", yes="on")
    site.write({"round/anna/prices.csv": site.answer(public=40, private=100)})
    site.kill()
    site.start()  # A start waits for the folder's files, so by now it has taken the file if it ever will.
    assert anna.judged_attempts() == []
    coach.submit("/coach/final", action="reopen")
    assert [attempt["points"] for attempt in site.until(anna.judged_attempts)] == [40]
