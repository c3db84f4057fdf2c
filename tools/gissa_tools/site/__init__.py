"""The contest's site, which `gissa serve` runs. It is a Flask application in the same process as the judge.

The main thread judges, as it does under `gissa leaderboard --watch`. Each request has a thread of its own,
which reads a snapshot of the contest and writes to the history. `live.py` joins the two.

`app.py` decides who may use each route, by the codes of `codes.py`. The routes are in `entrance.py`,
`student.py`, `coach.py` and `api.py`, and they share `pages.py`, `attempts.py` and `uploads.py`.
"""
