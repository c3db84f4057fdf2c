"""`gissa judge`."""

from pathlib import Path

import click

from gissa.launchers import head_start
from gissa_tools.judging.options import Options, judging_options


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
    ctx.with_resource(head_start())
    from gissa_tools.judging.run import judge_file
    from gissa_tools.judging.transcripts import judge_with_transcripts

    if transcripts:
        judged = judge_with_transcripts(file, options, transcripts, force)
    else:
        judged = judge_file(file, options)
    if json:
        from gissa_tools.reports.data import as_json

        click.echo(as_json(judged))
    else:
        from gissa_tools.reports.text import as_text

        click.echo(as_text(judged))
    ctx.exit(judged.exit_status)
