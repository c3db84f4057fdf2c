"""`gissa pack`."""

from pathlib import Path

import click

from gissa.catalogue import PROGRAM_DEFAULT, locate
from gissa.kattis.format.package import load_package
from gissa.options import Options
from gissa.outputs import check_writable, write_output
from gissa.programs.notebooks import is_notebook, python_of
from gissa.programs.packing import origins
from gissa.programs.packing.breakdown import breakdown, lacks, size_table
from gissa.programs.packing.collect import collect, contents
from gissa.programs.packing.program import minified, pack_program, too_large
from gissa.render.text import as_lines
from gissa.views import Text
from gissa_tools.commands.options import problem_options


@click.command("pack")
@click.argument("program", type=Path)
@click.argument("data", type=Path, nargs=-1)
@click.option(
    "-o", "--output", type=Path, default="submission.py", show_default=True, help="The file to write."
)
@click.option("--minify", is_flag=True, help="Shorten the code, at the cost of readable tracebacks.")
@problem_options("problem", "force")
def command(program: Path, data: tuple[Path, ...], output: Path, minify: bool, options: Options) -> None:
    """Pack PROGRAM (.py or .ipynb), the modules beside it that it imports, and its DATA into one file.

    Without DATA, it takes the files in the program's folder whose names the code spells out. The packed
    program reads them as before, with open() or numpy.load(). It must fit the problem's size limit.
    """
    limit = load_package(locate(options.problem, PROGRAM_DEFAULT)).size_limit
    found = collect(program, data)
    check_writable(output, options.force)
    files, notes = contents(found)
    if minify:
        files |= {name: minified(code) for name, code in files.items() if name.endswith(".py")}
    packed = pack_program(origins.header(found, output), files, limit)
    click.echo("\n".join(as_lines([size_table(breakdown(packed), limit)])))
    if len(packed) > limit:
        raise too_large(len(packed), limit)
    write_output(output, packed, options.force)
    code = {output.name: packed}
    if is_notebook(program.name):  # whose cells are only strings in the pack
        code[program.name] = python_of(program.name, found[program.name][1])
    lines = ["", f"Wrote {output} from {', '.join(found)}.", *notes, *map(str, lacks(code))]
    click.echo("\n".join(as_lines([Text("\n".join(lines))])))
