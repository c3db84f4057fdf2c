"""The folder in which a user without a good connection provides what gissa would download, and the
messages that send them there.
"""

import os
from pathlib import Path

from gissa.errors import UserError


def sources_folder(folder: Path | None) -> Path | None:
    """The folder of sources that the user named, here or in GISSA_SOURCES."""
    named = folder or os.environ.get("GISSA_SOURCES")
    if not named:
        return None
    if not Path(named).is_dir():
        raise UserError(f"the sources folder {named} does not exist.")
    return Path(named)


def cannot_download(name: str, cause: str) -> UserError:
    return UserError(
        f"cannot download {name}: {cause}. Run this again to go on where it stopped, or put it in a folder"
        " and name that in GISSA_SOURCES."
    )


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
