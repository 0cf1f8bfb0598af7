"""Keeps which device the models last ran on, for the pages and commands that cannot ask torch."""

import logging
import shutil
from typing import TYPE_CHECKING

from detection.models import Device

if TYPE_CHECKING:
    from detection.hardware import Choice

logger = logging.getLogger(__name__)


def record_device(work: Device.Work, choice: "Choice") -> Device:
    device, _ = Device.objects.update_or_create(
        work=work, defaults={"name": choice.name, "note": choice.note}
    )
    logger.log(logging.WARNING if choice.note else logging.INFO, "%s", device)
    return device


def gpu_expected() -> bool:
    """The driver's tool is the sign of a GPU, unless the last model to run could not use one."""
    latest = Device.objects.order_by("used").last()
    return bool(shutil.which("nvidia-smi")) and not (latest and latest.name == Device.CPU)
