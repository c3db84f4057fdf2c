"""Runs a Python submission to a prediction task: a script, or a notebook in IPython, and then the driver.

The only argument is a file of JSON, the `_Plan` of standalone.py. As it goes, this keeps a status file up to
date, so that the judge can name the cell even of a program that it had to kill.
"""

from __future__ import annotations

import ast
import atexit
import gc
import importlib
import json
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

TYPE_CHECKING = False  # A script would be charged for the time that importing `typing` takes.
if TYPE_CHECKING:
    from traceback import FrameSummary
    from typing import Any

_DRIVER = "the task's driver"
_TIMED_CELL = "<timed exec>"  # IPython compiles the body of %%time under this name.
_MAX_ERROR_CHARACTERS = 1000
# These magics install packages or belong to Colab's own pages.
_IDLE_MAGICS = ("pip", "conda", "mamba", "micromamba", "uv", "tensorboard", "tensorflow_version")


def _nothing(*arguments: object, **options: object) -> None:
    pass


class _StandIns:
    """An import hook for the modules that need a browser, which notebooks import out of habit."""

    def __init__(self) -> None:
        self._names = {"tqdm.notebook"}

    def offer_colab_if_needed(self, node: ast.AST) -> None:
        """An import inside `try` asks whether this is Colab, and is best answered with no."""
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            if any((package + alias.name).startswith("google.colab") for alias in node.names):
                self._names |= {"google", "google.colab"}
        elif not isinstance(node, (ast.Try, ast.expr)):
            for child in ast.iter_child_nodes(node):
                self.offer_colab_if_needed(child)

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        if name not in self._names:
            return None
        if name == "google" and importlib.machinery.PathFinder.find_spec(name):  # protobuf has this package.
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "tqdm.notebook":
            bars = importlib.import_module("tqdm.std")
            vars(module).update(tqdm=bars.tqdm, tqdm_notebook=bars.tqdm)
            vars(module).update(trange=bars.trange, tnrange=bars.trange)
        elif module.__name__ == "google.colab":
            for name, functions in _colab_functions().items():
                part = sys.modules[f"google.colab.{name}"] = ModuleType(f"google.colab.{name}")
                vars(part).update(functions)
                setattr(module, name, part)


def _colab_functions() -> dict[str, dict[str, object]]:
    def mount(mountpoint: str, *arguments: object, **options: object) -> None:
        os.makedirs(os.path.join(mountpoint, "MyDrive"), exist_ok=True)

    def upload(*arguments: object, **options: object) -> dict[str, bytes]:
        return {}

    return {
        "auth": {"authenticate_user": _nothing},
        "data_table": {"enable_dataframe_formatter": _nothing, "disable_dataframe_formatter": _nothing},
        "drive": {"mount": mount, "flush_and_unmount": _nothing},
        "files": {"download": _nothing, "view": _nothing, "upload": upload},
        "output": {"clear": _nothing, "eval_js": _nothing, "enable_custom_widget_manager": _nothing},
        "patches": {"cv2_imshow": _nothing},
        "runtime": {"unassign": _nothing},
        "userdata": {"get": _nothing},
    }


class _ParameterKeeper(ast.NodeTransformer):
    """Sets the parameters again after each statement that may have assigned one.

    It sets only global variables, so a function's own variable of the same name is not affected.
    """

    def __init__(self, parameters: dict[str, object]) -> None:
        self._names = set(parameters)
        self._statement = f"globals().update(__import__('json').loads({json.dumps(parameters)!r}))"

    def visit(self, node: ast.AST) -> Any:
        if not self._names or isinstance(node, ast.expr):
            return node
        self.generic_visit(node)
        if not isinstance(node, ast.stmt) or not self._assigns_parameter(node):
            return node
        if isinstance(node, (ast.For, ast.With, ast.While, ast.If)):
            node.body.insert(0, self._restoring_statement(node))
        return [node, self._restoring_statement(node)]

    def _assigns_parameter(self, node: ast.AST) -> bool:
        """True if the statement itself does, and not just one of the statements inside it."""
        if isinstance(node, ast.Name):
            return node.id in self._names and not isinstance(node.ctx, ast.Load)
        if isinstance(node, ast.alias):
            return node.name == "*" or (node.asname or node.name) in self._names
        parts = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.stmt)]
        return any(map(self._assigns_parameter, parts))

    def _restoring_statement(self, beside: ast.stmt) -> ast.stmt:
        (statement,) = ast.parse(self._statement).body
        for node in ast.walk(statement):
            ast.copy_location(node, beside)
        return statement


class _Session:
    """One run of a submission and its driver, which share the module `__main__`."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._folder = os.getcwd()
        self._process_id = os.getpid()
        self._module = ModuleType("__main__")
        self._parameter_keeper = _ParameterKeeper(plan["parameters"])
        self._stand_ins = _StandIns()
        self._cells: dict[int, str] = dict(plan["cells"] or ())
        self._cell: int | None = None  # This is the cell that is running.
        # For each name that IPython compiled code under: its cell, and the lines of the cell above that code.
        self._origins: dict[str, tuple[int, int]] = {}
        self._errors: list[BaseException] = []

    def run(self) -> None:
        main = self._plan["main"]
        self._module.__file__ = main
        sys.argv = [main]
        sys.modules["__main__"] = self._module
        sys.meta_path.insert(0, self._stand_ins)
        atexit.register(self._release_objects)
        # Looking for garbage among the objects that imports create takes a fifth of a short notebook's time.
        gc.disable()
        shell = None if self._plan["cells"] is None else self._start_ipython()
        gc.freeze()
        gc.enable()
        # The submission's files come first only now, so that none of them hides a module that we need.
        sys.path[0] = os.path.dirname(main)
        try:
            if shell:
                self._run_cells(shell)
            else:
                with open(main, "rb") as file:
                    self._run_source(file.read(), main)
        except SystemExit as request:
            if request.code or os.getpid() != self._process_id:
                raise
        except BaseException as error:
            self._fail(error)
        if self._plan["driver"] is not None:
            self._run_driver(self._plan["driver"])

    def _release_objects(self) -> None:
        """Collect garbage once, which closes the files left open. Python's exit would do so several times."""
        vars(self._module).clear()
        gc.collect()
        gc.freeze()

    def visit(self, tree: ast.Module) -> ast.Module:
        """Prepare a cell or a script. IPython calls this method, as it would that of a NodeTransformer."""
        self._stand_ins.offer_colab_if_needed(tree)
        self._parameter_keeper.visit(tree)
        return tree

    def _run_source(self, source: str | bytes, name: str) -> None:
        code = compile(self.visit(ast.parse(source, name)), name, "exec", dont_inherit=True)
        vars(self._module).update(self._plan["parameters"])
        exec(code, vars(self._module))

    def _run_driver(self, source: str) -> None:
        import linecache

        self._cell = None
        self._write_status(in_driver=True)
        linecache.cache[_DRIVER] = (len(source), None, source.splitlines(keepends=True), _DRIVER)
        os.chdir(self._folder)
        try:
            self._run_source(source, _DRIVER)
        except Exception as error:
            self._fail(error, in_driver=True)

    # Notebooks.

    def _start_ipython(self) -> Any:
        import warnings

        from IPython.core.compilerop import CachingCompiler
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        session = self

        class CellCompiler(CachingCompiler):  # type: ignore[misc]
            def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
                return session._name_code(raw_code)

        class UnattendedShell(InteractiveShell):  # type: ignore[misc]
            system = InteractiveShell.system_raw  # The usual way needs a terminal.
            enable_gui = _nothing

            def enable_matplotlib(self, gui: object = None) -> tuple[None, str]:
                return None, "agg"

            def ask_exit(self) -> None:
                raise SystemExit

            # Some magics, such as %%capture, show an error and carry on. So this is where we learn of one.
            def showtraceback(self, exc_tuple: Any = None, *arguments: object, **options: object) -> None:
                _, error, _ = exc_tuple or sys.exc_info()
                if error:
                    session._errors.append(error)

            def showsyntaxerror(self, *arguments: object, **options: object) -> None:
                self.showtraceback()

            showindentationerror = showsyntaxerror

        # IPython recommends %pip to whoever runs !pip, but neither does anything here.
        warnings.filterwarnings("ignore", "You executed the system command")
        config = Config()
        config.HistoryManager.enabled = False
        config.InteractiveShell.ast_node_interactivity = "none"  # Nobody sees a cell's last value.
        config.InteractiveShell.colors = "nocolor"
        shell: Any = UnattendedShell.instance(
            config=config, user_module=self._module, compiler_class=CellCompiler
        )
        shell.ast_transformers.append(self)
        for name in _IDLE_MAGICS:
            shell.register_magic_function(_nothing, magic_name=name)

        def load_extension(name: str) -> None:
            try:
                shell.extension_manager.load_extension(name.strip())
            except ModuleNotFoundError:
                print(f"The extension {name} is not available, and was skipped.")

        for name in ("load_ext", "reload_ext"):
            shell.register_magic_function(load_extension, magic_name=name)
        return shell

    def _name_code(self, code: str) -> str:
        """Name a cell, or the part of it that a magic runs. IPython drops the blank lines at the top."""
        assert self._cell is not None
        above, _, _ = self._cells[self._cell].partition(code.strip())
        name = f"<cell {self._cell}>"
        if name in self._origins:
            name = f"<cell {self._cell}, part {len(self._origins)}>"
        self._origins[name] = (self._cell, above.count("\n"))
        return name

    def _run_cells(self, shell: Any) -> None:
        self._check_syntax(shell)
        for number, source in self._cells.items():
            self._cell = number
            self._write_status(cell=number)
            vars(self._module).update(self._plan["parameters"])
            importlib.invalidate_caches()  # The cell before may have written a module.
            result = shell.run_cell(source)
            sys.stdout.flush()
            if result.error_before_exec:
                self._fail(result.error_before_exec, is_syntax_error=True)
            if self._errors:
                raise self._errors[0]
            result.raise_error()

    def _check_syntax(self, shell: Any) -> None:
        """Find a slip in a late cell before the earlier cells have taken their time."""
        for number, source in self._cells.items():
            if "\n" not in source.strip():  # What a single line means can depend on the cells before it.
                continue
            self._cell = number
            try:
                ast.parse(shell.transform_cell(source))
            except SyntaxError as error:
                error.filename = self._name_code(source)
                self._fail(error, is_syntax_error=True)

    # Telling the judge.

    def _write_status(self, **status: object) -> None:
        if os.getpid() == self._process_id:
            with open(self._plan["status_file"], "w") as file:
                json.dump(status, file)

    def _own_place(self, frame: FrameSummary) -> dict[str, Any] | None:
        """Return the place of a frame in the submission's own code, or None if it is in other code."""
        name = frame.filename
        line = frame.lineno or 1
        if name == _TIMED_CELL and frame.name == "<module>" and self._cell:
            above, magic, _ = self._cells[self._cell].partition("%%time")
            return {"cell": self._cell, "line": above.count("\n") + 1 + line} if magic else None
        if name in self._origins:
            cell, lines_above = self._origins[name]
            return {"cell": cell, "line": lines_above + line}
        if name.startswith(self._folder + os.sep):
            return {"cell": self._cell, "file": os.path.relpath(name, self._folder), "line": line}
        return None

    def _fail(self, error: BaseException, **status: object) -> None:
        """Print the submission's own frames and the innermost one, record the failure, and exit."""
        import traceback

        # IPython wraps `open` and every magic, and those frames tell a student nothing.
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if "/IPython/" not in frame.filename
        ]
        if isinstance(error, SyntaxError) and error.filename:
            frames.append(traceback.FrameSummary(error.filename, error.lineno, "", line=error.text))
        place: dict[str, Any] = {"cell": self._cell}
        own_line = ""
        printed = ["Traceback (most recent call last):"]
        for frame in frames:
            own_place = self._own_place(frame)
            name, line, text = frame.filename, frame.lineno, frame.line or ""
            if own_place and "file" not in own_place:
                name, line = f"cell {own_place['cell']}", own_place["line"]
                text = "".join(self._cells[own_place["cell"]].splitlines()[own_place["line"] - 1 :][:1])
            if own_place:
                place, own_line = own_place, text.strip()
            if own_place or name == _DRIVER or frame is frames[-1]:
                printed += [f'  File "{name}", line {line}', f"    {text.strip()}"]

        detail = error.msg if isinstance(error, SyntaxError) else str(error)
        summary = f"{type(error).__name__}: {detail}".rstrip(": ")[:_MAX_ERROR_CHARACTERS]
        self._write_status(
            exceptions=[kind.__name__ for kind in type(error).__mro__],
            error=f"{own_line[:_MAX_ERROR_CHARACTERS]}\n{summary}".strip(),
            **place,
            **status,
        )
        sys.stdout.flush()
        print(*printed, summary, sep="\n", file=sys.stderr)
        sys.exit(1)


if __name__ == "__main__":
    _own_module = sys.modules["__main__"]  # This keeps our globals alive once the submission is `__main__`.
    with open(sys.argv[1]) as _plan_file:
        _session = _Session(json.load(_plan_file))
    _session.run()
