name: What's the Buzz
statement: practice/statement.md
key: key.csv
note: >-
  Unofficial: hand labels by the authors of the write-up on "IOAI Training", who call two of them borderline.
  The official labels are hidden.
metric: accuracy
classes:
  0: Personal Finance
  1: Startups & Business
  2: Travel & Tourism
  3: Food & Dining
  4: Space & Astronomy
  5: Gadgets & Consumer Tech
# The TF-IDF baseline gets 11 of 36 on this key, and the public leaderboard's best is 1. The committee's
# accuracy is unpublished, and has no effect while the best is 1.
points: {baseline: 0.3055555555555556, committee: 1, best: 1}
