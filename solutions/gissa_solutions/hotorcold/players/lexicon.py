"""Reads the sorted vocabulary: each word drops some letters of the one before it, and adds its own."""

from __future__ import annotations

from gissa_solutions.hotorcold.players.entropy import Decoder


def read_words(decoder: Decoder, count: int, alphabet: bytes) -> list[bytes]:
    """Letter s is symbol s of the alphabet, and symbol 0 ends a word."""
    words = []
    word = b""
    kept = 0
    for _ in range(count):
        added = len(word) - kept
        dropped = decoder.symbol([(word[-2:], added, min(kept, 5)), (added, min(kept, 7)), (added,), ()])
        kept = len(word) - dropped
        # The words are sorted, so the first new letter is greater than the one that it replaces.
        tail = word[kept:]
        word = word[:kept]
        least = alphabet.index(tail[0], 1) + 1 if tail else 1
        symbol = decoder.symbol([(0, word[-2:], tail[:3]), (1, word[-1:], tail[:1]), (2, tail[:1]), 0], least)
        while symbol:
            word += alphabet[symbol : symbol + 1]
            contexts = [
                word[-5:].rjust(5),
                word[-4:].rjust(4),
                word[-3:].rjust(3),
                word[-2:].rjust(2),
                word[-1:],
                1,
            ]
            symbol = decoder.symbol(contexts)
        words.append(word)
    return words


def decode_words(data: bytes) -> list[bytes]:
    """From a line of the word count, the symbol count and the alphabet, and then the coded words."""
    count, symbols, alphabet, coded = data.split(b" ", 3)
    return read_words(Decoder(coded, int(symbols)), int(count), b" " + alphabet)
