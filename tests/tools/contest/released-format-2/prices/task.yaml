key: key.csv
data: data
libraries: []
metric: mae
points: {baseline: 100, best: 0}
