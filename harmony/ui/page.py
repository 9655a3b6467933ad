"""The workspace as a Gradio component. Its controls are in `templates`, and `static` ties them to the document."""

import json
from pathlib import Path

import gradio as gr
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..api.analysis import VIEWS
from ..api.figures import TITLES
from ..edit.axes import AXES
from ..weights import checkpoints
from .catalogue import Catalogue
from .document import MAX_OBJECTS
from .examples import BLANK, CUTOUT, EXAMPLES, REGION
from .store import MAX_UPLOAD

_START = """
const root = new URL(window.gradio_config.root, location.href).pathname.replace(/\\/$/, '') + '/harmony';
import(root + '/static/main.js').then(({ start }) => start(element.querySelector('#harmony'), root, %s));
"""


def workspace(models: Catalogue) -> gr.HTML:
    loader = FileSystemLoader(Path(__file__).parent / "templates")
    template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template("workspace.html")
    names = {job: models.names(job) for job in checkpoints.NAMES}
    markup = template.render(axes=AXES, examples=EXAMPLES, figures=TITLES, models=names, views=VIEWS)
    options = {
        "blank": BLANK,
        "region": REGION,
        "cutout": CUTOUT,
        "examples": {each.name: each._asdict() for group in EXAMPLES.values() for each in group},
        "models": {"model": names["harmonize"], "inpaint_model": names["inpaint"], "enhance_model": names["enhance"]},
        "maxUpload": MAX_UPLOAD,
        "maxObjects": MAX_OBJECTS,
    }
    return gr.HTML(markup, js_on_load=_START % json.dumps(options), apply_default_css=False)
