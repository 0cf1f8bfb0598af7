"""Each recipe's settings and cost. The web process reads this: no torch."""

from core.errors import BadInput
from detection.sources import CONFIG, SAFETENSORS, check_file, check_model
from training.actions.paper.sizes import CHANNELS, STRIDE, TRUNKS, baseline_work, i3d_work, streams
from training.actions.recipe import Recipe, Values, Work, loop_settings
from training.runs.settings import Setting

BACKBONE = "microsoft/xclip-base-patch32"
FRAME_WORK = 4.5  # of the default backbone
HEAD_WORK = 0.02

PAPER_SETTINGS = {
    "streams": Setting("rgb+flow", "What actions are told from.", choices=("rgb+flow", "rgb", "flow")),
    "frame_step_ms": Setting(40, "Time between frames. Keep it at a frame's length or more.", (1, 1000)),
    "flow_quality": Setting(
        "quick",
        "Fine optical flow is smoother and more detailed, and takes five times as long.",
        choices=("quick", "fine"),
        formerly="fine",
    ),
    "input_height": Setting(320, f"Pictures are stretched to this. A multiple of {STRIDE}.", (64, 1024)),
    "input_width": Setting(400, f"Pictures are stretched to this. A multiple of {STRIDE}.", (64, 1024)),
    "trunk": Setting("resnet50", "The ResNet, pretrained on ImageNet.", choices=tuple(TRUNKS)),
    "width": Setting(1.0, "The share of their channels that the layers outside the ResNet keep.", (0.05, 1)),
    "mirror": Setting(False, "Also learn from mirror images. Not for classes that tell left from right."),
}


def frozen_work(values: Values) -> Work:
    return Work(once=FRAME_WORK * (values["frames"] + 1), each_epoch=HEAD_WORK)


def check_frozen(values: Values) -> None:
    check_model(
        "backbone", values["backbone"], [CONFIG, SAFETENSORS], published=values["backbone"] == BACKBONE
    )


FROZEN = Recipe(
    name="frozen",
    title="Frozen backbone",
    summary="A small head on a pretrained model's features. It needs no GPU, and retrains quickly.",
    model="training.actions.frozen.model.FrozenModel",
    settings={
        "backbone": Setting(BACKBONE, "An image or video model: a Hugging Face name, or a folder."),
        "frames": Setting(2, "Frames of an individual that the backbone sees, every second or two.", (1, 32)),
        "discount_bystanders": Setting(
            False, "For data that boxes only one actor: share each score among all who are found."
        ),
        **loop_settings(epochs=5, batch_size=64, learning_rate=1e-3),
    },
    work=frozen_work,
    refits=True,
    for_boxes=("discount_bystanders",),
    check=check_frozen,
)


def check_paper(values: Values) -> None:
    if values["input_height"] % STRIDE or values["input_width"] % STRIDE:
        raise BadInput(f"The settings input_height and input_width must be multiples of {STRIDE}.")
    check_model("trunk", TRUNKS[values["trunk"]].weights, [SAFETENSORS], published=True)


def check_i3d(values: Values) -> None:
    check_paper(values)
    for stream in CHANNELS:
        if values[f"{stream}_weights"] and stream not in streams(values):
            raise BadInput(f"The setting {stream}_weights names a file, but streams leaves {stream} out.")
        if values[f"{stream}_weights"] and values["width"] != 1:
            raise BadInput("Kinetics weights fit only the whole I3D. Set width to 1.")
        if values[f"{stream}_weights"]:
            check_file(f"setting {stream}_weights", values[f"{stream}_weights"])


I3D = Recipe(
    name="i3d",
    title="The paper's detector",
    summary="Region proposals on the keyframe, classified by RGB and flow I3D. At full size it needs a GPU.",
    model="training.actions.paper.detectors.I3dDetector",
    settings={
        "frames": Setting(40, "Frames in each stream, centred on the keyframe.", (1, 128)),
        **PAPER_SETTINGS,
        "rgb_weights": Setting("", "The path of Kinetics weights on the worker, such as rgb_imagenet.pt."),
        "flow_weights": Setting("", "The path of Kinetics weights on the worker, such as flow_imagenet.pt."),
        "follow_tracklet": Setting(
            False, "The RoI moves with the actor, whom the project's own models then find and follow."
        ),
        **loop_settings(epochs=5, batch_size=2, learning_rate=3e-4),
    },
    work=i3d_work,
    for_boxes=("follow_tracklet",),
    check=check_i3d,
)
BASELINE_2D = Recipe(
    name="2d",
    title="The paper's 2D baseline",
    summary="Faster R-CNN on one RGB frame and five stacked flow frames. At full size it needs a GPU.",
    model="training.actions.paper.detectors.BaselineDetector",
    settings={
        "frames": Setting(5, "Flow frames in the stack, centred on the keyframe.", (1, 32)),
        **PAPER_SETTINGS,
        **loop_settings(epochs=5, batch_size=8, learning_rate=3e-4),
    },
    work=baseline_work,
    check=check_paper,
)

RECIPES = {recipe.name: recipe for recipe in (FROZEN, I3D, BASELINE_2D)}
DEFAULT_RECIPE = FROZEN.name
