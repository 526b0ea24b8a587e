import pytest

from nasnoise_bench.space import get_space
from nasnoise_bench.store import create_table, locations
from nasnoise_bench.store.rows import from_arrow
from nasnoise_bench.store.synthetic import write_synthetic_table


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """4 architectures on the 30 standard replicates, in one shard. Do not change it."""
    folder = tmp_path_factory.mktemp("source")
    return write_synthetic_table(folder, get_space("core").sample_many(4))


@pytest.fixture(scope="session")
def rows(source):
    return from_arrow(source.read())


@pytest.fixture
def empty(tmp_path, source):
    return create_table(tmp_path / "tâble one", source.info)


@pytest.fixture
def table(empty, rows):
    """The same rows in three shards."""
    for start in range(3):
        empty.append(rows[start::3])
    empty.add_sample("uniform", {row.arch for row in rows})
    return empty


@pytest.fixture
def shipped(tmp_path, monkeypatch, source, rows):
    """The name of a shipped table that holds the first 60 rows."""
    monkeypatch.setattr(locations, "shipped_folder", lambda: tmp_path / "shipped")
    monkeypatch.setenv("NASNOISE_HOME", str(tmp_path / "home"))
    create_table(tmp_path / "shipped" / "toy", source.info).append(rows[:60])
    return "toy"
