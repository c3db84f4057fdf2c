"""Saving a matplotlib figure."""

import io
import warnings

from matplotlib.figure import Figure


def png(figure: Figure) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # users' labels may be in any script
        figure.savefig(image, format="png", dpi=110)
    return image.getvalue()
