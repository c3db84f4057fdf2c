from gissa_tools.hotorcold.shorten import shorten_names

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
