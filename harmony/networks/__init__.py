"""The networks: tensors in, tensors out, no files. A network is added to the table here, and nowhere else."""

from typing import TYPE_CHECKING, Annotated, Any, Union

from pydantic import Field

from .cutout.matte import MatteConfig, MatteNetwork
from .cutout.subject import SubjectConfig, SubjectNetwork
from .default.network import DefaultConfig, DefaultNetwork
from .papers.disentangled import DHC, DHT, DHCConfig, DHTConfig
from .papers.encoder_decoder import HT, HTConfig, UNet, UNetConfig
from .papers.intrinsic import Intrinsic, IntrinsicConfig
from .papers.paper import PaperConfig, PaperNetwork

# A config names its `architecture` and its `job`, and is stored in every checkpoint.
_NETWORKS: dict[type, Any] = {
    DefaultConfig: DefaultNetwork,
    UNetConfig: UNet,
    HTConfig: HT,
    DHTConfig: DHT,
    DHCConfig: DHC,
    IntrinsicConfig: Intrinsic,
    SubjectConfig: SubjectNetwork,
    MatteConfig: MatteNetwork,
}

Network = DefaultNetwork | PaperNetwork | SubjectNetwork | MatteNetwork
if TYPE_CHECKING:
    Config = DefaultConfig | PaperConfig | SubjectConfig | MatteConfig
else:
    Config = Annotated[Union[*_NETWORKS], Field(discriminator="architecture")]


def build(config: Config) -> Network:
    """A network with fresh weights."""
    return _NETWORKS[type(config)](config)
