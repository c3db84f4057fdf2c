"""nDCG over graded relevance, as scikit-learn has it."""

from gissa.halves import Halves
from gissa.intervals import Interval
from gissa.predictions.metrics import noise
from gissa.predictions.metrics.base import Measure, scikit_learn
from gissa.predictions.metrics.matrices import ANY_NUMBER, Domain, MatrixMeasure, MatrixMetric
from gissa.predictions.metrics.noise import Floats, Places
from gissa.predictions.submission import MatchedPredictions
from gissa.predictions.tables import Rows

_RELEVANCE = Domain("a relevance of 0 or more", lambda numbers: ANY_NUMBER.holds(numbers) & (numbers >= 0))


class GradedRelevance(MatrixMetric):
    """Each column is an item: the key holds its relevance, and a submission any score that ranks it."""

    key_domain = _RELEVANCE

    def measure(self, submission: MatchedPredictions, answers: Floats, rows: Rows) -> Measure:
        return Gain(self, submission, answers, rows)


class Gain(MatrixMeasure):
    def score(self, kept: Places) -> float:
        depth = self.metric.definition.depth
        return float(scikit_learn("ndcg_score", self.expected[kept], self.given[kept], k=depth))

    def noise(self) -> Interval | None:
        count = len(self.rows)
        return noise.of_statistic(self.score, self.value, count, (0, 1), 1 / count, count)

    def on_halves(self, halves: Halves) -> Floats:
        return halves.values(self.score, len(self.rows))
