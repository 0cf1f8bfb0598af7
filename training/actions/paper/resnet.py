"""A ResNet up to conv4, for the keyframe or for stacked flow."""

import timm
from torch import Tensor, nn

from formats.errors import BadInput
from training.actions.paper.sizes import TRUNKS

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ResNet(nn.Module):
    """(B, inputs, H, W) in -1..1 gives (B, channels, H/16, W/16). Three inputs are RGB."""

    def __init__(self, name: str, inputs: int = 3) -> None:
        super().__init__()
        self.trunk, self.inputs = TRUNKS[name], inputs
        self.layers = self._create(name, pretrained=False)
        if inputs == 3:  # ImageNet's early layers suit any picture, but not flow.
            for early in (self.layers.conv1, self.layers.bn1, self.layers.layer1):
                early.requires_grad_(False)

    def load_imagenet(self) -> None:
        """For flow, timm repeats the first layer's colours over the stack."""
        try:
            pretrained = self._create(f"hf-hub:{self.trunk.weights}", pretrained=True)
        except OSError as error:
            raise BadInput(
                f"This recipe needs {self.trunk.weights} from huggingface.co, which could not be downloaded."
            ) from error
        self.layers.load_state_dict(pretrained.state_dict())

    def forward(self, pictures: Tensor) -> Tensor:
        if self.inputs == 3:
            mean, spread = pictures.new_tensor([IMAGENET_MEAN, IMAGENET_STD])[..., None, None]
            pictures = ((pictures + 1) / 2 - mean) / spread
        return self.layers(pictures)[0]

    def _create(self, name: str, pretrained: bool) -> nn.Module:
        return timm.create_model(name, pretrained, in_chans=self.inputs, features_only=True, out_indices=[3])
