import cv2
import numpy as np
import pytest
import torch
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


@pytest.fixture(autouse=True)
def arithmetic():
    """Training sets these for its process. Left so, they would round otherwise than the app's server does."""
    threads = torch.get_num_threads(), cv2.getNumThreads()
    yield
    torch.set_flush_denormal(False)
    if threads != (torch.get_num_threads(), cv2.getNumThreads()):
        torch.set_num_threads(threads[0])
        cv2.setNumThreads(threads[1])
