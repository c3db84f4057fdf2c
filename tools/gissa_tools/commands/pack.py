"""`gissa pack`."""

from pathlib import Path

import click

from gissa.catalogue import DEFAULT_FOR_PROGRAMS, choose_problem
from gissa.files import OutputWriter
from gissa.kattis.format.package import load_package
from gissa.programs.notebooks import is_notebook, python_of
from gissa.programs.packing import origins
from gissa.programs.packing.breakdown import breakdown, lacks, size_table
from gissa.programs.packing.packer import minified, pack_program, too_large
from gissa.programs.packing.sources import collect, contents
from gissa.render.terminal import as_lines
from gissa.views import Text
from gissa_tools.commands.options import problem_option


@click.command("pack")
@click.argument("program", type=Path)
@click.argument("data", type=Path, nargs=-1)
@click.option(
    "-o", "--output", type=Path, default="submission.py", show_default=True, help="The file to write."
)
@click.option("--minify", is_flag=True, help="Shorten the code, at the cost of readable tracebacks.")
@problem_option
@click.option("--force", is_flag=True, help="Overwrite a file that gissa did not write.")
def command(
    program: Path, data: tuple[Path, ...], output: Path, minify: bool, problem: str | None, force: bool
) -> None:
    """Pack PROGRAM (.py or .ipynb), the modules beside it that it imports, and its DATA into one file.

    Without DATA, it takes the files in the program's folder whose names the code spells out. The packed
    program reads them as before, with open() or numpy.load(). It must fit the problem's size limit.
    """
    package_path = choose_problem(problem, {}, DEFAULT_FOR_PROGRAMS).folder
    assert package_path
    limit = load_package(package_path).size_limit
    found = collect(program, data)
    writer = OutputWriter(force, [package_path, *(file for file, _ in found.values())])
    writer.check(output)
    files, notes = contents(found)
    if minify:
        files |= {name: minified(code) for name, code in files.items() if name.endswith(".py")}
    packed = pack_program(origins.header(found, output), files, limit)
    click.echo("\n".join(as_lines([size_table(breakdown(packed), limit)])))
    if len(packed) > limit:
        raise too_large(len(packed), limit)
    writer.write(output, packed)
    code = {output.name: packed}
    if is_notebook(program.name):  # whose cells are only strings in the pack
        code[program.name] = python_of(program.name, found[program.name][1])
    lines = ["", f"Wrote {output} from {', '.join(found)}.", *notes, *map(str, lacks(code))]
    click.echo("\n".join(as_lines([Text("\n".join(lines))])))
