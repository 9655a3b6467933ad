"""Which task a run is."""

from ..errors import HarmonyError
from ..networks.default.network import DefaultConfig
from .config import Run
from .enhance_task import EnhanceTask
from .gate_task import GateTask
from .harmonize_task import DefaultTask
from .inpaint_task import InpaintTask
from .light_task import LightTask
from .matcher_task import MatcherTask
from .matte_task import MatteTask
from .paper_task import PaperTask
from .subject_task import SubjectTask
from .task import Task

_STAGES: dict[str, type[Task]] = {"light": LightTask, "main": DefaultTask, "gate": GateTask, "matcher": MatcherTask}
_JOBS: dict[str, type[Task]] = {
    "harmonize": PaperTask,
    "inpaint": InpaintTask,
    "enhance": EnhanceTask,
    "cutout": SubjectTask,
    "matte": MatteTask,
}


def task_for(run: Run, *, held_out: bool) -> Task:
    """The model's job decides, except that the default network has a stage for each of its parts."""
    if not isinstance(run.model, DefaultConfig):
        if run.stage != "main":
            raise HarmonyError(f'Only the default architecture has a "{run.stage}" stage.')
        return _JOBS[run.model.job](run, held_out=held_out)
    if run.stage in ("gate", "matcher") and not run.model.matcher:
        raise HarmonyError(f'The "{run.stage}" stage needs a [model.matcher] table in the config.')
    return _STAGES[run.stage](run, held_out=held_out)
