"""What this problem adds to the report of `gissa judge`. The file is optional, and only gissa reads it.

gissa calls `views` after it has judged a program, and shows the tables, charts and texts that it returns.
A chart appears only on the page that --html writes.
"""

from gissa.running.report import Report
from gissa.views import Axis, Chart, Dots, Section, Text, View

MAX_SECRET = 1000


def views(report: Report) -> list[View]:
    games = []
    for case in report.root.all_cases():
        # `feedback` holds the files that the validator wrote. host.py writes game.txt only if it accepts.
        if case.verdict == "AC":
            secret, guesses = case.feedback["game.txt"].split()
            games.append((int(secret), int(guesses)))
    if not games:
        return []

    most_guesses = max(guesses for _secret, guesses in games)
    summary = Text(f"Guesses in the longest game: {most_guesses}.")
    chart = Chart(
        description="The guesses that each secret number took",
        x=Axis("Secret number", start=0, end=MAX_SECRET),
        y=Axis("Guesses", start=0, end=most_guesses),
        series=[Dots(games)],
    )
    return [Section("Guesses", [summary, chart])]
