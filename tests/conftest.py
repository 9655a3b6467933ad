import numpy as np
import pytest
from helpers import EXAMPLES, saved
from PIL import Image

import harmony
from harmony.networks.cutout import dino
from harmony.weights import checkpoints
from harmony.weights.hub import SAM


@pytest.fixture(scope="session")
def model():
    return harmony.load(device="cpu")


@pytest.fixture(scope="session")
def hub():
    """For tests that need the Hub's large models."""
    try:
        for repo in (dino.REPO, SAM):
            checkpoints.download(repo, checkpoints.HUB_FILE)
    except harmony.HarmonyError:
        pytest.skip("the Hub cannot be reached")


@pytest.fixture
def image():
    return np.array(Image.open(EXAMPLES / "composites/launch-pad.jpg").resize((192, 128)))


@pytest.fixture
def mask():
    return (np.array(Image.open(EXAMPLES / "masks/launch-pad.png").resize((192, 128))) > 127) * np.uint8(255)


@pytest.fixture
def pair(tmp_path, image, mask):
    """The image and the mask as files."""
    return saved(image, tmp_path / "in.png"), saved(mask, tmp_path / "mask.png")
