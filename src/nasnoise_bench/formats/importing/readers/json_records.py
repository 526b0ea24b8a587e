"""JSON and JSON lines."""

import json
from typing import Any

from nasnoise_bench.errors import InputError
from nasnoise_bench.formats.importing.choices import Choices, Remarks
from nasnoise_bench.formats.importing.limits import MAX_JSON_BYTES, MAX_NESTING, check_bytes
from nasnoise_bench.formats.importing.readers import nnunet
from nasnoise_bench.formats.importing.readers.decoding import read_text
from nasnoise_bench.formats.importing.readers.records import Record, frame_of_records
from nasnoise_bench.formats.importing.readers.sheet import Sheet
from nasnoise_bench.formats.importing.vocabulary import UNNAMED, Kind, is_case_name, kind_of
from nasnoise_bench.wording import listed

_SHAPES = "Write a list of records, one a run, or an object from configuration to scores."


def read(data: bytes, choices: Choices, remarks: Remarks) -> Sheet:
    check_bytes(len(data), MAX_JSON_BYTES)
    try:
        documents = _documents(read_text(data), choices)
        if len(documents) == 1 and nnunet.is_summary(documents[0]):
            remarks.notes.append("These are results of nnU-Net.")
            return Sheet(nnunet.frame_of_summary(documents[0], choices))
        records = _records(documents[0] if len(documents) == 1 else documents, choices, remarks)
        return Sheet(frame_of_records(records, choices))
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {error.lineno}, column {error.colno} is not valid JSON ({error.msg}). "
            "Correct it, or export the results again."
        ) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("It holds a number or text that is not valid JSON. Correct it.") from None
    except RecursionError:
        raise InputError(f"It is nested more than {MAX_NESTING} deep. {_SHAPES}") from None


def _documents(text: str, choices: Choices) -> list[Any]:
    """The text's one document, or one for each line. People give both forms the same suffixes."""

    def record(pairs: list[tuple[str, Any]]) -> Record:
        found = dict(pairs)
        if len(found) < len(pairs) and choices.repeated != "last":
            for key, value in pairs:
                if repr(value) != repr(found[key]):
                    raise InputError(
                        f"The key {listed([key])} stands twice in one object, with different "
                        "values. Rename one, or keep the last with --repeated last."
                    )
        return found

    decoder = json.JSONDecoder(object_pairs_hook=record)
    documents, end = [], 0
    while True:
        while text[end : end + 1].isspace():
            end += 1
        if end == len(text):
            break
        document, end = decoder.raw_decode(text, end)
        documents.append(document)
    return documents


def _records(document: Any, choices: Choices, remarks: Remarks) -> list[Record]:
    if _is_record_list(document):
        return document
    if not isinstance(document, dict):
        raise InputError(f"It holds no records. {_SHAPES}")
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        rows = [row for row in document["data"] if isinstance(row, list)]
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in rows]
    tables = [value for value in document.values() if value and _is_record_list(value)]
    if len(tables) == 1 and "mean_fit_time" not in document:
        if empty := [name for name, value in document.items() if value == []]:
            remarks.warnings.append(f"Left out {listed(empty)}, for which it lists no run.")
        return tables[0]
    if isinstance(inner := document.get("results"), dict) and "config" not in document:
        return _records(inner, choices, remarks)
    if _is_keyed_by_column(document, choices):
        return _records_of_columns(document)
    records = [row for name, value in document.items() for row in _records_of_config(name, value)]
    if all(map(is_case_name, document)):
        return [{"case": record.pop("config")} | record for record in records]
    return records


def _is_keyed_by_column(document: dict[str, Any], choices: Choices) -> bool:
    """Whether the keys name columns, and not configurations such as "unet" or "focal_loss"."""
    kinds = set(map(kind_of, document))
    return (
        bool(kinds - {Kind.UNKNOWN, Kind.SCORE, Kind.OTHER, Kind.ID})
        or bool(kinds & {Kind.SCORE} and kinds <= {Kind.SCORE, Kind.ID})
        or any(name in document for name in choices.score)
    )


def _is_record_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _records_of_columns(columns: dict[str, Any]) -> list[Record]:
    """Reads an object of columns, such as `cv_results_` or what pandas writes by default."""
    if all(isinstance(fields, dict) for fields in columns.values()):
        keys = dict.fromkeys(key for fields in columns.values() for key in fields)
        return [
            {"index": key} | {name: fields.get(key) for name, fields in columns.items()}
            for key in keys
        ]
    if not all(isinstance(fields, list) for fields in columns.values()):
        return [columns]
    if len({len(fields) for fields in columns.values()}) > 1:
        raise InputError("Its columns differ in length. Write null for a missing value.")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _records_of_config(name: str, value: Any) -> list[Record]:
    if value and _is_record_list(value):
        return [{"config": name} | run for run in value]
    if not isinstance(value, dict):
        return [{"config": name, UNNAMED: value}]
    if value and all(key.isdigit() for key in value):
        return [
            {"config": name, "seed": seed} | (run if isinstance(run, dict) else {UNNAMED: run})
            for seed, run in value.items()
        ]
    return [{"config": name} | value]
