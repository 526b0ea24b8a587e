"""A table's surrogate.npz."""

import io
import zipfile
import zlib
from pathlib import Path

import numpy as np

from nasnoise_bench.errors import InputError
from nasnoise_bench.space.genotype import CELLS, DEEPEST_LEVEL
from nasnoise_bench.store import Table
from nasnoise_bench.surrogate.model import Surrogate
from nasnoise_bench.surrogate.reach import Reach
from nasnoise_bench.wording import shell_word
from nasnoise_bench.writing import store_bytes

FORMAT_VERSION = 1
FILE = "surrogate.npz"
MAX_BYTES = 2**28


def surrogate_file(table: Table) -> Path | None:
    """A user's own fit of a shipped table is used only together with the user's own rows."""
    folders = (table.write_folder, table.folder) if table.user_rows else (table.folder,)
    return next((folder / FILE for folder in folders if (folder / FILE).is_file()), None)


def fit_command(table: Table) -> str:
    source = table.name if table.shipped else str(table.folder)
    return f"nasnoise surrogate fit {shell_word(source)}"


def save_surrogate(surrogate: Surrogate, table: Table) -> Path:
    """An earlier surrogate is replaced in one step, so that no reader sees half a file."""
    labels: dict[str, object] = {
        "format": FORMAT_VERSION,
        "fingerprint": table.info.fingerprint,
        "rows_hash": surrogate.rows_hash,
        "architectures": surrogate.architectures,
        "trainings": surrogate.trainings,
        "reach": surrogate.reach.ranges,
    }
    content = io.BytesIO()
    np.savez_compressed(content, **labels, **surrogate.arrays)  # type: ignore[arg-type]
    folder = table.writable().folder
    store_bytes(folder / FILE, content.getvalue())
    return folder / FILE


def load_surrogate(table: Table) -> Surrogate | None:
    if (path := surrogate_file(table)) is None:
        return None
    remedy = f"Fit it again: {fit_command(table)}"
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to over {MAX_BYTES:,} bytes")
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        newer = int(arrays.pop("format")) > FORMAT_VERSION
        if not newer:
            fingerprint, rows_hash = str(arrays.pop("fingerprint")), str(arrays.pop("rows_hash"))
            counts = int(arrays.pop("architectures")), int(arrays.pop("trainings"))
            ranges = tuple((int(low), int(high)) for low, high in arrays.pop("reach", ()))
            space = table.info.configurations
            reach = Reach(space, ranges) if ranges else _likely_reach(table, counts[0])
            surrogate = Surrogate(arrays, rows_hash, *counts, reach)
            surrogate.native  # noqa: B018 (building it checks the arrays)
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise InputError(f"{path} is damaged ({cause[:120]}). {remedy}") from None
    if newer:
        raise InputError(f"{path} is in a newer format. Upgrade NASNoise-Bench. Or: {remedy}")
    if fingerprint != table.info.fingerprint:
        raise InputError(f"{path} was fitted on another dataset, profile or recipe. {remedy}")
    return surrogate


def _likely_reach(table: Table, learnt: int) -> Reach:
    """Guess the reach of an early file, which says only how many networks it learnt from."""
    samples = table.samples()
    networks = set(table.read(["arch"])["arch"].unique().to_pylist()) - table.baselines()
    if not networks:  # Without rows there is no reason to refuse any network.
        return Reach(table.info.configurations, ((0, CELLS), *[(0, DEEPEST_LEVEL)] * 2))
    # A fit often leaves out the networks that were chosen for their scores, and the draw of small
    # networks is younger than these files.
    drawn = networks.difference(*(samples.get(name, ()) for name in ("search", "top", "small")))
    return Reach.of(table.info.configurations, list(drawn if len(drawn) >= learnt else networks))


_DAMAGE = (
    EOFError,
    KeyError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)
