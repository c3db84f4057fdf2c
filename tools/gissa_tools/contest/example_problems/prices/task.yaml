name: Flat prices
note: The flats are made up.
statement: statement.md
key: key.csv  # secret; its Usage column splits it into public and private rows
data: data  # the class gets a copy
metric: mae
points: {baseline: 120, best: 15}
