"""A Hotter or Colder player for you to improve. Try it with: gissa judge player.py

The friend thinks of a word, the target. After each wrong guess he answers with a line such as
"hotter colder". The first word says whether your guess is closer to the target than your previous guess. The
second says whether it is closer than your best guess so far.

This player has a vector for each word: a list of numbers, like a point in space. Words with similar meanings
have similar vectors. If "dog" is hotter than "car", then the arrow from "car" to "dog" points roughly towards
the target. The player finds one direction that fits all such arrows, and guesses the words that lie that way.

Each of these ideas gained about 2.5 points when we measured it, and together they gained 7:
- Learn for longer. Raise MAX_GUESSES_TO_LEARN_FROM to 1000.
- Use the comparisons with the best guess too. This player learns only from those with the previous guess.
- Think again sooner. Make `count` in `choose_guesses` about half as large or less, and watch the CPU time.

To see whether a change helps, keep a copy of the old file and run: gissa compare player.py old.py
"""

from __future__ import annotations

import sys
from collections import deque
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
WORDS = (HERE / "words.txt").read_text(encoding="utf-8").split()
# In the rest of this file, a word is its row number in WORDS and VECTORS.
ROW_OF_WORD = {word: row for row, word in enumerate(WORDS)}
VECTORS = np.load(HERE / "vectors.npy").astype(np.float32, order="C")
VECTORS /= np.maximum(np.linalg.norm(VECTORS, axis=1, keepdims=True), 1e-6)  # Give every vector length 1.

# The larger this is, the less the player trusts any one answer. (The method is called ridge regression.)
CAUTION = 4.0
# To save time, the player stops learning after this many guesses in a round, and tries the rest in order.
MAX_GUESSES_TO_LEARN_FROM = 200
# In a game of many rounds, this many guesses are sent at once. Waiting for each reply would be too slow.
BATCH_SIZE = 16


def choose_guesses(comparisons: list[tuple[int, int]], guessed: list[int], best: int) -> list[int]:
    """Return the next few guesses, the most promising first. A comparison is (hotter word, colder word)."""
    if comparisons:
        hotter, colder = np.array(comparisons).T
        arrows = VECTORS[hotter] - VECTORS[colder]
        # Least squares: find the direction whose dot product with every arrow is as close to 1 as possible.
        matrix = arrows.T @ arrows + CAUTION * np.eye(VECTORS.shape[1], dtype=np.float32)
        direction = np.linalg.solve(matrix, arrows.sum(axis=0))
    else:
        direction = VECTORS[best]

    # The further a word lies in that direction, the less cold we expect it to be.
    coldness = -(VECTORS @ direction)
    coldness[guessed] = np.inf
    count = min(5 + len(guessed) // 3, len(WORDS))
    if len(guessed) >= MAX_GUESSES_TO_LEARN_FROM:
        count = len(WORDS)
    # argpartition finds the `count` least cold words, which is quicker than sorting all words.
    hottest = np.argpartition(coldness, count - 1)[:count]
    return list(hottest[np.argsort(coldness[hottest])].tolist())


def play_round(unanswered: deque[int], batch_size: int) -> None:
    """Play until the round ends. `unanswered` holds the guesses that we have sent but have no reply to yet.

    If some are left when the round ends, the friend takes them as the first guesses of the next round.
    """
    start_word = ROW_OF_WORD[sys.stdin.readline().strip()]
    previous = best = start_word
    comparisons: list[tuple[int, int]] = []
    guessed: list[int] = []
    planned: deque[int] = deque()
    while True:
        if not unanswered:
            if not planned:
                planned.extend(choose_guesses(comparisons, guessed, best))
            for _ in range(min(batch_size, len(planned))):
                unanswered.append(planned.popleft())
            # Without flush=True, the friend would never see the guesses.
            print("\n".join([WORDS[row] for row in unanswered]), flush=True)

        guess = unanswered.popleft()
        reply = sys.stdin.readline()
        if not reply.startswith(("hotter", "colder")):
            return  # The reply is YES (we found the target) or NO (we ran out of guesses).
        if len(guessed) < MAX_GUESSES_TO_LEARN_FROM:
            versus_previous, versus_best = reply.split()
            if versus_previous == "hotter":
                comparisons.append((guess, previous))
            else:
                comparisons.append((previous, guess))
            if versus_best == "hotter":
                best = guess
            guessed.append(guess)
            previous = guess


def main() -> None:
    rounds = int(sys.stdin.readline())
    batch_size = BATCH_SIZE if rounds > 100 else 1
    unanswered: deque[int] = deque()
    for rounds_left in range(rounds, 0, -1):
        # A guess that is left over after the last round is a wrong answer. Each round uses up at least one
        # guess, so it is safe to send as many as there are rounds left.
        play_round(unanswered, min(batch_size, rounds_left))


if __name__ == "__main__":
    main()
