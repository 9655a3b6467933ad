"""Which engine runs a harmonizing network."""

from ..networks import Network, PaperNetwork
from ..networks.default.network import DefaultNetwork
from . import devices
from .default_engine import DefaultEngine
from .engine import Engine
from .paper_engine import PaperEngine


def engine_for(network: Network, device: str | None) -> Engine:
    chosen = devices.choose(device)
    if isinstance(network, PaperNetwork):
        return PaperEngine(network, chosen)
    assert isinstance(network, DefaultNetwork)
    return DefaultEngine(network, chosen)
