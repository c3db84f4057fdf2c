"""Classifiers for What's the Buzz: route messages to topics, given an example and a description of each.

`episode.py` holds what a classifier is told. `baselines.py` has the contest's baseline and the published
solution, `mixture.py` has our own classifier, and `methods.py` names all three. A classifier returns a score
for every message and topic, and each message goes to the topic with its highest score.
"""
