import json
import shutil
import subprocess
import sys
from importlib.resources import files
from itertools import combinations

import pytest

from gissa_problems.buzz import KAGGLE, PRACTICE
from gissa_tools.buzz.problem import public_split

LABELS = "4 1 4 0 4 5 3 2 3 0 5 1 1 1 4 2 5 0 0 3 3 2 3 2 0 2 2 3 5 5 4 1 1 4 5 0"


def kaggle(path, labels):
    path.write_text(
        "id,class\n" + "".join(f"msg_{row:03},{label}\n" for row, label in enumerate(labels.split()))
    )
    return path


def test_a_kaggle_submission_gets_the_unofficial_key(gissa, tmp_path):
    path = kaggle(tmp_path / "s.csv", "0" + LABELS[1:])
    report = json.loads(gissa("grade", path, "--json").stdout)
    assert (report["key"], report["correct"], report["total"]) == ("kaggle", 35, 36)
    assert report["points"] == pytest.approx(96)
    assert report["public"]["possible"] == [17 / 18, 1]
    assert json.loads(gissa("grade", path, "--json", "--baseline", "1/2").stdout)["points"] == pytest.approx(
        1700 / 18
    )

    (tmp_path / "test.csv").write_text("id,text\nmsg_000,Mars \x1b[2J rover\n")
    text = gissa("grade", path, "--test", tmp_path / "test.csv").stdout
    assert "Unofficial" in text
    assert r"Mars \x1b[2J rover" in text


def test_a_practice_submission_gets_the_practice_key(gissa):
    text = gissa("grade", PRACTICE / "key.csv").stdout
    assert "36 of 36" in text
    assert "practice. Model-written and model-labelled" in text


def test_an_invalid_submission_fails_and_a_mistake_exits_2(gissa, tmp_path):
    path = kaggle(tmp_path / "s.csv", " ".join(str(int(label) + 1) for label in LABELS.split()))
    result = gissa("grade", path)
    assert result.returncode == 1
    assert "numbered 1 to 6" in result.stdout
    assert "accuracy" not in json.loads(gissa("grade", path, "--json").stdout)
    for arguments in [tmp_path / "none.csv"], [path, "--best", "nan"], [path, "--baseline", "1"]:
        assert gissa("grade", *arguments).returncode == 2


def test_own_labels_with_many_classes_and_an_unused_one(gissa, tmp_path):
    (tmp_path / "key.csv").write_text("id,class\n" + "".join(f"{n},c{n % 30}\n" for n in range(300)))
    (tmp_path / "s.csv").write_text("id,class\n" + "".join(f"{n},c30\n" for n in range(300)))
    (tmp_path / "train.csv").write_text("class,text\n" + "".join(f"c{n},x\n" for n in range(31)))
    assert gissa("grade", "s.csv", "--labels", "key.csv", cwd=tmp_path).returncode == 1
    text = gissa("grade", "s.csv", "--labels", "key.csv", "--train", "train.csv", cwd=tmp_path).stdout
    assert "0 of 300" in text
    assert "Most confused" in text
    assert "200 more" in text


@pytest.mark.parametrize("correct", [0, 3, 6, 11, 12])
def test_public_split_matches_all_subsets(correct):
    scores = sorted(sum(row < correct for row in subset) / 6 for subset in combinations(range(12), 6))
    split = public_split(correct, 12, 6)
    assert split.possible == (scores[0], scores[-1])
    assert split.likely == (scores[len(scores) // 40], scores[-1 - len(scores) // 40])


def test_its_folder_is_an_ordinary_task_that_imports_no_heavy_library(tmp_path):
    shutil.copytree(KAGGLE, tmp_path / "copy")
    path = kaggle(tmp_path / "s.csv", "0" + LABELS[1:])
    script = f"""import sys, gissa
result = gissa.grade({str(path)!r}, problem={str(tmp_path / "copy")!r})
print(round(result.points), "Finance" in str(result), "numpy" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "96 True False\n"


def test_the_starter_is_run_on_the_practice_set(gissa, tmp_path):
    starter = files("gissa_solutions.buzz") / "starter.py"
    report = json.loads(gissa("grade", starter, "--json").stdout)
    assert (report["key"], report["run"]["verdict"]) == ("practice", "AC")
    for file in (starter, PRACTICE / "train.csv", PRACTICE / "test.csv"):
        shutil.copy(file, tmp_path)
    subprocess.run([sys.executable, tmp_path / "starter.py"], check=True)
    unconfined = json.loads(gissa("grade", tmp_path / "submission.csv", "--json").stdout)
    assert report["confusion"] == unconfined["confusion"]
