"""A ResNet up to conv4, for the keyframe or for stacked flow."""

import timm
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from detection.imagenet import weights_file
from training.actions.paper.sizes import TRUNKS


class ResNet(nn.Module):
    """(B, inputs, H, W) in -1..1 gives (B, channels, H/16, W/16). Three inputs are RGB."""

    def __init__(self, name: str, inputs: int = 3) -> None:
        super().__init__()
        self.trunk, self.inputs = TRUNKS[name], inputs
        self.layers = self._create(name)
        if inputs == 3:  # ImageNet's early layers suit any picture, but not flow.
            for early in (self.layers.conv1, self.layers.bn1, self.layers.layer1):
                early.requires_grad_(False)

    def load_imagenet(self) -> None:
        """For flow, timm repeats the first layer's colours over the stack."""
        source = {"file": weights_file(self.trunk.weights)}
        pretrained = self._create(self.trunk.weights.removeprefix("timm/"), source)
        self.layers.load_state_dict(pretrained.state_dict())

    def forward(self, pictures: Tensor) -> Tensor:
        if self.inputs == 3:
            mean, spread = pictures.new_tensor([IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD])[..., None, None]
            pictures = ((pictures + 1) / 2 - mean) / spread
        return self.layers(pictures)[0]

    def _create(self, name: str, source: dict[str, str] | None = None) -> nn.Module:
        shape = {"in_chans": self.inputs, "features_only": True, "out_indices": [3]}
        return timm.create_model(name, bool(source), pretrained_cfg_overlay=source, **shape)
