"""The launcher's main loop: requests on stdin, outcomes on stdout. When stdin closes, everything ends."""

import os
import pickle
import signal
import sys

from gissa.sandbox.cores import pinned
from gissa.sandbox.family import adopt_orphans, kill_strays
from gissa.sandbox.folders import remove_tree
from gissa.sandbox.launcher import Abandoned, run_alone, run_pair
from gissa.sandbox.records import Outcome, Request
from gissa.sandbox.spawn import raise_own_limits


def _answer(request: Request, wakeup: int) -> Outcome | OSError:
    try:
        with pinned():
            if request.partner:
                return run_pair(request, request.partner, wakeup)
            return run_alone(request.program, wakeup)
    except OSError as error:
        return error
    finally:
        kill_strays()


def serve(folder: str) -> None:
    """Serve until the judge leaves, then remove `folder`, as a judge that was killed cannot."""
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGIO):  # SIGIO comes if a lease on shared memory is broken
        signal.signal(number, lambda *_: None)
    adopt_orphans()
    raise_own_limits()
    try:
        while True:
            pickle.dump(_answer(pickle.load(sys.stdin.buffer), wakeup), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except (EOFError, BrokenPipeError, Abandoned):
        pass
    remove_tree(folder)
    os._exit(0)
