"""What the player knows about Swedish words, from sources that exclude the default friend's vectors."""

from pathlib import Path

INDEPENDENT_TABLE = Path(__file__).with_name("independent.npz")
# The same sources without the transfer from Norwegian, for the benchmark to show what that is worth.
UNTAUGHT_TABLE = Path(__file__).with_name("untaught.npz")
