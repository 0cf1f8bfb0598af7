"""The default recipe's settings, and what it costs."""

from detection.sources import CONFIG, SAFETENSORS, check_model
from training.actions.recipe import Recipe, Values, Work, loop_settings
from training.runs.settings import Setting

BACKBONE = "microsoft/xclip-base-patch32"
FRAME_WORK = 4.5  # of the default backbone
HEAD_WORK = 0.02


def work(values: Values) -> Work:
    return Work(once=FRAME_WORK * (values["frames"] + 1), each_epoch=HEAD_WORK)


def check(values: Values) -> None:
    check_model(
        "backbone", values["backbone"], [CONFIG, SAFETENSORS], published=values["backbone"] == BACKBONE
    )


RECIPE = Recipe(
    name="frozen",
    title="Frozen backbone",
    summary="A small head on a pretrained model's features. It needs no GPU, and retrains quickly.",
    model="training.actions.frozen.model.FrozenModel",
    settings={
        "backbone": Setting(BACKBONE, "An image or video model: a Hugging Face name, or a folder."),
        "frames": Setting(2, "Frames of a person that the backbone sees, every second or two.", (1, 32)),
        "discount_bystanders": Setting(
            False, "For data that boxes only one actor: share each score among the people who are found."
        ),
        **loop_settings(epochs=5, batch_size=64, learning_rate=1e-3),
    },
    work=work,
    refits=True,
    check=check,
)
