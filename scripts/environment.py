"""The clone's own Python environment, `.venv`, on any system."""

import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_FOLDER = ROOT / ".venv"
_PYTHON = _FOLDER / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def prepare(target: str) -> None:
    """Make the environment and install a target such as `.[dev]`, unless these requirements were installed already."""
    if sys.version_info < (3, 15):
        sys.exit("Harmony needs Python 3.15 or later.")
    if not _PYTHON.exists():
        venv.create(_FOLDER, with_pip=True, symlinks=sys.platform != "win32")
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
    stamp = _FOLDER / f"installed{target.removeprefix('.')}"
    if not stamp.exists() or stamp.read_bytes() != wanted:
        module("pip", "install", "-e", target)
        stamp.write_bytes(wanted)


def module(*arguments: str) -> None:
    """Run a module in the environment."""
    run(str(_PYTHON), "-m", *arguments)


def run(*command: str) -> None:
    """Run a command in the clone, and exit with its status if it fails. It handles any request to end."""
    with subprocess.Popen(command, cwd=ROOT) as process:
        signal.signal(signal.SIGINT, lambda *_: None)  # the terminal sends it to both
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    if process.returncode:
        sys.exit(process.returncode)
