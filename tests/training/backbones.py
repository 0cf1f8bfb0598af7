"""Tiny backbones with random weights, saved as a user's own would be."""

import torch
import transformers

SMALL = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
PICTURES = {**SMALL, "image_size": 32, "patch_size": 8}
LETTERS = "abcdefghijklmnopqrstuvwxyz"


def tiny_backbone(folder, kind="image", seed=0):
    """Gives the value of the default recipe's `backbone` setting."""
    torch.manual_seed(seed)
    KINDS[kind](folder).save_pretrained(folder)
    return str(folder)


def _image(folder):
    return transformers.ViTModel(transformers.ViTConfig(**PICTURES))


def _video(folder):
    return transformers.VideoMAEForVideoClassification(transformers.VideoMAEConfig(**PICTURES, num_frames=4))


def _timm(folder):
    described = {"input_size": [3, 64, 64], "mean": [0.5] * 3, "std": [0.5] * 3}
    config = transformers.TimmWrapperConfig(architecture="test_resnet", pretrained_cfg=described)
    return transformers.TimmWrapperModel(config)


def _video_and_text(folder):
    tokens = ["<|startoftext|>", "<|endoftext|>", *LETTERS, *(f"{letter}</w>" for letter in LETTERS)]
    transformers.CLIPTokenizer({token: i for i, token in enumerate(tokens)}, []).save_pretrained(folder)
    text = {**SMALL, "vocab_size": len(tokens), "bos_token_id": 0, "eos_token_id": 1}
    vision = {**PICTURES, **{f"mit_{name}": value for name, value in SMALL.items()}}
    config = transformers.XCLIPConfig(
        text_config=text, vision_config=vision, projection_dim=32, prompt_layers=1
    )
    return transformers.XCLIPModel(config)


KINDS = {"image": _image, "video": _video, "timm": _timm, "video and text": _video_and_text}
