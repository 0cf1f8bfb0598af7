"""Whether this machine has a GPU, for processes that do not import torch."""

import shutil


def has_gpu_driver() -> bool:
    return bool(shutil.which("nvidia-smi"))
