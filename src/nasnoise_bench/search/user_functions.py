"""A user's searcher: loading it from a file, and saying where it failed."""

import inspect
import sys
import traceback
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import nasnoise_bench
from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.search.cut_off import run_to_answer
from nasnoise_bench.search.file_state import FileState, Reset
from nasnoise_bench.search.fresh_state import FreshRuns
from nasnoise_bench.search.kept_floats import is_library_file
from nasnoise_bench.search.searcher import Searcher, SearchFunction, of_function

_OUR_FOLDER = Path(nasnoise_bench.__file__).parent


def user_searcher(
    function: SearchFunction, name: str | None = None, reset: Reset | None = None
) -> Searcher:
    named = getattr(function, "func", function)  # A partial has no name of its own.
    name = name or getattr(named, "__name__", type(named).__name__)
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        raise InputError(f"Calling {name} does not run it. Write it without `yield` and `async`.")
    try:
        inspect.signature(function).bind_partial("evaluator", "seed")
    except TypeError:
        raise InputError(
            f"{name} is not a searcher. Define it as `def {name}(evaluator, seed):`."
        ) from None
    except ValueError:
        pass  # Compiled functions may have no signature.
    run = partial(run_to_answer, FreshRuns(function, name, reset))
    searcher = of_function(run, name, single_trainings=True, reads_budget=True)
    return replace(searcher, function=function, built_in=False, repeatable=False)


def locate_function(text: str) -> tuple[Path, str]:
    """The absolute file and the function's name, from FILE.py:FUNCTION."""
    file, _, name = text.rpartition(":")
    if not (file.endswith(".py") and name):
        raise InputError(f"{text} names no function. Give it as FILE.py:FUNCTION.")
    if not (path := user_path(file).absolute()).is_file():
        raise InputError(f"There is no file {file}. Give a searcher as FILE.py:FUNCTION.")
    return path, name


def load_searcher(text: str) -> Searcher:
    """Load FILE.py:FUNCTION in this process. The file runs as a module, not as `__main__`."""
    file, name = locate_function(text)
    # The file may import modules beside it. They come last, so that they hide no installed package.
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    module, loaded_before = ModuleType(_module_name(file)), set(sys.modules)
    module.__file__, sys.modules[module.__name__] = str(file), module
    try:
        exec(compile(file.read_bytes(), file, "exec"), names := vars(module))
    except (Exception, SystemExit) as error:  # A script may parse arguments when it loads.
        raise InputError(f"{file} cannot be loaded: {describe(error)}. Mend that.") from error
    if not callable(names.get(name)):
        own = [
            key
            for key, value in names.items()
            if inspect.isfunction(value) and value.__module__ == module.__name__
        ]
        raise InputError(f"{file} has no function {name}. It has: {', '.join(own) or 'none'}.")
    return user_searcher(names[name], name, FileState(module, loaded_before).reset)


def _module_name(file: Path) -> str:
    """The name by which pickle finds the file's classes. It must hide no other module."""
    is_free = file.stem.isidentifier() and file.stem not in sys.modules
    found = find_spec(file.stem) if is_free else None
    return file.stem if found and found.origin == str(file) else "_searcher_file"


def describe(error: BaseException) -> str:
    """The error, and the last line of the user's own code that led to it."""
    text = str(error).rstrip(".")
    text = text if isinstance(error, InputError) else f"{type(error).__name__}: {text}".strip(": ")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not (Path(frame.filename).is_relative_to(_OUR_FOLDER) or "<frozen" in frame.filename)
    ]
    frames = [frame for frame in frames if not is_library_file(frame.filename)] or frames
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    return f"{text} ({own[-1].filename}, line {own[-1].lineno})" if own else text
