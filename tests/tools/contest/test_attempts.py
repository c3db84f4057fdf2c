"""What counts as an attempt, and which one is chosen."""

import os
import shutil
import unicodedata

import pytest

from gissa_tools.contest import accept, collect

PAST = "deadline: 2001-01-01T00:00:00+01:00"


def test_a_worse_attempt_erases_no_better_one(contest):
    for public in 60, 80, 70:
        contest.hand_in("anna/prices.csv", public)
        totals = contest.run()
    assert totals == {"anna": 80} and contest.data["judged"] == 1
    contest.rules("counts: last")
    assert contest.run("--accept-rules") == {"anna": 70} and contest.data["judged"] == 0


def test_equal_totals_share_a_rank(contest):
    for student, public in ("a", 50), ("b", 90), ("c", 90):
        contest.hand_in(f"{student}/prices.csv", public)
    contest.put("d/prices.csv", "")
    contest.run()
    lines = [(line["rank"], line["student"], line["scores"]) for line in contest.data["standings"]]
    assert lines == [
        (1, "b", {"prices": 90}),
        (1, "c", {"prices": 90}),
        (3, "a", {"prices": 50}),
        (4, "d", {"prices": 0}),
    ]


def test_the_cap_is_spent_only_on_what_gets_a_score(contest):
    contest.rules("attempts: 2")
    contest.hand_in("anna/prices/z.csv", 10)
    contest.put("anna/prices/y.csv", "id,y\na,1\n")
    contest.hand_in("anna/prices/x.csv", 10)
    contest.hand_in("anna/prices/w.csv", 20)
    contest.hand_in("anna/prices/v.csv", 97.25)
    assert contest.run() == {"anna": 20}
    assert contest.statuses == ["counted", "invalid", "repeated", "counted", "over the cap"]
    assert "97.25" not in contest.page and "over the cap" in contest.page
    assert contest.run("--strike", "anna/prices/1", "--strike", "Anna/prices/3") == {"anna": 97.25}


def test_files_of_one_time_are_in_the_order_of_their_numbers(contest):
    contest.rules("counts: last")
    for number in 10, 9:
        contest.hand_in(f"anna/prices/v{number}.csv", number)
        os.utime(contest.folder / f"anna/prices/v{number}.csv", (0, 0))
    assert contest.run() == {"anna": 10}


def test_deleting_takes_nothing_back_and_reverting_is_free(contest):
    contest.rules("counts: last", "attempts: 2")
    for public in 30, 40:
        contest.hand_in("anna/prices.csv", public)
        contest.run()
    (contest.folder / "anna/prices.csv").unlink()
    (contest.folder / "anna").rmdir()
    assert contest.run() == {"anna": 40}
    contest.hand_in("anna/prices.csv", 30)
    assert contest.run() == {"anna": 30} and contest.statuses == ["counted", "counted", "repeated"]


def test_renaming_or_syncing_old_files_again_hands_in_nothing(contest):
    contest.rules("counts: last")
    contest.hand_in("anna/prices/1.csv", 30)
    contest.hand_in("anna/prices/2.csv", 40)
    contest.run()
    contest.hand_in("anna/prices/1.csv", 30)
    contest.run()
    (contest.folder / "anna/prices/1.csv").rename(contest.folder / "anna/prices/old.csv")
    contest.run()
    (contest.folder / "anna").rename(contest.folder / "ANNA")
    assert contest.run() == {"anna": 40} and contest.statuses == ["counted", "counted"]


@pytest.mark.parametrize("cut", [3, 10])
def test_a_copy_that_stalled_before_its_last_row_costs_no_attempt(contest, cut):
    contest.rules("attempts: 1")
    whole = "id,y\na,25\nb,15\n"
    for text in whole[:cut], whole:
        contest.put("anna/prices.csv", text)
        contest.run()
    assert contest.run("--final") == {"anna": 85} and contest.statuses == ["invalid", "counted"]


def test_adding_to_a_file_gives_no_free_attempts(contest):
    contest.rules("attempts: 1")
    for digits in range(1, 4):
        contest.put("anna/prices.csv", "id,y\nb,0\na,1." + "1" * digits)
        contest.run()
    assert contest.statuses == ["counted", "over the cap", "over the cap"]


def test_a_file_that_is_growing_is_left_for_the_next_run(contest, monkeypatch):
    contest.put("anna/prices.csv", "id,y\nb,0\na,1")
    with monkeypatch.context() as patched:
        patched.setattr(collect.time, "sleep", lambda _: contest.put("anna/prices.csv", "id,y\nb,0\na,15"))
        assert contest.run() == {"anna": 0} and not contest.statuses and "still being copied" in contest.page
    assert contest.run() == {"anna": 85} and contest.statuses == ["counted"]


def test_late_attempts_are_seen_and_admitted(contest):
    contest.rules(PAST)
    contest.hand_in("anna/prices.csv", 61.25)
    contest.hand_in("bo/prices.csv", 70)
    os.utime(contest.folder / "anna/prices.csv", (0, 0))  # what the file says does not count
    assert contest.run() == {"anna": 0, "bo": 0} and contest.statuses == ["late", "late"]
    assert "61.25" not in contest.page and "anna/prices/1: seen 20" in contest.command().stdout
    assert "no attempt matches eva" in contest.refusal("--admit", "bo", "--admit", "eva")
    assert contest.run("--admit", "Anna") == {"anna": 61.25, "bo": 0}
    contest.hand_in("anna/prices.csv", 99)
    assert contest.run() == {"anna": 61.25, "bo": 0}
    assert contest.run("--admit", "*") == {"anna": 99, "bo": 70}


def test_a_name_in_another_case_or_form_is_the_same_student(contest):
    contest.rules("attempts: 2")
    contest.hand_in("Åsa/prices.csv", 10)
    contest.run()
    shutil.rmtree(contest.folder / "Åsa")
    contest.hand_in(unicodedata.normalize("NFD", "åsa/Prices/2.CSV"), 20)
    contest.run()
    shutil.rmtree(contest.folder / unicodedata.normalize("NFD", "åsa"))
    contest.hand_in("ÅSA /PRICES.csv", 30)
    assert contest.run() == {"Åsa": 20} and contest.statuses[-1] == "over the cap"


def test_what_is_no_attempt(contest):
    listed = [
        "anna/notes.csv",
        "anna/prices (1).csv",
        "anna/prices.docx",
        "anna/prices/1 (anna's conflicted copy 2027-03-01).csv",
        "anna/prices/1.sync-conflict-20270301-101010-ABCDEFG.csv",
        "anna (Case Conflict)/prices.csv",
        "prices.csv",
    ]
    unseen = ["anna/prices.csv.part", "anna/prices.csv~", "anna/.prices.csv", "anna/prices/2.csv.crdownload"]
    for name in listed + unseen:
        contest.hand_in(name, 50)
    (contest.folder / "anna/prices.csv").symlink_to(contest.task / "key.csv")
    (contest.folder / "anna/prices/keys").symlink_to(contest.task)
    (contest.folder / "bo").symlink_to(contest.folder / "anna")
    os.mkfifo(contest.folder / "anna/prices/pipe.csv")
    assert contest.run() == {"anna": 0} and not contest.statuses
    assert set(contest.data["left_out"]) == {
        *listed,
        "anna/prices.csv",
        "anna/prices/keys",
        "anna/prices/pipe.csv",
        "bo",
    }
    assert "anna/notes.csv: It is not named after a problem." in contest.page


def test_only_listed_students_take_part(contest):
    contest.rules("students: [Anna, Bo]")
    contest.hand_in("anna/prices.csv", 10)
    contest.hand_in("anna2/prices.csv", 90)
    assert contest.run() == {"Anna": 10, "Bo": 0} and contest.data["left_out"] == ["anna2"]


def test_a_corrected_key_marks_kept_content_again(contest, write, tmp_path):
    for public in 90, 50:
        contest.hand_in("anna/prices.csv", public)
        contest.run()
    (contest.folder / "anna/prices.csv").unlink()
    write(contest.task, {"key.csv": "id,y,Usage\na,50,Public\nb,0,Private\n"})
    assert contest.run() == {"anna": 100} and contest.data["judged"] == 2
    assert contest.command("--export", tmp_path / "kept").returncode == 0
    assert (tmp_path / "kept/anna/prices/1/prices.csv").read_text() == "id,y\na,10\nb,100\n"
    assert "apart from" in contest.refusal("--export", contest.folder / "kept")


def test_a_flood_of_files_stops_at_its_own_student(contest, monkeypatch):
    monkeypatch.setattr(accept, "MAX_ATTEMPTS_KEPT", 2)
    for number in range(4):
        contest.hand_in(f"anna/prices/{number}.csv", number)
    contest.hand_in("bo/prices.csv", 50)
    assert contest.run() == {"bo": 50, "anna": 1}
    assert contest.data["left_out"] == ["anna/prices/2.csv", "anna/prices/3.csv"]
