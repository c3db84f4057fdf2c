"""Making a program's or a compiler's messages fit for the student who handed it in."""

import os
import re
from collections.abc import Iterable

from gissa.render.terminal import printable

MAX_FEEDBACK_CHARS = 4000
_MAX_LINE_CHARS = 300
_MAX_PRINTED_LINES = 25
# This matches the folders of an absolute path. They may have spaces in their names if the path is in quotes.
_FOLDERS = re.compile(r"""(?<=["'])/[^"'\n]*/|(?<![\w./])/[^\s"':]*/""")


def hide_folders(text: str) -> str:
    """Cut each path of this machine down to its last part. One such as /kaggle/input/a.csv stays."""

    def shorten(folders: re.Match[str]) -> str:
        top_folder = folders[0].lstrip("/").partition("/")[0]
        return "…/" if top_folder and os.path.isdir(f"/{top_folder}") else folders[0]

    return _FOLDERS.sub(shorten, text)


def last_lines(printed: str) -> str:
    """Return the end of what a program printed, under a heading, or nothing if it printed nothing."""
    lines = printed.splitlines()[-_MAX_PRINTED_LINES:]
    return "\n".join(["It printed:", *lines]) if lines else ""


def as_feedback(paragraphs: Iterable[str]) -> str:
    """Join the paragraphs that are not empty. If they are too long, the middle is left out."""
    lines = hide_folders("\n\n".join(filter(None, paragraphs))).expandtabs().splitlines()
    text = "\n".join(printable(line, _MAX_LINE_CHARS) for line in lines)
    if len(text) <= MAX_FEEDBACK_CHARS:
        return text
    gap = "\n…\n"
    kept = (MAX_FEEDBACK_CHARS - len(gap)) // 2
    return text[:kept] + gap + text[-kept:]
