name: Garden birds
note: The birds are made up.
statement: baseline.ipynb  # a statement that students can run
key: key.csv
data: hidden  # what a judged program sees
handout: public  # what the class gets
entries: programs
metric: accuracy
classes: [finch, sparrow, wren]
points: {baseline: 0.4, best: 0.95}
limits: {time: 60}
