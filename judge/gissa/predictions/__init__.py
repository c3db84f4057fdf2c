"""Prediction tasks: a file of predictions is matched to a key, measured by a metric, and given points.

Start with `task.py`, which is the Problem, and with `TableGrader.grade` in `grading.py`, which shows how a
table gets its points. Its steps lie in these modules:

1. `settings` reads task.yaml, and `key` finds the ids, answers and splits in the key.
2. `documents` and `tables` read CSV files. `cells` and `classes` decide what a cell means.
3. `matching` matches a submission's columns and rows to the key's.
4. `metrics` gives each subtask a value, and `points` turns that value into points.
5. `results` adds up the points and shows them, and `comparing` sets two results side by side.

Three words recur. A "split" is the public or the private rows of the key. A "row" is a row's number from 0,
while a "line" counts the file's lines from 1. A "place" is an index into any other list, such as the classes.

For those who set tasks, `scaffold` makes a task's folder and `exposed_keys` checks that it leaks no key.
"""
