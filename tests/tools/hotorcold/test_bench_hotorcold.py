import numpy as np

from gissa_problems.hotorcold import FRIEND_TABLE
from gissa_solutions.hotorcold.knowledge import INDEPENDENT_TABLE
from gissa_tools.hotorcold.bench import DEFAULT_ROW, Contenders, draw_guess_histogram, draw_storage_chart
from gissa_tools.hotorcold.simulator import PlayedRounds, Simulator
from gissa_tools.vectors.table import load


def test_every_row_plays_and_beats_alphabetical_order():
    whole = load(FRIEND_TABLE)
    friend = whole.select(whole.words[::20])
    contenders = Contenders(load(INDEPENDENT_TABLE).select(friend.words), friend)
    simulator = Simulator(friend, 10, 2, seed=5)
    players = contenders.published() | contenders.levers(stride=4)
    played_by_name = {name: simulator.run(player) for name, player in players.items()}
    chance = played_by_name.pop("Alphabetical order")
    assert all(played.gain_over(chance).value > 10 for played in played_by_name.values())
    assert draw_storage_chart(played_by_name).startswith(b"\x89PNG")
    assert draw_guess_histogram({DEFAULT_ROW: played_by_name[DEFAULT_ROW]}).startswith(b"\x89PNG")


def test_pairing_removes_the_luck_that_two_players_share():
    first, second = PlayedRounds(np.tile([10, 500, 3000], 300)), PlayedRounds(np.tile([11, 502, 3100], 300))
    gain = first.gain_over(second)
    assert 0 < gain.value < 1
    assert gain.margin < first.score.margin / 5
