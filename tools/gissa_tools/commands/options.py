"""What the commands share: flags that are made from a problem's options, and printing a report."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gissa.errors import UserError
from gissa.options import BaseOptions, Flag, Options, flag_spelling
from gissa.render.terminal import printable

if TYPE_CHECKING:
    from gissa.result import Report

Command = Callable[..., Any]


def _single_value(context: click.Context, option: click.Parameter, values: tuple[object, ...]) -> object:
    if len(set(values)) > 1:
        hint = " For a board of several, write a contest.yaml." if context.info_name == "leaderboard" else ""
        raise UserError(f"{option.opts[0]} is given {len(values)} times, but takes one value.{hint}")
    return values[0] if values else None


problem_option = click.option(
    "--problem",
    metavar="NAME|DIR",
    multiple=True,
    callback=_single_value,
    help="A bundled problem, a Kattis package, or a folder with task.yaml.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
html_option = click.option("--html", type=Path, metavar="FILE", help="Also write the report as a page.")


def _click_option(name: str, flag: Flag, default: object) -> click.Option:
    """Make the click option for one field. If the user gives it, the command finds it in `choices`."""

    def add_to_choices(context: click.Context, option: click.Parameter, value: Any) -> None:
        if flag.refuses_two_values:
            value = _single_value(context, option, value)
        choices = context.params.setdefault("choices", {})
        if value is not None and value != default:
            choices[name] = value

    return click.Option(
        [flag_spelling(name), name],
        type=click.Choice(flag.choices) if flag.choices else flag.parse,
        metavar=flag.metavar,
        help=flag.help,
        is_flag=flag.parse is bool,
        multiple=isinstance(default, tuple) or flag.refuses_two_values,
        callback=add_to_choices,
        expose_value=False,
    )


class ProblemCommand(click.Command):
    """A command with a flag for each option of some kinds of problem. It receives them as `choices`.

    It takes the options that registered problems add to those kinds too. Finding the registered problems
    takes a fifth of a short command's time, so that is done only if a flag is unknown, or for --help.
    """

    def __init__(
        self,
        *args: Any,
        options_types: Sequence[type[BaseOptions]],
        only: Collection[str] = (),
        without: Collection[str] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._options_types = tuple(options_types)
        self._only, self._without = only, without
        for options_type in options_types:
            self.add_flags(options_type)

    def add_flags(self, options_type: type[BaseOptions]) -> None:
        taken = {parameter.name for parameter in self.params}
        defaults = options_type()
        for name, flag in options_type.flags().items():
            is_wanted = name in self._only if self._only else name not in self._without
            if is_wanted and name not in taken:
                self.params.append(_click_option(name, flag, getattr(defaults, name)))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {spelling for parameter in self.params for spelling in parameter.opts}
        typed = {argument.partition("=")[0] for argument in args if argument.startswith("-")}
        if typed - known:
            self._add_flags_of_registered_problems()
        return super().parse_args(ctx, args)

    def _add_flags_of_registered_problems(self) -> None:
        from gissa.catalogue import registered_problems

        # Every problem's options extend `Options`, so a command that names only a base takes no others.
        kinds = tuple(kind for kind in self._options_types if not issubclass(Options, kind))
        for definition in registered_problems().values():
            if issubclass(definition.options_type, kinds):
                self.add_flags(definition.options_type)


def problem_command(
    name: str, *options_types: type[BaseOptions], only: Collection[str] = (), without: Collection[str] = ()
) -> Callable[[Command], click.Command]:
    """Like `click.command`, for a command that takes the options of these types, or some of them."""
    return click.command(name, cls=ProblemCommand, options_types=options_types, only=only, without=without)


def was_typed(option: str) -> bool:
    """True if the user gave this option to the running command, even with its default value."""
    return click.get_current_context().get_parameter_source(option) == click.core.ParameterSource.COMMANDLINE


def show(report: "Report", as_json: bool, html: Path | None = None, force: bool = False) -> int:
    """Print a report, save its page if that was asked for, and return the exit status."""
    click.echo(report.to_json() if as_json else report.to_text(colour=True), nl=False)
    click.echo()  # Adding the newline to the text would copy it, and it may hold a million rows.
    if html:
        report.save(html, force)
        click.echo(printable(f"Wrote {html}."), err=True)
    return report.exit_status
