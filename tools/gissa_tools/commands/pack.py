"""`gissa pack`: writing a Python program, its modules and its data as one file to upload."""

from pathlib import Path

import click

from gissa.catalogue import DEFAULT_FOR_PROGRAMS, choose_problem
from gissa.errors import UserError
from gissa.files import OutputWriter
from gissa.kattis.format import load_package
from gissa.programs.notebooks import is_notebook, python_of
from gissa.programs.packing import packer
from gissa.programs.packing.packed_file import measure_parts, size_table
from gissa.programs.packing.portability import scan_program
from gissa.programs.packing.sources import contents_to_pack, find_program_files, make_header
from gissa.render.terminal import as_lines
from gissa.views import Text, View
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
    if package_path is None:
        raise UserError(f"{problem} has no package, and so no size limit to pack for.")
    limit = load_package(package_path).max_source_bytes

    files = find_program_files(program, data)
    writer = OutputWriter(force, [package_path])
    writer.protect(file.path for file in files)
    writer.check(output)

    contents, notes = contents_to_pack(files)
    if minify:
        contents |= {name: packer.minify(code) for name, code in contents.items() if name.endswith(".py")}
    packed = packer.pack_program(make_header(files, output), contents, limit)
    _show(size_table(measure_parts(packed), limit))
    packer.check_packed_size(len(packed), limit)
    writer.write(output, packed)

    files_to_scan = {output.name: packed}
    if is_notebook(program.name):
        # The packed file holds a notebook's cells as strings, into which the scan does not look.
        files_to_scan[program.name] = python_of(program.name, files[0].content)
    warnings = [str(incompatibility) for incompatibility in scan_program(files_to_scan)]
    names = ", ".join(file.name for file in files)
    _show(Text("\n".join(["", f"Wrote {output} from {names}.", *notes, *warnings])))


def _show(view: View) -> None:
    click.echo("\n".join(as_lines([view])))
