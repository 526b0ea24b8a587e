"""The part of a profile that the engines follow."""

from dataclasses import dataclass

AUTO_STEPS = 0  # until `Profile.for_slices` knows the dataset


@dataclass(frozen=True)
class Schedule:
    width: int  # channels on level 0
    epochs: int
    steps_per_epoch: int
    batch: int
    learning_rate: float
    decay_power: float
    momentum: float
    weight_decay: float
    clip_norm: float
    averaged_epochs: int  # the scored prediction is the mean softmax of this many last epochs
    checkpoints: tuple[int, ...]  # the epochs, counted from 1, after which `curve` is measured

    def rate(self, epoch: int) -> float:
        """The learning rate of an epoch counted from 0."""
        return self.learning_rate * (1 - epoch / self.epochs) ** self.decay_power
