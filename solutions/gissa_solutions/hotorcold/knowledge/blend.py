"""Joins several views of the same words into one set of vectors."""

from collections.abc import Iterable

import numpy as np

from gissa_solutions.hotorcold.encoders.family import Matrix
from gissa_solutions.hotorcold.encoders.product import principal_components

WIDTH = 128


def blend(views: Iterable[tuple[float, Matrix]]) -> Matrix:
    """The main axes of the weighted views side by side. Where a view has a row of zeros it says nothing."""
    parts = []
    for weight, view in views:
        known = view.any(axis=1)
        part = np.zeros((len(view), min(WIDTH, view.shape[1])), np.float32)
        if known.any():
            part[known] = principal_components(view[known], part.shape[1])
            parts.append(part * np.float32(weight / np.sqrt((part[known] ** 2).sum(axis=1).mean() + 1e-12)))
    joined = np.hstack(parts)
    blended = principal_components(joined, min(WIDTH, joined.shape[1]))
    blended[~joined.any(axis=1)] = 0
    return blended
