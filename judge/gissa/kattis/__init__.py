"""Judging programs on a problem in the Kattis package format.

`problem` is the way in, and `format` reads the package. `judge` builds a submission, which `submission` has
read, and finds the time limit. `schedule` decides when each case runs, `execute` gives one case its verdict,
and `judgement` adds the cases up. `result` reports on them. `verify`, `check` and `compare` each serve the
command of that name, and no other command imports them.
"""
