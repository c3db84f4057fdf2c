"""Opening a history safely, and backing it up. It is the coach's only record, so it is never guessed at."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from gissa.errors import MachineFault, UserError
from gissa.files import PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE, atomic_path, file_stamp
from gissa.render.terminal import printable
from gissa_tools.contest import upgrade
from gissa_tools.contest.history import APPLICATION_ID, FORMAT, History, backups_of, damaged

_BACKUPS_KEPT = 3
_MIN_SECONDS_BETWEEN_BACKUPS = 10
_MAX_SECONDS_WITHOUT_PAUSE = 60
_QUIET_SECONDS_BEFORE_DEADLINE = 300
_PAUSE_PER_BACKUP_SECOND = 20  # A large history is backed up less often, so that this takes 5% of the time.


@contextmanager
def open_history(path: Path) -> Iterator[History]:
    """Create, check or upgrade a history. It is backed up now and then while it is open, and at the end."""
    history = History(path)
    with history.lock("opening", quiet=True):
        if not path.exists():
            _create(path)
        with history:
            _check_and_upgrade(history)
    is_closing = threading.Event()
    threading.Thread(target=_back_up_regularly, args=(path, is_closing), daemon=True).start()
    try:
        with history:
            yield history
    finally:
        is_closing.set()
        if _try_to_back_up(path):
            with suppress(OSError):  # Without the stamp, the history is only checked once more.
                _stamp_file(path).write_text(_stamp(path))


def _create(path: Path) -> None:
    """The file appears whole, so an empty one can only be a damaged one."""
    if backups_of(path):
        raise damaged(path, "it has gone")
    with atomic_path(path) as draft:
        draft.touch(PRIVATE_FILE_MODE)
        with History(draft) as history, history.transaction():
            history.create_missing_tables()


def _stamp(path: Path) -> str:
    return repr((path.stat().st_ino, file_stamp(path)))


def _stamp_file(path: Path) -> Path:
    """This file holds the history's stamp from when gissa last closed it."""
    return path.with_name(f".{path.name}.closed")


def _check_and_upgrade(history: History) -> None:
    path = history.path
    if not history.query("SELECT 1 FROM sqlite_master"):
        raise damaged(path, "it is empty")
    ((application_id,),) = history.query("PRAGMA application_id")
    ((found_format,),) = history.query("PRAGMA user_version")
    if application_id not in (APPLICATION_ID, upgrade.PLAIN_APPLICATION_ID):
        raise UserError(f"{path} was not written by gissa; move it, or name another folder with -o.")
    if found_format in upgrade.UPGRADES:
        backup = path.parent / "backups" / f"{path.stem}-format-{found_format}.sqlite"
        _copy(history, backup, must_check=False)
        with history.transaction():  # If the upgrade fails, the history stays as it was.
            upgrade.UPGRADES[found_format](history)
            history.check()
        print(printable(f"Upgraded {path}. The old file is kept as {backup}."), file=sys.stderr)
    elif found_format != FORMAT:
        raise UserError(f"{path} is in format {found_format}, and this gissa reads {FORMAT}; upgrade it.")
    # Reading gigabytes at every run would be slow, so a file that nothing has touched is not checked here.
    # Each kept file is still checked whenever it is judged or backed up.
    stamp_file = _stamp_file(path)
    if not stamp_file.exists() or stamp_file.read_bytes() != _stamp(path).encode():
        history.check()


def _copy(history: History, backup: Path, must_check: bool) -> None:
    backup.parent.mkdir(PRIVATE_FOLDER_MODE, exist_ok=True)
    for unfinished in backup.parent.glob(f".*{history.path.stem}-*"):
        unfinished.unlink()
    if shutil.disk_usage(backup.parent).free < 2 * history.path.stat().st_size:
        raise MachineFault(f"the disk has too little room for a backup of {history.path}.")
    with atomic_path(backup) as draft:
        draft.touch(PRIVATE_FILE_MODE)
        with History(draft) as copy, draft.open("rb") as file:
            # Nobody can write to the history during the copying, so we wait for the disk only after it.
            copy.query("PRAGMA synchronous = OFF")
            history.copy_to(copy)
            os.fsync(file)
            if must_check:  # Otherwise damaged backups could replace all the sound ones.
                try:
                    copy.check()
                except UserError:
                    history.check()  # This names the file that the coach knows, if the damage is there.
                    raise


def back_up(history: History) -> None:
    """Make a backup if the record has changed since the last one, and remove the oldest."""
    path = history.path
    with history.lock("backing-up", quiet=True):
        revision = history.setting("revision")
        backups = backups_of(path)
        if backups and revision == history.setting("backed-up revision"):
            return
        number = int(backups[-1].stem.rpartition("-")[2]) + 1 if backups else 1
        _copy(history, path.parent / "backups" / f"{path.stem}-{number:06}.sqlite", must_check=True)
        history.keep_setting("backed-up revision", revision)
        for old in backups_of(path)[:-_BACKUPS_KEPT]:
            old.unlink()


def _try_to_back_up(path: Path) -> bool:
    """A backup that fails must not stop the contest."""
    try:
        with History(path) as history:
            back_up(history)
    except (UserError, MachineFault, OSError) as error:
        print(printable(f"gissa: no backup was made: {error}"), file=sys.stderr)
        return False
    return True


def _wait_for_pause(path: Path) -> None:
    """A backup holds up those who hand in, so it waits for a moment in which nothing is written."""
    with suppress(OSError):  # The backup will report it.
        for _ in range(_MAX_SECONDS_WITHOUT_PAUSE):
            stamp = file_stamp(path)
            time.sleep(1)
            if file_stamp(path) == stamp:
                return


def is_deadline_near(path: Path) -> bool:
    """Copying a large history keeps the disk busy, which could make an upload in the last seconds late."""
    with suppress(UserError, MachineFault), History(path) as history:  # The backup will report a fault.
        deadlines = list(history.extensions().values())
        if (rules := history.rules()) and rules.deadline:
            deadlines.append(datetime.fromisoformat(rules.deadline))
        return any(0 < each.timestamp() - time.time() < _QUIET_SECONDS_BEFORE_DEADLINE for each in deadlines)
    return False


def _back_up_regularly(path: Path, is_closing: threading.Event) -> None:
    seconds_taken = 0.0
    while not is_closing.wait(max(_MIN_SECONDS_BETWEEN_BACKUPS, _PAUSE_PER_BACKUP_SECOND * seconds_taken)):
        _wait_for_pause(path)
        if is_deadline_near(path):
            continue
        start = time.monotonic()
        _try_to_back_up(path)
        seconds_taken = time.monotonic() - start
