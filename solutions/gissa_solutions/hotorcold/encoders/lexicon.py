"""Writes what `decode_words` reads."""

from os.path import commonprefix

from gissa_solutions.hotorcold.encoders.entropy import Encoder
from gissa_solutions.hotorcold.players.lexicon import read_words


def encode_words(words: list[bytes]) -> bytes:
    """`words` are sorted, distinct, not empty, and hold no space."""
    alphabet = b" " + bytes(sorted(set(b"".join(words))))
    message = []
    for previous, word in zip([b"", *words], words, strict=False):
        kept = len(commonprefix([previous, word]))
        message += [len(previous) - kept, *map(alphabet.index, word[kept:]), 0]
    symbols = max(len(alphabet), max(map(len, words)) + 1)
    encoder = Encoder(message, symbols)
    read_words(encoder, len(words), alphabet)
    return b"%d %d%s %s" % (len(words), symbols, alphabet, encoder.finish())
