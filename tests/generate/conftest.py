from importlib import import_module
from importlib.resources import files
from pathlib import Path

import pytest

from nasnoise_bench.cli.app import main
from nasnoise_bench.data.phantom import write_phantom
from nasnoise_bench.store import open_table

TINY = {
    "epochs = 40": "epochs = 3",
    "averaged_epochs = 5": "averaged_epochs = 1",
    "[10, 20, 40]": "[1, 3]",
    "[64, 64]": "[16, 16]",
}


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    return write_phantom(tmp_path_factory.mktemp("scans") / "phäntom scans", cases=8)


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    text = (files("nasnoise_bench.training") / "profiles" / "small.toml").read_text()
    for old, new in TINY.items():
        text = text.replace(old, new)
    path = tmp_path_factory.mktemp("profile") / "tiny.toml"
    path.write_text(text)
    return path


@pytest.fixture(scope="session")
def command(scans, profile):
    """The arguments that train 6 architectures on 2 folds."""

    def arguments(folder, workers=1):
        table = ["--data", scans, "--profile", profile, "--cases", 6, "--test-cases", 1]
        work = ["--sample", 6, "--folds", "0-1", "--workers", workers, "--json"]
        return [str(word) for word in ("generate", folder, *table, *work)]

    return arguments


@pytest.fixture(scope="session")
def finished(tmp_path_factory, command):
    """The table of an undisturbed run. Do not change it."""
    folder = tmp_path_factory.mktemp("finished")
    with pytest.raises(SystemExit, match="0"):
        main(command(folder))
    return open_table(folder)


@pytest.fixture(scope="session")
def results():
    """All of a table's rows but their timings."""
    return lambda folder: open_table(folder).read().drop_columns("seconds").to_pylist()


@pytest.fixture
def faults(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    return import_module("faults")
