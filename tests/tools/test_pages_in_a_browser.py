"""Pages as Chromium lays them out and prints them."""

import io
import random
import shutil
from pathlib import Path

import pytest

from gissa.render.page import as_page, framed
from gissa.views import Axis, Badge, Bars, Chart, Dots, Line, Listing, Matrix, Meter, Section, Table

pytestmark = [pytest.mark.needs("playwright", "pypdf"), pytest.mark.xdist_group("browser")]

FIND_FAULTS = (Path(__file__).parent / "layout_faults.js").read_text(encoding="utf-8")
# Widths in pixels. That of A4 is without its margins.
PHONE = 390
TABLET = 768
PROJECTOR = 1920
A4 = 703
MIN_FONT_SIZES = {320: 12, PHONE: 12, 667: 12, TABLET: 12, 1280: 12, PROJECTOR: 17}
BROWSERS = "chromium", "chromium-browser", "google-chrome"
NAMES = ["Alexandra Wennerström-Lindqvist", "Bo", "Mohammed_Abdelrahman_final_version_2_really_final.py"]
CLASSES = [f"card_payment_wrong_exchange_rate_{n}" for n in range(77)]


@pytest.fixture(scope="module")
def tab():
    paths = [path for path in map(shutil.which, BROWSERS) if path]
    if not paths:
        pytest.skip("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = playwright.chromium.launch(executable_path=paths[0], args=[offline, "--disable-gpu"])
        page = browser.new_page()
        page.set_default_timeout(120_000)
        yield page
        browser.close()


def load(tab, html, width=PHONE, media="screen"):
    tab.emulate_media(media=media, color_scheme="dark")
    tab.set_viewport_size({"width": width, "height": 800})
    tab.set_content(html)


def page_of(*views):
    return as_page("Spring camp", "", None, views, [])


def board():
    """Every figure is different, so that a test can look for each."""
    problems = [f"Problem {letter}" for letter in "ABCDEFGHIJ"]
    rows = [
        [n + 1, NAMES[n % 3], Meter(f"{900 - n}.25", 900 - n, 1000), Badge("TLE")]
        + [f"{n + 10}.{problem}7" for problem in range(10)]
        for n in range(36)
    ]
    return Table(["#", "Student", "Total", "Verdict", *problems], rows, "><><", problems, "Standings")


def matrix(size):
    counts = [
        [100 + a if a == b else 30 + a if b == size - 1 else 0 for b in range(size)] for a in range(size)
    ]
    return Matrix(CLASSES[:size], counts)


def stderr():
    return Listing([f"line{n} {'x' * 3 * n}" for n in range(60)], "End of stderr")


def charts():
    return [
        Chart("", Axis("Predicted"), Axis("Residual"), [Dots([(-1e6, -0.00031), (7.5e6, 0.00012)])]),
        Chart("", Axis("Close"), Axis("Vast"), [Line([(1000.0001, 1e15), (1000.0006, 3e15)], label="A")]),
        Chart("", Axis("Wide", logarithmic=True), Axis("Rows"), [Bars([1e-6, 1, 1e6], [19_000, 4])]),
        Chart("", Axis("False", 0, 1), Axis("True", 0, 1), [Line([(0, 0), (0.1, 0.8), (1, 1)])], square=True),
    ]


@pytest.fixture(scope="module")
def pages(gissa, short_game, tmp_path_factory):
    """The HTML of each page to check, by its name."""
    folder = tmp_path_factory.mktemp("pages")
    rng = random.Random(0)

    def write_csv(name, answers):
        rows = (f"m{n},{answer}" for n, answer in enumerate(answers))
        (folder / name).write_text("\n".join(["id,class", *rows]))

    def grade(expected, predicted, *options):
        write_csv("key.csv", expected)
        write_csv("Göran.csv", predicted)
        gissa("grade", "Göran.csv", "--labels", "key.csv", *options, "--html", "r.html", cwd=folder)
        return (folder / "r.html").read_text(encoding="utf-8")

    def leaderboard():
        """All students are under the baseline, so that only their accuracy tells their ranks apart."""
        (folder / "class").mkdir()
        write_csv("key.csv", "ab" * 5)
        for wrong, name in enumerate(NAMES, 6):
            write_csv(f"class/{name}.csv", ["ab"[(n < wrong) != n % 2] for n in range(10)])
        gissa("leaderboard", "class", "--labels", "key.csv", "--baseline", 0.5, "--best", 1, cwd=folder)
        return (folder / "class-leaderboard" / "leaderboard.html").read_text(encoding="utf-8")

    prices = [rng.gauss(3e6, 8e5) for _ in range(40)]
    return {
        "game": (short_game[0] / "game.html").read_text(encoding="utf-8"),
        "6 classes": grade(CLASSES[:6] * 2, rng.choices(CLASSES[:6], k=12)),
        "77 classes": grade(CLASSES, [*CLASSES[:70], *CLASSES[:7]]),
        "regression": grade(prices, [price * rng.uniform(0.8, 1.2) for price in prices], "--metric", "rmse"),
        "large values": grade(prices, [0] * 40, "--metric", "mse", "--baseline", 2e13, "--best", 0),
        "leaderboard": leaderboard(),
        "board": page_of(board()),
        "wide letters": page_of(Table(["Id", "Expected", "Given"], [["m10", "WOMAN_WORKMAN", "mammamumma"]])),
        "views": page_of(*charts(), matrix(20), Section("Folded", [stderr()], folded=True)),
    }


@pytest.mark.parametrize(
    "name",
    [
        "game",
        "6 classes",
        "77 classes",
        "regression",
        "large values",
        "leaderboard",
        "board",
        "wide letters",
        "views",
    ],
)
def test_nothing_is_clipped_on_any_screen_or_on_paper(tab, pages, name):
    load(tab, pages[name], A4, "print")
    assert tab.evaluate(FIND_FAULTS, 10) == []
    tab.emulate_media(media="screen")
    tab.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    for width, font_size in MIN_FONT_SIZES.items():
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(FIND_FAULTS, font_size) == [], f"at {width} px"


@pytest.mark.parametrize(
    ("style", "width", "fault"),
    [
        ("table { width: 900px }", TABLET, "clipped"),
        ("pre { max-height: 9em; overflow: auto }", PROJECTOR, "clipped"),
        ("pre { white-space: pre }", PHONE, "wider than the screen"),
        ("table { table-layout: fixed; width: 90px }", PHONE, "overflows"),
        ("th { min-width: 0; width: 4ch } table { width: 0 }", TABLET, "broken word"),
        (
            "td { white-space: normal !important } .right { max-width: 2ch; min-width: 0 }",
            PHONE,
            "broken number",
        ),
        ("td { font-size: 13px }", PROJECTOR, "too small"),
        (".plot { width: 60px }", PHONE, "ticks overlap"),
    ],
)
def test_the_checks_find_a_broken_page(tab, style, width, fault):
    table = Table(board().header[:3], [row[:3] for row in board().rows[:3]], "><")
    load(tab, page_of(table, stderr(), charts()[0]), width)
    assert tab.evaluate(FIND_FAULTS, MIN_FONT_SIZES[width]) == []
    tab.add_style_tag(content=style)
    assert any(message.startswith(fault) for message in tab.evaluate(FIND_FAULTS, MIN_FONT_SIZES[width]))


@pytest.mark.parametrize("width", [PHONE, TABLET, PROJECTOR])
def test_a_board_shows_every_figure_once_with_the_total_beside_the_name(tab, pages, width):
    load(tab, pages["board"], width)
    words = tab.inner_text("body").split()
    assert all(words.count(str(cell)) == 1 for row in board().rows for cell in (row[2], *row[4:]))
    assert "900.25" in tab.inner_text("tbody tr")
    assert tab.locator(".legend").bounding_box()["y"] < 400
    assert tab.inner_text(".legend").strip() == "TLE Time limit exceeded"


def test_a_phone_shows_what_ranks_equal_scores(tab, pages):
    load(tab, pages["leaderboard"])
    rows = [row.split() for row in tab.locator("tbody tr:not(.moved)").all_inner_texts()]
    assert [row[0] for row in rows] == ["1", "2", "3"]
    assert all(accuracy in row for accuracy, row in zip(["0.400", "0.300", "0.200"], rows, strict=True))


def test_a_phone_shows_the_most_confused_classes_at_once_and_links_to_each_section(tab, pages):
    load(tab, pages["77 classes"])
    assert tab.get_by_role("heading", name="Most confused").bounding_box()["y"] < 600
    assert tab.locator("nav a").first.inner_text() == "Most confused"
    wrong_rows = tab.get_by_role("heading", name="Wrong rows")
    assert wrong_rows.bounding_box()["y"] > 800
    tab.get_by_role("link", name="Wrong rows").click()
    assert wrong_rows.bounding_box()["y"] < 800
    tab.goto("about:blank")


def test_a_link_in_a_notebook_scrolls_the_page_and_does_not_leave_it(tab, pages, tmp_path):
    (tmp_path / "notebook.html").write_text(framed(pages["77 classes"]), encoding="utf-8")
    tab.emulate_media(media="screen")
    tab.goto((tmp_path / "notebook.html").as_uri())
    tab.frame_locator("iframe").get_by_role("link", name="Wrong rows").click()
    assert "Wrong rows" in tab.frame_locator("iframe").locator(":target h2").inner_text()
    tab.goto("about:blank")


def printed(tab, html):
    """Print a page, and return the words on each sheet."""
    from pypdf import PdfReader

    load(tab, html, media="print")
    return [sheet.extract_text().split() for sheet in PdfReader(io.BytesIO(tab.pdf(format="A4"))).pages]


def test_a_long_board_starts_on_the_first_sheet_and_is_printed_whole(tab, pages):
    sheets = printed(tab, pages["board"])
    assert "890.25" in sheets[0] and len(sheets) > 1 and all("Student" in sheet for sheet in sheets)
    words = {word for sheet in sheets for word in sheet}
    assert {str(cell) for row in board().rows for cell in (row[2], *row[4:])} <= words


def test_paper_is_light_and_has_the_whole_matrix_and_what_was_folded(tab, pages):
    words = [word for sheet in printed(tab, pages["views"]) for word in sheet]
    assert {str(count) for row in matrix(20).counts for count in row if count} <= set(words)
    assert all(name in "".join(words) for name in (*CLASSES[:20], "line0", "line59"))
    ink = "getComputedStyle(document.body).color.match(/\\d+/g).map(Number)"
    assert max(tab.evaluate(ink)) < 64
    tab.emulate_media(media="screen")
    assert min(tab.evaluate(ink)) > 192 and "line59" not in tab.inner_text("body")


def test_a_page_fits_a_notebook_and_leaves_its_style_alone(tab, pages):
    load(tab, f"<p>A cell</p>{framed(pages['game'])}", TABLET)
    assert "Partly accepted" in tab.frame_locator("iframe").locator("h1").inner_text()
    assert tab.frames[1].evaluate(FIND_FAULTS, 12) == []
    assert tab.evaluate("getComputedStyle(document.querySelector('p')).marginTop") == "16px"


def test_a_page_that_refreshes_itself_keeps_its_place(tab, tmp_path):
    def write(title):
        (tmp_path / "new").write_text(as_page(title, "", None, [board()], [], 1), encoding="utf-8")
        (tmp_path / "new").replace(tmp_path / "board.html")

    write("Before")
    load(tab, "")
    tab.goto((tmp_path / "board.html").as_uri())
    tab.wait_for_function("() => (scrollTo(0, 2000), scrollY > 1000)")
    write("After")
    tab.get_by_text("After").wait_for()
    tab.wait_for_function("() => scrollY > 1000")
    tab.goto("about:blank")


def test_a_contest_of_25_fits_a_projector_and_a_phone_shows_why_an_attempt_failed(tab, gissa, tmp_path):
    (tmp_path / "key.csv").write_text("id,y\na,0\nb,0\n")
    files = {"contest.yaml": "attempts: 20\nproblems:\n"}
    for problem in "prices", "flowers", "sentiment":
        files["contest.yaml"] += f"  {problem}: {{labels: ../key.csv, metric: mae}}\n"
        for student in range(25):
            files[f"Åsa Lindqvist {student}/{problem}/1.csv"] = f"id,y\na,{student + 1}\nb,1\n"
            files[f"Åsa Lindqvist {student}/{problem}/2.csv"] = "id,y\na,1\n"
    for name, text in files.items():
        (tmp_path / "round" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "round" / name).write_text(text)
    gissa("leaderboard", "round", cwd=tmp_path)
    load(tab, (tmp_path / "round-leaderboard/leaderboard.html").read_text(encoding="utf-8"))
    rows = tab.locator(".standings tbody tr")
    assert "missing id 'b'" in rows.first.inner_text()
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE
    for width, height in (1280, 720), (PROJECTOR, 1080):
        tab.set_viewport_size({"width": width, "height": height})
        last_row = rows.nth(24).bounding_box()
        assert last_row["y"] + last_row["height"] <= height
