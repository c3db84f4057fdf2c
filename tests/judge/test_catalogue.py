import json
import os
import subprocess
import sys

import pytest

from gissa.catalogue import find_problem, problem_at
from gissa_problems.buzz import PRACTICE


@pytest.fixture
def own_buzz(write, tmp_path):
    write("buzz", {"task.yaml": "key: key.csv", "key.csv": "id,label\n1,a\n2,b\n"})
    return tmp_path


def test_a_name_that_is_both_bundled_and_a_folder_is_refused(gissa, own_buzz):
    refused = gissa("grade", "buzz/key.csv", "--problem", "buzz", cwd=own_buzz)
    assert refused.returncode == 2
    assert "./buzz for yours" in refused.stderr and str(PRACTICE.parent) in refused.stderr
    own = gissa("grade", "buzz/key.csv", "--problem", "./buzz", "--json", cwd=own_buzz)
    assert json.loads(own.stdout)["total"] == 2


def test_the_default_is_the_bundled_problem_whatever_folders_there_are(gissa, own_buzz):
    graded = gissa("grade", PRACTICE / "key.csv", "--json", cwd=own_buzz)
    assert json.loads(graded.stdout)["total"] == 36


def test_only_problems_are_suggested(gissa):
    assert "name buzz, hotorcold or a" in gissa("grade", "a.csv", "--problem", "nosuch").stderr


WITHOUT_THE_UPPER_ROOTS = """
import sys
for name in ("gissa_tools", "gissa_problems", "gissa_solutions"):
    sys.modules[name] = None  # Importing it now raises ModuleNotFoundError.
import gissa
print(gissa.judge(sys.argv[1], problem=sys.argv[2]).verdict)
try:
    gissa.judge(sys.argv[1])
except gissa.UserError as error:
    print(error)
"""


def test_the_judge_works_without_the_tools(batch, write):
    program = write("programs", {"a.py": "import helper", "helper.py": "print('ok')"}) / "a.py"
    printed = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_THE_UPPER_ROOTS, program, batch()], text=True
    )
    verdict, message = printed.splitlines()
    assert verdict == "AC"
    assert "hotorcold, is not installed" in message


THIRD_PARTY = """
    from pathlib import Path
    from typing import Annotated

    from gissa.kattis.problem import PackageProblem
    from gissa.options import Flag, PackageOptions
    from gissa.problem import ProblemDefinition

    class MottoOptions(PackageOptions, frozen=True, kw_only=True):
        motto: Annotated[str, Flag("A remark for the report.")] = ""

    class MottoProblem(PackageProblem):
        def judge(self, submission, progress):
            result = super().judge(submission, progress)
            result.notes = [self.options.motto]
            return result

    MOTTO = ProblemDefinition(Path(__file__).parents[1] / "batch", MottoOptions, MottoProblem)
"""


def test_another_distribution_can_register_a_problem_with_its_own_options(gissa, batch, write):
    files = {
        "motto.py": THIRD_PARTY,
        "motto-1.dist-info/METADATA": "Name: motto\nVersion: 1\n",
        "motto-1.dist-info/entry_points.txt": "[gissa.problems]\nmotto = motto:MOTTO\n",
    }
    env = {**os.environ, "PYTHONPATH": str(write("site", files))}
    batch()
    program = write("programs", {"a.py": "print('ok')"}) / "a.py"
    judged = gissa("judge", program, "--problem", "motto", "--motto", "Onward", "--json", env=env)
    assert json.loads(judged.stdout)["notes"] == ["Onward"]
    assert "A remark for the report." in gissa("judge", "--help", env=env).stdout
    refused = gissa("judge", program, "--problem", "hotorcold", "--motto", "Onward", env=env)
    assert "--motto does not apply to hotorcold" in refused.stderr


def test_the_folder_of_a_registered_problem_is_that_problem():
    assert problem_at(PRACTICE.parent) == find_problem("buzz")
    assert problem_at(PRACTICE) != find_problem("buzz")


def test_the_help_lists_each_command_under_who_it_is_for(gissa):
    sections = gissa("--help").stdout.split("\nFor ")[1:]
    commands = {
        lines[0]: [line.split()[0] for line in lines[1:] if line] for lines in map(str.splitlines, sections)
    }
    assert list(commands) == ["students:", "coaches and setters:", "Hotter or Colder:", "maintainers:"]
    assert "judge" in commands["students:"] and "leaderboard" in commands["coaches and setters:"]
