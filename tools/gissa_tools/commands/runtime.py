"""`gissa runtime`."""

import click

from gissa.errors import UserError
from gissa.programs.runtimes import find_interpreter, kattis_prefix, load_runtime
from gissa.render.terminal import table


def _row(name: str) -> list[str]:
    try:
        return [name, load_runtime(name).description, str(find_interpreter(name))]
    except UserError:
        return [name, "not installed", "run `gissa runtime install kattis`"]


@click.group("runtime", invoke_without_command=True)
@click.pass_context
def command(ctx: click.Context) -> None:
    """List and set up the interpreters that --runtime can name."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(show)


@command.command("list")
def show() -> None:
    """Show each named runtime."""
    rows = [["Runtime", "Interpreter", "Where"], *map(_row, ("python", "pypy", "kattis"))]
    click.echo("\n".join(table(rows, "<<<")))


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
