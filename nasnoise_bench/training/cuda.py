"""All that differs between a GPU and a CPU. The rest of the GPU path also runs on a CPU."""

import gc
import re
from collections.abc import Callable
from functools import cache

import torch

Step = Callable[[], None]

_WARM_UP_STEPS = 3
# Only PyTorch's own allocator raises OutOfMemoryError. The driver, cuBLAS and cuDNN raise these,
# the last one when no algorithm had room for its workspace.
_NO_MEMORY = re.compile("CUDA.*: out of memory|_ALLOC(ATION)?_FAILED|unable to find an engine")


def has_mixed_precision(device: str) -> bool:
    """bfloat16 has float32's range, so the loss needs no scaling. Older GPUs keep to float32."""
    return device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def autocast(device: str, enabled: bool) -> torch.autocast:
    # A CUDA graph would go on using the weights that the cache held when it was captured.
    return torch.autocast(device, torch.bfloat16, enabled, cache_enabled=False)


def memory_bytes(device: str) -> int:
    """The device's own memory, which a CPU has none of."""
    return torch.cuda.mem_get_info()[1] if device == "cuda" else 0


def capture(step: Step, device: str) -> Step:
    """What repeats `step`, which must use fixed tensors and never read one in Python.

    This runs the step a few times, so the caller must restore what that changes.
    """
    if device != "cuda":
        step()
        return step
    gc.collect()  # Destroying an earlier graph during a capture would spoil it.
    graph, side = torch.cuda.CUDAGraph(), _side_stream()
    side.wait_stream(torch.cuda.current_stream())
    try:
        # Entered here, since torch.cuda.graph does not leave its stream if ending a capture fails.
        with torch.cuda.stream(side), torch.backends.cudnn.flags(enabled=True, benchmark=True):
            for _ in range(_WARM_UP_STEPS):  # cuDNN cannot try out algorithms during a capture.
                step()
            with torch.cuda.graph(graph, stream=side):
                step()
    finally:
        torch.cuda.current_stream().wait_stream(side)
    return graph.replay


@cache
def _side_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()


def is_out_of_memory(error: BaseException | None) -> bool:
    """Also if it made a capture fail, whose error then comes on top."""
    if isinstance(error, torch.cuda.OutOfMemoryError):
        return True
    if isinstance(error, RuntimeError) and _NO_MEMORY.search(str(error)):
        return True
    return error is not None and is_out_of_memory(error.__context__)


def release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
