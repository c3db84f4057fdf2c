"""Guesses a word that is not in the vocabulary."""

input()
input()
print("qqqq", flush=True)
input()
