import json


def test_it_judges_each_attempt_once(here):
    runs = json.loads(here("bench", "contest", "--students", 2, "--no-programs", "--json").stdout)["contest"]
    assert [run["attempts"] for run in runs] == [30] * 4
    assert runs[0]["judged"] > 25 and [run["judged"] for run in runs[1:]] == [0, 10, 0]
