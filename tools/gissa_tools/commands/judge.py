"""`gissa judge`."""

import tempfile
from pathlib import Path

import click

from gissa.errors import UserError
from gissa_tools.judging.options import Options, judging_options
from gissa_tools.judging.run import Judged, find_package, judge_file
from gissa_tools.outputs import check_writable, write_output


def _judge_with_transcripts(file: Path, options: Options, folder: Path, force: bool) -> Judged:
    package = find_package(options.problem)
    if not package.metadata.interactive:
        raise UserError(f"{package.name} is not interactive, so it has no transcripts.")
    if folder.is_file():
        raise UserError(f"{folder} is a file; name a folder for the transcripts.")
    for case in package.data.cases():
        check_writable(folder / f"{case.name}.interaction", force)
    with tempfile.TemporaryDirectory() as temporary:
        judged = judge_file(file, options, transcripts=Path(temporary))
        for name in (f"{case.name}.interaction" for case in judged.report.root.all_cases()):
            if (transcript := Path(temporary, name)).exists():  # a linked case is played under one name only
                write_output(folder / name, transcript.read_bytes(), force)
    return judged


@click.command("judge")
@click.argument("file", type=Path)
@judging_options()
@click.option("--json", "json", is_flag=True, help="Print the report as JSON.")
@click.option("--transcripts", type=Path, metavar="DIR", help="Write each case's whole conversation there.")
@click.option("--force", is_flag=True, help="Overwrite files that gissa did not write.")
@click.pass_context
def command(
    ctx: click.Context, file: Path, options: Options, json: bool, transcripts: Path | None, force: bool
) -> None:
    """Run FILE on a problem; show its verdict, score, size and CPU time."""
    if transcripts:
        judged = _judge_with_transcripts(file, options, transcripts, force)
    else:
        judged = judge_file(file, options)
    if json:
        from gissa_tools.reports.data import as_json

        click.echo(as_json(judged))
    else:
        from gissa_tools.reports.text import as_text

        click.echo(as_text(judged))
    ctx.exit(judged.exit_status)
