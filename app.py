"""Start the app. This is also the entry point of a Hugging Face Space."""

import os
import sys

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401 (ZeroGPU must be imported before torch)

from harmony import HarmonyError
from harmony.ui.app import launch

if __name__ == "__main__":
    try:
        launch()
    except HarmonyError as error:
        sys.exit(f"Error: {error}")
