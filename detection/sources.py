"""Where a model's files come from, and whether they can be had. The web process asks this: no torch."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from threading import Thread
from typing import TypeVar

from django.conf import settings

from core.errors import BadInput

FASTER_RCNN = "faster-rcnn"
DETR = "detr"
DETR_SOURCE = "facebook/detr-resnet-50"
# The folder of the media storage that holds models trained here.
TRAINED = "runs/"
# The model that is named by the empty candidates of a keyframe at which no proposer has looked.
NO_PROPOSER = "none"
CHECKPOINT_ENDINGS = (".safetensors", ".pt", ".pth")
CONFIG = ("config.json",)
SAFETENSORS = ("model.safetensors", "model.safetensors.index.json")
HUB_SECONDS = 3  # a form waits this long, and then gives the name the benefit of the doubt

T = TypeVar("T")


def check_proposer(name: str) -> None:
    if name == FASTER_RCNN or os.path.isfile(name):  # noqa: PTH113 (pathlib raises for a very long name)
        return
    if name.endswith(CHECKPOINT_ENDINGS):
        check_file("proposer", name)
    else:
        source = DETR_SOURCE if name == DETR else name
        check_model("proposer", source, [CONFIG], published=source == DETR_SOURCE)


def check_file(role: str, path: str) -> None:
    if _models_run_here() and not os.path.isfile(path):  # noqa: PTH113
        raise BadInput(f"The {role} “{path}” cannot be used: this machine has no file of that name.")


def check_model(role: str, name: str, needs: Sequence[tuple[str, ...]], published: bool = False) -> None:
    """Refuses a folder or Hugging Face id that cannot load. It must have one file of each of `needs`.

    The hub is not asked about a model that is cached, or known to be `published` there.
    """
    for files in needs:
        if cause := _why_not(name, files, published):
            raise BadInput(f"The {role} “{name}” cannot be used: {cause}")


def _why_not(name: str, files: tuple[str, ...], published: bool) -> str:
    from huggingface_hub import constants, try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    if os.path.isdir(name):  # noqa: PTH112
        return "" if any(Path(name, file).is_file() for file in files) else f"the folder has no {files[0]}."
    if Path(name).is_absolute() or name.startswith("."):
        return "this machine has no folder of that name." if _models_run_here() else ""
    try:
        if any(isinstance(try_to_load_from_cache(name, file), str) for file in files):
            return ""
    except (HFValidationError, OSError):
        return "it is neither a folder on this machine nor a Hugging Face id, such as owner/model."
    if constants.HF_HUB_OFFLINE:
        return _not_downloaded("HF_HUB_OFFLINE is set")
    return "" if published else _hubs_objection(name, files)


def _hubs_objection(name: str, files: tuple[str, ...]) -> str:
    from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, RemoteEntryNotFoundError

    try:
        within(HUB_SECONDS, lambda: _find_on_hub(name, files))
    except TimeoutError:
        return ""
    except RemoteEntryNotFoundError:
        return f"it has no {files[0]}."
    except GatedRepoError:
        return "it is gated. Accept its terms on Hugging Face, and set HF_TOKEN."
    except HfHubHTTPError as error:
        if error.response.status_code in (401, 403, 404):
            return "Hugging Face has no such model, or it is private and needs HF_TOKEN."
    except Exception:  # the HTTP library's own kinds
        return _not_downloaded("Hugging Face cannot be reached")
    return ""


@cache
def _find_on_hub(name: str, files: tuple[str, ...]) -> None:
    """Raises if it has none of the files. Only a find is remembered."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        get_hf_file_metadata(hf_hub_url(name, files[0]), timeout=10 * HUB_SECONDS)
    except RemoteEntryNotFoundError:
        if len(files) == 1:
            raise
        _find_on_hub(name, files[1:])


def _not_downloaded(cause: str) -> str:
    return f"it has not been downloaded to this machine, and {cause}." if _models_run_here() else ""


def _models_run_here() -> bool:
    """Only a site with PostgreSQL and a bucket has workers that share no disk with it."""
    return not (settings.BUCKET and settings.DATABASES["default"]["ENGINE"].endswith("postgresql"))


def within(seconds: float, request: Callable[[], T]) -> T:
    """Or TimeoutError. A socket's own timeout covers neither name lookup nor trying each address."""
    reply: Future[T] = Future()

    def ask() -> None:
        try:
            reply.set_result(request())
        except Exception as error:
            reply.set_exception(error)

    Thread(target=ask, daemon=True).start()
    return reply.result(seconds)
