"""Whether new rows come from a table's own scans, from another copy of them, or from neither."""

from dataclasses import replace

from nasnoise_bench.errors import InputError
from nasnoise_bench.store.costs import NetworkShape
from nasnoise_bench.store.info import TableInfo
from nasnoise_bench.store.table import Table, check_mixable


def check_same_dataset(
    table: Table, info: TableInfo, newcomers: str, other_copy: bool
) -> list[str]:
    """Refuse rows that may not join the table. Returns a notice if another copy is accepted."""
    check_mixable(table, info, newcomers)
    changed = table.info.other_images(info)
    if not changed:
        return []
    check_mixable(replace(table, info=with_modalities(table)), info, newcomers)
    difference = f"{len(changed)} images, such as {changed[0]}, are not those of {table.folder}"
    if not other_copy:
        raise InputError(
            f"{newcomers} do not fit: the masks agree, but {difference}. Keep them in a table of "
            "their own or, if this is another copy of the same dataset, add --other-copy "
            "(other_copy=True)."
        )
    return [
        f"{difference}. They are taken for another copy of the dataset, whose rows will not be "
        "the same bit for bit."
    ]


def with_modalities(table: Table) -> TableInfo:
    """The table's info. Version 0.1.0 stored no modalities, so a network's size must tell them."""
    info = table.info
    if info.dataset.modalities or info.configurations.grid:
        return info
    baselines = table.baselines()
    rows = zip(*table.read(["arch", "parameters", "flops"]).columns, strict=True)
    sizes = ((arch.as_py(), parameters.as_py(), flops.as_py()) for arch, parameters, flops in rows)
    shape = NetworkShape.of_table(info, (size for size in sizes if size[0] not in baselines))
    if shape is None:
        return info
    return replace(info, dataset=replace(info.dataset, modalities=shape.modalities))
