"""The classifiers by name, with their usual settings."""

from collections.abc import Callable

from gissa_solutions.buzz.mixture import mixture
from gissa_solutions.buzz.task import Embed, Matrix, Task
from gissa_solutions.buzz.tfidf import tfidf
from gissa_solutions.buzz.writeup import writeup

Method = Callable[[Task, Embed], Matrix]
"""Gives a row of scores for each message, with a column for each topic."""

METHODS: dict[str, Method] = {"tfidf": lambda task, _: tfidf(task), "writeup": writeup, "default": mixture}
