"""`gissa serve`."""

import re
import signal
from contextlib import closing
from pathlib import Path

import click

from gissa.errors import UserError
from gissa.options import Choices, PackageOptions, TaskOptions
from gissa.render.terminal import printable
from gissa_tools.commands.leaderboard import cluster_options
from gissa_tools.commands.options import problem_command
from gissa_tools.contest.addresses import EVERY_NETWORK, own_addresses
from gissa_tools.contest.contest import open_contest_history
from gissa_tools.contest.folders import require_folder
from gissa_tools.contest.grading_processes import GradingProcesses
from gissa_tools.contest.history import HISTORY_FILE
from gissa_tools.contest.leaderboard import watching
from gissa_tools.contest.request import LeaderboardRequest, results_of
from gissa_tools.contest.rules import RULES_FILE, is_contest
from gissa_tools.site.app import create_app
from gissa_tools.site.codes import COACH
from gissa_tools.site.live import CODES_FILE, LiveContest
from gissa_tools.site.server import Certificate, open_port, serving

_DEFAULT_PORT = 8000
_SITE_ADDRESS = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?/*")
_SECONDS_BETWEEN_WRITES = 10  # Of the page and the gradebook in the folder of results, which nobody watches.


def _check_url(url: str) -> str:
    if not _SITE_ADDRESS.fullmatch(url):
        raise UserError(f"--url takes an address without a path, such as https://example.org; not {url}.")
    return url.rstrip("/")


def _urls(host: str, port: int, has_tls: bool) -> list[str]:
    """Return where the site can be reached, the likeliest first."""
    hosts = own_addresses() if host in (EVERY_NETWORK, "::", "") else [f"[{host}]" if ":" in host else host]
    return [f"{'https' if has_tls else 'http'}://{each}:{port}" for each in hosts]


def _announce(live: LiveContest, other_urls: list[str]) -> None:
    lines = [
        f"{live.snapshot.public.rules.name} is at {live.url}, until Ctrl-C.",
        f"Your own link, which is secret: {live.link_for(COACH)}",
        f"Add students there, and print their codes. They are also in {live.request.output / CODES_FILE}.",
    ]
    if live.is_private:
        lines.append("Only this machine can reach the site. To let the class in, add --host 0.0.0.0.")
    elif other_urls:
        lines.append(f"If the class cannot reach it, try --url with one of: {', '.join(other_urls)}")
    click.echo("\n".join(map(printable, lines)))


@problem_command("serve", PackageOptions, TaskOptions, without=["sandbox", "transcripts", "seed"])
@click.argument("folder", type=Path, metavar="DIR")
@cluster_options
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=_DEFAULT_PORT,
    show_default=True,
    help="0 is any free one.",
)
@click.option("--cert", type=Path, metavar="FILE", help="A certificate, for HTTPS.")
@click.option("--key", type=Path, metavar="FILE", help="The certificate's private key.")
@click.option("--url", metavar="URL", help="The address in the links, such as the name in the certificate.")
@click.option("-o", "--output", type=Path, metavar="DIR", help="For the results.  [default: DIR-leaderboard]")
@click.option("--accept-rules", is_flag=True, help="The change in contest.yaml is your own.")
def command(
    folder: Path,
    cluster: bool,
    host: str,
    port: int,
    cert: Path | None,
    key: Path | None,
    url: str | None,
    output: Path | None,
    accept_rules: bool,
    choices: Choices,
) -> None:
    """Run the contest in DIR as a site, where students read the problems, hand in, and see the standings.

    It prints your own link. Everything is stored as it happens, so the same command goes on after a crash.
    """
    require_folder(folder)
    output = output or results_of(folder)
    if not is_contest(folder) and not (output / HISTORY_FILE).exists():
        raise UserError(f"{folder} has no {RULES_FILE}; `gissa new contest` writes an example.")
    if bool(cert) != bool(key):
        raise UserError("--cert and --key go together; give both.")
    certificate = Certificate(cert, key) if cert and key else None
    if certificate:
        certificate.check()
    urls = [_check_url(url)] if url else None
    choices = {**choices, "low_priority": True}
    request = LeaderboardRequest(
        folder, output, choices, accept_rules=accept_rules, cluster=cluster, host=host
    )

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_port(host, port) as listener, open_contest_history(request) as history:
        if history.is_locked("watching"):
            raise UserError(f"`gissa serve` or --watch is already running on {folder}; stop that first.")
        urls = urls or _urls(host, listener.getsockname()[1], has_tls=bool(certificate))
        with (
            closing(GradingProcesses()) as processes,
            watching(request, history, _SECONDS_BETWEEN_WRITES, processes) as watcher,
        ):
            live = LiveContest(watcher, urls[0])
            with serving(create_app(live, history), listener, certificate):
                _announce(live, urls[1:])
                try:
                    live.judge_forever()
                except KeyboardInterrupt:
                    advice = f"Everything is kept in {output}. To go on, run the same command again."
                    click.echo(f"\n{printable(advice)}", err=True)
                    raise
