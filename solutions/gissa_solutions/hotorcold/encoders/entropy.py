"""The range encoder. It runs the decoder's own reading code, supplying each symbol instead of reading it."""

from collections.abc import Iterable, Sequence

from gissa_solutions.hotorcold.players.entropy import Decoder


class Encoder(Decoder):
    def __init__(self, message: Iterable[int], symbols: int) -> None:
        super().__init__(b"", symbols)
        self.message = iter(message)
        # What is added to the coded number at each byte; carries are settled at the end.
        self.digits: list[int] = []

    def pick(self, bounds: Sequence[int], least: int = 0) -> int:
        while self.range < 1 << 48:
            self.digits.append(0)
            self.range <<= 8
        symbol = next(self.message)
        step = self.range // (bounds[-1] - bounds[least])
        self.digits[-1] += step * (bounds[symbol] - bounds[least])
        self.range = step * (bounds[symbol + 1] - bounds[symbol])
        return symbol

    def finish(self) -> bytes:
        data = bytearray()
        carry = 0
        for digit in reversed(self.digits):
            carry, byte = divmod(carry + digit, 256)
            data.append(byte)
        return bytes(reversed(data))
