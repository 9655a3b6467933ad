"""Which task a run is."""

from ..errors import HarmonyError
from .config import Run
from .enhance_task import EnhanceTask
from .harmonize_task import DefaultTask, PaperTask
from .inpaint_task import InpaintTask
from .light_task import LightTask
from .task import Task


def task_for(run: Run, *, held_out: bool) -> Task:
    """The model's job decides, except that the default network has two stages."""
    if run.model.architecture == "default":
        return (LightTask if run.stage == "light" else DefaultTask)(run, held_out=held_out)
    if run.stage == "light":
        raise HarmonyError('Only the default architecture has a "light" stage.')
    if run.model.job == "harmonize":
        return PaperTask(run, held_out=held_out)
    return (InpaintTask if run.model.job == "inpaint" else EnhanceTask)(run, held_out=held_out)
