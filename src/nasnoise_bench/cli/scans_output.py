"""What `data check` prints."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from nasnoise_bench.data.preparing.audit import Audit, ClassLoss
from nasnoise_bench.data.reading.dataset import Dataset
from nasnoise_bench.wording import counted


def check_report(dataset: Dataset, seen: Audit | None, problems: list[str]) -> dict[str, Any]:
    """The document for --json. `seen` is None if the scans cannot be read."""
    subject_of = {case.id: case.subject for case in dataset.cases}
    return {
        "name": dataset.name,
        "layout": dataset.layout,
        "preset": dataset.preset,
        "cases": len(dataset.cases),
        "subjects": len(set(subject_of.values())),
        "classes": list(dataset.class_names),
        "labels": list(dataset.labelling.stored),
        "background": dataset.labelling.choice.background_value,
        "test_cases": [case.id for case in dataset.cases if case.is_test],
        "modalities": list(dataset.modalities),
        **(asdict(seen) if seen else {"plane": None, "slice_shape": None, "warnings": []}),
        "problems": problems,
        "case_subjects": subject_of,
    }


def check_lines(dataset: Dataset, seen: Audit | None, problems: list[str]) -> Iterator[str]:
    classes = zip(dataset.labelling.stored, dataset.class_names, strict=True)
    yield f"Dataset     {dataset.name} ({dataset.layout} layout)"
    yield f"Preset      {dataset.preset or 'none'}"
    yield f"Cases       {len(dataset.cases)}, of {len({c.subject for c in dataset.cases})} subjects"
    if tested := sum(case.is_test for case in dataset.cases):
        yield f"Test cases  {tested} of these, by their test folder: nothing trains on them"
    yield f"Classes     {', '.join(f'{label} = {name}' for label, name in classes)}"
    if dataset.labelling.choice.text:
        unused = sorted(value for value, label in dataset.labelling.labels.items() if not label)
        yield f"Background  {', '.join(map(str, unused[:12])) or 0}{', …' * (len(unused) > 12)}"
    yield f"Modalities  {', '.join(dataset.modalities)}"
    if seen:
        slices, *size = seen.scan_shape
        yield (
            f"Slices      {seen.plane}; the median scan has {slices}, of {_times(size)} voxels "
            f"at {_times(seen.scan_spacing)} mm"
        )
        yield f"Input       {_times(seen.slice_shape)} voxels at {_times(seen.slice_spacing)} mm"
        for modality, words in zip(dataset.modalities, seen.normalisation, strict=True):
            yield f"  {modality}: {words}"
        yield "Foreground"
        yield from map(_loss_line, seen.losses)
        yield f"Warnings    {len(seen.warnings) or 'none'}"
        yield from (f"  {warning}" for warning in seen.warnings)
    yield f"Problems    {len(problems) or 'none'}"
    yield from (f"  {problem}" for problem in problems)


def _times(sides: Iterable[float]) -> str:
    return " × ".join(f"{side:.3g}" if side % 1 else f"{side:.0f}" for side in sides)


def _loss_line(loss: ClassLoss) -> str:
    return (
        f"  {loss.name}, in {counted(loss.cases, 'case')}: resizing changes its volume by "
        f"{-loss.resized_share:+z.1%} and removes it from {counted(loss.vanished, 'case')}; the "
        f"window crops {loss.cropped_share:.1%}; the clip flattens it in "
        f"{counted(loss.clipped, 'case')}"
    )
