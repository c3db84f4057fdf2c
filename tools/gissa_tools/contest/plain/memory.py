"""Where a folder's ledger lies: in the user's data, so it is neither handed out nor published."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from gissa.errors import UserError
from gissa.files import data_dir
from gissa.storage import data_subfolder
from gissa_tools.contest.ledger import Ledger


class _FirstFormat(msgspec.Struct):
    """Its marks, beside it, are left as they are: other rules gave them, so they are never used again."""

    format: Literal[1]
    seed: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


def ledger_folder(entries: Path) -> Path:
    """It may not exist yet."""
    return data_subfolder("leaderboards") / hashlib.sha256(bytes(entries.resolve())).hexdigest()[:32]


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"the seed and the marks cannot be kept in {data_dir()} ({error.strerror});"
            " set GISSA_CACHE to a folder that you can write."
        ) from None
    with Ledger(folder / "ledger.sqlite") as ledger:
        if ledger.seed("public") is None and (old := folder / "seed.json").exists():
            try:
                ledger.keep_seed("public", msgspec.json.decode(old.read_bytes(), type=_FirstFormat).seed)
            except msgspec.DecodeError:
                raise UserError(f"{old} is damaged; remove it to draw other games.") from None
        yield ledger
