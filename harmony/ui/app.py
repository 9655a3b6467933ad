"""Putting the page together, and serving it."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import gradio as gr

from ..errors import HarmonyError
from . import endpoints
from .catalogue import Catalogue
from .page import workspace
from .routes import Routes
from .store import MAX_UPLOAD, Store, sweep


def launch(extra_models: Sequence[str] = (), port: int | None = None) -> None:
    """Serve the app until it is interrupted: on loopback, unless GRADIO_SERVER_NAME says otherwise, as on a Space."""
    models = Catalogue(extra_models)
    models.model(None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the folder below is deleted
    try:
        with tempfile.TemporaryDirectory(prefix="harmony-") as temporary:
            _serve(models, Path(temporary), port)
    except (OSError, OverflowError) as error:  # OverflowError: a port above 65535
        if str(error).startswith("Cannot find empty port"):  # Gradio's words for any failure to listen
            raise HarmonyError(
                "The app's port is taken or forbidden, or GRADIO_SERVER_NAME is not this computer's address: "
                "choose another port with --port or GRADIO_SERVER_PORT."
            ) from error
        raise HarmonyError(f"The app cannot run: {error}") from error


def _serve(models: Catalogue, folder: Path, port: int | None) -> None:
    cache, private = folder / "cache", folder / "private"  # Gradio serves the first, and only that
    cache.mkdir()
    private.mkdir()
    os.environ["GRADIO_TEMP_DIR"] = str(cache)
    store = Store(private)
    threading.Thread(target=_tidy, args=(store, cache), daemon=True).start()
    build(models, cache).launch(
        server_port=port,
        theme=gr.themes.Default(primary_hue="amber", font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        app_kwargs={"routes": Routes(store, models).all()},
        max_file_size=MAX_UPLOAD,
        footer_links=["api"],
        enable_monitoring=False,
        run_history=False,
        ssr_mode=False,
    )


def build(models: Catalogue, cache: Path) -> gr.Blocks:
    with gr.Blocks(title="Harmony", analytics_enabled=False, fill_width=True) as page:
        workspace(models)
        endpoints.add(models, cache)
        # ZeroGPU starts only if some event asks for a GPU. Nothing fires this one.
        if os.environ.get("SPACES_ZERO_GPU"):
            import spaces

            gr.Button(visible=False).click(spaces.GPU(lambda: None), api_visibility="private")
    return page


def _tidy(store: Store, cache: Path) -> None:
    while True:
        time.sleep(20)
        store.expire()
        sweep(cache)
