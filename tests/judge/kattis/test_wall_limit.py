import json

import pytest

# The validator works for 0.3 s, which a slowdown of 20 makes 6 s.
SLOW_VALIDATOR = """
import time
print("hello", flush=True)
answer = input()
while time.thread_time() < 0.3: pass
exit(42 if answer == "hello" else 43)
"""
ECHO = "print(input())"
LIMITS = {"time_limit": 2.6, "slowdown": 20}


@pytest.fixture
def package(interactive):
    return interactive(validator=SLOW_VALIDATOR)


def test_a_case_over_the_wall_limit_is_accepted_with_a_warning(package, run):
    judgement = run(package, ECHO, **LIMITS)
    (case,) = judgement.root.all_cases()
    assert case.verdict == "AC" and case.kattis_wall_seconds >= case.cpu_seconds + 5.99
    (note,) = judgement.notes
    assert "Kattis may give TLE on secret/0" in note and "allows 6 s" in note


@pytest.mark.parametrize("code", [ECHO, "print('wrong')"])
def test_the_option_makes_it_tle_whatever_the_validator_then_says(package, run, code):
    judgement = run(package, code, wall_limit=True, **LIMITS)
    (case,) = judgement.root.all_cases()
    assert (judgement.verdict, judgement.notes) == ("TLE", ())
    assert "the wall limit is 6 s" in case.message


def test_a_case_within_the_limit_is_left_alone_and_the_json_gives_both(package, write, gissa):
    program = write("programs", {"echo.py": ECHO}) / "echo.py"
    report = json.loads(gissa("judge", program, "--problem", package, "--wall-limit", "--json").stdout)
    assert (report["verdict"], report["notes"], report["wall_limit_seconds"]) == ("AC", [], 10)
    (group,) = report["groups"]
    (case,) = group["cases"]
    assert group["kattis_wall_seconds"] == case["kattis_wall_seconds"] >= case["cpu_seconds"] + 0.299


def test_check_warns_of_it(package, write, gissa):
    program = write("programs", {"echo.py": ECHO}) / "echo.py"
    result = gissa("check", program, "--problem", package, "--slowdown", 20, "--time-limit", 2.6)
    assert result.returncode == 0
    assert "with warnings" in result.stdout and "Kattis may give TLE" in result.stdout


def test_a_problem_that_is_not_interactive_has_none(batch, write, gissa):
    command = ("judge", write("programs", {"ok.py": "print('ok')"}) / "ok.py", "--problem", batch())
    report = json.loads(gissa(*command, "--json").stdout)
    assert report["wall_limit_seconds"] is report["groups"][0]["kattis_wall_seconds"] is None
    refused = gissa(*command, "--wall-limit")
    assert (refused.returncode, "no wall limit" in refused.stderr) == (2, True)


def test_a_sleep_counts_too(package, run):
    (case,) = run(package, f"import time; time.sleep(1); {ECHO}").root.all_cases()
    assert case.kattis_wall_seconds > case.cpu_seconds + 0.5
