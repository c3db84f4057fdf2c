import asyncio
import inspect
import json
import subprocess
import sys

import numpy as np
import pandas
import pytest

import gissa as api
from gissa_problems.buzz import PRACTICE
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.cli import cli

SWEEP = PACKAGE / "submissions" / "accepted" / "sweep.py"


def test_judging_from_a_thread_of_an_event_loop_gives_the_command_lines_games(gissa):
    result = asyncio.run(asyncio.to_thread(api.judge, str(SWEEP), groups=["sample"], seed=np.int64(7)))
    report = json.loads(gissa("judge", SWEEP, "--group", "sample", "--seed", 7, "--json").stdout)
    assert result.to_dict().keys() == report.keys() and result.verdict == "AC"
    assert result.to_dict()["groups"][0]["cases"][0]["rounds"] == report["groups"][0]["cases"][0]["rounds"]


def test_a_data_frame_is_graded_as_its_file_is(tmp_path):
    frame = pandas.read_csv(PRACTICE / "key.csv")[["id", "class"]]
    frame.loc[0, "class"] = (frame.loc[0, "class"] + 1) % 6
    for form in frame, frame.set_index("id"), frame.sample(frac=1, random_state=0):
        result = api.grade(form, html=tmp_path / "page.html")
        assert (result.value, result.points) == pytest.approx((35 / 36, 96))
    assert "0.972" in (tmp_path / "page.html").read_text("utf-8")
    assert (api.grade(frame[1:]).verdict, api.grade(frame[1:]).value) == ("invalid", None)


@pytest.mark.parametrize(
    ("submission", "keywords", "part"),
    [
        ("absent.py", {}, "does not exist"),
        ([1, 2], {}, "not list"),
        (SWEEP, {"groups": 1}, "groups"),
        (SWEEP, {"seed": -1}, "0 or more"),
        (SWEEP, {"sandbox": "on"}, "sandbox"),
        (SWEEP, {"html": SWEEP, "force": True}, "is an input"),
    ],
)
def test_a_mistake_is_a_user_error(submission, keywords, part):
    with pytest.raises(api.UserError, match=part):
        api.judge(submission, **keywords)


@pytest.mark.parametrize("name", ["judge", "grade"])
def test_the_keywords_are_the_commands_options(name):
    options = {parameter.name for parameter in cli.get_command(None, name).params} - {"file", "as_json"}
    keywords = inspect.signature(getattr(api, name)).parameters.keys() - {"submission", "options"}
    assert options | {"jobs"} == keywords


def test_importing_it_imports_nothing_else():
    code = "import sys, gissa; print([m for m in sys.modules if m.startswith(('gissa.', 'msgspec'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['gissa.errors']\n"


def test_the_ids_may_be_in_an_index_without_a_name(tmp_path):
    (tmp_path / "key.csv").write_text("id,label\n7,a\n8,b\n9,c\n")
    frame = pandas.DataFrame({"label": ["c", "a", "b"]}, index=[9, 7, 8])
    assert api.grade(frame, labels=tmp_path / "key.csv").value == 1
    shuffled = pandas.read_csv(tmp_path / "key.csv").iloc[[1, 2, 0]]
    result = api.grade(shuffled, labels=tmp_path / "key.csv")
    assert result.value == 1
