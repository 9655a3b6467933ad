"""The large general models, which come from the Hugging Face Hub on first use."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from tqdm import tqdm

from .. import progress
from ..errors import HarmonyError
from ..networks.cutout import dino
from . import checkpoints

SAM = "facebook/sam2.1-hiera-tiny"
SIGLIP = "google/siglip-base-patch16-224"


@cache
def features() -> dino.Dino:
    """DINOv2-small."""
    weights, network = load_file(_fetch(dino.REPO, checkpoints.HUB_FILE, "subject")), dino.Dino()
    network.load_hub(weights)
    return network.eval()


@cache
def segmenter() -> Any:
    """SAM 2.1."""
    config, weights = (_fetch(SAM, name, "selection") for name in ("config.json", checkpoints.HUB_FILE))
    progress.current()("Loading the selection model", 0.2)
    from transformers import Sam2Config, Sam2Model

    return Sam2Model.from_pretrained(
        None, config=Sam2Config.from_json_file(config), state_dict=load_file(weights)
    ).eval()


@cache
def captioner() -> tuple[Any, Any]:
    """SigLIP and its tokenizer, which only training uses."""
    from tokenizers import Tokenizer
    from transformers import SiglipConfig, SiglipModel

    config, weights, words = (
        checkpoints.download(SIGLIP, name) for name in ("config.json", checkpoints.HUB_FILE, "tokenizer.json")
    )
    model = SiglipModel.from_pretrained(None, config=SiglipConfig.from_json_file(config), state_dict=load_file(weights))
    return model.eval(), Tokenizer.from_file(str(words))


def _fetch(repo: str, filename: str, purpose: str) -> Path:
    from huggingface_hub import hf_hub_download

    with suppress(FileNotFoundError):  # once it is here, no call waits for the network
        return Path(hf_hub_download(repo, filename, local_files_only=True))
    report, doing = progress.current(), f"Downloading the {purpose} model"

    class Download(tqdm):
        def update(self, n: float | None = 1) -> None:
            super().update(n)
            report(doing, self.n / (self.total or 1))

    report(doing, 0)
    try:
        return checkpoints.download(repo, filename, Download)
    except HarmonyError as error:
        raise HarmonyError(
            f"Finding an object must download its model, {repo}, once, and cannot: "
            "connect to the internet and try again, or give an exact mask of your own."
        ) from error
