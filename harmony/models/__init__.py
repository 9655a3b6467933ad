"""The networks: tensors in, tensors out, no files."""

from typing import Annotated, Any

from pydantic import Field

from .default import DefaultConfig, DefaultNetwork
from .disentangled import DHC, DHT, DHCConfig, DHTConfig
from .encoder_decoder import HT, HTConfig, UNet, UNetConfig
from .intrinsic import Intrinsic, IntrinsicConfig
from .paper import PaperNetwork

Config = Annotated[
    DefaultConfig | UNetConfig | HTConfig | DHTConfig | DHCConfig | IntrinsicConfig, Field(discriminator="architecture")
]
Network = DefaultNetwork | PaperNetwork

_NETWORKS: dict[str, Any] = {
    "default": DefaultNetwork,
    "unet": UNet,
    "ht": HT,
    "dht": DHT,
    "dhc": DHC,
    "intrinsic": Intrinsic,
}


def build(config: Config) -> Network:
    """A network with fresh weights."""
    return _NETWORKS[config.architecture](config)
