"""Settings that follow from the machine."""

import ctypes
import os
import platform

import torch

_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4


def precision_for(accelerator: str) -> str:
    """bfloat16 on GPUs that have it in hardware. Many CPUs lack it, and float16 would need loss scaling."""
    cuda = accelerator in ("auto", "gpu", "cuda") and torch.cuda.is_available()
    return "bf16-mixed" if cuda and torch.cuda.is_bf16_supported(including_emulation=False) else "32-true"


def workers_for(device: torch.device, processes: int) -> int:
    """On a CPU, loader processes would only take cores from the model."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return 0 if device.type == "cpu" else max(min(cores // processes - 2, 14), 0)


def keep_freed_memory() -> None:
    """Stop glibc from returning every large tensor to the kernel; the page faults cost a third of a CPU step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
