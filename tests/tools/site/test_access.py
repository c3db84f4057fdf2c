"""Who can reach what: every route, for every kind of visitor, in every phase of a contest."""

import html
import io
import json
import re
import select
import socket
import sqlite3
import zipfile
from contextlib import closing
from types import SimpleNamespace

import pytest

from gissa_problems.buzz import PRACTICE
from gissa_tools.contest.history import History
from gissa_tools.hotorcold import regenerate, vocabulary
from gissa_tools.site.app import create_app

pytestmark = [pytest.mark.xdist_group("site access"), pytest.mark.needs("sandbox")]

COACH = {"coach"}
CLASS = {"student", "coach"}
SIGNED_IN = {"student", "projector", "coach"}
ANYONE = {"stranger", *SIGNED_IN}
ALLOWED = {
    "static": ANYONE,
    "entrance.front_door": ANYONE,
    "entrance.join_by_form": ANYONE,
    "entrance.join_by_link": ANYONE,
    "entrance.leave": ANYONE,
    "entrance.stylesheet": ANYONE,
    "board.projector": SIGNED_IN,
    "board.standings_page": SIGNED_IN,
    "api.attempts": SIGNED_IN,
    "api.standings": SIGNED_IN,
    "api.hand_in": {"student"},
    "student.hand_in": {"student"},
    "student.attempt_file": CLASS,
    "student.attempt_page": CLASS,
    "student.handout": CLASS,
    "student.home": CLASS,
    "student.problem_page": CLASS,
    "student.problem_standings": CLASS,
    "student.statement_file": CLASS,
    "coach.accept_rules": COACH,
    "coach.add_students": COACH,
    "coach.announce": COACH,
    "coach.attempt_file": COACH,
    "coach.attempt_page": COACH,
    "coach.attempts": COACH,
    "coach.change_final": COACH,
    "coach.code_slips": COACH,
    "coach.extend_deadline": COACH,
    "coach.final_page": COACH,
    "coach.overview": COACH,
    "coach.remove_student": COACH,
    "coach.renew_code": COACH,
    "coach.rule_on_many": COACH,
    "coach.rule_on_one": COACH,
    "coach.spreadsheet": COACH,
    "coach.students": COACH,
    "coach.take_back_extension": COACH,
}

MARKUP = "<img src=x onerror=alert(1)>"
MARKED_STUDENT = f"=1+1 {MARKUP}"
WORDS = vocabulary.read(None)[::100]
PROBLEMS = {
    "zq-csv": "../csv",
    "zq-hidden": "../hidden",
    "zq-open": "../open",
    "zq-package": "../package",
    "zq-game": {"problem": "hotorcold", "group": 1, "vocabulary": "../words.txt"},
    "zq-buzz": "buzz",
    "zq-scorer": "../scorer",
}
NOTEBOOK_TASK = "key: key.csv\nmetric: exact\ndata: data\nlibraries: []\n"
NOTEBOOK_KEY = "id,y\na,keycanary\n"
FILES = {
    "csv/task.yaml": "key: key.csv\nmetric: mae\npoints: {baseline: 100, best: 0}\nstatement: s.md",
    "csv/key.csv": "id,y,Usage\na,7654321,Public\nb,7654321,Private\n",
    "csv/s.md": f"zq-statement {MARKUP} <script>alert(1)</script> ![](plot.svg) [the key](key.csv)",
    "csv/plot.svg": '<svg xmlns="http://www.w3.org/2000/svg"><text>zq-plot</text></svg>',
    "hidden/task.yaml": NOTEBOOK_TASK + "handout: shown",
    "hidden/key.csv": NOTEBOOK_KEY,
    "hidden/data/a.txt": "hiddencanary",
    "hidden/shown/a.txt": "zq-handout",
    "open/task.yaml": NOTEBOOK_TASK,
    "open/key.csv": NOTEBOOK_KEY,
    "open/data/a.txt": "zq-data",
    "package/problem.yaml": "name: zq-title",
    "package/data/secret/1.in": "hiddencanary\n",
    "package/data/secret/1.ans": "keycanary\n",
    "package/submissions/accepted/a.py": "print('keycanary')",
    # The scorer crashes on the rows that a student answers with 9, and names the key as it does.
    "scorer/task.yaml": "key: key.csv\nscorer: s.py\nmax: 10",
    "scorer/key.csv": "id,y,Usage\na,7654321,Public\nb,7654321,Private\n",
    "scorer/s.py": "def score(key, given, ids):\n    assert 9 not in list(given.y), str(key)\n    return 0.5",
    "words.txt": "\n".join(WORDS),
}
# These are patterns. The private points are anna's and bo's, and the private errors that give them.
ALWAYS_SECRET = ["7,?654,?321", "keycanary", "hiddencanary"]
PRIVATE_SCORES = [r"73\.7[23]", r"26\.27", r"61\.6[12]", r"38\.38"]
OF_THE_PROBLEMS = [*PROBLEMS, "zq-(statement|plot|handout|data|title)"]
ANNAS_OWN = ["annafile", "annacontent", "annacrash", "ZeroDivisionError"]
JUDGE_FAILS = "id,y\na,9\nb,0\n"
NEVER = "2099-01-01 10:00"
# The lines of contest.yaml, and the buttons that the coach has pressed on the page of the final.
PHASES = {
    "before the start": ([f"start: {NEVER}"], []),
    "during": (["start: 2001-01-01 10:00", f"deadline: {NEVER}"], []),
    "after the deadline": (["deadline: 2001-01-01 10:00"], []),
    "in the coach's preview": ([], ["preview"]),
    "in the final": ([], ["publish"]),
    "reopened": ([], ["publish", "reopen"]),
}


def notebook(code):
    cell = {"cell_type": "code", "metadata": {}, "source": code, "outputs": [], "execution_count": None}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def answer(public, private):
    return f"id,y\na,{7654421 - public}\nb,{7654421 - private}\n"


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    """The application's own map of routes."""
    path = tmp_path_factory.mktemp("routes") / "history.sqlite"
    path.touch()
    with History(path) as history:
        history.create_missing_tables()
        return create_app(SimpleNamespace(url="http://localhost"), history).url_map


@pytest.fixture(scope="module")
def shared_site(new_site, tmp_path_factory):
    """Anna and bo have handed in. Bo's programs try to print what they read."""
    site = new_site(tmp_path_factory.mktemp("pathcanary"))
    site.write(FILES)
    site.rules(problems=json.dumps(PROBLEMS))
    try:
        site.start()
        anna, bo, coach = site.student("anna"), site.student("bo"), site.coach()
        buzz_key = (PRACTICE / "key.csv").read_text()
        leak = "raise KeyError(open('data/a.txt').read())"
        for student, problem, name, content in [
            (anna, "zq-csv", f"annafile {MARKUP}.csv", answer(40, 73.72)),
            (anna, "zq-csv", "annafile.csv", "id,y\nannacontent,1\n"),
            (anna, "zq-open", "annafile.ipynb", notebook(f"raise ZeroDivisionError('annacrash {MARKUP}')")),
            (anna, "zq-package", "annafile.py", "1 / 0  # annacontent"),
            (anna, "zq-buzz", "annafile.csv", buzz_key),
            (bo, "zq-csv", "bo.csv", answer(50, 61.62)),
            (bo, "zq-scorer", "bo.csv", "id,y\na,0\nb,9\n"),
            (bo, "zq-scorer", "bo.csv", JUDGE_FAILS),
            (bo, "zq-hidden", "bo.ipynb", notebook(leak)),
            (bo, "zq-open", "bo.ipynb", notebook(leak)),
            (bo, "zq-package", "bo.py", "raise KeyError(input())"),
            (bo, "zq-game", "bo.py", regenerate.sweep_source(WORDS)),
            (bo, "zq-buzz", "bo.csv", buzz_key.replace(",1", ",2")),
        ]:
            response = student.hand_in(content, name, problem)
            assert response.status_code == 201, response.text
        anna.judged_attempts(), bo.judged_attempts()
        coach.submit("/coach/students", names=MARKED_STUDENT).raise_for_status()
        coach.submit("/coach/announcements", text=MARKUP).raise_for_status()
        # They stay on time when the deadline is moved.
        for attempt in coach_attempts(site):
            coach.submit(f"/coach/attempt?{attempt}", action="admit").raise_for_status()
        site.projector_code = re.search(r"/join/([\w-]+)", coach.get("/coach/").text)[1]
        yield site
    finally:
        site.kill()
    assert "Traceback" not in site.stderr, site.stderr


def query(site, sql):
    with closing(sqlite3.connect(site.results / "history.sqlite", timeout=60)) as history:
        return history.execute(sql).fetchall()


def coach_attempts(site):
    rows = query(site, "SELECT student, problem, number FROM attempts")
    return ["student={}&problem={}&number={}".format(*row) for row in rows]


@pytest.fixture
def enter(shared_site, accept_rules):
    """A function that brings the site into a phase, and returns it."""

    def enter_phase(phase):
        site, coach = shared_site, shared_site.coach()
        lines, actions = PHASES[phase]
        if query(site, "SELECT 1 FROM settings WHERE name = 'final' AND value IS NOT NULL"):
            coach.submit("/coach/final", action="reopen").raise_for_status()
        site.rules(*lines, problems=json.dumps(PROBLEMS))
        if 'name="changes"' in coach.get("/coach/").text:
            accept_rules(coach).raise_for_status()
        for action in actions:
            coach.submit("/coach/final", action=action, yes="on").raise_for_status()
            site.until(lambda: coach.get("/coach/gradebook.csv").ok)
        return site

    return enter_phase


def requests_for(routes, problems, own_code):
    """Yield the endpoint, the method and the path of each request to try. The queries all name anna."""
    names = {
        "entrance.stylesheet": ["site"],
        "coach.spreadsheet": ["gradebook.csv", "attempts.csv", "codes.csv"],
        "student.statement_file": ["plot.svg"],
    }
    for rule in routes.iter_rules():
        (method,) = rule.methods - {"HEAD", "OPTIONS"}
        for problem in problems if "problem" in rule.arguments else [None]:
            for name in names.get(rule.endpoint, [None]):
                values = {
                    "problem": problem,
                    "name": name,
                    "number": 1,
                    "code": own_code,
                    "filename": "site.js",
                }
                path = routes.bind("").build(
                    rule.endpoint, {key: values[key] for key in rule.arguments}, method
                )
                yield rule.endpoint, method, f"{path}?student=anna&problem=zq-csv&number=1"


def everything_in(response):
    texts = [str(response.headers), response.content.decode(errors="replace")]
    if response.content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
            texts += [name + archive.read(name).decode(errors="replace") for name in archive.namelist()]
    return html.unescape("\n".join(texts))


def found(patterns, text):
    """A number must stand by itself, since a token or a time may hold any digits."""
    return [each for each in patterns if re.search(rf"(?<![\w.]){each}" if each[0].isdigit() else each, text)]


def token_of(visitor):
    return re.search(r'name="csrf_token" value="(.+?)"', visitor.get("/").text + visitor.get("/none").text)[1]


def check_headers_and_markup(response):
    policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and response.headers["X-Content-Type-Options"] == "nosniff"
    assert re.search("no-store|private", response.headers["Cache-Control"])
    if response.headers["Content-Type"].startswith("text/html"):
        assert "unsafe" not in policy and "frame-ancestors 'none'" in policy
        assert not re.search("<img[^>]*onerror|<script>", response.text)


def test_every_route_is_classified(routes):
    assert {rule.endpoint for rule in routes.iter_rules()} == set(ALLOWED)


@pytest.mark.parametrize("phase", PHASES)
def test_each_visitor_gets_only_what_is_theirs(enter, routes, phase):
    site = enter(phase)
    codes = {"stranger": None, "student": site.codes["bo"], "projector": site.projector_code}
    codes["coach"] = site.coach_code
    secrets = [*ALWAYS_SECRET, *ANNAS_OWN, "pathcanary", "site-packages", "gissa_problems"]
    secrets += [str(seed) for (seed,) in query(site, "SELECT seed FROM seeds")]
    secrets += [value for (value,) in query(site, "SELECT value FROM settings WHERE name = 'session key'")]
    if phase != "in the final":
        secrets += PRIVATE_SCORES
    if phase == "before the start":
        secrets += OF_THE_PROBLEMS

    for role, code in codes.items():
        others_codes = [other for other in [*site.codes.values(), *codes.values()] if other and other != code]
        for by_cookie in (True, False) if code else (True,):
            visitor = site.visitor(code if by_cookie else None)
            form = {"csrf_token": token_of(visitor)} if by_cookie else {}
            headers = {} if by_cookie else {"Authorization": f"Bearer {code}"}
            cookies = visitor.cookies.copy()
            problems = PROBLEMS if role == "student" and by_cookie else ["zq-csv"]
            for endpoint, method, path in requests_for(routes, problems, code or "wrong"):
                visitor.cookies = cookies.copy()  # One of the routes signs out.
                data = form if method == "POST" else None
                response = visitor.request(method, path, headers=headers, data=data, allow_redirects=False)
                where = (role, by_cookie, method, path, response.status_code)
                is_too_early = phase == "before the start" and "/zq-" in path and role != "coach"
                if endpoint.startswith("entrance.join"):  # These get no code, or the visitor's own.
                    expected = {303} if code and method == "GET" else {401, 429}
                elif endpoint.startswith("api.") and by_cookie:
                    expected = {401}
                elif role not in ALLOWED[endpoint] or is_too_early:
                    expected = {403} if code else {401}
                elif method == "POST":  # The form is empty, so nothing changes.
                    expected = {303} if endpoint == "entrance.leave" else {400}
                elif endpoint.startswith("student.attempt") and role == "coach":
                    expected = {404}
                elif endpoint in ("student.handout", "student.statement_file"):
                    expected = {200, 404}
                else:
                    expected = {303} if endpoint == "entrance.front_door" and code else {200}
                assert response.status_code in expected, where
                check_headers_and_markup(response)
                if role != "coach":
                    assert not found(secrets + others_codes, everything_in(response)), where
                if role == "stranger":
                    assert not found([*OF_THE_PROBLEMS, r"\banna\b", "onerror"], everything_in(response)), (
                        where
                    )


def test_the_canaries_are_there_for_those_who_may_see_them(enter):
    site = enter("in the coach's preview")
    coach, anna, bo = site.coach(), site.student("anna"), site.student("bo")
    reports = [coach.get(f"/coach/attempt?{attempt}") for attempt in coach_attempts(site)]
    own = [anna.get(f"/problems/{path}") for path in ("zq-csv/", "zq-open/", "zq-open/attempts/1")]
    for response in [*reports, *own]:
        assert response.ok
        check_headers_and_markup(response)
    canaries = ["hiddencanary", *PRIVATE_SCORES, *ANNAS_OWN]
    assert found(canaries, "".join(map(everything_in, reports))) == canaries
    assert found([*ANNAS_OWN, *PRIVATE_SCORES], "".join(map(everything_in, own))) == ANNAS_OWN
    assert f"annafile {MARKUP}.csv" in everything_in(own[0]) and f"annacrash {MARKUP}" in everything_in(
        own[2]
    )
    feedback = {each["problem"]: each["feedback"] for each in bo.judged_attempts()}
    assert "KeyError: 'zq-data'" in feedback["zq-open"]
    assert "KeyError" in feedback["zq-hidden"] and "KeyError" in feedback["zq-package"]
    assert "zq-handout" in everything_in(bo.get("/problems/zq-hidden/handout.zip"))
    assert "zq-plot" in bo.get("/problems/zq-csv/files/plot.svg").text
    assert "zq-statement" in bo.get("/problems/ZQ-CSV/").text


def test_the_class_cannot_tell_that_the_coach_looks_at_the_final(enter):
    def seen_by_bo(site):
        bo = site.student("bo")
        paths = ["/problems/", "/standings", "/projector"]
        paths += [f"/problems/{name}/{page}" for name in PROBLEMS for page in ("", "standings", "attempts/1")]
        pages = [bo.get(path, headers={"X-Refresh": "1"}).text for path in paths]
        return [*pages, bo.api("/attempts").text, bo.api("/standings").text]

    assert seen_by_bo(enter("reopened")) == seen_by_bo(enter("in the coach's preview"))


def test_a_judge_error_shows_no_detail_and_need_not_be_handed_in_again(enter):
    site = enter("during")
    bo = site.student("bo")
    again = bo.hand_in(JUDGE_FAILS, problem="zq-scorer")
    assert (again.status_code, again.json()["number"], again.json()["status"]) == (201, 2, "judge error")
    enter("in the final")
    for response in (again, bo.get("/problems/zq-scorer/attempts/2")):
        assert response.ok and not found([*ALWAYS_SECRET, "pathcanary"], everything_in(response))


def test_the_final_shows_private_points_and_each_student_their_report(enter):
    site = enter("in the final")
    bo = site.student("bo")
    standings = bo.api("/standings").json()
    points = {line["student"]: line["scores"]["zq-csv"] for line in standings["standings"]}
    assert standings["final"] and points == pytest.approx({"anna": 73.72, "bo": 61.62, MARKED_STUDENT: 0})
    assert "38.38" in bo.get("/problems/zq-csv/attempts/1").text
    assert "Median guesses" in bo.get("/problems/zq-game/attempts/1").text
    assert len(query(site, "SELECT DISTINCT fingerprint FROM runs WHERE problem = 'zq-game'")) == 2
    assert "Public rank" in site.visitor(site.projector_code).get("/projector").text
    refused = bo.hand_in(answer(100, 100), problem="zq-csv")
    assert refused.status_code == 403 and "final is published" in refused.text


def test_before_the_start_a_right_name_of_a_problem_looks_like_a_wrong_one(enter):
    bo = enter("before the start").student("bo")
    for suffix in ("/", "/handout.zip", "/attempts/1"):
        right, wrong = (
            bo.get(f"/problems/{name}{suffix}", headers={"X-Refresh": "1"}) for name in ("zq-csv", "x")
        )
        assert (right.status_code, right.text) == (403, wrong.text)


def test_only_the_files_of_a_statement_can_be_fetched(shared_site):
    coach = shared_site.coach()
    for name in ("key.csv", "task.yaml", "..%2Fkey.csv", "..%2F..%2Fcsv%2Fkey.csv", "%00"):
        assert coach.get(f"/problems/zq-csv/files/{name}").status_code == 404
    assert coach.get("/static/..%2Fapp.py").status_code == 404


def test_odd_requests_are_refused_plainly(enter):
    site = enter("during")
    digits = "9" * 5000
    for visitor in (site.visitor(), site.student("bo"), site.coach()):
        for method, path, headers in [
            ("GET", f"/problems/zq-csv/attempts/{digits}", {}),
            ("GET", f"/coach/attempt?student=bo&problem=zq-csv&number={digits}", {}),
            ("GET", "/join/%ff%00", {}),
            ("GET", "/problems/%ff/", {}),
            ("GET", "/problems/zq-csv/files/plot.svg", {"Range": "bytes=99999-"}),
            ("GET", "/api/attempts", {"Authorization": "Bearer a=\xff"}),
            ("GET", "/api/attempts", {"Authorization": "Basic \xff"}),
            ("GET", "/coach/", {"Cookie": f"{next(iter(site.student('bo').cookies)).name}=\xff.a.b"}),
            ("POST", "/leave", {"X-CSRFToken": "\xff"}),
            ("POST", "/join", {"Content-Type": "multipart/form-data"}),
            ("DELETE", "/api/attempts", {}),
        ]:
            response = visitor.request(method, path, headers=headers)
            assert 400 <= response.status_code < 500, (path[:50], headers)
            check_headers_and_markup(response)
    files = [("file", (name, "import b")) for name in ("a.py", "b.py")]
    assert "takes one file" in site.student("bo").submit("/problems/zq-game/attempts", files=files).text


def test_a_stalled_form_holds_up_no_refresh(shared_site):
    with socket.create_connection(("127.0.0.1", int(shared_site.port))) as stalled:
        stalled.sendall(
            b"POST /join HTTP/1.1\r\nHost: x\r\nX-Refresh: 1\r\nExpect: 100-continue\r\n"
            b"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 9\r\n\r\n"
        )
        assert b"100 Continue" in stalled.recv(100)  # The site now waits for the body.
        assert shared_site.student("bo").get("/standings", headers={"X-Refresh": "1"}).ok
        assert not select.select([stalled], [], [], 0)[0]


def test_every_form_needs_the_token_of_its_own_session(enter, routes):
    site = enter("during")
    coach, bo = site.coach(), site.student("bo")
    others_token = token_of(site.student("anna"))
    for endpoint, method, path in requests_for(routes, ["zq-csv"], "wrong"):
        if method == "POST" and not endpoint.startswith("api."):
            visitor = coach if "coach" in ALLOWED[endpoint] else bo
            for form in ({}, {"csrf_token": others_token}):
                response = visitor.post(path, data=form)
                assert response.status_code == 400 and "The form has expired" in response.text, path


def test_no_script_or_other_site_gets_the_cookie(shared_site):
    response = shared_site.visitor().get(f"/join/{shared_site.codes['bo']}", allow_redirects=False)
    cookie = response.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and "Secure" not in cookie
    assert response.headers["Referrer-Policy"] == "same-origin"


def test_downloads_are_not_kept_and_hold_no_formula(shared_site):
    for name in ("gradebook.csv", "codes.csv"):
        response = shared_site.until(lambda name=name: shared_site.coach().get(f"/coach/{name}"))
        assert f'"\'{MARKED_STUDENT}"' in response.text
        assert "no-store" in response.headers["Cache-Control"]
        assert response.headers["Content-Disposition"] == f"attachment; filename={name}"


def test_wrong_codes_are_held_back_while_a_right_one_works(shared_site):
    stranger, code = shared_site.visitor(), shared_site.codes["bo"]
    shared_site.until(lambda: stranger.get("/join/0000-0000-0000-0000").status_code == 429)
    assert re.fullmatch(r"(\w{4}-){3}\w{4}", code) and len(set(shared_site.codes.values())) == 3
    for typed in (
        code.lower(),
        f" {code.replace('-', ' ')} ",
        code.replace("0", "O"),
        f"http://x/join/{code}",
    ):
        assert shared_site.visitor().submit("/join", code=typed).url.endswith("/problems/")
        bearer = {"Authorization": f"Bearer {typed.strip().rpartition('/')[2]}"}
        assert stranger.get("/api/attempts", headers=bearer).ok


def test_a_link_does_not_change_who_is_signed_in_without_asking(shared_site):
    bo = shared_site.student("bo")
    assert "Sign in as someone else?" in bo.get(f"/join/{shared_site.codes['anna']}").text
    assert "<bdi>bo</bdi>" in bo.get("/").text
    bo.submit("/leave")
    assert bo.get("/problems/").status_code == 401
