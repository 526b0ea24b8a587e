import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import nasnoise_bench as nb

TABLE = "hippocampus-core"
UNRULY = """
import os, pickle
from dataclasses import dataclass

print("loaded")

@dataclass
class Memory:
    seed: int

def search(evaluator, seed):
    os.write(1, b"chatter")
    os.chdir(os.path.dirname(__file__))
    open(f"process-{os.getpid()}", "w").close()
    evaluator(evaluator.sample(pickle.loads(pickle.dumps(Memory(seed))).seed))
"""


def write(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    return file


MEMO = """
import random
from sys import modules
KNOWN, ASKED, RNG, READY = {"given": 1, "memo": {}}, [], random.Random(0), False

def search(evaluator, seed, memo={}, *, seen=set()):
    global READY
    assert KNOWN == {"given": 1, "memo": {}} and not (ASKED or READY or memo or seen)
    assert ("late" in modules) == (RNG.getstate() != random.Random(0).getstate())
    READY, modules["late"] = True, random
    training = evaluator.train(evaluator.sample(RNG.randrange(1000)))
    memo[seed] = KNOWN["given"] = KNOWN["memo"][seed] = training
    ASKED.append(seed)
    seen.add(seed)
"""


def test_no_run_inherits_a_memo_or_repeats_a_global_generator_s_draws(tmp_path):
    file = write(tmp_path / "mine.py", MEMO)
    runs = nb.replay(TABLE, f"{file}:search", budget=5, runs=3, workers=1)
    assert len({run.trajectory.archs[0] for run in runs}) == 3


HIDING_PLACES = {
    "a module beside the file": ("import helper", "helper.KNOWN"),
    "a name from that module": ("from helper import KNOWN", "KNOWN"),
    "a module that a run imports": ("", "__import__('helper').KNOWN"),
    "a module that such a module imports": ("", "__import__('late').KNOWN"),
    "a package": ("from tools.inner import KNOWN", "KNOWN"),
    "an object": ("from helper import Memo\nMEMO = Memo()", "MEMO.known"),
    "an object's later attribute": ("import helper\nM = helper.Memo()", "M.lazily()"),
    "a bound method": ("import helper\nlazily = helper.Memo().lazily", "lazily()"),
    "a class": ("class Memo:\n    known = {}", "Memo.known"),
    "a namespace": ("import types\nSTATE = types.SimpleNamespace(known={})", "STATE.known"),
    "a closure": ("memo = (lambda known: lambda: known)({})", "memo()"),
    "a function's attribute": ("def memo(): pass\nmemo.known = {}", "memo.known"),
    "a tuple": ("STATE = ({}, 1)", "STATE[0]"),
    "a cache": ("import functools\nmemo = functools.cache(lambda: {})", "memo()"),
    "an array": ("import numpy\nKNOWN = numpy.zeros(1)", "KNOWN"),
    "a new global": ("", "globals().setdefault('NEW', {})"),
    "a subclass of dict": ("class Memo(dict): pass\nKNOWN = Memo()", "KNOWN"),
    "a slot": ("class M: __slots__ = 'known'\nm = M()\nm.known = {}", "m.known"),
    "a default of __call__": ("class M:\n    def __call__(self, k={}): return k", "M()()"),
    "a static method": ("class M:\n    f = staticmethod(lambda known={}: known)", "M.f()"),
    "a package without __init__.py": ("import plain.inner", "plain.inner.KNOWN"),
}
HELPER = """
import enum
KNOWN = {}

class Kind(enum.Enum):
    PLAIN = None

class Memo:
    def __init__(self):
        self.known = {}

    def lazily(self):
        return vars(self).setdefault("later", {})
"""
REMEMBERS = """
{}
def search(evaluator, seed):
    known = {}
    assert not (len(known) and known[0])
    known[0] = evaluator.train(evaluator.sample(seed + evaluator.spent)).score
"""


def test_a_memo_is_emptied_wherever_the_file_keeps_it(tmp_path):
    """One file has every place, since starting a worker for each would be slow."""
    write(tmp_path / "tools" / "inner.py", "KNOWN = {}")
    write(tmp_path / "tools" / "__init__.py", "")
    write(tmp_path / "plain" / "inner.py", "KNOWN = {}")
    write(tmp_path / "late.py", "from later import KNOWN")
    write(tmp_path / "later.py", "KNOWN = {}")
    calls = []
    for number, parts in enumerate(HIDING_PLACES.values()):
        write(tmp_path / f"helper{number}.py", HELPER)
        source = REMEMBERS.format(*parts).replace("helper", f"helper{number}")
        write(tmp_path / f"place{number}.py", source)
        calls.append(f"import place{number}\nSEARCHES.append(place{number}.search)")
    search = "def f(*given):\n    for search in SEARCHES:\n        search(*given)"
    file = write(tmp_path / "mine.py", "\n".join(["SEARCHES = []", *calls, search]))
    runs = nb.replay(TABLE, f"{file}:f", budget=50, runs=4, workers=1)
    assert [run.trainings for run in runs] == [len(HIDING_PLACES)] * 4


REBINDS = """
class Operator: pass

def counter():
    calls = 0
    def count():
        nonlocal calls
        calls += 1
        return calls
    return count

best_score, best, count = -1.0, None, counter()

def f(evaluator, seed):
    global best_score, best
    import operators
    assert (best_score, best, count()) == (-1, None, 1)
    assert Operator.__subclasses__() == [operators.Mutate]
    _, best, _, best_score, *_ = evaluator.train(evaluator.sample(seed))
"""


def test_names_that_a_run_binds_are_put_back_together(tmp_path):
    write(tmp_path / "operators.py", "from mine import Operator\nclass Mutate(Operator): pass")
    runs = nb.replay(TABLE, f"{write(tmp_path / 'mine.py', REBINDS)}:f", runs=3, workers=1)
    assert [run.trainings for run in runs] == [1, 1, 1]


@pytest.mark.filterwarnings("error")
def test_a_searcher_that_ignores_its_seed_gets_one_warning():
    def search(evaluator, seed, fixed=None):
        for draw in range(6):
            evaluator.train(evaluator.sample((fixed or seed) + draw))

    nb.replay(TABLE, search, runs=4)
    with pytest.warns(UserWarning, match="search began with the same 5") as caught:
        nb.replay(TABLE, search, runs=4, options={"fixed": 1})
    assert len(caught) == 1


def test_an_installed_package_in_the_file_s_folder_keeps_its_state(tmp_path, monkeypatch):
    write(tmp_path / "venv" / "library.py", "LOADED = []")
    monkeypatch.syspath_prepend(tmp_path / "venv")
    source = (
        "import library\ndef f(evaluator, seed):\n    library.LOADED.append(seed)\n"
        "    for _ in library.LOADED:\n        evaluator.train('dV-uV')"
    )
    runs = nb.replay(TABLE, f"{write(tmp_path / 'mine.py', source)}:f", runs=3, workers=1)
    assert [run.trainings for run in runs] == [1, 2, 3]


def test_each_file_gets_its_own_modules_and_not_the_caller_s(tmp_path, monkeypatch):
    source = "def f(evaluator, seed):\n    import settings\n    return settings.ARCH\n"
    archs = {"a": "dV-uV", "b": "dR-uR"}
    for name, arch in archs.items():
        write(tmp_path / name / "settings.py", f"ARCH = {arch!r}")
        write(tmp_path / name / "mine.py", source)
    monkeypatch.chdir(tmp_path / "a")
    monkeypatch.syspath_prepend(tmp_path / "a")
    for name, arch in archs.items():
        [run] = nb.replay(TABLE, f"../{name}/mine.py:f", budget=5, runs=1)
        assert run.arch == arch
    assert "settings" not in sys.modules


def test_a_file_may_print_pickle_and_change_directory(tmp_path, monkeypatch, capfd):
    file = write(tmp_path / "code" / "random.py", UNRULY)  # It hides no module of that name.
    monkeypatch.chdir(tmp_path)
    steps = []
    options = {"budget": 15, "runs": 7, "workers": 2}
    runs = nb.replay(TABLE, f"{file}:search", progress=lambda *step: steps.append(step), **options)

    def search(evaluator, seed):
        evaluator(evaluator.sample(seed))

    assert runs == nb.replay(TABLE, search, **options)
    assert Path.cwd() == tmp_path and steps[-1] == (105, 105)
    printed = capfd.readouterr()
    assert not printed.out and printed.err.count("chatter") == 7
    assert not (file.parent / f"process-{os.getpid()}").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [("os._exit(3)", "mine.py crashed"), ("1 / 0", "run 0 .*ZeroDivisionError.*mine.py, line 3")],
)
@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_failure_in_a_worker_gets_a_message(tmp_path, body, message):
    file = write(tmp_path / "mine.py", f"import os\ndef f(evaluator, seed):\n    {body}\n")
    with pytest.raises(nb.InputError, match=message):
        nb.replay(TABLE, f"{file}:f", runs=30, workers=1)


def test_workers_end_when_their_parent_is_killed(tmp_path):
    source = "import time\ndef f(evaluator, seed):\n    print('begun')\n    time.sleep(100)\n"
    file = write(tmp_path / "mine.py", source)
    script = f"import nasnoise_bench as nb; nb.replay({TABLE!r}, {f'{file}:f'!r}, runs=1)"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline() == b"begun\n"
        parent.kill()
        killed = time.monotonic()
        parent.stderr.read()  # The worker holds this pipe open for as long as it lives.
        assert time.monotonic() - killed < 50


def test_a_seed_repeats_a_searcher_that_depends_on_the_hashes_of_strings(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    (tmp_path / "m.py").write_text("def f(evaluator, _): return evaluator.sample(abs(hash('a')))")
    first, second = (nb.replay(TABLE, f"{tmp_path / 'm.py'}:f", runs=1) for _ in range(2))
    assert first == second
