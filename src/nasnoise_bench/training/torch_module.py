"""A layer graph as a PyTorch module, and the loss."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from nasnoise_bench.space import Graph, Layer

DICE_SMOOTHING = 1e-5
ACTIVATIONS = {"none": lambda x: x, "relu": torch.relu_, "silu": functional.silu}


class GraphModule(nn.Module):
    """Its parameters come in the order of `graph.weight_shapes`."""

    def __init__(self, graph: Graph, weights: NDArray[np.float32]) -> None:
        super().__init__()
        self.layers = graph.layers[1:]
        last_readers = {i: n for n, layer in enumerate(self.layers) for i in layer.inputs}
        self._read_last = [
            {i for i in layer.inputs if last_readers[i] == n} for n, layer in enumerate(self.layers)
        ]
        self.parts = nn.ModuleList(_part(graph, layer) for layer in self.layers)
        nn.utils.vector_to_parameters(torch.tensor(weights), self.parameters())

    def forward(self, images: Tensor) -> Tensor:
        outputs = {0: images}
        for index, (layer, part) in enumerate(zip(self.layers, self.parts, strict=True)):
            x = outputs[layer.inputs[0]]
            y = x * part(x.mean((2, 3)))[:, :, None, None] if layer.op == "excite" else part(x)
            if len(layer.inputs) == 2:
                y = y + outputs[layer.inputs[1]]
            if layer.op == "mean":
                y = y * 0.5
            elif layer.op == "head":
                y = functional.interpolate(y, layer.size, mode="bilinear", align_corners=False)
            outputs[index + 1] = ACTIVATIONS[layer.activation](y)
            for spent in self._read_last[index]:  # Free the outputs that no later layer reads.
                del outputs[spent]
        return outputs[len(self.layers)]


def standalone_module(graph: Graph, weights: NDArray[np.float32]) -> GraphModule:
    """A module to hand to a user, in which each parameter has its own memory."""
    # PyTorch draws weights of its own first, which must not move the user's generator.
    with torch.random.fork_rng(devices=[]):
        module = GraphModule(graph, weights)
    for parameter in module.parameters():  # Tools that save models may refuse shared memory.
        parameter.data = parameter.data.clone()
    return module


def _part(graph: Graph, layer: Layer) -> nn.Module:
    source = graph.layers[layer.inputs[0]]
    channels = source.channels, layer.channels
    match layer.op:
        case "conv":
            kernel = layer.weights[0][-1]
            return nn.Conv2d(*channels, kernel, layer.stride, kernel // 2, bias=False)
        case "depthwise":
            return nn.Conv2d(*channels, 3, padding=1, groups=layer.channels, bias=False)
        case "transposed":
            # Leaving out the output padding crops an odd size.
            extra = (1 - layer.size[0] % 2, 1 - layer.size[1] % 2)
            return nn.ConvTranspose2d(*channels, 3, 2, 1, extra, bias=False)
        case "norm":
            return nn.BatchNorm2d(layer.channels)
        case "excite":
            narrow, wide = layer.weights[0]
            return nn.Sequential(
                nn.Linear(wide, narrow), nn.SiLU(), nn.Linear(narrow, wide), nn.Sigmoid()
            )
        case "head":
            return nn.Conv2d(*channels, 1)
    return nn.Identity()


def segmentation_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy plus one minus the soft Dice of the whole batch, without background."""
    log_softmax = logits.log_softmax(1)
    softmax = log_softmax[:, 1:].exp()
    foreground = torch.arange(1, logits.shape[1], device=logits.device)
    reference = (labels[:, None] == foreground[:, None, None]).to(softmax.dtype)
    axes = (0, 2, 3)
    overlap = (softmax * reference).sum(axes)
    total = softmax.sum(axes) + reference.sum(axes)
    dice = (2 * overlap + DICE_SMOOTHING) / (total + DICE_SMOOTHING)
    return functional.nll_loss(log_softmax, labels) + 1 - dice.mean()
