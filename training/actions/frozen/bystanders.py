"""Which of several people is the one that counts, where the training data labels only one on a keyframe."""

from torch import Tensor

from training.actions.model import Inputs

# Fitted to DETR's boxes on J-HMDB's training clips.
SIZE, OFF_CENTRE, CONFIDENCE = 2, -9, 4


def chances_of_being_the_actor(keyframe: Inputs) -> Tensor:
    """(n,), summing to one. Whoever is filmed tends to be large, central and plainly seen."""
    x1, y1, x2, y2 = keyframe["boxes"].T
    area = ((x2 - x1) * (y2 - y1)).clamp(min=1e-6)
    off_centre = ((x1 + x2) / 2 - 0.5).abs()
    sureness = keyframe["scores"].clamp(min=1e-6)
    return (SIZE * area.log() + OFF_CENTRE * off_centre + CONFIDENCE * sureness.log()).softmax(0)
