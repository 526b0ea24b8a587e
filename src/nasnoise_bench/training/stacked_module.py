"""Several networks of one architecture as one wide network.

Member m has the m-th block of every layer's channels, and each convolution is grouped by member.
Batch normalisation works channel by channel, so the members share no statistics.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from nasnoise_bench.space import Graph, Layer
from nasnoise_bench.training.torch_module import ACTIVATIONS, DICE_SMOOTHING

_VECTOR_BYTES = 16


def initial_statistics(graph: Graph, members: int, device: str) -> dict[int, Tensor]:
    """For each normalising layer, the running means and variances: (2, members, channels)."""
    start = torch.tensor([0.0, 1.0], device=device)[:, None, None]
    return {
        index: start.repeat(1, members, layer.channels)
        for index, layer in enumerate(graph.layers)
        if layer.op == "norm"
    }


def stacked_logits(
    graph: Graph, weights: Tensor, statistics: dict[int, Tensor], images: Tensor, training: bool
) -> Tensor:
    """The members' logits, of shape (batch, members, classes, rows, columns).

    `weights` is (members, parameters), and `images` is (batch, members × modalities, ...).
    """
    members, shapes = len(weights), graph.weight_shapes
    pieces = weights.split([math.prod(shape) for shape in shapes], dim=1)
    stacked = (
        _aligned(piece.reshape(-1, *shape[1:])) for piece, shape in zip(pieces, shapes, strict=True)
    )
    outputs = [images]
    for index, layer in enumerate(graph.layers[1:], start=1):
        own, y = [next(stacked) for _ in layer.weights], outputs[layer.inputs[0]]
        if layer.op == "norm":
            y = _normalise(y, statistics[index].flatten(1), own, training)
        else:
            y = _apply(layer, y, own, members)
        if len(layer.inputs) == 2:
            y = y + outputs[layer.inputs[1]]
        outputs.append(ACTIVATIONS[layer.activation](y * 0.5 if layer.op == "mean" else y))
    return outputs[-1].unflatten(1, (members, -1))


def _aligned(part: Tensor) -> Tensor:
    """Copy a view that does not start on a 16-byte boundary, since cuDNN can fault on it."""
    return part.clone() if part.storage_offset() * part.element_size() % _VECTOR_BYTES else part


def _normalise(x: Tensor, statistics: Tensor, own: Sequence[Tensor], training: bool) -> Tensor:
    running = statistics.unbind()
    mean, variance = copies = tuple(map(_aligned, running))
    y = functional.batch_norm(x, mean, variance, own[0], own[1], training)
    for kept, updated in zip(running, copies, strict=True):
        if training and updated is not kept:
            # Writing to `data` hides the update from autograd, as batch_norm's own is hidden.
            kept.data.copy_(updated)
    return y


def _apply(layer: Layer, x: Tensor, own: Sequence[Tensor], members: int) -> Tensor:
    match layer.op:
        case "conv":
            padding = own[0].shape[-1] // 2
            return functional.conv2d(x, own[0], None, layer.stride, padding, groups=members)
        case "depthwise":
            return functional.conv2d(x, own[0], padding=1, groups=len(own[0]))
        case "transposed":
            extra = (1 - layer.size[0] % 2, 1 - layer.size[1] % 2)
            return functional.conv_transpose2d(x, own[0], None, 2, 1, extra, groups=members)
        case "excite":
            gate = x.mean((2, 3), keepdim=True)
            gate = functional.conv2d(gate, own[0][..., None, None], own[1], groups=members)
            gate = functional.silu(gate)
            gate = functional.conv2d(gate, own[2][..., None, None], own[3], groups=members)
            return x * gate.sigmoid()
        case "head":
            coarse = functional.conv2d(x, own[0], own[1], groups=members).float()
            return functional.interpolate(coarse, layer.size, mode="bilinear", align_corners=False)
    return x


def stacked_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Each member's `segmentation_loss`. `labels` has the shape (batch, members, rows, columns)."""
    log_softmax = logits.log_softmax(2)
    classes = torch.arange(logits.shape[2], device=logits.device)
    reference = (labels[:, :, None] == classes[:, None, None]).to(logits.dtype)
    axes = (0, 3, 4)
    cross_entropy = -(log_softmax * reference).mean(axes).sum(1)
    softmax, reference = log_softmax[:, :, 1:].exp(), reference[:, :, 1:]
    overlap = (softmax * reference).sum(axes)
    total = softmax.sum(axes) + reference.sum(axes)
    return cross_entropy + 1 - ((2 * overlap + DICE_SMOOTHING) / (total + DICE_SMOOTHING)).mean(1)
