"""The parts that tabs are built from: the canvas, and Gradio controls that talk to it in the browser."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import gradio as gr

from ..edit.axes import AXES
from ..scene.shadow import Shadow
from ..settings import Job
from .catalogue import Catalogue
from .store import MAX_UPLOAD

_START = """
const root = window.gradio_config.root.replace(/\\/$/, '') + '/harmony';
import(root + '/static/editor.js').then(({ Editor }) => new Editor(element, root, OPTIONS, () => trigger('change')));
"""


class Panel:
    """A tab's controls. Their values go straight to the canvas, which asks the server for pixels."""

    def __init__(self, tab: str, canvas: gr.HTML, models: Catalogue) -> None:
        self.tab, self.canvas, self.models = tab, canvas, models
        self.inputs: dict[str, Any] = {}

    def strength(self) -> None:
        self.inputs["strength"] = _slider("Strength", 0, 2, 1)

    def keep_colour(self) -> None:
        self.inputs["keep_colour"] = _slider("Keep colour", 0, 1, 0)

    def effects(self) -> None:
        """An amount for each effect, and a sun that is read from the scene or set by hand."""
        labels = {
            "shadow_strength": "Shadow",
            "shading": "Side light",
            "wrap": "Wrap",
            "grain": "Grain",
            "focus": "Focus",
        }
        ranges = {"direction": 360, "length": 3, "opacity": 1, "softness": 20}
        with gr.Accordion("Shadow and effects", open=True):
            with gr.Row(elem_classes="harmony-sliders"):
                self.inputs |= {name: _slider(label, 0, 2, 1, min_width=130) for name, label in labels.items()}
            self.inputs["sun"] = sun = gr.Radio([("Auto", "auto"), ("By hand", "manual")], value="auto", label="Sun")
            with gr.Row(elem_classes="harmony-sliders", visible=False) as manual:
                for name, most in ranges.items():
                    self.inputs[name] = _slider(name.capitalize(), 0, most, getattr(Shadow, name), min_width=130)
        sun.change(
            lambda choice: gr.update(visible=choice == "manual"),
            sun,
            manual,
            api_visibility="private",
            show_progress="hidden",
        )

    def edge(self, *, grows: bool = True) -> None:
        with gr.Accordion("Edge", open=False):
            self.inputs["feather"] = _slider("Feather (%)", 0, 3, 0)
            self.inputs["shrink"] = _slider("Shrink (%)", -2 * grows, 2, 0)

    def invert(self) -> None:
        self.inputs["invert"] = gr.Checkbox(label="Invert: adapt the background to the subject")

    def model(self, job: Job) -> gr.Dropdown:
        names = self.models.names(job)
        self.inputs["model"] = gr.Dropdown(
            names, value=names[0], label="Model", filterable=False, visible=len(names) > 1
        )
        return self.inputs["model"]

    def light(self) -> None:
        """The eight sliders with their reset, the choice of view, and the choice of model, which decides both."""
        with gr.Accordion("Light", open=True) as section:
            with gr.Row(elem_classes="harmony-sliders"):
                sliders = [_slider(_label(axis), -3, 3, 0, min_width=130) for axis in AXES]
            reset = gr.Button("Reset light", size="sm")
        views = [(name.capitalize(), name) for name in ("result", "reflectance", "illumination")]
        self.inputs["view"] = view = gr.Radio(views, value="result", label="View")
        self.inputs |= {f"light{n}": slider for n, slider in enumerate(sliders)}

        def adapt(name: str) -> list[Any]:
            model = self.models.model(name)
            labels = [gr.update(label=_label(axis)) for axis in model.axes or AXES]
            return [gr.update(visible=bool(model.axes)), gr.update(visible=model.decomposes, value="result"), *labels]

        choice = self.model("harmonize")
        choice.change(adapt, choice, [section, view, *sliders], api_visibility="private", show_progress="hidden")
        reset.click(None, js=f"() => {{ {self._editor}.resetLight(); }}")
        self.canvas.change(None, outputs=sliders, js=f"() => {self._editor}.sliders")

    def export(self, *views: str) -> None:
        with gr.Row(elem_classes="harmony-export"):
            buttons = {"result": gr.Button("Download result", variant="primary", size="md", min_width=140)}
            kind = gr.Radio(
                [("PNG", "png"), ("JPEG", "jpg")], value="png", label="Format", container=False, min_width=170
            )
        if views:
            with gr.Row(elem_classes="harmony-export"):
                buttons |= {view: gr.Button(f"Download {view}", size="sm", min_width=120) for view in views}
        for view, button in buttons.items():
            button.click(None, kind, js=f"(kind) => {{ {self._editor}.download('{view}', kind); }}")

    def connect(self) -> None:
        pairs = f"Object.fromEntries({json.dumps(list(self.inputs))}.map((name, n) => [name, values[n]]))"
        controls = list(self.inputs.values())
        js = f"(...values) => {{ {self._editor}?.configure({pairs}); }}"
        gr.on([control.change for control in controls], None, controls, js=js, trigger_mode="always_last")

    @property
    def _editor(self) -> str:
        return f"window.harmonyEditors?.{self.tab}"


@contextmanager
def layout(
    tab: str, models: Catalogue, *, slots: Mapping[str, str], prompt: str, examples: Sequence[dict[str, Any]]
) -> Iterator[Panel]:
    """The canvas, and beside it the panel that the block fills. `slots` names the files that the tab takes."""
    options = {"tab": tab, "slots": slots, "prompt": prompt, "examples": examples, "maxUpload": MAX_UPLOAD}
    with gr.Row(equal_height=False):
        with gr.Column(scale=7, min_width=320):
            start = _START.replace("OPTIONS", json.dumps(options))
            canvas = gr.HTML(
                html_template="<div></div>", js_on_load=start, apply_default_css=False, elem_id=f"canvas-{tab}"
            )
        with gr.Column(scale=3, min_width=300, elem_id=f"panel-{tab}", elem_classes="harmony-panel"):
            panel = Panel(tab, canvas, models)
            yield panel
    panel.connect()


def _label(axis: str) -> str:
    return axis.capitalize() if axis in AXES else axis


def _slider(label: str, least: float, most: float, value: float, **options: Any) -> gr.Slider:
    return gr.Slider(least, most, value, step=0.05, label=label, buttons=[], interactive=True, **options)
