"""The cases and groups under data/."""

import os
import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gissa.config import bad_key
from gissa.errors import UserError
from gissa.kattis.format.constants import Constants
from gissa.kattis.format.folders import DataFolder, listed, scan_data
from gissa.kattis.format.grading import REJECTIONS, Grading
from gissa.kattis.format.reading import token_rules
from gissa.kattis.format.testdata import Case, Group, KnownOutput
from gissa.kattis.format.v2025 import scores
from gissa.kattis.format.v2025.settings import (
    GROUP_FILE,
    SCORING_KEYS,
    CaseSettings,
    GroupSettings,
    group_file,
    is_read,
    read_case_settings,
    read_group_settings,
)

VALID_NAME = re.compile(r"[a-zA-Z0-9_][a-zA-Z0-9_.-]*")
_STATIC_CASE = "static validation"  # no file may have a space in its name


class _Arguments(Struct, frozen=True):
    """What a folder hands down to the cases in it."""

    file: Path  # which gave those of the validator
    submission: tuple[str, ...] = ()
    validator: tuple[str, ...] = ()

    def under(self, settings: GroupSettings | CaseSettings, file: Path | None) -> "_Arguments":
        own = self if settings.args is None else replace(self, submission=settings.args)
        if settings.output_validator_args is None:
            return own
        return replace(own, validator=settings.output_validator_args, file=file)


class DataReader(Struct, frozen=True):
    data: Path
    scoring: bool
    validator: Path | None
    static_validator: Path | None
    constants: Constants
    notes: list[str]

    def _scan(self, name: str) -> DataFolder:
        misnamed: list[str] = []

        def keep(path: Path) -> bool:
            valid = bool(VALID_NAME.fullmatch(path.name))
            if not valid and (path.is_dir() or path.suffix in (".in", ".yaml")):
                misnamed.append(str(path.relative_to(self.data)))
            return valid

        folder = scan_data(self.data, name, self.notes, keep)
        if misnamed:
            self.notes.append(f"Left out, since the format forbids such a name: {listed(misnamed)}.")
        return folder

    def _case(self, folder: DataFolder, given: Path, inherited: _Arguments) -> Case:
        settings, files = read_case_settings(folder, given), given.with_suffix(".files")
        arguments = inherited.under(settings, given.with_suffix(".yaml"))
        case = Case(
            name=folder.name_of(given),
            input=given.resolve(),
            answer=given.with_suffix(".ans").resolve(),
            args=arguments.submission,
            files=files.resolve() if files.name in folder.files and files.is_dir() else None,
            hint=settings.hint,
        )
        if self.validator:
            return replace(case, validators=(self.validator,), validator_args=arguments.validator)
        how = token_rules(arguments.validator, False, arguments.file, "output_validator_args")
        return replace(case, token_rules=how)

    def _static_cases(self, folder: DataFolder, settings: GroupSettings, file: Path) -> list[Case]:
        if settings.static_validation_score is None:
            if settings.static_validator_args is not None:
                raise bad_key(file, "static_validator_args", "needs `static_validation_score`")
            return []
        if not self.static_validator:
            raise bad_key(file, "static_validation_score", "needs a program in static_validator/")
        nothing = Path(os.devnull)
        case = Case(
            name=f"{folder.name}/{_STATIC_CASE}",
            input=nothing,
            answer=nothing,
            validators=(self.static_validator,),
            validator_args=settings.static_validator_args or (),
            static=True,
        )
        return [case]

    def _items(self, folder: DataFolder, arguments: _Arguments, secret: GroupSettings) -> list[Case | Group]:
        """The folder's cases and groups, in the lexicographical order of their names.

        A folder with no settings is no group: its cases belong to the group around it.
        """
        items: list[Case | Group] = []
        for item in folder.items:
            if isinstance(item, Path):
                items.append(self._case(folder, item, arguments))
            elif file := group_file(item):
                if self.scoring and folder.name != "secret":
                    raise UserError(f"{file}: only a folder directly in data/secret can be a group.")
                if not (group := self._group(item, arguments, secret)).items:
                    raise UserError(f"{item.path} is a group with no test cases; generate them.")
                items.append(group)
            else:
                items += self._items(item, arguments, secret)
        return sorted(items, key=lambda item: item.name)

    def _group(self, folder: DataFolder, inherited: _Arguments, secret: GroupSettings) -> Group:
        """`secret` holds the settings of data/secret, for the groups in it."""
        settings = read_group_settings(group_file(folder), self.constants)
        file = group_file(folder) or folder.path / GROUP_FILE
        if folder.name == "secret":
            secret = settings
        items = self._items(folder, inherited.under(settings, file), secret)
        if self.scoring and len({type(item) for item in items}) > 1:
            raise UserError(
                f"{folder.path} holds both groups and loose cases; give each folder a {GROUP_FILE}."
            )
        group = Group(name=folder.name, items=(*self._static_cases(folder, settings, file), *items))
        if self.scoring and folder.name != "sample":
            return scores.scored(group, settings, secret, file)
        return scores.unscored(group, settings, file, self.scoring)

    def _root_arguments(self, root: DataFolder) -> _Arguments:
        """BAPCtools lets data/ itself hand arguments down."""
        settings = read_group_settings(file := group_file(root), self.constants)
        for key in (*SCORING_KEYS, "static_validation_score"):
            if file and getattr(settings, key) is not None:
                raise bad_key(file, key, "belongs in data/secret or a group in it")
        return _Arguments(self.data).under(settings, file)

    def read(self) -> tuple[Group, list[KnownOutput]]:
        root = self._scan("")
        arguments, groups, strays = self._root_arguments(root), [], []
        for item in root.items:
            if isinstance(item, Path) or item.name not in ("sample", "secret"):
                strays.append(item.name)
            elif (group := self._group(item, arguments, GroupSettings())).items:
                groups.append(group)
        if unread := root.unread_settings(is_read):
            self.notes.append(f"Not read, since no case or group has such a file: {listed(unread)}.")
        if strays:
            self.notes.append(f"Left out, since only data/sample and data/secret count: {listed(strays)}.")
        tree = Group(
            name="", items=tuple(groups), grading=Grading(verdict="first_error"), stops_at=REJECTIONS
        )
        known = [
            *self._known("valid_output", True, arguments),
            *self._known("invalid_output", False, arguments),
        ]
        return scores.root(tree, self.data) if self.scoring else tree, known

    def _known(self, name: str, valid: bool, inherited: _Arguments) -> list[KnownOutput]:
        def read(folder: DataFolder, inherited: _Arguments) -> list[KnownOutput]:
            file = group_file(folder)
            arguments, known = inherited.under(read_group_settings(file, self.constants), file), []
            for item in folder.items:
                if isinstance(item, DataFolder):
                    known += read(item, arguments)
                elif (output := item.with_suffix(".out")).is_file():
                    known.append(KnownOutput(self._case(folder, item, arguments), output.resolve(), valid))
            return known

        try:
            return read(self._scan(name), inherited)
        except UserError as error:  # no score depends on these files
            self.notes.append(f"data/{name} is not checked: {error}")
            return []
