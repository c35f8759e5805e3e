"""Runs in the user's interpreter, and finds the workloads of a file."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from types import ModuleType, TracebackType

PREFIX = "bench_"
# The modules that only this file has imported. They follow it in the interpreter's table.
HELPERS = dict(list(sys.modules.items())[list(sys.modules).index(__name__) + 1:])
# Those that the interpreter imported as it started. They belong to its environment, and not to a subject.
STARTERS = frozenset(sys.modules) - frozenset(HELPERS)


class RevisionFinder:
    """Imports a revision's copy of what would come from the work tree, as by PYTHONPATH or an editable install."""

    def __init__(self, work_tree: str, copy: str) -> None:
        self.work_tree = os.path.join(work_tree, "")
        self.copy = os.path.join(copy, "")

    def old(self, path: str) -> str:
        whole = os.path.join(os.path.realpath(path), "")
        if not whole.startswith(self.work_tree) or whole.startswith(self.copy) or "-packages/" in whole:
            return path
        old = os.path.normpath(self.copy + whole[len(self.work_tree):])
        return old if os.path.exists(old) else path

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        for finder in [one for one in sys.meta_path if one is not self and hasattr(one, "find_spec")]:
            on_path = getattr(finder, "__name__", "") == "PathFinder"
            spec = finder.find_spec(name, [self.old(one) for one in path or sys.path] if on_path else path, target)
            if spec is None:
                continue
            if spec.has_location and spec.origin is not None and self.old(spec.origin) != spec.origin:
                return importlib.util.spec_from_file_location(name, self.old(spec.origin))
            return spec
        return None


def forget_namesakes(folder: str) -> None:
    """Lets a module in the folder, such as a token.py, be imported in the place of a helper with its name."""
    for name, module in HELPERS.items():
        stem = os.path.join(folder, name.partition(".")[0])
        is_hidden = os.path.isfile(stem + ".py") or os.path.isfile(os.path.join(stem, "__init__.py"))
        if is_hidden and sys.modules.get(name) is module:
            del sys.modules[name]


def refusal_of(function: Callable[..., object]) -> str:
    """Why a call of it would not do its work; empty if it would."""
    makes_generator = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
    if makes_generator or inspect.iscoroutinefunction(function):
        return "a call only makes a generator or a coroutine; write a plain function that runs it"
    return ""


def load(path: str) -> list[tuple[bytes, bytes, Callable[..., object]]]:
    """Imports the file as `python FILE` would run it, but under its own name."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, os.path.dirname(path))
    forget_namesakes(sys.path[0])
    if trees := os.environ.pop("RIB_PYTHON_TREES", ""):
        sys.meta_path.insert(0, RevisionFinder(*trees.split("\n")))
    sys.argv = [path]
    name = os.path.splitext(os.path.basename(path))[0]
    while name in sys.modules:
        name += "_"
    spec = importlib.util.spec_from_loader(name, None, origin=path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = path
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(module))
    return [
        (key.encode(), refusal_of(value).encode(), value)
        for key, value in vars(module).items()
        if key.startswith(PREFIX) and callable(value) and not inspect.isclass(value)
    ]


def describe(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> bytes:
    """The exception first and then the innermost calls, since a long reason loses its end."""
    frames = [frame for frame in traceback.extract_tb(trace) if not frame.filename.startswith("<")]
    lines = [f"{frame.filename}:{frame.lineno} in {frame.name}: {frame.line}" for frame in reversed(frames)]
    words = " ".join("".join(traceback.format_exception_only(kind, error)).split())
    return "; at ".join([words, *lines[:8]]).encode(errors="backslashreplace")


def imported_files() -> bytes:
    """The interpreter and the files of its modules, with a NUL after each. Asking a module itself could import more."""
    files = {os.path.realpath(sys.executable)}
    for name, module in list(sys.modules.items()):
        path = object.__getattribute__(module, "__dict__").get("__file__") if inspect.ismodule(module) else None
        if isinstance(path, str) and os.path.isfile(path) and not (name in STARTERS and "-packages/" in path):
            files.add(os.path.realpath(path))
    return b"".join(os.fsencode(path) + b"\0" for path in sorted(files))
