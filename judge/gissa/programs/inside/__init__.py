"""Scripts that run in a submission's interpreter, which may be PyPy 3.8 and cannot import gissa."""

from pathlib import Path


def read_script(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
