"""The site as students and a coach use it in Chromium. test_firefox.py plays the main round in Firefox."""

import csv
import io
import os
import re
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest

pytestmark = [pytest.mark.needs("playwright", "pypdf", "chromium"), pytest.mark.xdist_group("browser")]

FIND_CONTRAST_FAULTS = (Path(__file__).parent / "contrast_faults.js").read_text(encoding="utf-8")
PHONE = {"width": 360, "height": 740}
PROJECTOR = {"width": 1280, "height": 720}
TASK_WITH_DATA = {
    "prices/task.yaml": "key: key.csv\nmetric: mae\npoints: {baseline: 100, best: 0}\n"
    "statement: statement.md\ndata: data\n",
    "prices/statement.md": "Predict what each flat costs.\n\n" + "A line to scroll past.\n\n" * 40,
    "prices/data/test.csv": "id\na\nb\n",
}
CRASH = "rows = []\nprint(rows[3])\n"
MARKUP_NAME = "<img src=x onerror=alert(1)> & 'co\""
ODD_NAMES = ["W" * 60, MARKUP_NAME, "فريق الأزرق", "the team with the very long name from the north"]
FIVE_PROBLEMS = ["prices", "radar", "hotorcold", "chicken-counting", "translation"]


@pytest.fixture
def errors():
    """What the pages wrote to the console, where a breach of the content security policy also goes."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def open_page(chromium, errors):
    """Each page has cookies of its own."""
    contexts = []

    def open_page(site, code=None, **options):
        context = chromium.new_context(base_url=site.url, **{"viewport": PROJECTOR, **options})
        contexts.append(context)
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"/join/{code}" if code else "/")
        return page

    yield open_page
    for context in contexts:
        context.close()


def see(page, text, within="body"):
    page.locator(within).get_by_text(text).filter(visible=True).first.wait_for()


def refresh(page):
    """Do at once what the page's timer would soon do."""
    page.evaluate("refresh()")


def see_soon(site, page, text, within="body"):
    """Wait for a text without waiting for the page's timer."""
    site.until(lambda: refresh(page) or text in page.inner_text(within))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_load_state()


def choose(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content.encode()})


def hand_in(page, name, content):
    choose(page, name, content)
    press(page, "Hand in")
    see(page, f"{name} is stored")


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path().read_bytes()


def in_hours(hours):
    return (datetime.now() + timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M")


def problem_page(site, open_page, **options):
    page = open_page(site, site.codes["anna"], **options)
    follow(page, "prices")
    return page


@pytest.mark.needs("sandbox")
def test_a_whole_round(site, open_page):
    from pypdf import PdfReader

    site.write(TASK_WITH_DATA | {"round/contest.yaml": "problems: {prices: ../prices}\n"})
    rules = (site.folder / "contest.yaml").read_text()
    site.write({"round/contest.yaml": f"{rules}start: {in_hours(1)}:00\ndeadline: {in_hours(2)}:00\n"})
    coach = open_page(site.start(), site.coach_code)
    follow(coach, "add your students")
    coach.get_by_label("Add students").fill("red\nblue")
    press(coach, "Add")
    see(coach, "blue", "#students")
    follow(coach, "Print the codes")
    sheet = PdfReader(io.BytesIO(coach.pdf())).pages[0].extract_text()
    codes = dict(re.findall(r"(red|blue)\n.*?((?:\w{4}-){3}\w{4})", sheet, re.DOTALL))
    assert codes == site.codes
    assert site.coach_code not in sheet

    red = open_page(site)
    red.get_by_label("Your code").fill(codes["red"].lower())
    press(red, "Sign in")
    see(red, "The contest starts at")
    assert "prices" not in red.content()
    start = datetime.now() + timedelta(seconds=1)
    site.write({"round/contest.yaml": f"{rules}start: {start:%FT%T}\ndeadline: {in_hours(2)}:00\n"})
    follow(coach, "Overview")
    press(coach, "Accept the change")
    see(red, "How to begin")

    follow(red, "prices")
    see(red, "Predict what each flat costs.")
    red.evaluate("window.isSamePage = true")
    handout = zipfile.ZipFile(io.BytesIO(download(red, "Download the handout")))
    assert handout.read("prices/data/test.csv") == b"id\na\nb\n"
    hand_in(red, "first.csv", site.answer(public=80, private=30))
    hand_in(red, "model.py", CRASH)
    blue = open_page(site, codes["blue"])
    follow(blue, "prices")
    hand_in(blue, "mine.csv", site.answer(public=70, private=60))
    coach.get_by_label("Every student").fill("Lunch is at noon.")
    press(coach, "Announce")
    see(coach, "Lunch is at noon.", "#announced")
    coach.get_by_label("For").select_option("red")
    coach.get_by_label("Until").fill(in_hours(3))
    press(coach, "Extend")
    see(red, "80.00", "#attempts")
    see(red, "IndexError: list index out of range", "#attempts")
    see(red, "Lunch is at noon.")
    see(red, "You have extra time.")
    assert red.evaluate("window.isSamePage")
    assert re.fullmatch(r"2:5\d:\d\d", red.inner_text(".countdown"))
    see_soon(site, blue, "Lunch is at noon.")
    assert "extra time" not in blue.content()

    ruling = open_page(site, site.coach_code)
    ruling.goto("/coach/attempts?student=red")
    follow(ruling, "prices 1")
    press(ruling, "Strike")
    see_soon(site, red, "struck", "#attempts")
    assert "★ counts" not in red.inner_text(".attempt:last-child")
    press(ruling, "Admit")
    see(ruling, "admitted", "#attempt")
    with ruling.expect_response(lambda response: response.request.method == "POST") as rejudged:
        press(ruling, "Judge again")
    assert rejudged.value.status < 400
    see_soon(site, red, "★ counts", ".attempt:last-child")

    follow(coach, "Final")
    press(coach, "Look at it by myself first")
    see_soon(site, coach, "60.00", "#standings")
    follow(blue, "Standings")
    assert "You are number 2 of 2, with 70.00" in blue.inner_text("main")
    coach.get_by_label("The class may see its private scores").check()
    press(coach, "Publish the final")
    see(blue, "You are number 1 of 2, with 60.00")
    see_soon(site, red, "The contest is over.")
    assert red.locator("#file").is_hidden()
    follow(red, "Problems")
    follow(red, "Your full report")
    assert "Final points\n30.00" in red.inner_text("#attempt")
    see(red, "private", "main > :not(#attempt)")
    gradebook = download(coach, "Download the final gradebook").decode("utf-8-sig")
    totals = {row["student"]: float(row["total"]) for row in csv.DictReader(io.StringIO(gradebook))}
    assert totals == {"blue": 60, "red": 30}


@pytest.mark.needs("sandbox")
def test_an_update_disturbs_nothing_that_a_student_is_doing(site, open_page):
    site.write(TASK_WITH_DATA)
    anna = site.start().student("anna")
    anna.hand_in(site.answer(80))
    anna.hand_in(CRASH, "model.py")
    anna.judged_attempts()
    page = problem_page(site, open_page)
    choose(page, "next.csv", site.answer(90))
    page.get_by_role("link", name="Attempt 1").focus()
    page.locator("#attempts pre").evaluate("(pre) => getSelection().selectAllChildren(pre)")
    page.evaluate("scrollTo(0, 300)")
    where = page.locator(".statement").bounding_box()["y"]

    coach = site.coach()
    coach.submit("/coach/announcements", text="Lunch is at noon.")
    coach.submit("/coach/attempt?student=anna&problem=prices&number=1", action="strike")
    see_soon(site, page, "struck", "#attempts")
    see_soon(site, page, "Lunch is at noon.")

    assert "IndexError" in page.evaluate("String(getSelection())")
    assert page.evaluate("document.activeElement.textContent") == "Attempt 1"
    assert page.input_value("#file").endswith("next.csv")
    assert page.locator(".statement").bounding_box()["y"] == pytest.approx(where, abs=1)


def test_an_update_disturbs_nothing_that_the_coach_is_doing(site, open_page):
    site.write({"round/contest.yaml": "problems: {prices: ../prices}\n"})
    other_tab = site.start().coach()
    other_tab.submit("/coach/students", names="red")
    page = open_page(site, site.coach_code)
    page.get_by_label("Until").fill(in_hours(1))
    press(page, "Set")
    see(page, "Extend")
    assert page.get_by_label("Until").input_value()

    later = in_hours(5)
    page.get_by_label("For").select_option("red")
    page.get_by_label("Until").fill(later)
    page.get_by_label("Every student").press_sequentially("Half a")
    other_tab.submit("/coach/students", names="blue")
    other_tab.submit("/coach/announcements", text="First")
    see_soon(site, page, "blue", "select")
    page.keyboard.type(" sentence")
    assert page.get_by_label("Every student").input_value() == "Half a sentence"
    assert page.get_by_label("For").input_value() == "red"
    assert page.get_by_label("Until").input_value() == later

    # A button keeps its meaning when another comes before it, and hands on the focus when it goes.
    page.get_by_role("button", name="Remove").focus()
    other_tab.submit("/coach/announcements", text="Second")
    see_soon(site, page, "Second")
    page.keyboard.press("Enter")
    site.until(lambda: "First" not in page.inner_text("#announced"))
    page.keyboard.press("Tab")
    assert "Second" in page.evaluate("document.activeElement.parentElement.textContent")


def test_a_page_shows_a_lost_connection_and_recovers(site, open_page, errors):
    page = problem_page(site.start(), open_page)
    choose(page, "answer.csv", site.answer(80))
    site.kill()
    press(page, "Hand in")
    see(page, "Send it again")
    see(page, "The connection is lost")
    site.start()
    page.locator("#connection").wait_for(state="hidden")
    press(page, "Hand in")
    see_soon(site, page, "80.00", "#attempts")
    errors[:] = [error for error in errors if "net::ERR_CONNECTION" not in error]


def test_choosing_and_dropping_files(site, open_page, errors, tmp_path):
    page = problem_page(site.start(), open_page)
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    path = tmp_path / "answer.csv"
    with path.open("wb") as file:
        file.truncate(int(page.get_attribute("[data-max-bytes]", "data-max-bytes")) + 1)
    page.set_input_files("#file", path)
    press(page, "Hand in")
    see(page, "The file is too large")

    path = tmp_path / "edited.csv"
    path.write_text(site.answer(10))
    page.set_input_files("#file", path)
    page.evaluate("document.getElementById('file').files[0].text()")
    path.write_text(site.answer(20))
    os.utime(path, (0, 0))
    press(page, "Hand in")
    see(page, "Choose it again.")
    assert not posts
    errors[:] = [error for error in errors if "net::ERR_UPLOAD_FILE_CHANGED" not in error]

    path = tmp_path / "dropped.csv"
    path.write_text(site.answer(55))
    box = page.get_by_role("heading", name="New attempt").bounding_box()
    devtools = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        drag = {"type": step, "x": box["x"] + 5, "y": box["y"] + 5, "data": dragged}
        devtools.send("Input.dispatchDragEvent", drag)
    page.locator("#answer").wait_for(state="detached")
    press(page, "Hand in")
    see_soon(site, page, "55.00", "#attempts")


def tab_to(page, name):
    """Press Tab until the focus is on what has this name, and check that the focus can be seen."""
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText") == name:
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
            return
    pytest.fail(f"Tab never reaches {name}")


def enter(page, name, then_see):
    tab_to(page, name)
    page.keyboard.press("Enter")
    see(page, then_see)


def test_a_round_by_keyboard_alone(site, open_page):
    page = open_page(site.start())
    page.locator("#code:focus").wait_for()
    page.keyboard.type(site.codes["anna"] + "\n")
    see(page, "How to begin")
    enter(page, "prices", then_see="New attempt")
    with page.expect_file_chooser() as chooser:
        tab_to(page, "Your file")
        page.keyboard.press("Space")
    chooser.value.set_files({"name": "a.csv", "mimeType": "text/csv", "buffer": site.answer(80, 30).encode()})
    enter(page, "Hand in", then_see="a.csv is stored")
    enter(page, "Sign out", then_see="Your code")

    page.locator("#code:focus").wait_for()
    page.keyboard.type(site.coach_code + "\n")
    see(page, "The queue")
    enter(page, "Final", then_see="The final ranks")
    tab_to(page, "Look at it by myself first")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    enter(page, "Publish the final", then_see="The final is published")
    see_soon(site, page, "30.00", "#standings")


def test_a_round_without_scripts(site, open_page):
    site.rules(f"deadline: {in_hours(2)}:00")
    page = problem_page(site.start(), open_page, java_script_enabled=False)
    assert "Ends at" in page.inner_text("#clock")
    assert "reload the page" in page.inner_text("footer")
    hand_in(page, "answer.csv", site.answer(80, 30))
    site.student("anna").judged_attempts()
    coach = open_page(site, site.coach_code, java_script_enabled=False)
    follow(coach, "Final")
    press(coach, "Look at it by myself first")
    see(coach, "Only you can see these standings.")
    coach.get_by_label("The class may see its private scores").check()
    press(coach, "Publish the final")
    site.until(lambda: page.reload() and "In the final: 30.00" in page.inner_text("#attempts"))


def test_the_countdown_is_right_after_the_computers_clock_jumps(site, open_page):
    site.rules(f"deadline: {in_hours(2.5)}:00")
    page = open_page(site.start(), site.codes["anna"])
    page.clock.set_system_time(datetime.now() + timedelta(hours=1))
    refresh(page)
    page.evaluate("showCountdowns()")
    assert re.fullmatch(r"2:[23]\d:\d\d", page.inner_text(".countdown"))


def fits_projector(page):
    assert page.locator("tbody tr").count() == 25
    size = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
    return size == [PROJECTOR["width"], PROJECTOR["height"]]


def layout_faults(page, path):
    """Look at a page on a phone, in both colour schemes."""
    assert page.goto(path).ok
    page.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    faults = []
    if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
        faults.append("it scrolls sideways")
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        faults += [f"{scheme} contrast {fault}" for fault in page.evaluate(FIND_CONTRAST_FAULTS)]
    return [f"{path}: {fault}" for fault in faults]


def test_a_full_class_with_odd_names_fits_a_projector_and_a_phone(site, open_page):
    names = [*ODD_NAMES, *(f"team-{number}" for number in range(21))]
    problems = ", ".join(f"{name}: ../prices" for name in FIVE_PROBLEMS)
    rules = f"name: The spring camp's second round\nproblems: {{{problems}}}\ndeadline: {in_hours(30)}:00"
    site.write(TASK_WITH_DATA | {"round/contest.yaml": rules})
    coach = site.start().coach()
    coach.submit("/coach/students", names="\n".join(names)).raise_for_status()
    for number, name in enumerate(names):
        student = site.student(name)
        for problem in FIVE_PROBLEMS if number < len(ODD_NAMES) else ["prices"]:
            student.hand_in(site.answer(100 - number, 70 + number), f"{'W' * 56}.csv", problem)
    student = site.student(names[0])
    student.hand_in("id,y\nno such id,1\n")
    student.judged_attempts()
    coach.submit("/coach/deadline", student=names[0].lower(), deadline=in_hours(31)).raise_for_status()

    projector = open_page(site, site.coach_code)
    projector.goto("/projector")
    assert fits_projector(projector)
    for text in ("W" * 200, "Lunch is at noon. " * 100, MARKUP_NAME):
        coach.submit("/coach/announcements", text=text)
    see_soon(site, projector, MARKUP_NAME, "aside")
    assert fits_projector(projector)

    student_page = open_page(site, site.codes[names[0]], viewport=PHONE)
    coach_page = open_page(site, site.coach_code, viewport=PHONE)
    attempt = "/problems/prices/attempts/1"
    faults = layout_faults(open_page(site, viewport=PHONE), "/")
    for path in ("/", "/problems/prices/", "/problems/prices/standings", f"/join/{site.codes[MARKUP_NAME]}"):
        faults += layout_faults(student_page, path)
    for path in ("", "students", "codes", "attempts", f"attempt?student={'w' * 60}&problem=prices&number=1"):
        faults += layout_faults(coach_page, f"/coach/{path}")

    coach.submit("/coach/final", action="publish", yes="on")
    see_soon(site, projector, "▲")
    assert fits_projector(projector)
    for path in ("/", "/standings", attempt, "/projector"):
        faults += layout_faults(student_page, path)
    faults += layout_faults(coach_page, "/coach/final")
    assert not faults, "\n".join(faults)
