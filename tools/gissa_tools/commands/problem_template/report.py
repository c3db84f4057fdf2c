"""What this problem adds to the report of a run."""

from gissa.running.report import Report
from gissa.views import Axis, Chart, Dots, Section, Text, View


def views(report: Report) -> list[View]:
    cases = [case for case in report.root.all_cases() if case.verdict == "AC"]
    games = [case.feedback["game.txt"].split() for case in cases]
    points = [(int(secret), int(guesses)) for secret, guesses in games]
    if not points:
        return []
    most = max(guesses for _, guesses in points)
    x, y = Axis("Secret number", 0, 1000), Axis("Guesses", 0, most)
    chart = Chart("The guesses that each secret number took", x, y, [Dots(points)])
    return [Section("Guesses", [Text(f"The longest game took {most}."), chart])]
