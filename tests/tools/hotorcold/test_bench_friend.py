import pytest

from gissa_tools.hotorcold.bench_friend import measure_friend


def test_the_guesses_are_counted(tmp_path):
    assert measure_friend(tmp_path / "friend", 20)["guesses"] == pytest.approx(100_000, rel=0.5)
