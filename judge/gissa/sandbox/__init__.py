"""The sandbox starts, confines and measures a process. It knows nothing of languages or packages.

The judge never forks a program itself, because forking is unsafe among threads, and because a child's peak
memory starts at the size of its parent. Instead it keeps a few small *launcher* processes (`pool`). It sends
a launcher a `RunRequest` and gets a `RunRecord` back (`records`). A request may include a *jail*, which lists
all that the program may touch (`policy`). The judge imports only these three modules and `system`.

The other modules run in the launcher, so they import little, and only from the standard library. The
launcher serves one request at a time and detects deadlocks (`launcher`). It starts each process with Landlock
rules for its files (`spawn`) and a filter on its system calls (`seccomp`), and answers the few calls that
neither of those can decide (`broker`). Many times a second it reads what the process uses (`procfs`), and it
stops a process that is over a limit (`process`). None of this needs root.
"""
