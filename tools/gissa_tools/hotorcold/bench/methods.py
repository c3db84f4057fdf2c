"""The methods that `gissa bench hotorcold` compares, each as a player for the simulator."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from gissa_solutions.geometry import unit
from gissa_solutions.hotorcold import variations
from gissa_solutions.hotorcold.encoders.product import encode_product, principal_components
from gissa_solutions.hotorcold.encoders.tree import main_axes
from gissa_solutions.hotorcold.players import alphabetical, hillclimb, writeup
from gissa_solutions.hotorcold.players.product import decode_product
from gissa_tools.hotorcold.build import stored_vectors
from gissa_tools.hotorcold.simulator import Player
from gissa_tools.hotorcold.tuning import play_with
from gissa_tools.vectors.table import Vectors, VectorTable


@dataclass(eq=False)
class Contenders:
    """Both tables have the same words, sorted."""

    knowledge: VectorTable
    friend: VectorTable

    @cached_property
    def full(self) -> Vectors:
        return unit(self.knowledge.vectors)

    @cached_property
    def product(self) -> Vectors:
        return decode_product(encode_product(self.full), len(self.full))

    @cached_property
    def stored(self) -> Vectors:
        return stored_vectors(self.knowledge)

    def published(self) -> dict[str, Player]:
        """The rows of the write-up's table, with no time limit."""
        own = unit(self.friend.vectors)
        return {
            "Alphabetical order": alphabetical.play,
            "Hill climbing": partial(hillclimb.play, vectors=self.product),
            "The friend's own vectors, soft penalty": _published(own),
            "The friend's own vectors, exact cuts": _penalised(own, variations.hard_penalty),
            FULL: _published(self.full),
            "Full vectors, hinge penalty": _penalised(self.full, variations.hinge_penalty),
            "Full vectors, count of violated cuts": _penalised(self.full, variations.hard_penalty),
            PRODUCT: _published(self.product),
            SCALAR_20: _published(variations.scalar_storage(self.full, 20, 3)),
            SCALAR_16: _published(variations.scalar_storage(self.full, 16, 4)),
            "PQ, pruning for good": _published(self.product, variations.PrunedRanking),
            TREE: _published(unit(self.stored)),
        }

    def ours(self, stride: float) -> dict[str, Player]:
        """The default player, and the same with each lever off in turn."""
        player = partial(play_with, vectors=self.stored, stride=stride, values={})
        product = principal_components(self.product, self.product.shape[1])
        return {
            OURS: player,
            "Storage: the write-up's PQ": partial(player, vectors=product),
            "Search: always the likeliest words": partial(player, values={"latent.EXPLORATION_GUESSES": 0}),
            "Ranking: no clues from spelling": partial(player, values=_NO_SPELLING),
            "Learning: none between rounds": partial(player, learns=False),
            "No size limit: 64 floats a word": partial(player, vectors=main_axes(self.knowledge.vectors)),
        }


# A weight's prior variance is a share of its square, so these stay next to nothing.
_NO_SPELLING = {
    f"ranking.{clue}_WEIGHT": 1e-4 for clue in ("SPELT_LIKE_BEST", "RESIDUAL_AFFIX", "BEST_AFFIX")
}
OURS = "Default player"
FULL = "Full vectors, soft penalty"
PRODUCT = "PQ, 48-d in 6 bytes"
SCALAR_20 = "PCA 20-d x 3 bits"
SCALAR_16 = "PCA 16-d x 4 bits"
TREE = "Our storage, 64-d in a tree"
STORAGE_ROWS = (FULL, TREE, PRODUCT, SCALAR_20, SCALAR_16)


def _published(
    vectors: Vectors, rank: Callable[[Vectors], writeup.PenaltyRanking] = writeup.PenaltyRanking
) -> Player:
    return partial(writeup.play, vectors=vectors, make_ranking=rank, seconds=math.inf)


def _penalised(vectors: Vectors, penalty: Callable[[Vectors], Vectors]) -> Player:
    return _published(vectors, partial(writeup.PenaltyRanking, penalty=penalty))
