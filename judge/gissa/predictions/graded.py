"""A score, as views, as JSON and as a mark."""

from collections.abc import Iterator
from typing import Any

from gissa.predictions.key import PRIVATE, PUBLIC, WHOLE
from gissa.predictions.metrics.base import Measure
from gissa.predictions.points import figure
from gissa.predictions.result import About, Grade, span
from gissa.predictions.subtask import Subtask
from gissa.result import Mark
from gissa.views import Badge, Facts, Figure, Meter, Section, Summary, Table, Text, View, align_label

TOTAL = "points"  # the metric of a task with subtasks
_WORD_COLUMNS = ("Subtask", "Split", "Metric", "Better")  # these align left, and numbers right


def _meter(points: float | None, most: float | None) -> Meter | None:
    return None if points is None else Meter(f"{points:.1f} / {most:g}", points, most)


def _better(subtask: Subtask) -> str:
    return "higher" if subtask.definition.maximising else "lower"


def _subtask_section(subtask: Subtask, measure: Measure) -> Section:
    """All that a report says of one subtask: its value, how that became points, and its metric's views."""
    scale = subtask.scale or "in proportion to the value"
    facts = {
        subtask.definition.title: f"{figure(measure.value)} ({_better(subtask)} is better)",
        "Points": f"{subtask.points(measure.value):.1f} of {subtask.most:g} ({scale})",
    }
    return Section(f"Subtask {subtask.name}", [Facts(facts), *measure.views()], details=measure.details)


class Graded(Grade):
    verdict = "AC"
    value: float

    def __init__(
        self, about: About, subtasks: list[Subtask], splits: dict[str, list[Measure | None]]
    ) -> None:
        super().__init__(about)
        self.subtasks, self.splits = subtasks, splits
        self.final = list(splits)[-1]  # the split that counts
        self.measures = [measure for measure in splits[self.final] if measure]  # it has all the subtasks
        self.whole = None if subtasks[0].name else subtasks[0]  # if the task has no subtasks
        self.most = None if subtasks[0].most is None else sum(each.most or 0 for each in subtasks)
        self.value, self.score = self._value(self.final), self._points(self.final)

    def _points(self, split: str) -> float | None:
        pairs = zip(self.subtasks, self.splits[split], strict=True)
        earned = (subtask.points(measure.value) or 0 for subtask, measure in pairs if measure)
        return None if self.most is None else sum(earned)

    def _most(self, split: str) -> float:
        """The points on offer in a split. A subtask with only private rows offers no public points."""
        pairs = zip(self.subtasks, self.splits[split], strict=True)
        return sum(subtask.most or 0 for subtask, measure in pairs if measure)

    def _value(self, split: str) -> float:
        first = self.splits[split][0]
        return first.value if self.whole and first else self._points(split) or 0

    @property
    def badge(self) -> Badge:
        return Badge("AC", "Graded")

    def _summary(self) -> Summary:
        lines, figures = [], []
        if self.whole:
            definition, (measure,) = self.whole.definition, self.measures
            value, interval = figure(measure.value), measure.interval
            remarks = [measure.remark(), self.final and f"{self.final} rows"]
            remarks = [*filter(None, remarks), *([] if definition.maximising else ["lower is better"])]
            aside, noise = ", ".join(remarks), f"95% interval {span(interval)}" if interval else ""
            stated = f"{value} ({aside})" if aside else value
            lines.append(align_label(definition.title, "; ".join(filter(None, (stated, noise)))))
            meter = Meter(value, measure.value, 1 if definition.is_share else None)
            figures.append(Figure(definition.title, meter, aside, noise))
        if self.score is not None:
            scale = str(self.whole.scale or "") if self.whole else self.final and f"{self.final} rows"
            points, most = f"{self.score:.1f}", f"of {self.most:g}"
            lines.append(align_label("Points", f"{points} {most} ({scale})" if scale else f"{points} {most}"))
            figures.append(Figure("Points", Meter(points, self.score, self.most), most, scale))
        if not self.whole and self.final == PRIVATE and PUBLIC in self.splits:
            earned, on_offer = self._value(PUBLIC), self._most(PUBLIC)
            points, most = f"{earned:.1f}", f"of {on_offer:g}"
            lines.append(align_label("Public", f"{points} {most} (public rows)"))
            figures.append(Figure("Public points", Meter(points, earned, on_offer), most, "public rows"))
        return Summary(lines, figures)

    def _parts(self) -> Table:
        """A row for each subtask and split."""
        rows: list[dict[str, object]] = []
        for place, subtask in enumerate(self.subtasks):
            for split, measure in ((split, measures[place]) for split, measures in self.splits.items()):
                if measure:
                    points = subtask.points(measure.value)
                    row = {"Subtask": subtask.name, "Split": split, "Metric": subtask.definition.title}
                    row["Better"] = "" if self.whole else _better(subtask)
                    row["Rows"] = f"{len(measure.rows):,}" if measure.rows else ""
                    row |= {"Value": figure(measure.value), "95% interval": span(measure.interval)}
                    rows.append({**row, "Points": _meter(points, subtask.most)})
        header = [heading for heading in rows[0] if rows[0][heading]]
        align = "".join("<" if heading in _WORD_COLUMNS else ">" for heading in header)
        cells = [[row[heading] for heading in header] for row in rows]
        return Table(header, cells, align, minor=["Metric", "Better", "Rows", "95% interval"])

    def views(self) -> Iterator[View]:
        yield self._summary()
        yield self.particulars()
        if self.final or not self.whole:
            yield self._parts()
        if self.whole:
            views = list(self.measures[0].views())
        else:
            views = [_subtask_section(*pair) for pair in zip(self.subtasks, self.measures, strict=True)]
        if self.splits.keys() == {PUBLIC, PRIVATE} and views:
            yield Text("What follows is of the private rows.")
        yield from views

    def details(self) -> Iterator[View]:
        if self.whole:  # A subtask's details are in its own section.
            yield from self.measures[0].details()

    def _subtask_fields(self, place: int) -> dict[str, Any]:
        subtask = self.subtasks[place]
        splits = {
            split: {
                "value": measure.value,
                "interval": measure.interval,
                "points": subtask.points(measure.value),
                "rows": len(measure.rows) or None,
            }
            for split, measures in self.splits.items()
            if (measure := measures[place])
        }
        return {
            "metric": subtask.definition.name,
            "higher_is_better": subtask.definition.maximising,
            **splits[self.final],
            "max": subtask.most,
            "scale": subtask.scale,
            "splits": {} if self.final == WHOLE else splits,
            **self.measures[place].json_fields(),
        }

    def json_fields(self) -> dict[str, Any]:
        if self.whole:
            own: dict[str, Any] = {**self._subtask_fields(0), "subtasks": []}
        else:
            named = filter(None, self.splits)
            splits = {name: {"value": self._value(name), "points": self._points(name)} for name in named}
            subtasks = [
                {"name": each.name, **self._subtask_fields(place)} for place, each in enumerate(self.subtasks)
            ]
            own = {"metric": TOTAL, "max": self.most, "splits": splits, "subtasks": subtasks}
        return super().json_fields() | own | {"public": None} | self.about.fields

    def to_mark(self, final: bool = True) -> Mark:
        """Ranked by the value, since points are the same for all at or under the baseline."""
        split = self.final if final or self.final == WHOLE else PUBLIC
        if split not in self.splits:
            return Mark(verdict=self.verdict, board=self.about.board)
        figures: dict[str, int | float] = {}
        for subtask, measure in zip(self.subtasks, self.splits[split], strict=True):
            if measure and subtask.name:
                figures[f"Subtask {subtask.name}"] = subtask.points(measure.value) or 0.0
            elif measure:
                counts = measure.counts() if split == WHOLE else {}
                figures = {subtask.definition.title: measure.value, **counts}
        value, minimising = self._value(split), self.whole and not self.whole.definition.maximising
        standing, score, board = -value if minimising else value, self._points(split), self.about.board
        return Mark(verdict=self.verdict, score=score, standing=standing, figures=figures, board=board)
