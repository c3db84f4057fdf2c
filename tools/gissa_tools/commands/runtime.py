"""`gissa runtime`: listing and installing runtimes, the Python interpreters that run submissions."""

import click

from gissa.errors import UserError
from gissa.programs.runtimes import find_interpreter, kattis_prefix, load_runtime
from gissa.render.terminal import table

_NAMED_RUNTIMES = ("python", "pypy", "kattis")


@click.group("runtime", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List and set up the interpreters that --runtime can name."""
    if context.invoked_subcommand is None:
        context.invoke(list_runtimes)


@command.command("list")
def list_runtimes() -> None:
    """Show each named runtime."""
    rows = [["Runtime", "Interpreter", "Where"]]
    for name in _NAMED_RUNTIMES:
        try:
            rows.append([name, load_runtime(name).description, str(find_interpreter(name))])
        except UserError:
            rows.append([name, "not installed", "run `gissa runtime install kattis`"])
    click.echo("\n".join(table(rows, align="<<<")))


@command.command("install")
@click.argument("name", type=click.Choice(["kattis"]), default="kattis")
@click.option("--force", is_flag=True, help="Install it again.")
def install(name: str, force: bool) -> None:
    """Set up PyPy 3.8 with numpy, as on Kattis, from conda-forge."""
    if force or not kattis_prefix().exists():
        from gissa_tools.downloads.conda import install_kattis

        click.echo(f"Installing PyPy 3.8 and numpy into {kattis_prefix()}", err=True)
        install_kattis()
    click.echo(f"{name} is {load_runtime(name).description}. Use it with --runtime {name}.")
