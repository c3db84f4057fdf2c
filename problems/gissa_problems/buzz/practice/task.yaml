name: What's the Buzz
statement: statement.md
key: key.csv
note: "Model-written and model-labelled: a demonstration, and no evidence for a method."
data: data
texts: data/test.csv
models: [sentence-transformers/all-MiniLM-L6-v2, intfloat/e5-small-v2]
metric: accuracy
classes:
  0: Personal Finance
  1: Startups & Business
  2: Travel & Tourism
  3: Food & Dining
  4: Space & Astronomy
  5: Gadgets & Consumer Tech
points: {baseline: 0.3055555555555556, committee: 1, best: 1}  # the contest's scale, for practice
