"""Opening a table or imported results as a benchmark."""

from pathlib import Path

from nasnoise_bench.arguments import whole_number
from nasnoise_bench.benchmark.base import Benchmark
from nasnoise_bench.benchmark.tables.benchmark import TableBenchmark
from nasnoise_bench.benchmark.tables.live import LiveOptions
from nasnoise_bench.errors import InputError
from nasnoise_bench.paths import user_path
from nasnoise_bench.store import is_table, open_table
from nasnoise_bench.wording import shell_word


def load(
    source: str | Path,
    *,
    data: str | Path | None = None,
    user_rows: bool = False,
    workers: int | None = None,
    engine: str = "auto",
    device: str = "cpu",
    other_copy: bool = False,
    as_before: bool = False,
) -> Benchmark:
    """Open a benchmark.

    Args:
        source: A shipped table's name, a table's folder, or a folder of imported results.
        data: The folder of scans, for the fallback `train` and for `batches`. It is remembered.
        user_rows: Whether your own trainings join the rows of a shipped table.
        workers: Processes for live training. By default one a core.
        engine: What trains: `auto`, `native` or `torch`.
        device: Where PyTorch trains, such as `cuda`.
        other_copy: Whether to accept scans with the table's masks and other images.
        as_before: Whether to accept an earlier version's table or imported results, although
            they fail today's checks.

    Examples:
        >>> import nasnoise_bench as nb
        >>> bench = nb.load("hippocampus-core")
        >>> len(bench.space.architectures), bench.default_setup
        (2275, 'cv')
    """
    if not is_table(source):
        from nasnoise_bench.benchmark.imported import ImportedBenchmark  # It loads pandas.
        from nasnoise_bench.formats import is_imported

        if is_imported(source):
            return ImportedBenchmark(source, as_before)
        if user_path(source).is_file():
            raise InputError(
                f"{source} is a file, not a table. If it holds results, make a folder of them "
                f"first: nasnoise import {shell_word(source)} -o DIR"
            )
    table = open_table(source, user_rows=user_rows)
    data = user_path(data).absolute() if data else None  # The working directory may change.
    workers = None if workers is None else whole_number(workers, "workers")
    options = LiveOptions(data, workers, engine, device, other_copy, as_before)
    return TableBenchmark(table, options)
