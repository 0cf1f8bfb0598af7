import pytest


@pytest.fixture(scope="session")
def detr():
    from detection.proposer import load_proposer

    return load_proposer("detr")


@pytest.fixture
def weight_host(monkeypatch, tmp_path):
    """Stands in for torchvision's: a local server with an empty folder, and an empty cache."""
    from tests.support.weight_host import serving_weights

    with serving_weights(monkeypatch, tmp_path) as folder:
        yield folder
