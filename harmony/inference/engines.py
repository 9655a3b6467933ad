"""Which engine runs a harmonizing network."""

from ..networks import Network, PaperNetwork
from . import devices
from .default_engine import DefaultEngine
from .engine import Engine
from .paper_engine import PaperEngine


def engine_for(network: Network, device: str | None) -> Engine:
    chosen = devices.choose(device)
    return PaperEngine(network, chosen) if isinstance(network, PaperNetwork) else DefaultEngine(network, chosen)
