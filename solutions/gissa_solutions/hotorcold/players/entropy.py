"""An adaptive range decoder. The encoder subclasses it, so both learn from the symbols by the same code."""

from __future__ import annotations

from bisect import bisect
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Hashable, Sequence

# A symbol's first sighting in a context counts 1 and later ones AGAIN, while ESCAPE goes to shorter contexts.
AGAIN = 4
ESCAPE = 6


class Decoder:
    """A context's cumulative counts are 32-bit fields of one big integer, so that blending contexts takes a
    multiplication each, and no floating point can make two machines disagree."""

    def __init__(self, data: bytes, symbols: int) -> None:
        self.data = iter(data)
        self.value = 0
        self.range = 1
        self.symbols = symbols
        self.steps = [sum(1 << 32 * field for field in range(s + 1, symbols + 1)) for s in range(symbols)]
        self.uniform = sum(self.steps)
        # context: [cumulative counts, their total, escape count, bit mask of the symbols seen]
        self.tables: dict[Hashable, list[int]] = {}

    def pick(self, bounds: Sequence[int], least: int = 0) -> int:
        """A symbol of at least `least`; symbol s has the share from bounds[s] to bounds[s + 1]."""
        while self.range < 1 << 48:
            self.value = self.value << 8 | next(self.data, 0)
            self.range <<= 8
        step = self.range // (bounds[-1] - bounds[least])
        symbol = bisect(bounds, self.value // step + bounds[least]) - 1
        self.value -= step * (bounds[symbol] - bounds[least])
        self.range = step * (bounds[symbol + 1] - bounds[symbol])
        return symbol

    def symbol(self, contexts: Sequence[Hashable], least: int = 0) -> int:
        """A symbol, predicted from what followed these contexts before, the most specific first."""
        tables = [self.tables.setdefault(context, [0, 0, 0, 0]) for context in contexts]
        mass = 1 << 30
        blend = 0
        for counts, total, escape, _ in tables:
            if total:
                weight = mass // (total + escape)
                blend += weight * counts
                mass -= weight * total
        blend += (mass // self.symbols + 1) * self.uniform
        symbol = self.pick(memoryview(blend.to_bytes(4 * self.symbols + 4, "little")).cast("I"), least)
        for table in tables:
            if table[3] >> symbol & 1:
                table[0] += AGAIN * self.steps[symbol]
                table[1] += AGAIN
                break  # shorter contexts learn only what the longer ones did not know
            table[0] += self.steps[symbol]
            table[1] += 1
            table[2] += ESCAPE
            table[3] |= 1 << symbol
        return symbol
