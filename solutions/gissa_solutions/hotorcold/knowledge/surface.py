"""What a word's spelling and frequency say about it."""

from collections.abc import Sequence

import numpy as np

from gissa_solutions.hotorcold.encoders.family import Matrix


def spelling(words: Sequence[str]) -> Matrix:
    """The main axes of the words' character n-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    counts = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2).fit_transform(words)
    axes, sizes, _ = randomized_svd(counts, min(128, *counts.shape), random_state=0)
    return np.asarray(axes * sizes, np.float32)


def usage(words: Sequence[str]) -> Matrix:
    """How common each word is in Swedish, and how much more it is an English word."""
    from wordfreq import zipf_frequency

    swedish, english = (
        np.array([zipf_frequency(word, language) for word in words]) for language in ("sv", "en")
    )
    # Plus one, since a row of zeros would mean that nothing is known.
    return np.column_stack([swedish + 1, np.clip(english - swedish + 1.5, 0, 2.5)]).astype(np.float32)
