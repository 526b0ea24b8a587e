"""nnU-Net's 2D plain U-Net, without deep supervision."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from nasnoise_bench.training.network import FOREGROUND_BIAS

_WIDTH, _WIDEST = 32, 480
_SMALLEST_SIDE = 4
_SLOPE = 0.01


class PlainUNet(nn.Module):
    """It starts at full resolution, and halves it for as long as each side keeps 4 voxels."""

    def __init__(self, modalities: int, classes: int, size: tuple[int, int]) -> None:
        super().__init__()
        levels = (min(size) // _SMALLEST_SIDE).bit_length()
        widths = [min(_WIDTH * 2**level, _WIDEST) for level in range(levels)]
        pairs = list(pairwise(widths))
        self.first = _stage(modalities, _WIDTH)
        self.downs = nn.ModuleList(_stage(fine, coarse, stride=2) for fine, coarse in pairs)
        self.ups = nn.ModuleList(
            nn.ConvTranspose2d(coarse, fine, 2, 2, bias=False) for fine, coarse in pairs[::-1]
        )
        self.merges = nn.ModuleList(_stage(2 * fine, fine) for fine, _ in pairs[::-1])
        self.head = nn.Conv2d(_WIDTH, classes, 1)
        for part in self.modules():
            if isinstance(part, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.kaiming_normal_(part.weight, _SLOPE)
        favour_background(self.head)

    def forward(self, images: Tensor) -> Tensor:
        skips = [self.first(images)]
        for down in self.downs:
            skips.append(down(skips[-1]))
        x = skips.pop()
        for up, merge in zip(self.ups, self.merges, strict=True):
            skip = skips.pop()
            x = merge(torch.cat([up(x)[..., : skip.shape[2], : skip.shape[3]], skip], dim=1))
        return self.head(x)


def favour_background(head: nn.Conv2d) -> None:
    """Make the head start by predicting background, as the search space's networks do."""
    assert head.bias is not None
    nn.init.constant_(head.bias, FOREGROUND_BIAS)
    nn.init.zeros_(head.bias[:1])


def _stage(inputs: int, width: int, stride: int = 1) -> nn.Sequential:
    layers: list[nn.Module] = []
    for channels, step in ((inputs, stride), (width, 1)):
        layers.append(nn.Conv2d(channels, width, 3, step, 1, bias=False))
        layers += [nn.InstanceNorm2d(width, affine=True), nn.LeakyReLU(_SLOPE, inplace=True)]
    return nn.Sequential(*layers)
