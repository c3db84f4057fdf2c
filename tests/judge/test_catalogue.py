import json

import pytest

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
