"""Named networks from outside the search space. This file does not import PyTorch."""

import pkgutil
import re
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nasnoise_bench.errors import InputError, require_extra
from nasnoise_bench.paths import user_path
from nasnoise_bench.space import canonical

_ENCODED = f"{__name__}.encoder_unet"
BUILT_IN = {
    "nnunet": f"{__name__}.plain_unet:PlainUNet",
    "unet-resnet18": f"{_ENCODED}:resnet18",
    "unet-efficientnet-b0": f"{_ENCODED}:efficientnet_b0",
    "unet-efficientnet-b7": f"{_ENCODED}:efficientnet_b7",
}


@dataclass(frozen=True)
class Baseline:
    """`source` is MODULE:FUNCTION or FILE.py:FUNCTION, as text, so that a worker can find it too.

    The function takes (modalities, classes, size) and returns an `nn.Module` that gives logits.
    """

    name: str
    source: str

    def factory(self) -> Callable[..., Any]:
        require_extra("torch", "torch")
        if self.source.startswith(_ENCODED):
            require_extra("baselines", "segmentation_models_pytorch")
        place, _, function = self.source.rpartition(":")
        try:
            if place.endswith(".py"):
                # The file may import modules beside it. They come last, to hide no package.
                if (folder := str(Path(place).parent)) not in sys.path:
                    sys.path.append(folder)
                return runpy.run_path(place)[function]
            return pkgutil.resolve_name(self.source)
        except (Exception, SystemExit) as error:  # A script may parse arguments when it loads.
            raise InputError(
                f"The baseline {self.name} cannot be loaded from {self.source} "
                f"({type(error).__name__}: {error}). Mend that, or check the names."
            ) from None


def built_in(name: object) -> Baseline:
    if not isinstance(name, str) or name not in BUILT_IN:
        raise InputError(
            f"There is no baseline {name!r}. Choose one of: {', '.join(BUILT_IN)}. For your own, "
            "give --baseline NAME=FILE.py:FUNCTION."
        )
    return Baseline(name, BUILT_IN[name])


def parse_baseline(text: str) -> Baseline:
    """A built-in name, or NAME=SOURCE."""
    name, own, source = text.partition("=")
    if not own:
        return built_in(name)
    if (
        name in BUILT_IN
        or _is_arch(name)
        or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_.-]{0,63}", name)
    ):
        raise InputError(
            f"{name!r} cannot name your baseline. Use up to 64 letters, digits, '.', '-' and '_', "
            "starting with a letter, and not the name of an architecture or a built-in baseline."
        )
    place, _, function = source.rpartition(":")
    if not (place and function.isidentifier()):
        raise InputError(
            f"{source!r} names no function. Write FILE.py:FUNCTION or MODULE:FUNCTION."
        )
    if place.endswith(".py"):
        place = str(user_path(place).absolute())
    return Baseline(name, f"{place}:{function}")


def _is_arch(name: str) -> bool:
    try:
        return bool(canonical(name))
    except InputError:
        return False
