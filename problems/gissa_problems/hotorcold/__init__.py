"""Hotter or Colder. This folder is a Kattis package in the legacy format, and needs nothing outside it."""

from pathlib import Path

PACKAGE = Path(__file__).parent
VOCABULARY = PACKAGE / "attachments" / "vocabulary.txt"
FRIEND_TABLE = PACKAGE / "output_validators" / "friend" / "friend.npz"
