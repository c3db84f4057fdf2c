"""Hotter or Colder as gissa's entry point registers it."""

from pathlib import Path
from typing import Any

from gissa.problem import Problem, ProblemDefinition, Starter, StarterFiles
from gissa_problems.hotorcold import PACKAGE
from gissa_tools.hotorcold.options import GameOptions, StarterOptions


def _open(folder: Path, options: GameOptions) -> Problem[Any]:
    from gissa_tools.hotorcold.problem import HotOrColdProblem

    return HotOrColdProblem(folder, options)


def _prepare_starter(options: StarterOptions) -> StarterFiles:
    from gissa_tools.hotorcold.build import prepare_starter

    return prepare_starter(options)


HOTORCOLD = ProblemDefinition(PACKAGE, GameOptions, _open, Starter(StarterOptions, _prepare_starter))
