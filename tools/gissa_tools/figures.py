"""Turning a matplotlib figure into an image, for the benchmarks that draw their results."""

import io
import warnings

from matplotlib.figure import Figure

_DOTS_PER_INCH = 110


def png(figure: Figure) -> bytes:
    """Return the figure as the content of a PNG file."""
    image = io.BytesIO()
    with warnings.catch_warnings():
        # A user's labels may be in any script, and matplotlib warns of every character that its font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="png", dpi=_DOTS_PER_INCH)
    return image.getvalue()
