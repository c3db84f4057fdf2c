"""Contests and leaderboards. Every submission goes through three steps, and each is stored in the history.

1. Accept (`accept.py`) stores a submission as an attempt. `collect.py` calls it for a contest's folder, and
   `plain.py` for a folder without rules.
2. Run (`judging.py`) runs a program and keeps its output, until something that it can see has changed.
3. Score (`judging.py`) turns a file or a kept output into marks. It is cheap, and is done again at need.

`standings.py` works out statuses, points and ranks from the marks, and stores nothing. `contest.py` keeps all
of this in step with the rules, and `page.py` and `reports.py` show it.
"""
