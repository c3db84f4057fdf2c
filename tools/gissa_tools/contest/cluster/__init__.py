"""Running a contest's programs on other machines, with Dask. docs/workers.md is the manual.

On the coach's machine, `coach.py` decides which worker may run what, and `scheduler.py` holds Dask's side of
that. `worker.py` is the other end. Only a contest with `--cluster`, and `gissa worker`, import this package.
"""
