"""Earns some of the points: it counts upwards, which always finds the number but takes many guesses."""

highest = int(input())
for guess in range(1, highest + 1):
    print(guess, flush=True)
    if input() == "correct":
        break
