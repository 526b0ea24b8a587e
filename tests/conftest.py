import json
import os
import signal
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from nasnoise_bench import errors
from nasnoise_bench.cli.app import main

# A shell's background job ignores Ctrl-C, so the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """The longest file starts first, so that it does not run alone at the end."""
    items.sort(key=lambda item: item.path.name != "test_result_tables.py")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test touches the user's own store or cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NASNOISE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("NASNOISE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def torch_only_if_marked(request):
    """CI has PyTorch, and must still notice a test that would fail where it is missing."""
    with pytest.MonkeyPatch.context() as patch:
        if request.node.get_closest_marker("torch"):
            pytest.importorskip("torch")
        else:
            patch.setattr(
                errors, "find_spec", lambda name: None if name == "torch" else find_spec(name)
            )
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds scans/ and results/."""
    if not os.environ.get("NASNOISE_TEST_DATA"):
        pytest.skip("NASNOISE_TEST_DATA is not set")
    return Path(os.environ["NASNOISE_TEST_DATA"])


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def nasnoise(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
