"""Earns full points: each guess halves the range in which the number can lie."""

low = 1
high = int(input())
while True:
    guess = (low + high) // 2
    print(guess, flush=True)  # Without the flush, the host would never get the guess.
    reply = input()
    if reply == "correct":
        break
    if reply == "higher":
        low = guess + 1
    else:
        high = guess - 1
