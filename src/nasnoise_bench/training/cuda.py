"""All that differs between a GPU and a CPU. The rest of the GPU path also runs on a CPU."""

import gc
import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial

import numpy as np
import torch

Step = Callable[[], None]

_WARM_UP_STEPS = 3
# Only PyTorch's own allocator raises OutOfMemoryError. The driver, cuBLAS and cuDNN give these
# messages instead, and cuDNN gives the last if no algorithm had room for its workspace.
_NO_MEMORY = re.compile("CUDA.*: out of memory|_ALLOC(ATION)?_FAILED|unable to find an engine")


def has_mixed_precision(device: str) -> bool:
    """bfloat16 has float32's range, so the loss needs no scaling. Older GPUs keep to float32."""
    return device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def autocast(device: str, enabled: bool) -> torch.autocast:
    # With the cache of cast weights, a CUDA graph would keep using those from its capture.
    return torch.autocast(device, torch.bfloat16, enabled, cache_enabled=False)


def without_tf32() -> AbstractContextManager:
    """Make float32 mean float32: by default, cuDNN rounds a convolution's inputs to 10 bits."""
    cudnn = torch.backends.cudnn
    return cudnn.flags(enabled=True, benchmark=cudnn.benchmark, allow_tf32=False)


def memory_bytes(device: str) -> int:
    """The GPU's total memory, or 0 for a CPU."""
    return torch.cuda.mem_get_info()[1] if device == "cuda" else 0


def clock(device: str) -> float:
    """Wait for the device's queued work, and return the time in seconds."""
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def send(array: np.ndarray, device: str) -> torch.Tensor:
    """Copy to the device through pinned memory, since any other copy waits for queued work."""
    dtype = getattr(torch, array.dtype.name)
    staged = torch.empty(array.shape, dtype=dtype, pin_memory=device == "cuda")
    np.copyto(staged.numpy(), array)
    return staged.to(device, non_blocking=True)


@contextmanager
def side_by_side(count: int, device: str) -> Iterator[list[Callable[[], AbstractContextManager]]]:
    """CUDA streams whose work may overlap, after all earlier work and before all later work."""
    if device != "cuda" or count == 1:
        yield [nullcontext] * count
        return
    main, lanes = torch.cuda.current_stream(), list(map(_side_stream, range(count)))
    for lane in lanes:
        lane.wait_stream(main)
    try:
        yield [partial(torch.cuda.stream, lane) for lane in lanes]
    finally:
        for lane in lanes:
            main.wait_stream(lane)


def capture(step: Step, device: str) -> Step:
    """Record `step` as a CUDA graph, and return a function that replays it.

    The step must use fixed tensors, and copy no value to the host. It runs a few times here, so
    the caller must restore what it changes. Call `release_memory` first, since destroying an
    earlier graph during a capture would spoil the capture.
    """
    if device != "cuda":
        step()
        return step
    graph, side = torch.cuda.CUDAGraph(), _side_stream(0)
    side.wait_stream(torch.cuda.current_stream())
    try:
        # We enter the stream ourselves: torch.cuda.graph stays in it if ending a capture fails.
        with torch.cuda.stream(side), torch.backends.cudnn.flags(enabled=True, benchmark=True):
            for _ in range(_WARM_UP_STEPS):  # cuDNN cannot try out algorithms during a capture.
                step()
            with torch.cuda.graph(graph, stream=side):
                step()
    finally:
        torch.cuda.current_stream().wait_stream(side)
    return graph.replay


@cache
def _side_stream(number: int) -> torch.cuda.Stream:
    return torch.cuda.Stream()


def is_out_of_memory(error: BaseException | None) -> bool:
    """Look at earlier errors too: running out of memory during a capture raises a second one."""
    if isinstance(error, torch.cuda.OutOfMemoryError):
        return True
    if isinstance(error, RuntimeError) and _NO_MEMORY.search(str(error)):
        return True
    return error is not None and is_out_of_memory(error.__context__)


def release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
