"""The base of every config."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Job = Literal["harmonize", "inpaint", "enhance", "cutout", "matte"]


class Settings(BaseModel):
    """A frozen group of settings in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)
