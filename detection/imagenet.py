"""Finds the ImageNet weights that the linker, a new proposer and the paper's recipes start from."""

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from core.errors import BadInput

RESNET18 = "timm/resnet18.a1_in1k"
FILE = "model.safetensors"


def weights_file(model: str) -> str:
    """From the cache if it is there: the hub's client would first ask the network for a newer one."""
    cached = try_to_load_from_cache(model, FILE)
    try:
        return cached if isinstance(cached, str) else hf_hub_download(model, FILE)
    except Exception as error:  # A download that breaks off raises its HTTP library's kinds, not OSError.
        cause = str(error).strip().partition("\n")[0]
        raise BadInput(f"{model} could not be downloaded from huggingface.co: {cause}") from error
