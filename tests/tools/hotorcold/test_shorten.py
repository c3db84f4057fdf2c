import itertools

import numpy as np
import pytest

from gissa.programs.packing.packer import bundle
from gissa_problems.hotorcold.output_validators.friend import rules
from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.encoders.tree import encode_vectors, encode_words
from gissa_tools.hotorcold.shorten import shorten_names
from gissa_tools.hotorcold.simulator import SimulatedCase

PROGRAM = b"""
import math

class Tally:
    def __init__(self, first_number):
        self.numbers_so_far = [first_number]
        self.count = 1  # A list has a `count` too.
        self.pi = math.pi  # An imported module has this name.

    def add_number(self, new_number, repeats=1):
        self.numbers_so_far += [new_number] * repeats
        return self.numbers_so_far.count(new_number) + self.count + int(self.pi)

def main(payload):
    return Tally(7).add_number(payload["number"], repeats=2)
"""


def test_only_the_programs_own_names_are_shortened():
    short = shorten_names(PROGRAM)
    namespace = {}
    exec(short, namespace)
    assert namespace["main"]({"number": 7}) == 7
    for name in b"first_number", b"numbers_so_far", b"add_number":
        assert name not in short


@pytest.mark.parametrize("seconds_per_tick", [0.001, 1.0])
def test_the_shortened_default_player_makes_the_same_guesses(monkeypatch, seconds_per_tick):
    """The slow clock makes the player send bursts and reuse matrices, which a short game seldom does."""
    words = sorted(b"w%d" % number for number in range(400))
    our_vectors, friend_vectors = unit(np.random.default_rng(0).normal(size=(2, len(words), 8)))
    payload = {"vocabulary": encode_words(words), "vectors": encode_vectors(words, our_vectors, 2000)}
    games = rules.draw(range(len(words)), 40, 1)

    def guess_counts(code):
        cosines = rules.similarities(friend_vectors, [target for _, target in games])
        case = SimulatedCase(words, games, (row.data for row in cosines))
        namespace = {}
        with monkeypatch.context() as patch:
            patch.setattr("time.process_time", itertools.count(0, seconds_per_tick).__next__)
            patch.setattr("time.monotonic", float)
            patch.setattr("os.read", lambda _, size: case.read(size))
            patch.setattr("os.write", lambda _, data: case.write(data))
            exec(code, namespace)
            namespace["main"](payload)
        return case.guess_counts

    code = bundle("gissa_solutions.hotorcold.players.latent")
    counts = guess_counts(code)
    assert len(counts) == len(games)
    assert guess_counts(shorten_names(code)) == counts
