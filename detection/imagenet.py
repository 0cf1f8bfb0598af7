"""Finds the ImageNet weights that the linker, a new proposer and the paper's recipes start from."""

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from core.downloads import downloading
from core.errors import explained

RESNET18 = "timm/resnet18.a1_in1k"
FILE = "model.safetensors"


def weights_file(model: str) -> str:
    """From the cache if it is there: the hub's client would first ask the network for a newer one."""
    if isinstance(cached := try_to_load_from_cache(model, FILE), str):
        return cached
    with explained(f"{model} could not be downloaded from huggingface.co"), downloading(model) as counter:
        return hf_hub_download(model, FILE, tqdm_class=counter)
