"""`gissa replay`."""

from pathlib import Path

import click
import msgspec

from gissa.errors import UserError
from gissa_tools.hotorcold.recording import MAX_KEPT_RUNS, Recording, load_recording, recording_paths
from gissa_tools.hotorcold.replay import text
from gissa_tools.hotorcold.replay.review import Reviewer


def _find(file: Path | None, run: int, id: int | None) -> Recording:
    recordings, found = map(load_recording, recording_paths()), 0
    if id:
        if recording := next((recording for recording in recordings if recording.id == id), None):
            return recording
        raise UserError(
            f"the run {id} is not kept here, as only the last {MAX_KEPT_RUNS} are; judge it again."
        )
    for recording in recordings:
        found += not file or recording.path == bytes(file.resolve())
        if found == run:
            return recording
    whose = f" of {file}" if file else ""
    raise UserError(f"there is no run {run}{whose}; `gissa replay --list` shows those that are kept.")


@click.command("replay")
@click.argument("file", type=Path, required=False)
@click.option(
    "--run", type=click.IntRange(1), default=1, metavar="N", help="1 is the latest, 2 the one before."
)
@click.option("--id", type=int, metavar="N", help="The run that a page names.")
@click.option("--case", metavar="NAME", help="A case or a group, such as group3/1 or 3.")
@click.option("--round", "number", type=click.IntRange(1), metavar="N", help="Counted from 1 in each case.")
@click.option("--all", "whole", is_flag=True, help="Show every guess, even of a long round.")
@click.option("--list", "listing", is_flag=True, help="List the kept runs.")
@click.option("--json", "json", is_flag=True, help="Print the whole round as JSON.")
def command(
    file: Path | None,
    run: int,
    id: int | None,
    case: str | None,
    number: int | None,
    whole: bool,
    listing: bool,
    json: bool,
) -> None:
    """Show a round of the latest `gissa judge`, or the latest of FILE, with each guess's true rank.

    Of the rounds that fit the options, it shows the one with the most guesses.
    """
    if not recording_paths():
        raise UserError("no run of Hotter or Colder is kept; run `gissa judge FILE` first.")
    if listing:
        click.echo(text.runs_as_text([load_recording(path) for path in recording_paths()]))
        return
    recording = _find(file, run, id)
    if not recording.cases:
        raise UserError(f"{recording.submission} got {recording.verdict} and played no round.")
    reviewer = Reviewer(recording)
    played = reviewer.worst(case, number)[0]
    review = reviewer.review(played)
    if json:
        about = {"format": 1, "submission": recording.submission, "verdict": played.case.verdict}
        click.echo(msgspec.json.encode(about | msgspec.structs.asdict(review)))
    else:
        click.echo(text.round_as_text(recording, played, review, whole))
