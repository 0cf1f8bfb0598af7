"""Which device models run on. The GPUs are simulated."""

from types import SimpleNamespace

import pytest
import torch
from click.testing import CliRunner
from django.template.loader import render_to_string

from detection import hardware, proposals
from detection.faster_rcnn import Checkpoint, checkpoint_bytes, small_faster_rcnn
from detection.models import gpu_expected
from tercet.cli import main
from training.actions import parallel

NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def install(monkeypatch):
    """Gives the machine GPUs of one kind, and says of each whether it works."""
    ones = torch.ones
    with torch.device("cpu"):  # torch notes once which functions make tensors, and must note the real one
        ones(1)

    def gpus(kind, *working):
        def ones_on(*size, device=None, **options):
            if device and torch.device(device).type == kind and not working[device.index or 0]:
                raise RuntimeError(f"{NO_KERNEL}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1")
            return ones(*size, **options)

        monkeypatch.setattr(torch, "ones", ones_on)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: kind == "cuda")
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(working))
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "Tesla T4")
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: kind == "mps")
        forget()

    def forget():
        hardware.best_choice.cache_clear()
        hardware._failure_on.cache_clear()

    yield gpus
    forget()


def test_a_gpu_that_works_is_used_for_everything(install):
    install("cuda", True)

    choices = {hardware.best_choice(), hardware.choice_for_actions(), hardware.choice_for_fine_tuning()}

    assert [(choice.device.type, choice.name, choice.note) for choice in choices] == [
        ("cuda", "Tesla T4", "")
    ]


def test_a_gpu_without_kernels_gives_way_to_the_cpu_and_that_is_shown(
    install, project, tmp_path, monkeypatch, caplog
):
    path = tmp_path / "own.safetensors"
    path.write_bytes(checkpoint_bytes(Checkpoint(small_faster_rcnn().state_dict(), ["", "person"])))
    project.proposer = str(path)
    monkeypatch.setattr(proposals, "_loaded", {})
    monkeypatch.setattr("shutil.which", lambda name: f"/usr/bin/{name}")
    install("cuda", False)
    assert gpu_expected()

    proposer = proposals.proposer_of(project)

    assert proposer.detector.device == hardware.choice_for_actions().device == torch.device("cpu")
    card = render_to_string("project/_proposer.html", {"project": project})
    for shown in (card, caplog.text, CliRunner().invoke(main, ["status"]).stdout):
        assert "Proposing uses the CPU." in shown and NO_KERNEL in shown and "debugging" not in shown
    assert not gpu_expected()


@pytest.mark.parametrize(
    ("torchvision", "tunes_on"), [("0.28.1", "cpu"), ("0.29.0", "mps"), ("0.100.0", "mps")]
)
def test_an_apple_gpu_fine_tunes_only_where_its_gradients_are_right(
    install, monkeypatch, torchvision, tunes_on
):
    install("mps", True)
    monkeypatch.setattr(hardware, "version", lambda name: torchvision)

    assert hardware.best_device().type == "mps"
    assert hardware.choice_for_fine_tuning().device.type == tunes_on
    assert hardware.choice_for_actions().device.type == "cpu"


@pytest.mark.parametrize(
    ("working", "nccl", "processes"),
    [
        ([True, True], True, 2),
        ([True, True], False, 1),
        ([True, True, False], True, 2),
        ([False] * 2, True, 1),
    ],
)
def test_steps_are_shared_only_among_gpus_that_work_and_have_nccl(
    install, monkeypatch, working, nccl, processes
):
    install("cuda", *working)
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: nccl)
    monkeypatch.setattr(parallel, "device_of", lambda model: hardware.choice_for_actions().device)
    model = SimpleNamespace(
        reads_video=True, spec=SimpleNamespace(settings={"processes": 0, "batch_size": 8})
    )

    assert parallel.processes_for(model) == processes
