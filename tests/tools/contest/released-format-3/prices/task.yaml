key: key.csv
metric: mae
points: {baseline: 100, best: 0}
