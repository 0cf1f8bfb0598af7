"""Where models run, and in which precision."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import torch
from torch.torch_version import TorchVersion

CPU = torch.device("cpu")


@dataclass(frozen=True)
class Choice:
    device: torch.device
    note: str = ""  # why a GPU that is there is not used

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name(self.device)
        return "Apple GPU" if self.device.type == "mps" else "CPU"


@cache
def best_choice() -> Choice:
    if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        return Choice(CPU)
    gpu = torch.device("cuda" if torch.cuda.is_available() else "mps")
    if failure := _failure_on(gpu):
        return Choice(CPU, f"The GPU is not used, because torch {torch.__version__} fails on it: {failure}.")
    return Choice(gpu)


def best_device() -> torch.device:
    return best_choice().device


def choice_for_fine_tuning() -> Choice:
    if best_device().type == "mps" and TorchVersion(version("torchvision")) < "0.29":
        return Choice(
            CPU, "Before version 0.29, torchvision's roi_align gives wrong gradients on Apple's GPUs."
        )
    return best_choice()


def choice_for_actions() -> Choice:
    """Apple's GPUs lack some of the operations that recipes use."""
    return Choice(CPU) if best_device().type == "mps" else best_choice()


def working_gpus() -> int:
    """How many NVIDIA GPUs work, counting from the first. A machine may have an old one beside a new one."""
    count = torch.cuda.device_count()
    return next((index for index in range(count) if _failure_on(torch.device("cuda", index))), count)


@cache
def _failure_on(device: torch.device) -> str:
    """torch calls a GPU available even if it has no kernels for it, as for those before Turing."""
    try:
        ones = torch.ones(1, 1, 3, 3, device=device)
        torch.conv2d(ones, ones @ ones).item()
    except Exception as error:  # CUDA, cuDNN and torch's own start-up each raise kinds of their own
        return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
    return ""


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has instructions for it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def fast_precision(device: torch.device) -> torch.autocast:
    """A context in which convolutions and matrix products run in `fast_dtype`."""
    return torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16)
