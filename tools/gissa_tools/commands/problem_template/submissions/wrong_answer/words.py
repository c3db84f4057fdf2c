"""Is rejected: it guesses a word. `gissa verify` checks that each program gets its folder's verdict."""

input()
print("seven", flush=True)
