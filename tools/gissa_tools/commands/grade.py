"""`gissa grade`."""

from fractions import Fraction
from pathlib import Path

import click

from gissa.grading import InvalidSubmission, Scale, grade
from gissa_problems.buzz import PUBLIC_SIZE, SCALE
from gissa_tools.buzz import render
from gissa_tools.buzz.keys import load_keys

FILE = click.Path(path_type=Path)


def accuracy(text: str | float) -> float:
    """An accuracy typed as 0.75 or as 27/36."""
    try:
        value = float(Fraction(text) if "/" in str(text) else text)
    except (ValueError, ArithmeticError):
        value = -1
    if not 0 <= value <= 1:
        raise ValueError(f"{text!r} is not an accuracy from 0 to 1, such as 0.75 or 27/36.")
    return value


@click.command()
@click.argument("csv", type=FILE)
@click.option(
    "--labels", type=FILE, help="Your own key, with id and class columns.  [default: a bundled key]"
)
@click.option("--test", type=FILE, help="The test.csv, to show the text of wrong rows.")
@click.option("--train", type=FILE, help="The train.csv, if it has classes that --labels never uses.")
@click.option("--baseline", type=accuracy, default=SCALE.baseline, help="Earns 0 points.  [default: 11/36]")
@click.option(
    "--committee", type=accuracy, default=SCALE.committee, show_default=True, help="The committee's."
)
@click.option("--best", type=accuracy, default=SCALE.best, show_default=True, help="The best participant's.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.pass_context
def command(
    ctx: click.Context,
    csv: Path,
    labels: Path | None,
    test: Path | None,
    train: Path | None,
    baseline: float,
    committee: float,
    best: float,
    as_json: bool,
) -> None:
    """Score a CSV of id,class.

    Ids such as msg_000 are graded against the write-up authors' unofficial labels, and ids such as
    practice_00 against the practice key. The larger of --best and 0.9 × --committee earns 100 points.
    """
    if train and not labels:
        raise click.UsageError("--train lists the classes of --labels; the bundled keys know their own.")
    scale = Scale(baseline, committee, best)
    try:
        report = grade(csv, load_keys(labels, train, test), scale, PUBLIC_SIZE)
    except InvalidSubmission as error:
        click.echo(render.faults_json(error) if as_json else render.faults_text(error))
        ctx.exit(1)
    click.echo(render.report_json(report) if as_json else render.report_text(report), nl=False)
    click.echo()  # apart, since adding the newline would copy a report of a million rows
