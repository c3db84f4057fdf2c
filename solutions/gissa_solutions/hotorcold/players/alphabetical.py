"""The weakest baseline: guess the words in order, and ignore the replies."""

from __future__ import annotations

from gissa_solutions.hotorcold.players.link import Link


def play(link: Link) -> None:
    while link.rounds_left:
        link.start_round()
        link.ask_one_by_one(range(len(link.words)))


def main(payload: dict[str, bytes]) -> None:
    play(Link(payload["vocabulary"].split()))
