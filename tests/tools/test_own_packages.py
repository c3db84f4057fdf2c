import json
import shutil

import pytest


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(scope="module")
def number(gissa, tmp_path_factory):
    folder = tmp_path_factory.mktemp("new") / "number"
    assert gissa("new", "problem", folder).returncode == 0
    return folder


def test_a_new_problem_verifies(gissa, number):
    result = gissa("verify", number, "--json")
    found = [
        (each["status"], each["remark"], each["verdict"]) for each in json.loads(result.stdout)["submissions"]
    ]
    assert (result.returncode, found) == (0, [("ok", "", "AC"), ("ok", "", "AC"), ("ok", "", "WA")])


def test_a_new_problem_shows_its_chart_from_a_zip_file_too(gissa, number, tmp_path):
    zipped, page = shutil.make_archive(tmp_path / "number", "zip", number), tmp_path / "page.html"
    program = number / "submissions/accepted/halve.py"
    result = gissa("judge", program, "--problem", zipped, "--time-limit", 5, "--html", page)
    assert "Score 100.00 / 100" in result.stdout
    assert "The guesses that each secret number took" in page.read_text()


def test_a_new_problem_replaces_nothing(gissa, number):
    result = gissa("new", "problem", number)
    assert (result.returncode, "exists already" in result.stderr) == (2, True)


def test_answers_are_judged_and_the_team_is_told(gissa, tmp_path):
    validator = "import sys; open(sys.argv[3] + 'teammessage.txt', 'w').write('Neat.'); exit(42)"
    files = {
        "p/problem.yaml": "problem_format_version: 2025-09\ntype: [submit-answer, scoring]",
        "p/output_validator/v.py": validator,
        "p/data/secret/a/test_group.yaml": "max_score: 30",
        "p/data/secret/b/test_group.yaml": "max_score: 30",
        "p/data/secret/c/test_group.yaml": "max_score: 40\nrequire_pass: secret/b",
        "mine/a/1.out": "",
    } | {f"p/data/secret/{group}/1.{ending}": "" for group in "abc" for ending in ("in", "ans")}
    write(tmp_path, files)
    shown = gissa("judge", "mine", "--problem", "p", cwd=tmp_path).stdout
    for part in ("Score 30.00 / 100", "secret/a/1: Neat.", "Not run"):
        assert part in shown


@pytest.mark.parametrize(
    ("aggregation", "gap", "said"),
    [("sum", 30, "A - B = +30.00 points"), ("pass-fail", None, "A is 60.00 points better")],
)
def test_compare_counts_the_points_of_failed_cases(gissa, tmp_path, aggregation, gap, said):
    cases = {
        f"p/data/secret/{name}.{ending}": name for name in ("a/1", "b/1", "b/2") for ending in ("in", "ans")
    }
    files = cases | {
        "p/problem.yaml": "problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 9}",
        "p/data/secret/a/test_group.yaml": "{max_score: 40, score_aggregation: sum}",
        "p/data/secret/b/test_group.yaml": f"{{max_score: 60, score_aggregation: {aggregation}}}",
        "a.py": "print(input())",
        "b.py": "print(input().replace('2', '1'))",
    }
    write(tmp_path, files)
    command = ("compare", "a.py", "b.py", "--problem", "p")
    found = json.loads(gissa(*command, "--json", cwd=tmp_path).stdout)["gap"]
    assert (found and found["difference"]) == gap
    assert said in gissa(*command, cwd=tmp_path).stdout


def test_a_report_script_imports_its_type_as_released_templates_do(gissa, tmp_path):
    assert gissa("new", "problem", tmp_path / "number").returncode == 0
    (tmp_path / "number/report.py").write_text(
        "from gissa.running.report import Report\n"
        "from gissa.views import Text\n"
        "def views(report: Report):\n"
        "    return [Text(f'{len(report.root.all_cases())} games: {isinstance(report, Report)}')]\n"
    )
    program = tmp_path / "number/submissions/accepted/halve.py"
    assert "7 games: True" in gissa("judge", program, "--problem", tmp_path / "number").stdout
