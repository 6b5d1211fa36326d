"""Where torch trains, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from rnnforecast.core.threads import usable_cores
from rnnforecast.errors import InputError


def choose_device(name: str) -> torch.device:
    present = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.mps.is_available()}
    if name == "auto":
        # Apple's GPU gains little on a network this small, so it has to be asked for.
        name = "cuda" if present["cuda"] else "cpu"
    if not present[name]:
        raise InputError(f"--device {name}: PyTorch finds no such device here. Use --device cpu.")
    return torch.device(name)


@contextmanager
def cpu_threads(threads: int | None) -> Iterator[None]:
    """Also flushes denormals, which fading gradients make and which CPUs are slow at."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads or min(usable_cores(), 8))
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


def reduced_precision(device: torch.device) -> torch.autocast:
    """bfloat16 on a CPU that is faster at it.

    cuDNN's cells may fall to float16 under autocast, where small gradients vanish.
    """
    return torch.autocast("cpu", torch.bfloat16, enabled=device.type == "cpu" and _bfloat16_pays())


def _bfloat16_pays() -> bool:
    """Intel's vector instructions for it are slower than single precision; its AMX is not."""
    cpu = torch.cpu.get_capabilities()
    return bool(cpu.get("amx_bf16" if "Intel" in cpu.get("cpu_name", "") else "avx512_bf16"))


@contextmanager
def tensor_cores() -> Iterator[None]:
    """Lets CUDA round the inputs of matrix products: fine for a network, not for its features."""
    before = torch.backends.cuda.matmul.allow_tf32
    torch.backends.cuda.matmul.allow_tf32 = True
    try:
        yield
    finally:
        torch.backends.cuda.matmul.allow_tf32 = before
