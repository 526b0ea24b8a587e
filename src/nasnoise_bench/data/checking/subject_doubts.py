"""Cases that count as different people and seem to be one, so that a fold would leak."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.case import Case
from nasnoise_bench.data.reading.dataset import DISTINCT

_ALIKE = 0.8  # Two images are alike if their textures correlate more than this.
_LEAST_TEXTURED = 0.05  # An image is compared only if this share of its texture is not flat.
_AT_ONCE = 512  # This many images at a time are compared with all others.
_LAST_WORD = re.compile(r"(.*?[0-9])[ ._-]+[a-z]*[ ._-]?[a-z]?[0-9]*")
_FEWEST_STEMS = 3
# Parts of a name that tell the scans of one person apart, wherever they stand.
_OF_ONE_PERSON = re.compile(
    r"(?<![a-z])(?:visit|session|ses|timepoint|tp|week|month|day|slice|frame|aug|rot)[ _-]?[0-9]+"
    r"|(?<![a-z])(?:left|right|od|os|pre|post|baseline|follow[ _-]?up|flip(?:ped)?|copy)(?![a-z])"
    r"|(?<=[0-9])(?:v[0-9]{1,2}|[lr])$"
    r"|(?<=.[ _-])(?:19|20)[0-9]{2}[_-]?[01][0-9][_-]?[0-3][0-9]$"
)
_SAY_WHO = (
    "Say who is who with --subjects FILE or, if all are different people, give "
    f"--subjects {DISTINCT}."
)

Pairs = list[tuple[Case, Case]]


def same_images(cases: Sequence[Case], image_hashes: Sequence[str]) -> Iterator[str]:
    firsts: dict[str, Case] = {}
    pairs = [
        (firsts.setdefault(h, case), case) for h, case in zip(image_hashes, cases, strict=True)
    ]
    if pairs := _of_two_subjects(pairs):
        yield (
            f"{_under_two_subjects(pairs, 'the same image')} Remove one, or give both one subject "
            "with --subjects FILE."
        )


def alike_images(cases: Sequence[Case], textures: NDArray, said: bool) -> Iterator[str]:
    """Report near-copies under two subjects. `said` is whether the user gave --subjects."""
    texture = textures.astype(np.float32)
    texture -= texture.mean(axis=0)  # Remove the anatomy that everyone shares.
    # Two images that are flat nearly everywhere would look alike for that reason alone.
    texture[(textures != 0).mean(axis=1) < _LEAST_TEXTURED] = 0
    texture /= np.maximum(np.linalg.norm(texture, axis=1, keepdims=True), 1e-6)
    subjects = np.unique([case.subject for case in cases], return_inverse=True)[1]
    pairs: Pairs = []
    for start in range(0, len(cases), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        alike = np.triu(texture[some] @ texture[start:].T > _ALIKE, 1)
        alike &= subjects[some, None] != subjects[start:]
        rows = np.flatnonzero(alike.any(axis=1)).tolist()
        pairs += [(cases[start + row], cases[start + alike[row].argmax()]) for row in rows]
    if pairs and said:
        first, second = pairs[0]
        yield (
            f"{first.id} and {second.id} are nearly the same image (such pairs: {len(pairs)}). "
            "They count as different people, as --subjects says."
        )
    elif pairs:
        yield f"{_under_two_subjects(pairs, 'nearly the same image')} {_SAY_WHO}"


def alike_names(cases: Sequence[Case]) -> Iterator[str]:
    """Report names that suggest one person: p01_visit1 and p01_visit2, or left_07 and right_07."""
    names = [case.id.casefold() for case in cases]
    by_last_word = [match[1] if (match := _LAST_WORD.fullmatch(name)) else name for name in names]
    by_meaning = [_OF_ONE_PERSON.sub("", name).strip(" ._-()") for name in names]
    # With one or two stems, as in site1_001, the last word is what numbers the people.
    for stems in [by_last_word] * (len(set(by_last_word)) >= _FEWEST_STEMS) + [by_meaning]:
        groups: dict[str, dict[str, str]] = defaultdict(dict)
        for stem, case in zip(stems, cases, strict=True):
            groups[stem].setdefault(case.subject, case.id)
        if shared := [list(ids.values()) for ids in groups.values() if len(ids) > 1]:
            yield (
                f"The names {shared[0][0]} and {shared[0][1]} suggest one subject (such groups: "
                f"{len(shared)}), but they count as two, so networks would be scored on people "
                f"that they trained on. {_SAY_WHO}"
            )
            return


def _of_two_subjects(pairs: Pairs) -> Pairs:
    return [(one, other) for one, other in pairs if one.subject != other.subject]


def _under_two_subjects(pairs: Pairs, likeness: str) -> str:
    return (
        f"{pairs[0][0].id} and {pairs[0][1].id} are {likeness} under two subjects (such pairs: "
        f"{len(pairs)}), so networks would be scored on what they trained on."
    )
