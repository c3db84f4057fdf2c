"""Masks obscene and hateful words, since a page may be shown to a school class.

The vocabulary comes from real Swedish text, so it holds such words, and some English ones. Swedish writes
compounds as one word, which is why most patterns match a part of a word. Neutral words for sensitive
subjects, such as "sexualitet" and "rasism", are left as they are.
"""

import re

# A word is masked if one of these matches anywhere in it. The lookarounds spare innocent words.
_PARTS = (
    # Sexual words.
    r"(?<!gra)(?<!graf)(?<!out)(?<!^la)(?<!^par)fitt(?!j|est|ing|ed)",  # not graffitti or Fittja
    r"(?<!kir)kuk(?!u)",  # not Kirkuk or kuku
    r"knull|dildo|analsex|pornogra|^porn(o|hub)?$",
    r"(?<![bdgpt])runk(?!eeper)",  # not drunkna, Brunkeberg or prunkande
    r"(?<!s)porr",  # not sporra
    r"^hor(unge|ungar|bock|hus)|(?<!^t)(?<!^a)(?<!sen)hor(a|an|ans|or|orna|ornas)$",  # not Thora or senhora
    r"^slyn(a|or)|^slamp(a|or|ig)|^luder|^fnask|^subb(a|or)",  # not slyngel or blåslampa
    # Swear words.
    r"jäv(la|lig|el|ul)(?<!djävul)",  # not jävig or djävulen
    r"helvet(?!ica)",
    r"(?<!mo)(?<!ma)skit(?!ig|tl|each)",  # not moskit or skitig
    r"^piss(?!oar|arro)|piss$",
    r"^röv(hål|slick)|^arsle",  # not pröva, rövare or ansvarslös
    r"fuck|bitch|asshole|^(bull)?shit(s|ty)?$",
    # Slurs.
    r"neg(er|rer|ress)(?!a$|ar$|as$|at$|ade|ing|ande)|^nigg(er|a)",  # not negera
    r"bög(?!a$|on)",  # not klubböga
    r"blatt(e|ar)(?!r$)|svartskall|zigenar|^tattar|^guling",
    r"^fjoll|^miffo|efterbliv(en|et|na)|^mongo(n|t|s|loid.*)?$",  # not Mongoliet
)
# These are masked only as whole words, because they are also parts of innocent ones.
_WHOLE_WORDS = frozenset(
    {"röv", "röven", "rövar", "rövarna", "arsel", "sket", "ass"}
    | {"fan", "fyfan", "vafan", "satans"}
    | {"tutte", "tutten", "tuttar", "tuttarna", "pattar", "pattarna", "pitten", "kåt", "kåthet"}
    | {"cunt", "dick", "pussy", "whore", "whores", "milf", "cp", "negro", "retard", "faggot"}
)
_ANY_PART = "|".join(_PARTS)  # It is compiled at its first use, so that a run without a page does not wait.
_WORD = r"[^\W\d_]{2,}\d*"  # letters, with any digits after them, so that cp1252 is not cp


def is_offensive(word: str) -> bool:
    lowered = word.lower()
    return lowered in _WHOLE_WORDS or re.search(_ANY_PART, lowered) is not None


def mask_offensive_words(text: str) -> str:
    """Each such word keeps its first letter and its length, so that a page's layout still holds."""

    def masked(match: re.Match[str]) -> str:
        word = match[0]
        return word[0].ljust(len(word), "*") if is_offensive(word) else word

    return re.sub(_WORD, masked, text)
