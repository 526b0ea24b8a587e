"""A trained model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.case import Case
from nasnoise_bench.data.reading.unlabelled import find_images
from nasnoise_bench.data.settings import Preprocessing
from nasnoise_bench.errors import InputError, require_extra
from nasnoise_bench.models.familiarity import SeenIntensities, familiar
from nasnoise_bench.models.snapshots import Snapshot
from nasnoise_bench.paths import user_path
from nasnoise_bench.space import Graph, build_graph
from nasnoise_bench.training.profile import Profile

if TYPE_CHECKING:
    import torch

    from nasnoise_bench.data.reading.volumes import Volume


@dataclass(frozen=True, eq=False)
class Model:
    """One architecture, with its weights after each of the last epochs of one training.

    Attributes:
        arch: The canonical architecture.
        classes: The names of the foreground classes.
        labels: The values that stand for `classes` in masks.
        modalities: The names of the input's channels, in the order that images must have.
        grey: Whether colours are turned into grey.
        preset: The public dataset that the scans were recognised as, if any.
        profile: The schedule, the augmentation, and the preprocessing as it was fitted.
        dataset: The name of the dataset that it was trained on.
        cases: The cases that it was trained on. Their names are not saved, so a model that was
            loaded has none, unless an earlier version saved it.
        seed: The seed of that training.
        engine: The engine of that training.
        loss: The mean loss of its last epoch.
        snapshots: The weights and normalisation statistics after each of the last epochs.
        case_count: How many cases it was trained on.
        background: The value that stands for the background in masks.
        label_choice: What the values in its training masks were said to mean, as in `--labels`.
        numbered: Whether the names of its cases ended in four digits.
        intensities: For each modality, the intensities of its training scans.
    """

    arch: str
    classes: tuple[str, ...]
    labels: tuple[int, ...]
    modalities: tuple[str, ...]
    grey: bool
    preset: str | None
    profile: Profile = field(repr=False)  # with "auto", "median" and "ct" replaced by numbers
    dataset: str
    cases: tuple[str, ...] = field(repr=False)
    seed: int
    engine: str
    loss: float
    snapshots: tuple[Snapshot, ...] = field(default=(), repr=False)
    case_count: int = 0
    background: int = 0
    label_choice: str = ""
    numbered: bool = field(default=False, repr=False)
    intensities: tuple[SeenIntensities, ...] = field(default=(), repr=False)

    def module(self, size: tuple[int, int] | None = None) -> "torch.nn.Module":
        """A new PyTorch module, on the CPU and in evaluation mode.

        Args:
            size: The rows and columns that it takes. By default they are those of the training.

        Returns:
            A module from (slices, modalities, rows, columns), as `inputs` gives them, to the
            logarithm of each class's probability: (slices, 1 + classes, rows, columns). That is
            the mean over `module.snapshots`, the networks of the last epochs, which return logits.
        """
        require_extra("torch", "torch")
        from nasnoise_bench.models.module import Ensemble

        return Ensemble(self.graph(size), self.snapshots).eval()

    def inputs(self, image: str | Path, shift: float | None = None) -> NDArray[np.float32]:
        """The slices of an image, preprocessed as in training.

        Args:
            image: A file, or a folder with the files of one case.
            shift: As in `predict_masks`.

        Returns:
            An array of (slices, modalities, rows, columns).
        """
        require_extra("train", "nibabel")
        from nasnoise_bench.models.inputs import inputs_of

        case, *others = self.find_cases(image)
        if others:
            raise InputError(f"{image} holds {1 + len(others):,} cases. Give the file of one.")
        return inputs_of(self.read(case, shift), self.preprocessing)[0]

    def read(self, case: Case, shift: float | None) -> "Volume":
        """The image of a case, if this model can segment it.

        Args:
            case: One of those that `find_cases` gives.
            shift: As in `predict_masks`.
        """
        from nasnoise_bench.models.inputs import read_case

        image = read_case(case, len(self.modalities), self.grey, self.preprocessing)
        return familiar(case.images[0], image, self.preprocessing, self.intensities, shift)

    @property
    def preprocessing(self) -> Preprocessing:
        """The plane, spacing, window and normalisation that every image gets."""
        return self.profile.preprocessing_for(None)

    def graph(self, size: tuple[int, int] | None = None) -> Graph:
        """The network's layers, with its `parameters` and `flops`.

        Args:
            size: The rows and columns of its input. By default they are those of the training.
        """
        rows, columns = size or self.preprocessing.window
        return build_graph(
            self.arch,
            width=self.profile.schedule.width,
            modalities=len(self.modalities),
            classes=1 + len(self.classes),
            size=(rows, columns),
        )

    def find_cases(self, images: str | Path) -> list[Case]:
        """The cases that `predict_masks` would segment, each with its `id` and its `images`.

        Args:
            images: An image, or a folder of images.
        """
        return find_images(user_path(images), self.preset, self.numbered)
