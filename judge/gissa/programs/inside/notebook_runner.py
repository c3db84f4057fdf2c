"""Runs a notebook's cells in the module that this text becomes. The judge appends the call, with the cells.

Each cell is compiled by itself, under the name "cell N", so that an error names the cell. The notebook
shares this module's global names, so we define only one, and remove it before the cells run.
"""


def _run_notebook(cells: "list[tuple[int, str]]") -> None:
    import builtins
    import sys
    from builtins import eval, exec, len, print  # The notebook may give these names other meanings.
    from types import ModuleType, TracebackType

    allow_top_level_await = 0x2000  # This is ast.PyCF_ALLOW_TOP_LEVEL_AWAIT.
    is_coroutine = 0x80  # This is inspect.CO_COROUTINE.
    namespace = globals()
    del namespace["_run_notebook"]
    sources = {f"cell {number}": source for number, source in cells}

    def show_error(kind: "type[BaseException]", error: BaseException, trace: "TracebackType | None") -> None:
        import linecache
        import traceback

        for name, source in sources.items():
            linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        while trace and trace.tb_frame.f_code.co_filename not in sources:
            trace = trace.tb_next
        traceback.print_exception(kind, error, trace)

    def display(*objects: object, **options: object) -> None:
        print(*objects, sep="\n", file=sys.stderr)  # A validator may be reading stdout.

    def stand_in_for_ipython() -> None:
        """Notebooks import IPython to show things. Nobody is watching, so a stub that does nothing serves."""

        def nothing(*arguments: object, **options: object) -> None:
            pass

        def any_name(name: str) -> object:
            if name.startswith("_"):
                raise AttributeError(name)
            return nothing

        package = ModuleType("IPython")
        module = ModuleType("IPython.display")
        vars(module).update(display=display, __getattr__=any_name)
        vars(package).update(display=module, get_ipython=nothing, version_info=(9, 0, 0, ""))
        sys.modules.update({"IPython": package, "IPython.display": module})

    if namespace["__name__"] == "__main__":
        sys.excepthook = show_error
    codes = [compile(source, name, "exec", allow_top_level_await) for name, source in sources.items()]
    if "check-only" in sys._xoptions:
        return
    vars(builtins).setdefault("display", display)
    if any("IPython" in source for source in sources.values()):
        from importlib.util import find_spec

        if "IPython" not in sys.modules and not find_spec("IPython"):
            stand_in_for_ipython()
    loop = None
    for code in codes:
        if code.co_flags & is_coroutine:
            import asyncio

            loop = loop or asyncio.new_event_loop()
            asyncio.set_event_loop(loop)
            loop.run_until_complete(eval(code, namespace))
        else:
            exec(code, namespace)
