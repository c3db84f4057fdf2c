import re
import unicodedata

import numpy as np
import pytest

from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_tools.hotorcold.friend import choose_friend


@pytest.fixture(scope="module")
def game():
    """The target of seed 3, and the words from the closest to it to the farthest."""
    table = choose_friend(None, None, None).load_table()
    ((start, target),) = rules.draw(rules.playable(table.vectors), 1, 0, 3)
    order = [table.words[row] for row in np.argsort(-(table.vectors @ table.vectors[target]))]
    assert 20 < order.index(table.words[start]) < len(order) - 2
    return order


def test_a_round_is_answered_and_scored_by_the_rules(gissa, game):
    typed = [game[-1], game[-2], "hundd", "", game[5].upper(), game[9], game[0]]
    result = gissa("play", "--seed", 3, input="\n".join(typed))
    replies = re.findall(r"(hotter|colder) than \w+, (hotter|colder) than", result.stdout)
    assert list(map(" ".join, replies)) == [
        "colder colder",
        "hotter colder",
        "hotter hotter",
        "colder colder",
    ]
    assert "Did you mean hund" in result.stdout
    assert f"The word was {game[0]}. {rules.score(5):.1f} points, after 5 guesses." in result.stdout
    assert re.search(rf"^{game[5]} +6$", result.stdout, re.M)


def test_a_hint_is_closer_and_forfeits_the_points(gissa, game):
    output = gissa("play", "--seed", 3, input=f"{game[20]}\n/hint\n{game[0]}").stdout
    assert f"Try {game[5]}." in output
    assert "YES" in output and " 0.0 points" in output


def test_skipping_and_the_end_of_input(gissa):
    result = gissa("play", "--rounds", 5, input=unicodedata.normalize("NFD", "häst\n/skip\n"))
    assert result.returncode == 0
    assert "after 1 guess." in result.stdout and "Mean of 2 rounds: 0.0" in result.stdout
