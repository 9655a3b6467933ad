"""Any document that the page can make gets pixels or a sentence, on pictures of any kind."""

import random
from contextlib import suppress

import cv2
import numpy as np
import pytest
from helpers import display_p3, scene
from ui.looking import CUP, ROBOT

import harmony
from harmony import HarmonyError, Picture
from harmony.ui import exports, intake, lights, previews
from harmony.ui.catalogue import Catalogue
from harmony.ui.document import Document
from harmony.ui.messages import Detail, Draft, Export, Question
from harmony.ui.rendering import Rendering
from harmony.ui.store import Store
from harmony.ui.work import Work

LAKE = scene("lake", 120)
PICTURES = {
    "deep and wide": Picture(LAKE, profile=display_p3()).astype(np.uint16),
    "transparent": Picture(LAKE, np.tri(120, dtype=np.uint8) * 255),
    "larger than its copy": Picture(cv2.resize(LAKE, (1300, 90))),
    "tiny": Picture(LAKE[:3, :2]),
}


def any_document(pick, picture, cutouts):
    def shape():
        stroke = {"points": [(pick(-0.5, 0.1, 0.5), 0.5), (pick(0.2, 0.6), 0.6)], "size": pick(0.003, 0.2, 1)}
        return {
            "marks": pick([], [stroke], [stroke], [{"mask": None}]),
            "shrink": pick(0, 0, -5, 10),
            "feather": pick(0, 9),
        }

    def lit():
        return {
            "light": pick([], [2, -1, 0, 0, 0, 0, 3]),
            "source": pick(None, None, picture),
            "strength": pick(0, 1, 2),
        }

    def item(number):
        place = {"x": pick(-0.3, 0.05, 0.5), "y": pick(0.5, 1), "width": pick(0.005, 0.4, 3), "rotate": pick(0, 40)}
        cutout = {"file": pick(*cutouts), "marks": [{"mask": None}], "placement": pick(None, place, place)}
        sun = pick(None, {"direction": 200, "length": 3, "opacity": 1, "softness": 0})
        own = {"id": number, "invert": pick(False, False, True), "harmonize": pick(True, True, False), "sun": sun}
        return shape() | lit() | own | {"shadow_strength": pick(0, 1)} | pick({}, cutout)

    removals = pick([], [{"marks": [{"points": [(pick(-1, 0.5), 0.5)], "size": 0.02}]}])
    whole = lit() | {"enhance": pick(0, 0, 1)}
    return Document.model_validate(
        {"picture": picture, "objects": [item(1), item(2)], "whole": whole, "removals": removals}
    )


@pytest.mark.parametrize("kind", PICTURES)
def test_random_documents(kind, tmp_path):
    def opened(source):
        harmony.write(source, path := store.new_path(".png"))
        return intake.take(store, path, "", as_mask=False)["id"]

    store, models, chance = Store(tmp_path), Catalogue(), random.Random(kind)
    picture, size = opened(PICTURES[kind]), PICTURES[kind].size
    cutouts = [opened(harmony.read(path).preview(90)) for path in (CUP, ROBOT)]
    for _ in range(6):
        document = any_document(lambda *choices: chance.choice(choices), picture, cutouts)
        small, full = (Work(document, store.hold(document.files), store, models, x, heavy=True) for x in (False, True))
        asked = {"document": document, "selected": chance.choice([0, 1, 2])}
        for view in ("result", "before", "illumination"):
            previews.quick(small, Draft(**asked, view=view))
            previews.detail(full, Detail(**asked, view=view, corner=(0, 0), extent=size, size=size))
        result = Rendering(full).flat()
        assert (result.size, result.pixels.dtype) == (size, PICTURES[kind].pixels.dtype)
        for ask in (previews.lifted, lights.strip):
            with suppress(HarmonyError):
                ask(small, Question(**asked))
        for view, kind_of_file in (("mask", "png"), ("object", "png"), ("result", "psd")):
            with suppress(HarmonyError):
                exports.save(full, Export(**asked, view=view, format=kind_of_file), tmp_path / f"out.{kind_of_file}")
