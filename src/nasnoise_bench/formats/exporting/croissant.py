"""Croissant 1.0 metadata, beside the Parquet file that it describes."""

import glob
import hashlib
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from nasnoise_bench.formats.exporting.flat import flat_frame
from nasnoise_bench.formats.results import Results
from nasnoise_bench.formats.results.fields import is_numeric
from nasnoise_bench.writing import has_keys, staged_folder

_TERMS = (
    "citeAs column containedIn equivalentProperty extract field fileObject fileProperty fileSet "
    "format includes isLiveDataset jsonPath key md5 parentField path recordSet references regex "
    "repeated replace samplingRate separator source subField transform"
)
_EXPORTED = "Exported by NASNoise-Bench."
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_MEANINGS = {
    "config": "The architecture or configuration.",
    "partition": "The cross-validation that the split is a fold of.",
    "split": "The data split.",
    "seed": "The training seed.",
    "init_seed": "The seed of the initial weights.",
    "order_seed": "The seed of the order of the data.",
    "augment_seed": "The seed of the augmentation.",
    "samples": "The table's samples that hold the configuration, separated by spaces.",
    "score": "The score; higher is better. Missing for a failed run.",
    "score_to_minimize": "The score; lower is better. Missing for a failed run.",
    "dice": "Dice on the validation cases.",
    "test_dice": "Dice on the test group of the split.",
    "train_loss": "The loss of the last epoch.",
    "seconds": "Training time.",
    "parameters": "The network's number of parameters.",
    "flops": "The network's floating-point operations.",
    "status": "ok, collapsed or diverged.",
}


def write_croissant(results: Results, path: Path) -> list[Path]:
    """Writes into the folder `path`, or writes the .json file `path` with the data beside it."""
    if path.suffix.lower() in (".json", ".jsonld"):
        data = data_beside(path)
        is_own = has_keys("conformsTo", "recordSet")
        parts = [glob.escape(data.name)] if _were_exported(path, data) else []
        with staged_folder(path.parent, path.name, parts, is_own, named=path) as staged:
            _write(results, staged / path.name, staged / data.name)
        return [path, data]
    with staged_folder(path, "croissant.json") as staged:
        _write(results, staged / "croissant.json", staged / "data.parquet")
    return sorted(path.iterdir())


def data_beside(metadata: Path) -> Path:
    return metadata.parent / f"{metadata.stem}-data.parquet"


def _were_exported(metadata: Path, data: Path) -> bool:
    """Whether both files are still as an earlier export wrote them."""
    if not (metadata.is_file() and data.is_file()):
        return False
    text = metadata.read_bytes()
    return _EXPORTED.encode() in text and _sha256(data).encode() in text


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _write(results: Results, metadata: Path, data: Path) -> None:
    frame = flat_frame(results)
    frame = frame.astype({name: str for name in frame if not is_numeric(frame[name])})
    data.write_bytes(frame.to_parquet(index=False, compression="zstd"))
    credit = {"license": results.credit.get("licence"), "citeAs": results.credit.get("citation")}
    document = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": results.name,
        "description": (
            f"{len(frame):,} runs of {frame['config'].nunique():,} configurations, one row a run. "
            + _EXPORTED
        ),
        **{name: text for name, text in credit.items() if text},
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": "data",
                "name": "data",
                "contentUrl": data.name,
                "contentSize": f"{data.stat().st_size} B",
                "encodingFormat": "application/x-parquet",
                "sha256": _sha256(data),
            }
        ],
        "recordSet": [
            {"@type": "cr:RecordSet", "@id": "runs", "name": "runs", "field": _fields(frame)}
        ],
    }
    metadata.write_text(json.dumps(document, indent=1) + "\n", "utf-8")


def _fields(frame: pd.DataFrame) -> list[dict[str, Any]]:
    types = {"f": "sc:Float", "i": "sc:Integer", "u": "sc:Integer"}
    fields = []
    for position, name in enumerate(frame):
        key = name if re.fullmatch(r"[A-Za-z0-9_.-]{1,200}", name) else f"column{position}"
        fields.append(
            {
                "@type": "cr:Field",
                "@id": f"runs/{key}",
                "name": key,
                "description": _MEANINGS.get(name, "A variable of the configuration."),
                "dataType": types.get(frame[name].dtype.kind, "sc:Text"),
                "source": {"fileObject": {"@id": "data"}, "extract": {"column": name}},
            }
        )
    return fields
