"""The reference engine: plain eager PyTorch."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nasnoise_bench.training.cuda import autocast
from nasnoise_bench.training.schedule import Schedule
from nasnoise_bench.training.torch_module import segmentation_loss

_PREDICTION_BATCH = 32


@cache
def start_up(device: str) -> None:
    """PyTorch loads much at its first step, which must not count in the first row's time."""
    weight = torch.zeros(1, device=device, requires_grad=True)
    weight.sum().backward()
    torch.optim.SGD([weight], foreach=True).step()


class TorchNetwork:
    def __init__(
        self,
        module: nn.Module,
        schedule: Schedule,
        device: str = "cpu",
        dtype: torch.dtype = torch.float32,
        channels_last: bool = True,
        mixed: bool = False,
    ) -> None:
        self.mixed = mixed
        self.layout = torch.channels_last if channels_last else torch.contiguous_format
        self.module = module.to(device, dtype, memory_format=self.layout)  # type: ignore[call-overload, unused-ignore]
        self.device, self.dtype, self.clip_norm = device, dtype, schedule.clip_norm
        self.optimiser = torch.optim.SGD(
            module.parameters(),
            momentum=schedule.momentum,
            weight_decay=schedule.weight_decay,
            nesterov=schedule.momentum > 0,
            foreach=True,
        )

    def train(
        self, images: NDArray[np.float32], labels: NDArray[np.uint8], rate: float
    ) -> NDArray[np.float64]:
        self.module.train()
        self.optimiser.param_groups[0]["lr"] = rate
        losses = []
        for batch, reference in zip(images, labels, strict=True):
            self.optimiser.zero_grad()
            target = torch.tensor(reference, device=self.device).long()
            loss = segmentation_loss(self._logits(batch), target)
            loss.backward()
            nn.utils.clip_grad_norm_(self.module.parameters(), self.clip_norm, foreach=True)
            self.optimiser.step()
            losses.append(loss.detach())
        return torch.stack(losses).double().cpu().numpy()

    @torch.inference_mode()
    def predict(self, images: NDArray[np.float32], out: NDArray[np.float32]) -> None:
        self.module.eval()
        for start in range(0, len(images), _PREDICTION_BATCH):
            part = slice(start, start + _PREDICTION_BATCH)
            out[part] += self._logits(images[part]).softmax(1).cpu().numpy()

    def weights(self) -> NDArray[np.float32]:
        return _flattened(self.module.parameters())

    def statistics(self) -> NDArray[np.float32]:
        return _flattened(b for b in self.module.buffers() if b.is_floating_point())

    def _logits(self, images: NDArray[np.float32]) -> Tensor:
        with autocast(self.device, self.mixed):
            return self.module(self._tensor(images)).to(self.dtype)

    def _tensor(self, images: NDArray[np.float32]) -> Tensor:
        tensor = torch.tensor(images, device=self.device, dtype=self.dtype)
        return tensor.contiguous(memory_format=self.layout)


def _flattened(tensors: Iterable[Tensor]) -> NDArray[np.float32]:
    return torch.cat([tensor.detach().reshape(-1) for tensor in tensors]).float().cpu().numpy()
