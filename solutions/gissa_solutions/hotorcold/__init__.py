"""Hotter or Colder: the players, what they know, and how it is stored."""
