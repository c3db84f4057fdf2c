"""`gissa bench`."""

from gissa_tools.cli import LazyGroup

BENCHMARKS = {
    "hotorcold": "The write-up's table, and our player with each lever off.",
    "buzz": "Few-shot episodes on a text,label file, for every method.",
    "judge": "The judge beside problemtools and bare pipes.",
}

command = LazyGroup("bench", "gissa_tools.bench", BENCHMARKS, "Measure the players, classifiers or judge.")
