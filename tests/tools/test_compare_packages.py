"""Comparing two programs on a scored package where lower is better."""

import json

import pytest

VALIDATOR = """import sys
open(sys.argv[3] + "score.txt", "w").write(sys.stdin.read())
sys.exit(42)
"""
CASES = 8


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lowest")
    files = {
        "p/problem.yaml": "type: scoring\nvalidation: custom score\ngrading: {objective: min}",
        "p/output_validators/cost.py": VALIDATOR,
        "low.py": "print(1)",
        "high.py": "print(1000000 if input() == '0' else 2)",
        "crash.py": "raise SystemExit(1)",
    }
    for case in range(CASES):
        files |= {f"p/data/secret/{case}.in": f"{case}\n", f"p/data/secret/{case}.ans": ""}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def compare(gissa, folder, *arguments):
    return gissa("compare", *arguments, "--problem", "p", "--time-limit", 9, cwd=folder).stdout


def test_one_huge_cost_does_not_hide_a_lead_on_every_case(gissa, folder):
    report = json.loads(compare(gissa, folder, "low.py", "high.py", "--json"))
    assert (report["score_a"], report["better"]) == (CASES, "A")


def test_a_crash_does_not_win_by_scoring_nothing(gissa, folder):
    text = compare(gissa, folder, "crash.py", "low.py")
    assert "A failed" in text and "the score of a rejected program cannot be compared" in text
