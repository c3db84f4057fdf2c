"""Word vectors that need no neural model: from a dictionary, from spelling, and from frequency.

Frequencies are on the Zipf scale of `wordfreq`, where one more means ten times as common.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold.encoders.product import Vectors

WeightedWords = list[tuple[str, float]]

# A word counts as English too if its English frequency is less than this far below its Swedish one.
_LOAN_WORD_ZIPF_GAP = 1.5
# A word can be no more English than this, on the same scale.
_MAX_ENGLISHNESS = 2.5
# In a translation, a word more frequent than this counts less, down to a minimum weight.
_COMMON_WORD_ZIPF = 5
_MIN_WORD_WEIGHT = 0.02
# An inflected word is looked up with at most this many letters removed, and one of these endings added.
_MAX_SUFFIX_LETTERS = 4
_HEADWORD_ENDINGS = ("", "a", "e", "er", "ar", "r")
_MIN_STEM_LETTERS = 4
_MIN_COMPOUND_PART_LETTERS = 3
_SPELLING_AXES = 128


class SwedishDictionary:
    """Translates Swedish words into English. Each line holds a headword, a tab, and its translations."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._entries: dict[str, list[str]] = defaultdict(list)
        for line in lines:
            headword, _, entry = line.partition("\t")
            self._entries[headword.replace("|", "").lower()].append(entry)

    def translate(self, word: str) -> WeightedWords:
        """English words, each with its weight in the meaning of `word`."""
        entries = self._look_up(word)
        if not entries:
            if _englishness(word):
                return [(word, 1), (word.capitalize(), 1)]  # A name or a loan word translates to itself.
            entries = self._look_up_inflected(word) or self._look_up_compound(word)
        return [weighted_word for entry in entries for weighted_word in _weigh_words(entry)]

    def _look_up(self, word: str) -> list[str]:
        """The entries of the word and of its lemma, which is its dictionary form."""
        from simplemma import lemmatize

        forms = dict.fromkeys([word, lemmatize(word, lang="sv").lower()])
        return [entry for form in forms for entry in self._entries.get(form, [])]

    def _look_up_inflected(self, word: str) -> list[str]:
        max_removed = min(_MAX_SUFFIX_LETTERS, len(word) - _MIN_STEM_LETTERS)
        stems = [word[:-removed] for removed in range(1, max_removed + 1)]
        return self._first_entries(stem + ending for stem in stems for ending in _HEADWORD_ENDINGS)

    def _look_up_compound(self, word: str) -> list[str]:
        """The entries of both parts, for the first way of splitting the word into two known words."""
        for split in range(_MIN_COMPOUND_PART_LETTERS, len(word) - _MIN_COMPOUND_PART_LETTERS + 1):
            head, tail = word[:split], word[split:]
            # The first part of a Swedish compound may lose its last vowel, or gain an "s".
            head_entries = self._first_entries([head, head + "a", head + "e", head.removesuffix("s")])
            if not head_entries:
                continue
            tail_entries = self._look_up(tail) or self._look_up_inflected(tail)
            if tail_entries:
                return head_entries + tail_entries
        return []

    def _first_entries(self, headwords: Iterable[str]) -> list[str]:
        for headword in headwords:
            if headword in self._entries:
                return self._entries[headword]
        return []


def _englishness(word: str) -> float:
    """How much a word is English too. It is 0 for a word that is only Swedish, however rare."""
    from wordfreq import zipf_frequency

    english = zipf_frequency(word, "en")
    if not english:
        return 0
    lead = english - zipf_frequency(word, "sv") + _LOAN_WORD_ZIPF_GAP
    return float(np.clip(lead, 0, _MAX_ENGLISHNESS))


def _weigh_words(entry: str) -> Iterator[tuple[str, float]]:
    """Early translations count more than late ones, and a phrase's rare words more than "the" and "of"."""
    from wordfreq import zipf_frequency

    without_remarks = re.sub(r"\(.*?\)|\[.*?\]", "", entry)
    for position, phrase in enumerate(re.split("[,;]", without_remarks)):
        words = re.findall("[A-Za-z]+", phrase)
        rarities = [10 ** (_COMMON_WORD_ZIPF - zipf_frequency(word, "en")) for word in words]
        weights = [min(1, rarity + _MIN_WORD_WEIGHT) for rarity in rarities]
        for word, weight in zip(words, weights, strict=True):
            yield word, weight / sum(weights) / (1 + position / 2)


def translation_vectors(
    words: Sequence[str], dictionary: SwedishDictionary, embed_english: Callable[[list[str]], Vectors]
) -> Vectors:
    """The weighted mean direction of each word's English translations, or zeros if it has none."""
    translations = [dictionary.translate(word) for word in words]
    needed = {english for translation in translations for english, _ in translation}
    # Two common words are always embedded, because a table of vectors needs at least two known words.
    english_words = sorted(needed | {"word", "thing"})
    english_vectors = dict(zip(english_words, embed_english(english_words), strict=True))
    zeros = np.zeros_like(english_vectors["word"])
    sums = [
        sum((english_vectors[english] * weight for english, weight in translation), zeros)
        for translation in translations
    ]
    return unit(np.array(sums))


def spelling_vectors(words: Sequence[str]) -> Vectors:
    """The main axes of the TF-IDF weights of the words' runs of 3 to 5 characters."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    weights = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2).fit_transform(words)
    axes, singular_values, _ = randomized_svd(weights, min(_SPELLING_AXES, *weights.shape), random_state=0)
    return np.asarray(axes * singular_values, np.float32)


def frequency_vectors(words: Sequence[str]) -> Vectors:
    """Two numbers for each word: how common it is in Swedish, and how much it is an English word."""
    from wordfreq import zipf_frequency

    swedish = np.array([zipf_frequency(word, "sv") for word in words])
    englishness = [_englishness(word) for word in words]
    # One is added because a row of zeros would mean that the word has no vector.
    return np.column_stack([swedish + 1, englishness]).astype(np.float32)
