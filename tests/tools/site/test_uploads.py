"""Handing in on the site."""

import io
import itertools
import json
import re
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytestmark = pytest.mark.xdist_group("site uploads")

MIB = 1 << 20
PROBLEMS = "{prices: ../prices, echo: ../echo, model: ../model}"
PROGRAM_PROBLEMS = {
    "echo/problem.yaml": "",
    "echo/.timelimit": "9",
    "echo/data/secret/1.in": "7\n",
    "echo/data/secret/1.ans": "7\n",
    "model/task.yaml": "key: key.csv\nmetric: exact\ndata: data\nlibraries: [numpy]",
    "model/key.csv": "id,y\na,1\n",
    "model/data/a.txt": "a",
}
WRITES = "open('submission.csv', 'w').write('id,y\\na,1')"


def notebook(code):
    cell = {"cell_type": "code", "metadata": {}, "source": code, "outputs": [], "execution_count": None}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def post(student, problem="prices", headers=None, **options):
    headers = {"Authorization": f"Bearer {student.code}", **(headers or {})}
    return student.post(f"/api/problems/{problem}/attempts", headers=headers, **options)


def hand_in_files(student, problem, files):
    return post(student, problem, files=[("file", each) for each in files.items()])


def statuses(student):
    return [each["status"] for each in student.judged_attempts()]


@pytest.fixture(scope="module")
def shared_site(new_site, tmp_path_factory):
    site = new_site(tmp_path_factory.mktemp("uploads"))
    site.write(PROGRAM_PROBLEMS)
    site.rules("attempts: 3", problems=PROBLEMS, students=str([f"s{number}" for number in range(60)]))
    try:
        site.start()
        site.unused_students = iter(site.codes)
        yield site
    finally:
        site.kill()
    assert "Traceback" not in site.stderr, site.stderr


@pytest.fixture
def student(shared_site):
    """Somebody who has handed in nothing yet, and has three attempts."""
    return shared_site.student(next(shared_site.unused_students))


def test_an_upload_is_scored_and_ranked(site):
    anna = site.start().student("anna")
    response = anna.hand_in(site.answer(public=40, private=70))
    assert (response.status_code, response.json()["number"]) == (201, 1)
    assert [(each["status"], each["points"]) for each in anna.judged_attempts()] == [("counted", 40)]
    first = anna.api("/standings").json()["standings"][0]
    assert (first["student"], first["rank"], first["total"]) == ("anna", 1, 40)


# Names and kinds of file.


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("my answer (1).csv", "my answer (1).csv"),
        ("sva\u030ar 答.csv", "svår 答.csv"),
        ("../../up/a.csv", "a.csv"),
        (r"C:\\Users\\anna\\a.csv", "a.csv"),
        ("-rf.csv", "_-rf.csv"),
        (".csv", "_.csv"),
        ("ANSWER.CSV", "ANSWER.CSV"),
        ("a\u202e\t.csv", "a__.csv"),
        ("😀" * 300 + ".csv", "😀" * 56 + ".csv"),
    ],
    ids=range(9),
)
def test_a_file_may_have_any_name(student, sent, kept):
    answer = student.site.answer(40)
    student.submit("/problems/prices/attempts", files={"file": (sent, answer)}).raise_for_status()
    assert [(each["file"], each["points"]) for each in student.judged_attempts()] == [(kept, 40)]
    assert student.get("/problems/prices/attempts/1/file").text == answer


JAVA = "class {} {{ public static void main(String[] a) {{ System.out.println(7); }} }}"


@pytest.mark.needs("sandbox")
@pytest.mark.parametrize(
    ("problem", "files"),
    [
        ("echo", {"random.py": "import random\nprint(random.choice([7]))"}),
        ("echo", {"random.py": "import tempfile\nprint(7)"}),
        ("echo", {"-c my 答.PY": "print(7)"}),
        ("echo", {"random.py": "import random, aid\nprint(random.choice(aid.X))", "aid.py": "X = [7]"}),
        ("model", {"numpy.py": f"import numpy\nnumpy.zeros(1)\n{WRITES}"}),
        ("model", {"Model (2).IPYNB": notebook("import aid"), "aid.py": "import more", "more.py": WRITES}),
        ("model", {"model.ipynb": notebook(WRITES), "unused.py": "X = 1"}),
        pytest.param(
            "echo",
            {
                "a.h": "#define X 7",
                "my main.cpp": '#include <cstdio>\n#include "a.h"\nint main() { printf("%d", X); }',
            },
            marks=pytest.mark.needs("g++"),
        ),
        pytest.param(
            "echo", {"Sum (1).java": "public " + JAVA.format("Sum")}, marks=pytest.mark.needs("javac")
        ),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else value,
)
def test_a_program_runs_under_any_name_and_with_its_other_files(student, problem, files):
    response = hand_in_files(student, problem, files)
    assert response.status_code == 201, response.text
    (attempt,) = student.judged_attempts()
    assert (attempt["verdict"], attempt["points"]) == ("AC", 100), attempt
    assert not attempt["file"].endswith(".h")
    if len(files) > 1:
        packed = zipfile.ZipFile(io.BytesIO(student.get(f"/problems/{problem}/attempts/1/file").content))
        assert {packed.read(name).decode() for name in packed.namelist()} == set(files.values())


def test_a_wrong_upload_is_told_what_is_expected_and_costs_nothing(student):
    table = "a .csv file with the columns id and y"
    for problem, files, words in [
        ("prices", {"essay.docx": "x"}, table),
        ("prices", {"model.ipynb": notebook("1")}, table),
        ("prices", {"..": "x"}, table),
        ("prices", {"a.csv": ""}, f"a.csv is empty; was it saved? Hand in {table}"),
        ("prices", {"": "x"}, table),
        ("prices", {"a.csv": "x", "b.csv": "y"}, table),
        ("prices", {"a/a.csv": "x", "b/a.csv": "y"}, "Two of the files are named a.csv"),
        ("echo", {"a.csv": "x"}, "Hand in "),
        ("model", {"a.py": "(" * 9999, "b.py": b"\0\xff", "c.py": "-" * 99999 + "1"}, "Hand in "),
    ]:
        response = hand_in_files(student, problem, files)
        assert response.status_code == 400 and words in response.json()["error"], files.keys()
    for options in ({}, {"data": "id,y"}, {"files": {"upload": ("a.csv", "x")}}):
        response = post(student, **options)
        assert response.status_code == 400 and "in the field `file`" in response.json()["error"]
    assert "The problems are: prices, echo, model" in student.hand_in("x", problem="nothing").text
    assert not student.judged_attempts()


# Broken, doubled and large uploads.


def in_chunks(student, chunks):
    start = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
    body = itertools.chain([start], chunks, [b"\r\n--x--\r\n"])
    return post(student, data=body, headers={"Content-Type": "multipart/form-data; boundary=x"})


def test_an_upload_may_come_in_chunks(student):
    assert in_chunks(student, [b"id,y\na,", b"60\nb,0\n"]).status_code == 201
    assert student.judged_attempts()[0]["points"] == 40


@pytest.mark.parametrize("fraction", [0, 0.5, 0.999])
def test_an_upload_that_is_cut_off_costs_no_attempt(student, fraction):
    connection, _ = student.begin_upload(student.site.answer(40) + "\n" * 9999, fraction)
    with connection:
        connection.shutdown(socket.SHUT_WR)
        assert not connection.recv(100).startswith(b"HTTP/1.1 2")
    assert student.hand_in(student.site.answer(50)).json()["number"] == 1
    assert [each["points"] for each in student.judged_attempts()] == [50]


def at_once(student, contents):
    def hand_in(content):
        return student.site.visitor(student.code).hand_in(content)

    with ThreadPoolExecutor(len(contents)) as pool:
        return list(pool.map(hand_in, contents))


def test_a_doubled_upload_is_one_attempt(student):
    responses = at_once(student, [student.site.answer(40)] * 6)
    assert {(response.status_code, response.json()["number"]) for response in responses} == {(201, 1)}
    assert statuses(student) == ["counted"]


def test_many_at_once_cannot_pass_the_cap(student):
    responses = at_once(student, [student.site.answer(points) for points in range(12)])
    assert sorted(response.status_code for response in responses) == [201] * 3 + [403] * 9
    assert all(response.ok or "You have used your 3 attempts" in response.text for response in responses)
    assert statuses(student) == ["counted"] * 3


def test_an_upload_waits_for_the_files_that_fill_the_cap(student):
    contents = [f"id,y\nwrong,{number}" for number in range(7)] + [student.site.answer(40)]
    assert [response.status_code for response in at_once(student, contents)] == [201] * 8
    assert sorted(statuses(student)) == ["counted"] + ["invalid"] * 7


def test_work_that_is_struck_cannot_be_handed_in_again(student):
    site = student.site
    student.hand_in(site.answer(40))
    name = next(name for name, code in site.codes.items() if code == student.code)
    site.coach().submit(f"/coach/attempt?student={name}&problem=prices&number=1", action="strike")
    for points, status in [(40, 403), (50, 201), (40, 403)]:
        response = student.hand_in(site.answer(points))
        assert response.status_code == status and (response.ok or "same as attempt 1" in response.text)
    assert statuses(student) == ["struck", "counted"]


def peak_memory(site):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{site.process.pid}/status").read_text())[1])


@pytest.mark.needs("sandbox")
def test_an_upload_past_the_limit_is_refused_early_and_in_little_memory(student):
    site = student.site
    page = student.get("/problems/prices/").text
    limit = int(re.search(r'data-max-bytes="(\d+)"', page)[1])
    before = peak_memory(site)
    for code, path, status in [
        (student.code, "/api/problems/prices/attempts", b"413"),
        ("", "/api/problems/prices/attempts", b"401"),
        ("", "/join", b"413"),
    ]:
        with socket.create_connection(("127.0.0.1", int(site.port)), timeout=60) as connection:
            connection.sendall(
                f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {code}\r\n"
                f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {1 << 40}\r\n\r\n".encode()
            )
            assert connection.recv(100).split()[1] == status  # None of the body has been sent.
    response = in_chunks(student, itertools.repeat(bytes(MIB), limit // MIB + 2))
    assert response.status_code == 413 and "this problem takes at most" in response.json()["error"]
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert site.visitor().post("/join", data=itertools.repeat(bytes(MIB), 64), headers=form).status_code in (
        400,
        413,
    )
    assert peak_memory(site) - before < 30 * MIB
    limit = int(re.search(r'data-max-bytes="(\d+)"', student.get("/problems/echo/").text)[1])
    assert student.hand_in("#" * (limit + 1), "a.py", "echo").status_code == 413
    assert not student.judged_attempts()


# Nothing is lost.


def test_after_a_kill_the_same_command_carries_on(site):
    site.start()
    anna, coach, codes = site.student("anna"), site.coach(), site.codes
    assert anna.hand_in(site.answer(public=40, private=70)).status_code == 201
    site.kill()
    site.start()
    assert (site.codes, site.coach_code) == (codes, coach.code)
    assert "<bdi>anna</bdi>" in anna.get("/problems/").text
    assert [each["points"] for each in anna.judged_attempts()] == [40]

    coach.submit("/coach/final", action="publish", yes="on").raise_for_status()
    site.kill()
    site.start()
    assert anna.hand_in(site.answer(99)).status_code == 403
    standings = anna.api("/standings").json()
    assert standings["final"] and standings["standings"][0]["total"] == 70


@pytest.mark.needs("mount namespaces")
def test_on_a_full_disk_nothing_is_acknowledged_and_the_site_goes_on(site):
    site.results.mkdir()
    script = 'mount -t tmpfs -o size=8m tmpfs "$0" && mkdir "$0/tmp" && TMPDIR="$0/tmp" exec "$@"'
    site.launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, site.results]
    site.start()
    site.results = Path(f"/proc/{site.process.pid}/root{site.results}")
    anna = site.student("anna")
    with (
        (site.results / "filler").open("wb", buffering=0) as filler,
        pytest.raises(OSError, match="No space"),
    ):
        while True:
            filler.write(bytes(4096))
    for padding in (MIB // 4, MIB):  # The larger one does not even fit in its temporary file.
        content = site.answer(40) + "\n" * padding
        by_form = anna.submit("/problems/prices/attempts", files={"file": ("a.csv", content)})
        for response in (anna.hand_in(content), by_form):
            assert response.status_code == 503 and "nothing was stored" in response.text
            assert str(site.root) not in response.text
    assert anna.get("/standings").ok and not anna.judged_attempts()
    (site.results / "filler").unlink()
    assert anna.hand_in(site.answer(50)).status_code == 201
    assert [each["points"] for each in anna.judged_attempts()] == [50]


@pytest.mark.needs("sandbox")
def test_a_crash_is_shown_once_and_a_player_that_was_not_packed_gets_a_hint(site):
    task = (site.root / "prices/task.yaml").read_text() + "data: data\nlibraries: []"
    site.write({"prices/task.yaml": task, "prices/data/test.csv": "id\na\nb\n"})
    site.rules(problems="{prices: ../prices, game: {problem: hotorcold, group: 1}}")
    anna = site.start().student("anna")
    anna.hand_in("print([][3])", "model.py")
    anna.hand_in("open('words.txt')", "player.py", "game")
    model, player = anna.judged_attempts()
    assert model["feedback"].count("list index out of range") == 1
    assert "`gissa pack`" in player["reason"]
    assert "★" not in anna.get("/problems/prices/").text
